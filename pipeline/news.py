"""What the pipeline has to tell its call. The driver queues it, and the call takes it."""

from dataclasses import dataclass
from enum import StrEnum

from .say import Say, State
from .turn import Turn, Voiceprint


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
    synthesis_s: float = 0.0
    """How long its first sound took to make."""
    worker_wait_s: float = 0.0
    """A part of that."""


@dataclass(frozen=True)
class PhrasePlayed:
    """One that is not its say's last."""

    say: Say
    spoken_chars: int


class WordPlayed:
    """Told only while a page watches."""


@dataclass(frozen=True)
class Withdrew:
    """These says have just ended, with words of theirs unspoken. After a stop word there may be none."""

    says: tuple[Say, ...]
    cause: Cause
    replacement: Say | None = None


@dataclass(frozen=True)
class Hearing:
    """The person is making a sound, with these words so far; None when they have stopped."""

    words: str | None


class NotUnderstood:
    """The recogniser failed, and the person must be told."""


@dataclass(frozen=True)
class Backchannel:
    text: str


@dataclass(frozen=True)
class RepeatAsked:
    agent: str
    text: str


@dataclass(frozen=True)
class Commanded:
    """It steered the voice, and so was no turn. It may mean something to the call as well."""

    turn: Turn


@dataclass(frozen=True)
class Attention:
    """How the line listens, as the person has last asked."""

    deaf: bool = False
    thinking: bool = False
    names_only: bool = False


@dataclass(frozen=True)
class Aside:
    """Words that were not taken as a turn: in another voice, or without the name that is needed."""

    text: str
    voiceprint: Voiceprint | None = None


@dataclass(frozen=True)
class ScratchAsked:
    """The person takes their last turn back."""

    words: str


class TooFaint:
    """There was speech, too faint to recognise."""


class Behind:
    """The person has finished, and recognition keeps them waiting."""


@dataclass(frozen=True)
class SpeedChanged:
    speed: float


class VoiceLearned:
    """More is known of the person's voice."""


# A turn comes before the changes of the says that it withdraws.
News = (
    Turn
    | SayChanged
    | PhrasePlayed
    | WordPlayed
    | Withdrew
    | Hearing
    | NotUnderstood
    | Backchannel
    | RepeatAsked
    | Commanded
    | Attention
    | Aside
    | ScratchAsked
    | TooFaint
    | Behind
    | SpeedChanged
    | VoiceLearned
)
