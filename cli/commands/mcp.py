"""`sayline mcp`."""

import argparse
import asyncio
import os
import sys
from functools import partial

import httpx2

from ...signaling.agents import stdio
from ...signaling.agents.stdio.launcher import Launcher
from ..settings import Settings, UsageError
from ..settings.loading import as_variables, load
from ..settings.paths import anchored_paths


def run(settings: Settings, flags: argparse.Namespace) -> None:
    asyncio.run(stdio.serve(partial(new_launcher, settings, flags)))


def new_launcher(settings: Settings, flags: argparse.Namespace, http: httpx2.AsyncClient) -> Launcher:
    def with_new_key() -> Settings | None:
        try:
            return settings.model_copy(update={"key": load(flags).key})
        except UsageError:
            return None

    serve = [sys.executable, "-P", "-m", "sayline.cli", "serve"]
    return Launcher(
        settings, http, serve, os.environ | as_variables(flags) | anchored_paths(settings, flags), with_new_key
    )
