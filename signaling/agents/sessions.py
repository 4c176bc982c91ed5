"""From a session to its call and its agent."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ..access.credentials import room_of, session_hash
from ..calls.call import Agent, Call
from ..calls.inbox import Json
from ..line.line import Line
from ..line.switchboard import Switchboard
from ..refusal import Refusal, WrongCredential
from ..storage.log import CallLog


@dataclass
class Caller:
    bearer: str | None
    client: str = ""
    """The id of a stdio front."""
    size_bytes: int = 0
    judged: Callable[[Refusal], Refusal] = lambda refusal: refusal
    """Counts a wrong credential, and gives the refusal to answer with."""
    pushes: Json | None = None
    """A tool sets it, to tell that front which events are now its to push."""
    on_delivered: Callable[[], None] | None = None
    """A tool sets it, to learn that its result was written to a request that was still open."""


async def find_session(board: Switchboard, session: str) -> tuple[CallLog, Agent]:
    """Its call may be over."""
    log = await board.find(room_of(session))
    if log is None:
        raise _unknown(session)
    await log.recall(session_hash(session))
    return log, agent_of(log, session)


async def open_session(board: Switchboard, session: str) -> tuple[Line, Agent]:
    log, agent = await find_session(board, session)
    if agent.ended_seq is not None:
        raise over()
    return board.line_of(log), agent


def agent_of(log: CallLog, session: str) -> Agent:
    agent = log.call.sessions.get(session_hash(session))
    if agent is None:
        raise _unknown(session)
    agent.active_at, agent.in_use = time.time(), True
    return agent


def cursor_in(call: Call, after: str, default: int) -> int:
    after = after.strip()
    if after and (not after.isdecimal() or int(after) > call.seq):
        raise Refusal(422, "after: it is not a cursor of this call. Pass the last result's `cursor`, or leave it out.")
    return int(after) if after else default


def mode_of(call: Call) -> Json:
    return {"mode": "verbatim" if call.verbatim else "live_paraphrase", "verbatim": call.verbatim}


def over() -> Refusal:
    return Refusal(410, "The call is over. To talk again, `join` the home call or use `create_call`.")


def _unknown(session: str) -> Refusal:
    return WrongCredential(
        404,
        "The session is unknown: its agent left, idled out or was replaced, or its call was deleted. "
        "`join` again, under a label of your own.",
        session,
    )
