"""Everything that can happen in a call.

These are the stored format: a class's name is the row's `kind` and its fields are the row's JSON. Add
fields only with a default, and rename nothing without a migration in store.py.
"""

from dataclasses import dataclass
from typing import Literal

SayKind = Literal["say", "goodbye", "greeting", "repeat"]
EndDetail = Literal["hung_up", "abandoned", "unopened"]


@dataclass(frozen=True)
class Created:
    lang: str
    vocabulary: tuple[str, ...] = ()
    home: bool = False


@dataclass(frozen=True)
class LanguageChanged:
    lang: str


@dataclass(frozen=True)
class PersonCame:
    greeted_by: tuple[str, ...] = ()
    expired: dict[str, list[str]] | None = None
    """By agent, the texts that expired while the person was away."""


@dataclass(frozen=True)
class PersonWent:
    pass


@dataclass(frozen=True)
class Ended:
    detail: EndDetail


@dataclass(frozen=True)
class AgentJoined:
    """With the id of an agent in the call, a newcomer takes its place."""

    agent: str
    label: str
    session_hash: str
    greets_on_return: bool = False
    model: str = ""


@dataclass(frozen=True)
class AgentLeft:
    agent: str


@dataclass(frozen=True)
class Delivered:
    """The agent has the events up to this one."""

    agent: str
    through: int


@dataclass(frozen=True)
class Turn:
    text: str
    to: str | None
    """The agent that it is addressed to; None while there is none."""
    continues: bool = False
    by: Literal["voice", "typed"] = "voice"
    timing_ms: dict[str, int] | None = None


@dataclass(frozen=True)
class Backchannelled:
    text: str


@dataclass(frozen=True)
class SayQueued:
    """Its own number in the log is the say's `seq`."""

    agent: str
    text: str
    mode: str = "append"
    kind: SayKind = "say"
    id: str | None = None

    @property
    def asked_for(self) -> bool:
        return self.kind in ("say", "goodbye")


@dataclass(frozen=True)
class SayMoved:
    say: int
    state: str
    spoken_chars: int
    agent: str | None
    """Who gets the receipt: nobody for a greeting or a repeat, which no agent asked for."""
    synthesis_ms: int | None = None


@dataclass(frozen=True)
class Withdrawn:
    agent: str
    unspoken: tuple[str, ...]
    reason: Literal["turn", "revised", "user_stop", "expired"]
    turn: int | None = None
    new: str | None = None


Event = (
    Created
    | LanguageChanged
    | PersonCame
    | PersonWent
    | Ended
    | AgentJoined
    | AgentLeft
    | Delivered
    | Turn
    | Backchannelled
    | SayQueued
    | SayMoved
    | Withdrawn
)


@dataclass(frozen=True)
class Entry:
    seq: int
    at: float
    """Seconds since the epoch."""
    event: Event
