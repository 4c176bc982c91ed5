"""What the floor tells its driver."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from .say_queue import State


class Cause(StrEnum):
    """Why a say ended before its last word."""

    TURN = "turn"
    OVERWRITTEN = "overwritten"
    REVISED = "revised"
    USER_STOP = "user_stop"
    EXPIRED = "expired"
    SKIPPED = "skipped"
    LEFT = "left"


@dataclass(frozen=True)
class SayChanged:
    seq: int
    state: State
    spoken_chars: int
    cause: Cause | None = None


class Point(Enum):
    WORD = auto()
    PHRASE = auto()
    START = auto()


@dataclass(frozen=True)
class Rewind:
    seq: int
    to: Point


@dataclass(frozen=True)
class TurnTaken:
    """It comes before the changes of the says that it withdraws."""

    text: str
    continues: bool


@dataclass(frozen=True)
class Backchannel:
    text: str


@dataclass(frozen=True)
class Stopped:
    """It comes before the changes of the says that it drops."""


@dataclass(frozen=True)
class SpeedChanged:
    speed: float


@dataclass(frozen=True)
class RepeatAsked:
    agent: str
    text: str


Outcome = SayChanged | Rewind | TurnTaken | Backchannel | Stopped | SpeedChanged | RepeatAsked
