"""What `next` does, and what other tools bring of the turns that wait."""

import time
from collections.abc import Callable

from ..calls import events as ev
from ..calls import inbox
from ..calls.call import Agent
from ..calls.inbox import Json
from ..line.switchboard import Switchboard
from ..storage.log import CallLog
from . import arguments, briefing
from .sessions import Caller, agent_of, cursor_in, find_session, mode_of, over

# So that an agent that is far behind holds up neither the store nor a frame.
BATCH_ENTRIES = 200
EARLIER = (
    "The person said this while no agent was there, and then the call ended. It is no order now: "
    "tell them that you have it, and ask whether it still holds."
)


async def unread_turns(log: CallLog, agent: Agent, caller: Caller) -> Json:
    """Those for this agent that it has not been told of. Once it has them, its says are informed and play."""
    if not agent.misses_a_turn:
        return {}
    turns: list[Json] = []
    after, last, place = max(agent.cursor, agent.told_through), max(agent.unread_turns), agent.session_hash
    while after < last and len(turns) < inbox.MAX_TURNS:
        unread = inbox.Inbox(agent, after)
        while unread.seen < last and not unread.settled and (entries := await log.read(unread.seen, BATCH_ENTRIES)):
            for entry in entries:
                unread.take(entry)
        reading = unread.reading(time.time())
        if reading.cursor == after:
            break
        turns += inbox.own_turns(reading.event)
        after = reading.cursor

    def told() -> None:
        if agent.session_hash == place:
            agent.told_through = max(agent.told_through, after)

    caller.on_delivered = told
    return {"turns": turns}


async def earlier_turns(log: CallLog, agent: Agent) -> Json:
    """What the person said in earlier visits of the home call, to an agent that never came."""
    found = [entry for seq in agent.notes for entry in await log.read(seq - 1, 1) if entry.seq == seq]
    turns = [
        {"text": turn.text, "age_s": round(time.time() - entry.at)}
        for entry in found
        if isinstance(turn := entry.event.turn if isinstance(entry.event, ev.PassedOn) else entry.event, ev.Turn)
    ]
    return {"from_earlier_call": {"message": EARLIER, "turns": turns}} if turns else {}


class Listening:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard

    async def next(self, given: arguments.Next, caller: Caller) -> Json:
        log, agent = await find_session(self._board, given.session)
        call = log.call
        after = max(cursor_in(call, given.after, agent.cursor), agent.reads_from)
        if agent.ended_seq is not None and after >= agent.ended_seq:
            raise over()
        # The cursor of a bare timeout acknowledges nothing, so a silent call writes nothing.
        if after > agent.cursor and not (agent.cursor in agent.nothing_for_it and after in agent.nothing_for_it):
            log.append(ev.Delivered(agent.id, after))

        me = agent.waiting_next = object()
        log.wake()
        try:
            reading = await self._wait_for_event(log, given, after, lambda: agent.waiting_next is not me)
        finally:
            if agent.waiting_next is me:
                agent.waiting_next, agent.listened_at = None, time.time()

        def delivered() -> None:
            # Not for a bare timeout, or each of them would leave an entry for the next one to read.
            if (reading.event or reading.extras) and reading.cursor > agent.cursor:
                log.append(ev.Delivered(agent.id, reading.cursor))

        result = reading.event or {"type": "timeout"}
        if result["type"] == "timeout":
            result["human_away"] = not call.present
        if agent.ended_seq is None and (left_s := self._board.line_of(log).time_limit.left_s) is not None:
            result["time_left_s"] = round(left_s)
        if reading.more:
            result["more"] = True
        if result["type"] == "human_left":
            result["grace_s"] = round(self._board.limits.grace_s)
        if result["type"] == "context":
            result["context"] = briefing.context(self._board, call, agent, arriving=False)
        always = {"cursor": str(reading.cursor), "humans_present": int(call.present), **mode_of(call)}
        caller.on_delivered = delivered
        return result | always | reading.extras | inbox.staleness(agent, time.time())

    async def _wait_for_event(
        self, log: CallLog, given: arguments.Next, after: int, superseded: Callable[[], bool]
    ) -> inbox.Reading:
        deadline = time.monotonic() + given.timeout
        agent = agent_of(log, given.session)
        # A bare timeout moves no cursor, so the same stretch would be read again and again.
        known = agent.nothing_for_it if after in agent.nothing_for_it else range(after, after + 1)
        unread = inbox.Inbox(agent, known[-1])
        while True:
            agent = agent_of(log, given.session)
            if agent.ended_seq is None:
                self._board.line_of(log).conversation.turn_read(agent.id)
            seen = log.call.seq
            entries = await log.read(unread.seen, BATCH_ENTRIES)
            if superseded():
                return inbox.Reading({"type": "superseded"}, after, {})
            for entry in entries:
                unread.take(entry)
            if unread.empty:
                agent.nothing_for_it = range(known.start, unread.seen + 1)
            if len(entries) == BATCH_ENTRIES and not unread.settled:
                continue
            if unread.wakes or time.monotonic() >= deadline:
                return unread.reading(time.time())
            await log.until(
                lambda seen=seen: log.call.seq > seen or superseded() or not self._board.ready,
                deadline - time.monotonic(),
            )
