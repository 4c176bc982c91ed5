"""What the owner's tools for the voicebot, the stage and announcements do."""

import asyncio
import time

from ...pipeline.voicebot.mind import Brief
from ..access.credentials import unwrapped
from ..calls import events as ev
from ..calls.inbox import Json
from ..calls.steering import watched
from ..line.line import Line
from ..line.people import Page
from ..line.stage.live import mountable
from ..line.switchboard import Switchboard
from ..refusal import Refusal
from ..storage.log import CallLog
from . import steering_arguments as arguments
from .arguments import Next
from .sessions import Caller, cursor_in
from .tools import require_room_in_queue

BATCH_ENTRIES = 500


class Steering:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard

    async def conversation(self, given: arguments.Conversation, caller: Caller) -> Json:
        line = await self._line(given.room, caller)
        if given.action == "status":
            return self._status(line)
        if given.action != "reset":
            _require_person(line)
        _steer(line, caller)
        if given.action == "reset":
            line.conversing.reset()
        else:
            line.conversing.set_paused(given.action == "pause")
        await line.log.written()
        return {"ok": True, "conversation": line.call.steering.state}

    def _status(self, line: Line) -> Json:
        call = line.call
        page = max(line.pages, key=lambda page: (page.permission == "granted", page.devices), default=Page())
        return {
            "ok": True,
            "server": "running",
            "conversation": call.steering.state,
            "browser": {
                "connected": bool(line.pages),
                "audio": {"permission": page.permission, "devices": page.devices, "ready": call.present},
            },
            "realtimeConnected": call.present,
            "responseInFlight": line.conversing.replying,
            "page_url": self._board.access.link(call.room, "person"),
            "agents": [agent.label for agent in call.agents.values()],
            "listeners": line.connections.listeners + call.present,
            "cursor": str(call.seq),
        }

    async def set(self, given: arguments.Set, caller: Caller) -> Json:
        line = await self._line(given.room, caller)
        brief = Brief(self._board.voicebot.name, line.call.lang, **line.call.steering.blocks | given.blocks)
        if fault := self._board.require_mind().too_long(brief):
            raise Refusal(422, f"{fault}. Nothing was done.")
        _steer(line, caller)
        line.conversing.brief(given.blocks)
        await line.log.written()
        return {"ok": True, "staged": not line.call.present}

    async def inject(self, given: arguments.Inject, caller: Caller) -> Json:
        line = await self._line(given.room, caller)
        self._board.require_mind()
        _require_person(line)
        _steer(line, caller)
        wanted = given.role == "user" if given.triggerResponse is None else given.triggerResponse
        injected = ev.Remembered(given.role, given.message, origin="injected", source=given.source)
        responding = line.conversing.inject(injected, wanted and given.role != "assistant")
        await line.log.written()
        return {"ok": True, "responding": responding}

    async def html(self, given: arguments.Html, caller: Caller) -> Json:
        log = await self._log(given.room, caller)
        file = await asyncio.to_thread(mountable, given.path, self._board.data_dir) if given.path else None
        line = self._board.line_of(log)
        _steer(line, caller)
        line.stage.mount(file)
        await log.written()
        return {"ok": True, "path": file and str(file)}

    async def post_message(self, given: arguments.PostMessageToHtml, caller: Caller) -> Json:
        line = await self._line(given.room, caller)
        if line.call.stage:
            _steer(line, caller)
        return {"ok": True, "delivered": line.stage.post(given.payload)}

    async def voice(self, given: arguments.Voice, caller: Caller) -> Json:
        line = await self._line("", caller)
        listeners = line.connections.listeners + line.call.present
        if listeners:
            require_room_in_queue(line.call, self._board.limits.max_says, len(given.paragraphs))
        says = [line.says.submit(ev.SayQueued(ev.VOICEBOT, text, kind="announcement")) for text in given.paragraphs]
        await self._board.notes.keep(given.paragraphs, caller.client)
        return {"ok": True, "seqs": [say.seq for say in says], "listeners": listeners}

    async def events(self, given: Next, caller: Caller) -> Json:
        """`next` with no session. It keeps no state, so any number of owners may watch."""
        log, deadline = await self._log(given.room, caller), time.monotonic() + given.timeout
        call = log.call
        cursor = cursor_in(call, given.after, call.steering.began_after)
        while True:
            if cursor >= call.steering.watched_seq:
                cursor = call.seq
            entries = await log.read(cursor, BATCH_ENTRIES)
            # The key may have been rotated meanwhile.
            self._board.access.require_owner(caller.bearer)
            cursor = entries[-1].seq if entries else cursor
            if events := [event for entry in entries if (event := watched(entry.event))]:
                return {"type": "events", "events": events, "cursor": str(cursor), "humans_present": int(call.present)}
            if entries and call.seq > cursor:
                continue
            self._board.line_of(log)
            left_s = deadline - time.monotonic()
            if not await log.until(lambda cursor=cursor: call.seq > cursor or not self._board.ready, left_s):
                return {"type": "timeout", "cursor": str(cursor), "humans_present": int(call.present)}

    async def _log(self, room: str, caller: Caller) -> CallLog:
        self._board.access.require_owner(caller.bearer)
        log = await self._board.find(unwrapped(room) or self._board.access.home_room)
        if log is None:
            raise Refusal(
                422, "room: there is no such call. Pass the `room` of `create_call`, or none for the home call."
            )
        return log

    async def _line(self, room: str, caller: Caller) -> Line:
        return self._board.line_of(await self._log(room, caller))


def _steer(line: Line, caller: Caller) -> None:
    line.conversing.steer(caller.client)
    if caller.client:
        caller.pushes = {"room": line.call.room, "after": str(line.call.steering.client_since)}


def _require_person(line: Line) -> None:
    if not line.call.present:
        raise Refusal(409, "Nobody is in the call. Give them the `page_url` from `conversation` with `status`.")
