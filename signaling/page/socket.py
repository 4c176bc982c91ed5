"""The page's WebSocket, which is private: the call's log and live state go out, the person's taps come in."""

import asyncio
import re
import time
from collections import deque

from aiohttp import WSMsgType, web
from pydantic import ValidationError

from ..access.guard import is_local, require_person
from ..access.rate_limits import Allowance
from ..calls import events as ev
from ..calls.inbox import Json
from ..line.line import Line
from ..line.requests import Page
from ..line.switchboard import Switchboard
from ..refusal import Refusal
from ..storage.log import CallLog
from . import taps, view

# The largest is a message of the stage, which the page holds to 64 KB.
MAX_MESSAGE_BYTES = 80 * 1024
# A long message counts as one more tap for each of these.
CHARS_PER_TAP = 1024
# And a typed text as one more turn for each of these, since looking for names in it is slow.
CHARS_PER_TURN = 500
# So that a long call's replay holds up neither the store nor the event loop.
BATCH_EVENTS = 500
# With more than this to replay, a page gets the newest events ahead of the rest.
PREVIEW_FROM_EVENTS = 2000
# Enough to fill a screen, though a say takes three or more of them.
PREVIEW_EVENTS = 300
# A log of little but boards and feeds is not searched further back than this.
PREVIEW_BATCHES = 10
TYPED_IDS_KEPT = 1000
# The page takes a longer silence for a dead socket.
PULSE_S = 2.0
HEARTBEAT_S = 10.0


class _Preview:
    """The end of a log, and what is added to it, for a page that is still being sent the beginning."""

    def __init__(self, log: CallLog, after: int) -> None:
        self._log = log
        self._after = after
        self._seen: int | None = None

    async def news(self) -> list[Json]:
        seen, self._seen = self._seen, self._log.call.seq
        if seen is not None:
            return await self._between(seen, self._seen)
        start = self._seen
        events: list[Json] = []
        while len(events) < PREVIEW_EVENTS and start > max(self._after, self._seen - PREVIEW_BATCHES * BATCH_EVENTS):
            start, end = max(self._after, start - BATCH_EVENTS), start
            events = await self._between(start, end) + events
        return view.pending_through(self._log.call, start) + events

    async def _between(self, after: int, through: int) -> list[Json]:
        entries = await self._log.read(after, through - after) if through > after else []
        return [shown for entry in entries if entry.seq <= through and (shown := view.event(entry))]


async def _send_words(socket: web.WebSocketResponse, line: Line, wakes: int, sent: Json, place: Json) -> None:
    """Follows the voice, until anything else has woken the log or a pulse is due."""
    log, pulse_at = line.log, time.monotonic() + PULSE_S
    while log.wakes - line.words_played == wakes and (left_s := pulse_at - time.monotonic()) > 0:
        if (speaking := view.speaking(line.live)) != sent["speaking"]:
            sent["speaking"] = speaking
            await socket.send_json(
                {"now": time.time(), "state": {"speaking": speaking}, "events": [], "posts": []} | place
            )
        else:
            await log.until(lambda seen=log.wakes: log.wakes > seen, left_s)


