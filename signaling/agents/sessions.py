"""From a session to its call and its agent."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ..calls.access import room_of, session_hash
from ..calls.call import Agent
from ..calls.log import CallLog
from ..calls.refusal import Refusal
from ..line import Line
from ..switchboard import Switchboard

MODE = {"mode": "verbatim", "verbatim": True}


@dataclass
class Caller:
    bearer: str | None
    on_delivered: Callable[[], None] | None = None
    """A tool sets it, to learn that its result was written to a request that was still open."""


async def find_session(board: Switchboard, session: str) -> tuple[CallLog, Agent]:
    """Its call may be over."""
    log = await board.find(room_of(session))
    if log is None:
        raise _unknown()
    return log, agent_of(log, session)


async def open_session(board: Switchboard, session: str) -> tuple[Line, Agent]:
    log, agent = await find_session(board, session)
    if agent.ended_seq is not None:
        raise over()
    return board.line_of(log), agent


def agent_of(log: CallLog, session: str) -> Agent:
    agent = log.call.sessions.get(session_hash(session))
    if agent is None:
        raise _unknown()
    agent.active_at = time.time()
    return agent


def over() -> Refusal:
    return Refusal(410, "The call is over. To talk again, `join` the home call or use `create_call`.")


def _unknown() -> Refusal:
    return Refusal(
        404,
        "The session is unknown: its agent left, idled out or was replaced. `join` again, under a label of your own.",
    )
