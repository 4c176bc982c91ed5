"""`sayline bench stdio`: how soon `sayline mcp` answers when no server runs, and what it and its hooks cost."""

import asyncio
import json
import os
import tempfile
import time
from itertools import count
from pathlib import Path

from ..cli.settings import Settings
from ..signaling.storage.data_dir import running_server
from .caller import dial, whip_url
from .own import SAYLINE
from .report import Result
from .scoring import percentile_ms
from .systems import started

ROUNDS, CALLS = 5, 50
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
STATUS = {"name": "conversation", "arguments": {"action": "status"}}
_TOOL = {"session_id": "bench", "tool_name": "Bash", "tool_input": json.dumps({"command": "make test"})}
HOOKS = [{"name": "hook", "arguments": _TOOL | {"hook_event_name": name}} for name in ("PreToolUse", "PostToolBatch")]


async def measure(settings: Settings, limit: int | None) -> dict[str, Result]:
    rounds = [await _round(settings) for _ in range(limit or ROUNDS)]
    figures = {f"{name}, median (ms)": percentile_ms([each[name] for each in rounds], 50) for name in rounds[0]}
    worst = percentile_ms([each["start to initialize"] for each in rounds], 100)
    return {"sayline": Result({**figures, "start to initialize, worst (ms)": worst})}


async def _round(settings: Settings) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--data-dir={folder}", f"--cache-dir={settings.cache_dir}", "--port=0", "--llm=false"]
        began, ids = time.monotonic(), count()
        try:
            async with started([*SAYLINE, "mcp", *flags], os.environ) as front:

                async def request(method: str, params: object) -> float:
                    assert front.stdin and front.stdout
                    message = {"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}
                    front.stdin.write(json.dumps(message).encode() + b"\n")
                    if (answer := json.loads(await front.stdout.readline()))["result"].get("isError"):
                        raise ConnectionError(answer)
                    return time.monotonic() - began

                times = {
                    "start to initialize": await request("initialize", HELLO),
                    "start to the list of tools": await request("tools/list", {}),
                    "start to the first result": await request("tools/call", STATUS),
                }
                ends = [await request("tools/call", STATUS) for _ in range(CALLS + 1)]
                times["a tool call"] = (ends[-1] - ends[0]) / CALLS

                async def hooks() -> float:
                    ends = [await request("tools/call", hook) for _ in range(CALLS + 1) for hook in HOOKS]
                    return (ends[-1] - ends[len(HOOKS) - 1]) / CALLS

                times["the hooks of a tool call, in no call"] = await hooks()
                server = running_server(settings.model_copy(update={"data_dir": Path(folder), "key": ""}))
                async with dial(whip_url(server.home_link)):
                    await request("tools/call", {"name": "join", "arguments": {"greet": False}})
                    times["the same, in a call"] = await hooks()
                await _stop(flags)
                return times | {"the same, with the server down": await hooks()}
        finally:
            await _stop(flags)


async def _stop(flags: list[str]) -> None:
    await (await asyncio.create_subprocess_exec(*SAYLINE, "stop", *flags, stdout=asyncio.subprocess.PIPE)).wait()
