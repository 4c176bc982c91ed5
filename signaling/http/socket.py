"""The page's WebSocket, which is private: the call's log and live state go out, the person's taps come in."""

import asyncio
from collections import Counter
from typing import Annotated, Literal

from aiohttp import WSMsgType, web
from pydantic import BaseModel, Field, StringConstraints, TypeAdapter, ValidationError

from ..calls import events as ev
from ..calls.inbox import Json
from ..calls.refusal import Refusal
from ..line import Line
from ..switchboard import Switchboard
from .guard import require_person

MAX_TYPED_CHARS = 4000
MAX_MESSAGE_BYTES = 32 * 1024
MAX_PAGES = 8
# A page shows no more than this of a very long call.
MAX_REPLAYED_EVENTS = 5000
# The page takes a longer silence for a dead socket.
PULSE_S = 2.0
HEARTBEAT_S = 10.0


class HangUp(BaseModel):
    type: Literal["hang_up"]


class Typed(BaseModel):
    type: Literal["typed"]
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TYPED_CHARS)]


class TalkKey(BaseModel):
    type: Literal["talk_key"]
    down: bool


class Patience(BaseModel):
    type: Literal["patience"]
    patience: float = Field(ge=0.25, le=5)


class Language(BaseModel):
    type: Literal["language"]
    lang: str = Field(max_length=16)


Tap = HangUp | Typed | TalkKey | Patience | Language
_TAP: TypeAdapter[Tap] = TypeAdapter(Annotated[Tap, Field(discriminator="type")])


class Sockets:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard
        self._pages: Counter[str] = Counter()

    async def get(self, request: web.Request) -> web.StreamResponse:
        room = request.match_info["room"].lower()
        require_person(request, self._board.access, room)
        line = await self._board.line(room)
        if self._pages[room] >= MAX_PAGES:
            raise Refusal(429, f"This call is open in {MAX_PAGES} pages. Close one.")
        socket = web.WebSocketResponse(heartbeat=HEARTBEAT_S, max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        self._pages[room] += 1
        line.conversation.watched = True
        try:
            await socket.prepare(request)
            async with asyncio.TaskGroup() as tasks:
                sending = tasks.create_task(self._send(socket, line))
                async for message in socket:
                    if message.type is WSMsgType.TEXT:
                        await self._receive(socket, line, message.data)
                sending.cancel()
        except* ConnectionError:
            pass  # The page went while we wrote to it.
        finally:
            self._pages -= Counter([room])
            line.conversation.watched = room in self._pages
            if room not in self._pages:
                # Nobody is left to report that the key was let go.
                line.conversation.talk_key(down=False)
        return socket

    async def _send(self, socket: web.WebSocketResponse, line: Line) -> None:
        call = line.call
        seen = max(call.visit_seq, call.seq - MAX_REPLAYED_EVENTS)
        try:
            while True:
                entries = await line.log.read(seen) if call.seq > seen else []
                seen = entries[-1].seq if entries else seen
                state = self._state(line)
                await socket.send_json({"state": state, "events": [*filter(None, map(_shown, entries))]})
                if call.seq == seen and self._board.line_of(line.log) is not line:
                    break
                await line.log.until(
                    lambda seen=seen, state=state: call.seq > seen or self._state(line) != state, PULSE_S
                )
        except Refusal:
            pass  # The call is over or the server is stopping. The page finds out which when it reconnects.
        await socket.close()

    def _state(self, line: Line) -> Json:
        call = line.call
        return {
            "ready": self._board.ready,
            "home": call.home,
            "lang": call.lang,
            "langs": self._board.langs,
            "connection": line.connection,
            "hearing": line.hearing,
            "failed_hearings": line.failed_hearings,
            "agents": [agent.label for agent in call.agents.values()],
            "speaking": next((say.queued.agent for say in call.says.values() if say.state == "speaking"), None),
            "agent_link": self._board.access.link(call.room, "operator"),
        }

    async def _receive(self, socket: web.WebSocketResponse, line: Line, text: str) -> None:
        try:
            match _TAP.validate_json(text):
                case HangUp():
                    await line.hang_up()
                case Typed(text=typed):
                    self._board.line_of(line.log).conversation.typed(typed)
                case TalkKey(down=down):
                    line.conversation.talk_key(down)
                case Patience(patience=patience):
                    line.conversation.set_patience(patience * self._board.patience)
                case Language(lang=lang):
                    await self._board.require_voice(lang)
                    self._board.line_of(line.log).set_lang(lang)
        except ValidationError as error:
            await socket.send_json({"error": f"That could not be sent: {error.errors()[0]['msg']}."})
        except Refusal as refusal:
            await socket.send_json({"error": refusal.message})


def _shown(entry: ev.Entry) -> Json | None:
    match entry.event:
        case ev.Turn(text, continues=continues):
            return {"type": "turn", "text": text, "continues": continues}
        case ev.AgentJoined(agent, label):
            return {"type": "joined", "agent": agent, "label": label}
        case ev.AgentLeft(agent):
            return {"type": "left", "agent": agent}
        case ev.SayQueued(agent, text):
            return {"type": "say", "seq": entry.seq, "agent": agent, "text": text}
        case ev.SayMoved(seq, state, spoken_chars):
            return {"type": "say_moved", "seq": seq, "state": state, "spoken_chars": spoken_chars}
        case ev.Ended():
            return {"type": "ended"}
        case _:
            return None
