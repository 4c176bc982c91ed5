"""`sayline bench`."""

import argparse
import asyncio

from ...benchmarks import run as benchmarks
from ..settings import Settings


def run(settings: Settings, flags: argparse.Namespace) -> None:
    asyncio.run(benchmarks.run(flags, settings))
