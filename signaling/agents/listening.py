"""The tool `next`."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from pydantic import Field

from ..calls import events as ev
from ..calls import inbox
from ..calls.inbox import Json
from ..calls.steering import watched
from ..refusal import Refusal
from .briefing import REST, context
from .speaking import SayId, spoken
from .tool import MAX_WAIT_S, Caller, MaybeSaid, Room, Session, Tool, Wait, agent_of, cursor_in, mode_of, over
from .unread import BATCH_ENTRIES

if TYPE_CHECKING:
    from ..line.switchboard import Switchboard
    from ..storage.log import CallLog


class Next(Tool):
    """Speak `say`, if given, then wait for an event. By `type`:

    `user`: answer `text` if `addressed_to_you`, after reading `missed`. `continues` replaces their last turn.
    `corrects`, `takes_back`: mend what you did with that turn. `incomplete`: words were lost, so ask.
    `repeated`: you had it, so do not act twice. Do not repeat a `voicebot_answer`.
    `decision`: only the verdicts `yes` and `option` are consent; treat `other` as a turn.
    `status_request`: say how far you are. `operator`: another agent spoke to you.
    `revise`: says were withdrawn; after `user_stop`, stay quiet. `ended`, `superseded`: stop. Else go on.
    They never heard `unspoken`. With `newer_turns` or `more`, call again before you act.
    With no `session`, it follows the voicebot and the stage.
    """

    session: Session = ""
    room: Room = ""
    timeout: Wait = MAX_WAIT_S
    after: str = Field(default="", max_length=20, description="The last `cursor`.")
    say: MaybeSaid = ""
    id: SayId = ""

    async def run(self, caller: Caller) -> Json:
        if not self.session.strip():
            if self.say:
                raise Refusal(422, "say: it needs your `session`. Without one, use `voice`. Nothing was done.")
            return await self._steering_events(caller)
        log, agent = await caller.find_session(self.session)
        call, session = log.call, log.sessions[agent.id]
        after = max(cursor_in(call, self.after, agent.cursor), agent.reads_from)
        if agent.ended_seq is not None and after >= agent.ended_seq:
            raise over()
        # The cursor of a bare timeout acknowledges nothing, so a silent call writes nothing.
        if after > agent.cursor and not (agent.cursor in session.nothing_for_it and after in session.nothing_for_it):
            log.append(ev.Delivered(agent.id, after))

        said: Json = {}
        line = caller.switchboard.line_of(log) if self.say and agent.ended_seq is None else None
        # At the end of the call, it is `ended` that the agent must get.
        if line and line.live.time_left_s != 0:
            said = {"said": spoken(line, agent, ev.SayQueued(agent.id, self.say, id=self.id or None))}

        me = session.waiting_next = object()
        log.wake()
        try:
            reading = await self._wait_for_event(caller.switchboard, log, after, lambda: session.waiting_next is not me)
        finally:
            if session.waiting_next is me:
                session.waiting_next, session.listened_at = None, time.time()

        def delivered() -> None:
            # Not for a bare timeout, or each of them would leave an entry for the next one to read.
            if (reading.event or reading.extras) and reading.cursor > agent.cursor:
                log.append(ev.Delivered(agent.id, reading.cursor))
            if session.work and reading.event and reading.event.get("addressed_to_you"):
                session.work.owes_words = True

        result = reading.event or {"type": "timeout"}
        if result["type"] == "timeout":
            result["human_away"] = not call.present
            if self.timeout and session.work and not session.work.listens:
                result["message"] = REST
        if agent.ended_seq is None and (left_s := caller.switchboard.line_of(log).live.time_left_s) is not None:
            result["time_left_s"] = round(left_s)
        if reading.more:
            result["more"] = True
        if result["type"] == "human_left":
            result["grace_s"] = round(caller.switchboard.limits.grace_s)
        if result["type"] == "context":
            result["context"] = context(caller.switchboard, log, agent, arriving=False)
        always = {"cursor": str(reading.cursor), "humans_present": int(call.present), **mode_of(call)}
        caller.on_delivered = delivered
        return result | said | always | reading.extras | inbox.staleness(agent, time.time())

    async def _wait_for_event(
        self, switchboard: "Switchboard", log: "CallLog", after: int, superseded: Callable[[], bool]
    ) -> inbox.Reading:
        deadline = time.monotonic() + self.timeout
        agent = agent_of(log, self.session)
        session = log.sessions[agent.id]
        # A bare timeout moves no cursor, so the same stretch would be read again and again.
        known = session.nothing_for_it if after in session.nothing_for_it else range(after, after + 1)
        unread = inbox.Inbox(agent, known[-1], session.told_through, bool(session.work and not session.work.listens))
        while True:
            agent = agent_of(log, self.session)
            if agent.ended_seq is None:
                switchboard.line_of(log).turn_read(agent)
            seen = log.call.seq
            entries = await log.read(unread.seen, BATCH_ENTRIES)
            if superseded():
                return inbox.Reading({"type": "superseded"}, after, {})
            for entry in entries:
                unread.take(entry)
            if unread.empty:
                session.nothing_for_it = range(known.start, unread.seen + 1)
            if len(entries) == BATCH_ENTRIES and not unread.settled:
                continue
            if unread.wakes or time.monotonic() >= deadline:
                return unread.reading(time.time())
            await log.until(
                lambda seen=seen: log.call.seq > seen or superseded() or not switchboard.ready,
                deadline - time.monotonic(),
            )

    async def _steering_events(self, caller: Caller) -> Json:
        """It keeps no state, so any number of owners may watch."""
        log, deadline = await caller.owned_log(self.room), time.monotonic() + self.timeout
        call = log.call
        cursor = cursor_in(call, self.after, call.steering.began_after)
        while True:
            if cursor >= call.steering.watched_seq:
                cursor = call.seq
            entries = await log.read(cursor, BATCH_ENTRIES)
            # The key may have been rotated meanwhile.
            caller.switchboard.access.require_owner(caller.bearer)
            cursor = entries[-1].seq if entries else cursor
            if events := [event for entry in entries if (event := watched(entry.event))]:
                return {"type": "events", "events": events, "cursor": str(cursor), "humans_present": int(call.present)}
            if entries and call.seq > cursor:
                continue
            caller.switchboard.line_of(log)
            left_s = deadline - time.monotonic()
            if not await log.until(lambda cursor=cursor: call.seq > cursor or not caller.switchboard.ready, left_s):
                return {"type": "timeout", "cursor": str(cursor), "humans_present": int(call.present)}
