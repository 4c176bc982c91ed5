"""`sayline mcp`: the tools over stdio, as a thin front for the one server that all clients share."""

import argparse
import asyncio
import secrets
from contextlib import suppress

import httpx2
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

from ...signaling.agents.protocol import CLIENT_HEADER, new_server
from ...signaling.refusal import Refusal
from ..settings import Settings
from .channel import CAPABILITY, INSTRUCTIONS, Channel
from .launcher import Launcher
from .relay import Relay

# No tool waits longer than 50 s.
TIMEOUT_S = 58.0


def run(settings: Settings, flags: argparse.Namespace) -> None:
    asyncio.run(_serve(settings, flags))


async def _serve(settings: Settings, flags: argparse.Namespace) -> None:
    headers = {CLIENT_HEADER: secrets.token_hex(8)}
    async with (
        # The server is plain HTTP on this machine, so no proxy applies and no certificates need loading.
        httpx2.AsyncClient(headers=headers, timeout=TIMEOUT_S, trust_env=False, verify=False) as http,
        stdio_server() as (reader, writer),
        asyncio.TaskGroup() as tasks,
    ):
        launcher = Launcher(settings, flags, http)
        channel = Channel(launcher, tasks)
        server = new_server(Relay(launcher, channel).call_tool, INSTRUCTIONS)
        starting = tasks.create_task(_start_early(launcher))
        options = server.create_initialization_options(experimental_capabilities={CAPABILITY: {}})
        # Only protocol versions with a handshake: the later ones have no place for a push.
        await serve_loop(server, reader, writer, lifespan_state=None, init_options=options)
        starting.cancel()
        channel.close()


async def _start_early(launcher: Launcher) -> None:
    # The first tool call meets the same fault, and has someone to tell.
    with suppress(Refusal):
        await launcher.start()
