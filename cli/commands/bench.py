"""`sayline bench`."""

import argparse
import asyncio

from ...benchmarks import run as benchmarks
from ..settings import Settings


def run(settings: Settings, flags: argparse.Namespace) -> None:
    request = benchmarks.Request(
        flags.benchmark, flags.corpus, flags.peer, flags.limit, flags.out, flags.only, flags.minutes, flags.calls
    )
    asyncio.run(benchmarks.run(request, settings))
