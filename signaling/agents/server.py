"""Offers the tools over MCP, and turns their results and refusals into its messages."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from mcp import types
from mcp.server.lowlevel import Server
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from ..access.rate_limits import Allowance
from ..calls.inbox import Json
from ..line.switchboard import Switchboard
from ..refusal import Refusal
from .catalog import TOOLS
from .protocol import HOOKED, MAX_NAMES, NAME, NAMES, NO_TURNS, OF_SESSION, PUSHES, Context, new_server
from .tool import MAX_SAY_CHARS, MAX_SESSION_CHARS, Caller, Tool
from .unread import unread_turns

# The key of the ASGI scope under which a request's Caller travels.
CALLER = "sayline.caller"
MAX_FAULTS_NAMED = 5
# A large request counts as one more tool call for each of these.
BYTES_PER_CALL = 10 * 1024
# And a text to be spoken for each of these, since making it speakable holds up every call.
SPOKEN_CHARS_PER_CALL = 100

_NAMES = TypeAdapter[tuple[str, ...]](
    Annotated[tuple[Annotated[str, Field(pattern=f"^{NAME}$")], ...], Field(max_length=MAX_NAMES)]
)


def mcp_server(switchboard: Switchboard) -> Server[Any]:
    guests = Allowance("tool calls", burst=600, per_s=30)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        assert context.request
        caller: Caller = context.request.scope[CALLER]
        try:
            return await run(params, caller)
        except Refusal as refusal:
            raise caller.judged(refusal) from None

    async def run(params: types.CallToolRequestParams, caller: Caller) -> types.CallToolResult:
        if params.name not in TOOLS:
            raise Refusal(422, f"There is no tool {params.name[:40]!r}. The tools are {', '.join(TOOLS)}.")
        await switchboard.require_storing()
        model, given = TOOLS[params.name], params.arguments or {}
        session = given.get("session") if "session" in model.model_fields else None
        if isinstance(session, str) and session.strip() and not switchboard.access.is_owner(caller.bearer):
            # Before the arguments are looked at, which for an image is real work.
            log, _ = await caller.find_session(session[:MAX_SESSION_CHARS])
            await guests.pace(log.call.room, _cost(params.name, given, caller))
        told: Mapping[str, Any] = params.meta or {}
        if params.name == "join":
            caller.names = _names_in(told)
        if HOOKED in told and switchboard.access.is_owner(caller.bearer):
            caller.hooked = str(told[HOOKED])[:MAX_SESSION_CHARS]
        caller.wants_turns = not told.get(NO_TURNS)
        # A large picture takes longer to check than a frame lasts.
        tool = await asyncio.to_thread(_validate, model, given) if given.get("image") else _validate(model, given)
        result = await tool.run(caller)
        if OF_SESSION in told and not session and params.name != "join":
            # It may have ended since the front last used it.
            with suppress(Refusal):
                result |= await unread_turns(*await caller.find_session(str(told[OF_SESSION])), caller)
        text = json.dumps(result, ensure_ascii=False)
        meta = {PUSHES: caller.pushes} if caller.pushes else None
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=result, _meta=meta)

    return new_server(call_tool)


def _names_in(meta: Mapping[str, Any]) -> tuple[str, ...]:
    try:
        return _NAMES.validate_python(meta.get(NAMES, ()))
    except ValidationError:
        raise Refusal(422, f"_meta: {NAMES} is a list of up to {MAX_NAMES} names, each of one word.") from None


def _cost(tool: str, given: Json, caller: Caller) -> float:
    text = given.get("text" if tool == "say" else "say")
    spoken_chars = min(len(text), MAX_SAY_CHARS) if isinstance(text, str) else 0
    return 1 + caller.size_bytes / BYTES_PER_CALL + spoken_chars // SPOKEN_CHARS_PER_CALL


def _validate(model: type[Tool], given: Json) -> Tool:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = dict.fromkeys(_fault(fault, model) for fault in error.errors()[:MAX_FAULTS_NAMED])
        raise Refusal(422, f"{'; '.join(faults)}. Nothing was done: mend it and call again.") from None


def _fault(fault: ErrorDetails, model: type[Tool]) -> str:
    """A check of several arguments has no place of its own, and names one in its message."""
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:40]}" for part in fault["loc"])[1:]
    message = fault["msg"].removeprefix("Value error, ").replace(" after validation", "")
    if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
        place = place if place.isidentifier() else repr(place)
        message = f"no such argument, only {', '.join(model.model_fields)}"
    return f"{place}: {message}" if place else message
