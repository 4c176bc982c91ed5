"""The page's WebSocket, which is private: the call's log and live state go out, the person's taps come in."""

import asyncio
import time
from collections import Counter
from typing import Annotated, Literal

from aiohttp import WSMsgType, web
from pydantic import BaseModel, Field, StringConstraints, TypeAdapter, ValidationError

from ..calls.inbox import Json
from ..calls.refusal import Refusal
from ..line import Line
from ..switchboard import Switchboard
from . import view
from .guard import require_person

MAX_TYPED_CHARS = 4000
MAX_MESSAGE_BYTES = 32 * 1024
MAX_PAGES = 8
# So that a long call's replay holds up neither the store nor the event loop.
BATCH_EVENTS = 500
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


class Decide(BaseModel):
    type: Literal["decide"]
    id: str
    choice: int = Field(ge=0)


class StatusRequest(BaseModel):
    type: Literal["status_request"]
    agent: str


Tap = HangUp | Typed | TalkKey | Patience | Language | Decide | StatusRequest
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
        """Of the state, only what has changed. The events start at the beginning of the call."""
        call, log = line.call, line.log
        seen, caught_up = call.visit_seq, False
        sent: Json = {}
        try:
            while True:
                wakes = log.wakes
                entries = await log.read(seen, BATCH_EVENTS) if call.seq > seen else []
                seen = entries[-1].seq if entries else seen
                more = len(entries) == BATCH_EVENTS
                caught_up = caught_up or not more
                state = view.state(self._board, line)
                changed = {name: value for name, value in state.items() if name not in sent or sent[name] != value}
                events, sent = [*filter(None, map(view.event, entries))], state
                await socket.send_json({"now": time.time(), "caught_up": caught_up, "state": changed, "events": events})
                if call.seq == seen and self._board.line_of(log) is not line:
                    break
                if not more:
                    await log.until(lambda wakes=wakes: log.wakes > wakes, PULSE_S)
        except Refusal:
            pass  # The call is over or the server is stopping. The page finds out which when it reconnects.
        await socket.close()

    async def _receive(self, socket: web.WebSocketResponse, line: Line, text: str) -> None:
        tap = None
        try:
            match tap := _TAP.validate_json(text):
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
                case Decide(id=decision, choice=choice):
                    self._board.line_of(line.log).tap(decision, choice)
                case StatusRequest(agent=agent):
                    self._board.line_of(line.log).request_status(agent)
        except ValidationError as error:
            fault = error.errors()[0]
            kind = fault["loc"][0] if fault["loc"] else ""
            await socket.send_json({"error": f"That could not be sent: {fault['msg']}.", "tap": kind})
        except Refusal as refusal:
            await socket.send_json({"error": refusal.message, "tap": tap.type if tap else ""})
