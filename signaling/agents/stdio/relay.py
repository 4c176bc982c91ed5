"""Passes one tool call on to the server. Cancelling it closes the request, which cancels it there."""

import asyncio
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
from mcp import MCPError, types

from ...refusal import Refusal
from ..protocol import NAMES, PUSHES, Context
from .channel import Channel
from .hooks import TOOL, Hooks
from .launcher import Launcher
from .repository import names_in

# Clients give up after 60 s, so waiting for the server and waiting in the tool share this.
MAX_WAIT_S = 50.0
READY_WITHIN_S = 45.0
REPORT_EVERY_S = 1.0
# Sending one of these twice does no harm. A `say` is made so by its id.
REPEATABLE = ("next", "say", "status")


class Relay:
    def __init__(self, launcher: Launcher, channel: Channel, hooks: Hooks) -> None:
        self._launcher = launcher
        self._channel = channel
        self._hooks = hooks

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name == TOOL:
            return types.CallToolResult(
                content=[types.TextContent(text=await self._hooks.answer(params.arguments or {}))]
            )
        began = reported_at = time.monotonic()
        asked_at = time.time()
        tool, arguments = params.name, _completed(params.name, params.arguments or {})

        async def report(message: str) -> None:
            nonlocal reported_at
            if (now := time.monotonic()) - reported_at >= REPORT_EVERY_S:
                reported_at = now
                # It must rise with each report, which the bytes of one file after another would not.
                await context.session.report_progress(round(now - began, 1), message=message)

        sent = arguments
        # Only here is the agent's folder known.
        meta = self._hooks.meta() | ({NAMES: await asyncio.to_thread(names_in, Path())} if tool == "join" else {})
        while (result := await self._send({"name": tool, "arguments": sent, "_meta": meta})) is None:
            if self._launcher.stopped_since(asked_at):
                raise Refusal(503, "The user has stopped the server. Send no more requests unless they ask you to.")
            await self._launcher.until_ready(began + READY_WITHIN_S, report)
            sent = _within(tool, arguments, began + MAX_WAIT_S - time.monotonic())
        if pushes := (result.meta or {}).get(PUSHES):
            self._channel.follow(pushes["room"], pushes["after"], context.session)
        if not result.is_error:
            self._hooks.note(tool, arguments, result.structured_content)
        result.meta = None
        return result

    async def _send(self, params: dict[str, Any]) -> types.CallToolResult | None:
        """None if it is to be sent again, once the server is ready."""
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        try:
            response = await self._launcher.request("POST", "/mcp", json=call)
        except httpx2.ConnectError:
            return None
        except httpx2.TransportError as error:
            if params["name"] in REPEATABLE and not isinstance(error, httpx2.TimeoutException):
                return None
            raise Refusal(
                503, "The server went away before it answered, so this may or may not have been done. Try again."
            ) from None
        if response.status_code == 413:
            raise Refusal(422, "The arguments are far over their limits. Nothing was done: send less.")
        if response.headers.get("Content-Type") != "application/json":
            return types.CallToolResult(content=[types.TextContent(text=response.text.strip())], is_error=True)
        if fault := (answer := response.json()).get("error"):
            raise MCPError(fault["code"], fault["message"])
        result = types.CallToolResult.model_validate(answer["result"])
        match result.content:
            case [types.TextContent(text=text)] if result.is_error and text.startswith("503"):
                # The server's other 503s, such as for a full disk, are the agent's to hear.
                with suppress(httpx2.TransportError):
                    if (await self._launcher.request("GET", "/healthz")).is_success:
                        return result
                self._launcher.saw_it_go()
                return None
            case [types.TextContent(text=text)] if result.is_error and text.startswith("401"):
                return None if self._launcher.has_new_key() or self._launcher.key_was_rotated(response) else result
            case _:
                return result


def _completed(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if (tool == "say" or (tool == "next" and arguments.get("say"))) and arguments.get("id") in (None, ""):
        return arguments | {"id": secrets.token_hex(8)}
    if tool == "html" and isinstance(text := arguments.get("path"), str):
        # Imported late, like the rest of the tools' arguments.
        from ..steering import as_path

        # Left as it is if it is no path at all, which the server then says.
        with suppress(ValueError, OSError):
            if (path := as_path(text)) and not path.startswith("~"):
                return arguments | {"path": str(Path(path).absolute())}
    return arguments


def _within(tool: str, arguments: dict[str, Any], left_s: float) -> dict[str, Any]:
    if tool in ("join", "next"):
        given = arguments.get("timeout")
        with suppress(TypeError, ValueError, OverflowError):
            if given is None or left_s < float(given) <= MAX_WAIT_S:
                return arguments | {"timeout": max(left_s, 0.0)}
    return arguments
