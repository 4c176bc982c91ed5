"""The owner's routes for `sayline hook`: whether an agent may stop, and its permission requests."""

import json
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, Field, JsonValue, ValidationError

from ..access.credentials import room_of, session_hash
from ..access.guard import bearer
from ..calls.call import Agent
from ..line.limits import MAX_HOOK_SESSIONS
from ..line.line import Line
from ..line.requests import Request
from ..line.switchboard import Switchboard
from ..refusal import Refusal
from .bodies import read_body

# Nobody reads more before it expires, and a part must never stand for the whole.
MAX_INPUT_CHARS = 20_000
_PLACES = {"command": 0, "file_path": 0, "url": 0, "description": 2}


class _Hook(BaseModel):
    sessions: list[str] = Field(max_length=MAX_HOOK_SESSIONS)
    """The client's own, the last used first."""


class _Stop(_Hook):
    again: bool = True
    """It was held, and has had no prompt since."""
    created: list[str] = Field(default=[], max_length=MAX_HOOK_SESSIONS)
    """The rooms of the calls that it created."""


class _Permission(_Hook):
    tool: str = Field(min_length=1, max_length=200)
    folder: str = Field(default="", max_length=4096)
    input: dict[str, JsonValue]


_Body = TypeVar("_Body", bound=_Hook)


class Hooks:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard

    async def stop(self, request: web.Request) -> web.Response:
        given = await self._read(request, _Stop)
        for session, line, agent in self._in_calls(given.sessions):
            live = line.log.sessions[agent.id]
            ignored_the_hold = given.again and live.listened_at_when_held == live.listened_at
            if live.waiting_next is None and not ignored_the_hold:
                live.listened_at_when_held = live.listened_at
                return web.json_response({"hold": session})
        for line in filter(None, map(self._switchboard.open_line, given.created)):
            call = line.call
            # While the link is unopened it is sent back only once, since the person may not want the call.
            if not (call.joined or call.steering.steered or call.home) and (
                not line.held_for_join or (call.present and not given.again)
            ):
                line.held_for_join = True
                return web.json_response({"hold": None, "join": call.room})
        return web.json_response({"hold": None})

    async def permission(self, request: web.Request) -> web.Response:
        given = await self._read(request, _Permission)
        fields = _fields(given.input)
        for _, line, agent in self._in_calls(given.sessions):
            if line.call.present and line.live.pages:
                return await self._ask(line, Request(agent, given.tool, given.folder, fields))
        return web.json_response({"outcome": "withdrawn"})

    async def _ask(self, line: Line, asked: Request) -> web.Response:
        switchboard = self._switchboard
        outcome = await line.ask_permission(
            asked,
            switchboard.limits.permission_s,
            lambda: switchboard.ready and switchboard.open_line(line.call.room) is line,
        )
        await line.log.written()
        return web.json_response({"outcome": outcome})

    async def _read(self, request: web.Request, shape: type[_Body]) -> _Body:
        self._switchboard.access.require_owner(bearer(request))
        try:
            return shape.model_validate_json(await read_body(request))
        except ValidationError as error:
            fault = error.errors()[0]
            raise Refusal(422, f"{fault['loc'][0] if fault['loc'] else 'body'}: {fault['msg']}.") from None

    def _in_calls(self, sessions: list[str]) -> list[tuple[str, Line, Agent]]:
        lines = ((session, self._switchboard.open_line(room_of(session))) for session in sessions)
        return [
            (session, line, agent)
            for session, line in lines
            if line and (agent := line.call.sessions.get(session_hash(session))) and agent.ended_seq is None
        ]


def _fields(tool_input: dict[str, JsonValue]) -> tuple[tuple[str, str], ...]:
    """What acts comes first and the agent's own description last, so that it can push nothing out of sight."""
    fields = tuple(
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))
        for name, value in sorted(tool_input.items(), key=lambda item: _PLACES.get(item[0], 1))
    )
    if (chars := sum(len(name) + len(text) for name, text in fields)) > MAX_INPUT_CHARS:
        raise Refusal(422, f"The input has {chars} characters, and a call shows {MAX_INPUT_CHARS}. Ask in the client.")
    return fields
