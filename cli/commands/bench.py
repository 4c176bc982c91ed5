"""`sayline bench`."""

import argparse
import asyncio

from .. import extras
from ..settings import Settings


def run(settings: Settings, flags: argparse.Namespace) -> None:
    extras.require("bench", "`sayline bench`")
    from ...benchmarks import run as benchmarks

    asyncio.run(benchmarks.run(flags, settings))
