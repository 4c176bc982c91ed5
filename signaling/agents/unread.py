"""The turns that wait for an agent, for a result or a hook to bring along."""

import time
from typing import TYPE_CHECKING

from ..calls import events as ev
from ..calls import inbox
from ..calls.call import Agent
from ..calls.inbox import Json
from .tool import Caller

if TYPE_CHECKING:
    from ..storage.log import CallLog

# So that an agent that is far behind holds up neither the store nor a frame.
BATCH_ENTRIES = 200


async def waiting_turns(log: "CallLog", agent: Agent) -> tuple[list[Json], tuple[int, ...]]:
    """Those for it that it has not been told of, and their places in the log."""
    turns: list[Json] = []
    seqs: list[int] = []
    after, last = max(agent.cursor, log.sessions[agent.id].told_through), max(agent.unread_turns, default=0)
    while after < last and len(turns) < inbox.MAX_TURNS:
        unread = inbox.Inbox(agent, after)
        while unread.seen < last and not unread.settled and (entries := await log.read(unread.seen, BATCH_ENTRIES)):
            for entry in entries:
                unread.take(entry)
        reading = unread.reading(time.time())
        if reading.cursor == after:
            break
        turns += inbox.own_turns(reading.event)
        seqs += reading.turns
        after = reading.cursor
    return turns, (*seqs,)


async def unread_turns(log: "CallLog", agent: Agent, caller: Caller) -> Json:
    """Once it has them, its says are informed and play."""
    session = log.sessions[agent.id]
    if not (caller.wants_turns and session.misses_a_turn(agent)):
        return {}
    turns, seqs = await waiting_turns(log, agent)

    def told() -> None:
        # One that rests would be woken for them again. Any other goes back to `next`, which never loses a turn.
        if session.work and not session.work.listens:
            log.append(ev.Told(agent.id, seqs))
            session.work.owes_words = True
        else:
            session.told_through = max(session.told_through, *seqs)

    caller.on_delivered = told if seqs else None
    return {"turns": turns} if turns else {}