class Sockets:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard
        self._taps = Allowance("taps", burst=400, per_s=200)
        self._stored_taps = Allowance("messages from its pages", burst=60, per_s=2)
        self._typed_ids = deque[str](maxlen=TYPED_IDS_KEPT)

    async def get(self, request: web.Request) -> web.StreamResponse:
        room = request.match_info["room"].lower()
        require_person(request, self._switchboard.access, room)
        line = await self._switchboard.line(room)
        if not re.fullmatch("[0-9]{0,18}", after := request.query.get("after", "")):
            raise Refusal(400, "`after` is the `through` of the last message that an earlier socket brought.")
        since, onlooker = int(after) if after else None, "onlooker" in request.query
        socket = web.WebSocketResponse(heartbeat=HEARTBEAT_S, max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        with line.open_page(onlooker, line.call.home or is_local(request, self._switchboard.access)) as page:
            try:
                await socket.prepare(request)
                async with asyncio.TaskGroup() as tasks:
                    sending = tasks.create_task(self._send(socket, line, page, since, onlooker))
                    async for message in socket:
                        if message.type is WSMsgType.TEXT:
                            await self._receive(socket, line, page, message.data)
                    sending.cancel()
            except* ConnectionError:
                pass  # The page went while we wrote to it.
        return socket

    async def _send(
        self, socket: web.WebSocketResponse, line: Line, page: Page, after: int | None, onlooker: bool
    ) -> None:
        """Of the state, only what has changed. The events go on from `after`, or else start with the visit."""
        call, log = line.call, line.log
        # A page can be ahead of a log that was restored from a backup.
        if after is not None and after <= call.seq:
            seen, events, opening = after, list[Json](), {"resumed": True}
        else:
            seen, events, opening = call.visit_seq, view.missed_before(call), {"resumed": False}
        preview = _Preview(log, seen) if call.seq - seen > PREVIEW_FROM_EVENTS and not onlooker else None
        caught_up, posted = False, line.live.stage.posted
        sent: Json = {}
        try:
            while True:
                wakes, newest = log.wakes - line.words_played, None
                try:
                    newest = await preview.news() if preview and not caught_up else None
                    entries, storing = await log.read(seen, BATCH_EVENTS) if call.seq > seen else [], True
                except Refusal:
                    # Nothing is shown that a crash could take back.
                    entries, storing = [], False
                seen = entries[-1].seq if entries else seen
                more = len(entries) == BATCH_EVENTS
                caught_up = caught_up or (storing and not more)
                state = view.state(self._switchboard, line, page.is_owners) | {"storing": storing}
                changed = {name: value for name, value in state.items() if name not in sent or sent[name] != value}
                events += filter(None, map(view.event, entries))
                news = {"state": changed, "events": events, "posts": line.live.stage.posts_since(posted)}
                news |= opening | ({} if newest is None else {"preview": newest})
                sent, events, opening, posted = state, list[Json](), dict[str, bool](), line.live.stage.posted
                await socket.send_json({"now": time.time(), "caught_up": caught_up, "through": seen} | news)
                if (call.seq == seen or not entries) and self._switchboard.line_of(log) is not line:
                    break
                if not more:
                    await _send_words(socket, line, wakes, sent, {"caught_up": caught_up, "through": seen})
        except Refusal:
            pass  # The call is over or the server is stopping. The page finds out which when it reconnects.
        await socket.close()

    def _typed(self, line: Line, typed: taps.Typed) -> None:
        if typed.visit not in (None, line.call.visit_seq):
            raise Refusal(409, "The call that this was typed in has ended.")
        if typed.id not in self._typed_ids:
            line.typed(typed.text, typed.permission, typed.decisions)
            if typed.id:
                self._typed_ids.append(typed.id)

    async def _receive(self, socket: web.WebSocketResponse, line: Line, page: Page, text: str) -> None:
        tap = None
        try:
            await self._taps.pace(line.call.room, 1 + len(text) / CHARS_PER_TAP)
            tap = taps.TAP.validate_json(text)
            typed_chars = len(tap.text) if isinstance(tap, taps.Typed | taps.Correct) else 0
            is_stored = isinstance(tap, taps.Typed | taps.Correct | taps.ChangeVocabulary | taps.Language)
            is_stored |= isinstance(tap, taps.Attend | taps.Choose | taps.ForgetVoice)
            if is_stored or (isinstance(tap, taps.Audio) and tap.error):
                self._stored_taps.take(line.call.room, 1 + typed_chars // CHARS_PER_TURN)
            match tap:
                case taps.HangUp(visit=visit):
                    if visit in (None, line.call.visit_seq):
                        await line.hang_up()
                case taps.Typed():
                    self._typed(self._switchboard.line_of(line.log), tap)
                case taps.Correct(turn=turn, text=meant):
                    await self._switchboard.line_of(line.log).correct(turn, " ".join(meant.split()), page.is_owners)
                case taps.ChangeVocabulary(add=added, remove=removed):
                    open_line = self._switchboard.line_of(line.log)
                    await open_line.change_vocabulary(re.split(r"[,;\t\r\n]", added), [removed], page.is_owners)
                case taps.TalkKey(down=down):
                    line.talk_key(down)
                case taps.Patience(patience=patience):
                    line.set_patience(patience * self._switchboard.patience)
                case taps.Attend(deaf=deaf, thinking=thinking, names_only=names_only):
                    self._switchboard.line_of(line.log).attend(deaf, thinking, names_only)
                case taps.Choose(speed=speed, voice=voice, everyone=everyone, sample=sample):
                    self._switchboard.line_of(line.log).choose(speed, voice, everyone, sample)
                case taps.Microphone(name=name):
                    line.name_microphone(page, name)
                case taps.ForgetVoice():
                    self._switchboard.line_of(line.log).forget_voice()
                case taps.SendAside(id=number):
                    self._switchboard.line_of(line.log).send_aside(number)
                case taps.Language(lang=lang):
                    await self._switchboard.require_voice(lang)
                    self._switchboard.line_of(line.log).set_lang(lang)
                case taps.Decide(id=decision, choice=choice):
                    self._switchboard.line_of(line.log).tap(decision, choice)
                case taps.Permit(id=request, allow=allow):
                    self._switchboard.line_of(line.log).permit(request, allow)
                case taps.StatusRequest(agent=agent):
                    self._switchboard.line_of(line.log).request_status(agent)
                case taps.Resume():
                    self._switchboard.line_of(line.log).set_paused(False)
                case taps.Audio(permission=permission, devices=devices, error=problem):
                    page.permission, page.devices = permission, devices
                    if problem:
                        line.log.append(ev.Troubled("browser.audio", problem))
                case taps.StageMessage(payload=payload):
                    line.stage_sent(ev.StageSent("message", payload))
                case taps.StageClick() as click:
                    line.stage_sent(ev.StageSent("click", click.model_dump(exclude={"type"})))
        except ValidationError as error:
            fault = error.errors()[0]
            kind = fault["loc"][0] if fault["loc"] else ""
            await socket.send_json({"error": f"That could not be sent: {fault['msg']}.", "tap": kind})
        except Refusal as refusal:
            which = {"id": tap.id} if isinstance(tap, taps.Typed) and tap.id else {}
            await socket.send_json({"error": refusal.message, "tap": tap.type if tap else ""} | which)
