"""`sayline agent`."""

import argparse
import asyncio
import os
import re
import shutil
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from typing import cast

import acp
import httpx2
from acp import schema

from ...client import ToolError, join
from ...pipeline.language import language_of
from ...signaling.agents.joining import MAX_LABEL_CHARS
from ...signaling.storage.data_dir import running_server
from ..acp.bridge import Bridge
from ..settings import Settings, UsageError
from .mcp import new_launcher

# It may have to download its models.
SERVER_STARTS_S = 3600.0
AGENT_STARTS_S = 120.0
# A message may hold a whole file.
MAX_MESSAGE_BYTES = 64 * 1024 * 1024


def run(settings: Settings, flags: argparse.Namespace) -> None:
    command: list[str] = flags.program
    if not (program := shutil.which(command[0])):
        raise UsageError(f"There is no program {command[0]!r}. Give the agent's command after --.")
    try:
        asyncio.run(_run(settings, flags, [program, *command[1:]]))
    except* ToolError as errors:
        raise UsageError(str(errors.exceptions[0])) from None


async def _run(settings: Settings, flags: argparse.Namespace, command: list[str]) -> None:
    bridge = Bridge()
    # sayline's own settings may hold the owner key.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SAYLINE_")}
    async with acp.spawn_agent_process(
        cast(acp.Client, bridge), *command, env=environment, transport_kwargs={"limit": MAX_MESSAGE_BYTES}
    ) as (agent, process):
        name, session = await _greet(agent)
        await _start_server(settings, flags)
        server, label = running_server(settings), flags.label or name
        print(f"{label} joins when you are in the call. `sayline open` shows the home call.", file=sys.stderr)
        async with join(flags.invite, label=label, url=f"{server.url}/mcp", key=server.key) as call:
            print(f"{call.label} is in the call. Hang up, or press Ctrl-C, to end it.", file=sys.stderr)
            tasks = asyncio.create_task(bridge.talk(call, agent, session)), asyncio.create_task(process.wait())
            try:
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                # Its stream breaks a moment before its process has ended.
                if tasks[0].done() and tasks[0].exception():
                    await asyncio.wait(tasks[1:], timeout=1)
            finally:
                for task in tasks:
                    task.cancel()
                talked, _ = await asyncio.gather(*tasks, return_exceptions=True)
            if process.returncode is not None or isinstance(talked, Exception):
                with suppress(ToolError, ConnectionError):
                    await call.leave(language_of(call.lang).work.died.format(label=call.label))
            if process.returncode is not None:
                raise UsageError(f"The agent ended by itself, with status {process.returncode}.")
            if isinstance(talked, Exception):
                raise talked


async def _greet(agent: acp.Agent) -> tuple[str, str]:
    """The first word of its name, and its new session."""
    try:
        async with asyncio.timeout(AGENT_STARTS_S):
            info = schema.Implementation(name="sayline", version=version("sayline"))
            about = (await agent.initialize(acp.PROTOCOL_VERSION, client_info=info)).agent_info
            session = await agent.new_session(os.getcwd(), mcp_servers=[])
    except acp.RequestError as error:
        raise UsageError(f"The agent refused to start a session: {error}. Log in with its own command first.") from None
    except (ConnectionError, TimeoutError):
        raise UsageError(
            "The command does not answer in the Agent Client Protocol. It may need a flag for that."
        ) from None
    word = re.search(r"[^\W\d_]+", (about.title or about.name.rpartition("/")[2]) if about else "")
    return word[0].capitalize()[:MAX_LABEL_CHARS] if word else "Agent", session.session_id


async def _start_server(settings: Settings, flags: argparse.Namespace) -> None:
    shown: set[str] = set()

    async def report(message: str) -> None:
        if (step := re.split(r"[\d:(]", message)[0]) not in shown:
            shown.add(step)
            print(message, file=sys.stderr)

    async with httpx2.AsyncClient(trust_env=False, verify=False) as http:
        await new_launcher(settings, flags, http).until_ready(time.monotonic() + SERVER_STARTS_S, report)
