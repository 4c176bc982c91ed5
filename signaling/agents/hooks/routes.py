"""The owner's routes for a coding client's hooks."""

import asyncio
import json
import re
import time
from typing import Any, TypeVar

from aiohttp import web
from pydantic import JsonValue, ValidationError

from ....pipeline.language import language_of
from ...access.credentials import room_of, session_hash
from ...access.guard import bearer
from ...calls import events as ev
from ...calls.call import Agent
from ...line.line import Line
from ...line.requests import Question, Reply, Request
from ...line.switchboard import Switchboard
from ...refusal import Refusal
from ...sessions import Work
from ..bodies import read_body
from .bodies import Asked, Hook, Permission, Questions, Step, Stop
from .steps import Worker

# Nobody reads more before it expires, and a part must never stand for the whole.
MAX_INPUT_CHARS = 20_000
_PLACES = {"command": 0, "file_path": 0, "url": 0, "description": 2}
_RECOMMENDED = re.compile(r" ?\(recommended\)$", re.IGNORECASE)

_Body = TypeVar("_Body", bound=Hook)


class Hooks:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard

    async def stop(self, request: web.Request) -> web.Response:
        """Whether a client that nothing can wake may end its turn."""
        given = await self._read(request, Stop)
        for session, line, agent in self._in_calls(given):
            live = line.log.sessions[agent.id]
            ignored_the_hold = given.again and live.listened_at_when_held == live.listened_at
            if live.waiting_next is None and not (ignored_the_hold or live.work):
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

    async def step(self, request: web.Request) -> web.Response:
        """A client may be in several calls, and heeds each. Its text goes to the one that it used last."""
        given = await self._read(request, Step)
        workers, answer = await self._workers(given), dict[str, Any]()
        for worker in workers:
            own = await worker.take(given if worker is workers[0] else given.model_copy(update={"text": ""}))
            answer["turns"] = answer.get("turns", []) + own.pop("turns", [])
            if own.get("waits"):
                answer["session"] = worker.work.token
            answer |= {key: value for key, value in own.items() if value and answer.get(key) != "stop"}
        return web.json_response(answer | {"sessions": [worker.work.token for worker in workers]})

    async def wake(self, request: web.Request) -> web.Response:
        """Answers with the session for which a resting agent is to be woken."""
        given, switchboard = await self._read(request, Hook), self._switchboard
        if not given.sessions:
            # It asks again with them, and then still has them after a restart of the server.
            return web.json_response({"sessions": self._sessions_of(given.client)})
        waits = {
            asyncio.create_task(each.until_woken(lambda: switchboard.ready)): each
            for each in await self._workers(given)
        }
        try:
            while waits:
                for task in (await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED))[0]:
                    if (worker := waits.pop(task)) and task.result():
                        return web.json_response({"wake": worker.work.token})
            switchboard.require_ready()
            return web.json_response({"wake": None})
        except asyncio.CancelledError:
            # Its client has quit.
            for worker in waits.values():
                worker.work.state = "stopped"
            raise
        finally:
            for task in waits:
                task.cancel()
            await asyncio.gather(*waits, return_exceptions=True)

    async def permission(self, request: web.Request) -> web.Response:
        given = await self._read(request, Permission)
        fields, switchboard = _fields(given.input), self._switchboard
        for _, line, agent in self._in_calls(given):
            if bool(line.live.pages) if line.call.present else given.waits:
                self._note_asking(line, agent, True)
                outcome = await line.ask_permission(
                    Request(agent, given.tool, given.folder, fields, given.waits),
                    switchboard.limits.permission_s,
                    lambda line=line: self._is_running(line),
                )
                # Otherwise its client goes on waiting, at its own prompt.
                if outcome in ("allowed", "denied"):
                    self._note_asking(line, agent, False)
                await line.log.written()
                return web.json_response({"outcome": outcome} | ({"refuse": "stop"} if agent.halt else {}))
        return web.json_response({"outcome": "withdrawn"})

    async def questions(self, request: web.Request) -> web.Response:
        """`replies` has one for each question, or for the plan, unless the person said something else first."""
        given = await self._read(request, Questions)
        for session, line, agent in self._in_calls(given)[:1]:

            def running(session: str = session, line: Line = line, agent: Agent = agent) -> bool:
                is_in = line.call.sessions.get(session_hash(session)) is agent and agent.ended_seq is None
                return is_in and self._is_running(line)

            # Whoever may not allow a command may not approve a plan either.
            if given.plan is not None and not self._switchboard.limits.permission_s:
                break
            self._note_asking(line, agent, True)
            lines, replies = language_of(line.call.lang).work, list[Reply]()
            for asked in given.questions if given.plan is None else [None]:
                if agent.has_unread_order:
                    break
                if asked is None:
                    line.present_text(agent, given.plan or "", lines.plan)
                elif details := [f"{each.label}: {each.description}" for each in asked.options if each.description]:
                    line.log.append(ev.CardShown(agent.id, "text", asked.question[:80], "\n\n".join(details)))
                question = _question(asked, lines.several) if asked else Question(lines.plan_question)
                if (reply := await line.put_question(agent, question, running)) is None:
                    break
                replies.append(reply)
            if not running():
                break
            self._note_asking(line, agent, False)
            refusal = {"refuse": "stop"} if agent.halt else {}
            return web.json_response({"replies": [vars(reply) for reply in replies]} | refusal)
        return web.json_response({})

    def _note_asking(self, line: Line, agent: Agent, asks: bool) -> None:
        if work := line.log.sessions[agent.id].work:
            work.asks = asks
            line.log.wake()

    def _is_running(self, line: Line) -> bool:
        return self._switchboard.ready and self._switchboard.open_line(line.call.room) is line

    async def _read(self, request: web.Request, shape: type[_Body]) -> _Body:
        self._switchboard.access.require_owner(bearer(request))
        self._switchboard.require_ready()
        try:
            return shape.model_validate_json(await read_body(request))
        except ValidationError as error:
            fault = error.errors()[0]
            raise Refusal(422, f"{fault['loc'][0] if fault['loc'] else 'body'}: {fault['msg']}.") from None

    def _sessions_of(self, client: str) -> list[str]:
        """The call that it joined last comes first."""
        found = [
            (line.log.sessions[agent].active_at, work.token)
            for line in self._switchboard.lines
            for agent in line.call.agents
            if (work := line.log.sessions[agent].work) and work.client == client
        ]
        return [session for _, session in sorted(found, reverse=True)]

    def _in_calls(self, given: Hook) -> list[tuple[str, Line, Agent]]:
        """Not those of another client's session, which this one may only have read of."""
        sessions = dict.fromkeys([*self._sessions_of(given.client), *given.sessions])
        lines = ((session, self._switchboard.open_line(room_of(session))) for session in sessions)
        return [
            (session, line, agent)
            for session, line in lines
            if line and (agent := line.call.sessions.get(session_hash(session))) and agent.ended_seq is None
            if not ((work := line.log.sessions[agent.id].work) and given.client not in ("", work.client))
        ]

    async def _workers(self, given: Hook) -> list[Worker]:
        """Of those of its sessions that still need hooks."""
        workers: list[Worker] = []
        for session in dict.fromkeys(given.sessions):
            log = await self._switchboard.find(room_of(session))
            if not (log and (agent := log.call.sessions.get(session_hash(session)))):
                continue
            live, is_over = log.sessions[agent.id], agent.ended_seq is not None
            if (live.work and live.work.client != given.client) or (is_over and not _has_last_words(agent, live.work)):
                continue
            live.active_at, live.in_use = time.time(), True
            work = live.hook(given.client, session, log.call, agent)
            workers.append(Worker(log, agent, work, None if is_over else self._switchboard.line_of(log)))
        return workers


def _has_last_words(agent: Agent, work: Work | None) -> bool:
    return bool(agent.halt) or agent.has_unread_order or bool(work and agent.last_order > work.informed[""])


def _question(asked: Asked, several: str) -> Question:
    labels = [" ".join(option.label.split()) for option in asked.options]
    recommended = next((place for place, label in enumerate(labels) if _RECOMMENDED.search(label)), None)
    text = " ".join([*asked.question.split(), *([several] if asked.several else [])])
    return Question(text, tuple(_RECOMMENDED.sub("", label) or label for label in labels), recommended)


def _fields(tool_input: dict[str, JsonValue]) -> tuple[tuple[str, str], ...]:
    """What acts comes first and the agent's own description last, so that it can push nothing out of sight."""
    fields = tuple(
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))
        for name, value in sorted(tool_input.items(), key=lambda item: _PLACES.get(item[0], 1))
    )
    if (chars := sum(len(name) + len(text) for name, text in fields)) > MAX_INPUT_CHARS:
        raise Refusal(422, f"The input has {chars} characters, and a call shows {MAX_INPUT_CHARS}. Ask in the client.")
    return fields
