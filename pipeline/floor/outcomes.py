"""What the floor tells its driver."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from .say_queue import Say, State


class Cause(StrEnum):
    """Why a say ended before its last word."""

    TURN = "turn"
    REVISED = "revised"
    USER_STOP = "user_stop"
    EXPIRED = "expired"
    SKIPPED = "skipped"
    LEFT = "left"


@dataclass(frozen=True)
class SayChanged:
    say: Say
    state: State
    spoken_chars: int


@dataclass(frozen=True)
class Withdrew:
    """These says have just ended, with words of theirs unspoken. After a stop word there may be none."""

    says: tuple[Say, ...]
    cause: Cause
    replacement: Say | None = None


class Point(Enum):
    WORD = auto()
    PHRASE = auto()
    START = auto()


@dataclass(frozen=True)
class Rewind:
    say: Say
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
class SpeedChanged:
    speed: float


@dataclass(frozen=True)
class RepeatAsked:
    agent: str
    text: str


Outcome = SayChanged | Rewind | TurnTaken | Withdrew | Backchannel | SpeedChanged | RepeatAsked
