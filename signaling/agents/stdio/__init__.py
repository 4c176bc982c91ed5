"""The tools over stdio, as a thin front for the one server that all clients share."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress

import httpx2
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

from ...refusal import Refusal
from ..protocol import CLIENT_HEADER, new_server
from .channel import CAPABILITY, INSTRUCTIONS, Channel
from .hooks import Hooks
from .launcher import Launcher
from .relay import Relay

# No tool waits longer than 50 s.
TIMEOUT_S = 58.0


async def serve(new_launcher: Callable[[httpx2.AsyncClient], Launcher]) -> None:
    headers = {CLIENT_HEADER: secrets.token_hex(8)}
    async with (
        # The server is plain HTTP on this machine, so no proxy applies and no certificates need loading.
        httpx2.AsyncClient(headers=headers, timeout=TIMEOUT_S, trust_env=False, verify=False) as http,
        stdio_server() as (reader, writer),
        asyncio.TaskGroup() as tasks,
    ):
        launcher = new_launcher(http)
        channel = Channel(launcher, tasks)
        hooks = Hooks(launcher, tasks)
        server = new_server(Relay(launcher, channel, hooks).call_tool, INSTRUCTIONS)
        starting = tasks.create_task(_start_early(launcher))
        options = server.create_initialization_options(experimental_capabilities={CAPABILITY: {}})
        # Only the protocol versions that begin with `initialize`: 2026-07-28 has no place for a push.
        await serve_loop(server, reader, writer, lifespan_state=None, init_options=options)
        starting.cancel()
        channel.close()
        hooks.close()


async def _start_early(launcher: Launcher) -> None:
    # The first tool call meets the same fault, and has someone to tell.
    with suppress(Refusal):
        await launcher.start()
