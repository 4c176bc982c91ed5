"""What all tools share: how their arguments are read, and the way from a session to its call and its agent."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ...pipeline.language.speakable import has_words
from ..access.credentials import room_of, session_hash, unwrapped
from ..calls.call import Agent, Call
from ..calls.inbox import Json
from ..refusal import Refusal, WrongCredential

if TYPE_CHECKING:
    from ..line.line import Line
    from ..line.switchboard import Switchboard
    from ..storage.log import CallLog

MAX_WAIT_S = 50
MAX_SAY_CHARS = 2000
MAX_SESSION_CHARS = 200


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def one_line(value: object) -> object:
    return " ".join(value.split()) if isinstance(value, str) else value


def sayable(text: str) -> str:
    if not has_words(text):
        raise ValueError("it has no letter or digit, so there is nothing to say")
    return text


Wait = Annotated[float, Field(ge=0, le=MAX_WAIT_S)]
Session = Annotated[str, Field(max_length=MAX_SESSION_CHARS)]
MaybeSaid = Annotated[str, Field(max_length=MAX_SAY_CHARS), AfterValidator(lambda text: text and sayable(text))]
Room = Annotated[str, Field(max_length=200, description="Default: home.")]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Models often send null for an argument that they mean to leave out."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in cast(dict[str, object], given).items() if value is not None}


class Tool(Arguments):
    """A subclass's docstring and fields are what an agent reads, with every request. How to behave is in the skill."""

    async def run(self, caller: "Caller") -> Json:
        raise NotImplementedError


@dataclass
class Caller:
    switchboard: "Switchboard"
    bearer: str | None
    client: str = ""
    """The id of a stdio front."""
    size_bytes: int = 0
    judged: Callable[[Refusal], Refusal] = lambda refusal: refusal
    """Counts a wrong credential, and gives the refusal to answer with."""
    names: tuple[str, ...] = ()
    """From its repository, if a stdio front has found one."""
    hooked: str = ""
    """The id of a client's session, if its hooks report to this server."""
    wants_turns: bool = True
    """False for a program that takes them all from `next`."""
    pushes: Json | None = None
    """A tool sets it, to tell that front which events are now its to push."""
    on_delivered: Callable[[], None] | None = None
    """A tool sets it, to learn that its result was written to a request that was still open."""

    async def find_session(self, session: str) -> tuple["CallLog", Agent]:
        """Its call may be over."""
        log = await self.switchboard.find(room_of(session))
        if log is None:
            raise _unknown(session)
        await log.recall(session_hash(session))
        agent = agent_of(log, session)
        if self.hooked:
            log.sessions[agent.id].hook(self.hooked, session, log.call, agent)
        return log, agent

    async def open_session(self, session: str) -> tuple["Line", Agent]:
        log, agent = await self.find_session(session)
        if agent.ended_seq is not None and agent.unread_turns:
            raise Refusal(410, "The call is over, but the person said something that you have not read. Call `next`.")
        if agent.ended_seq is not None:
            raise over()
        return self.switchboard.line_of(log), agent

    async def owned_log(self, room: str) -> "CallLog":
        self.switchboard.access.require_owner(self.bearer)
        log = await self.switchboard.find(unwrapped(room) or self.switchboard.access.home_room)
        if log is None:
            raise Refusal(
                422, "room: there is no such call. Pass the `room` of `create_call`, or none for the home call."
            )
        return log

    async def owned_line(self, room: str) -> "Line":
        return self.switchboard.line_of(await self.owned_log(room))


def agent_of(log: "CallLog", session: str) -> Agent:
    agent = log.call.sessions.get(session_hash(session))
    if agent is None:
        raise _unknown(session)
    log.sessions[agent.id].active_at, log.sessions[agent.id].in_use = time.time(), True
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
