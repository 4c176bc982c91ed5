"""What the person said, in the one form that it has from the ear to the log."""

from dataclasses import dataclass
from typing import Literal

# An order to stop working: nothing follows it, or more does.
Halt = Literal["only", "first"]


@dataclass(frozen=True)
class Timing:
    """Of a turn's end, from the last sound."""

    pause_s: float
    recognition_s: float
    patience_s: float
    worker_wait_s: float = 0.0
    """A part of the recognition."""
    full_window: bool = False


@dataclass(frozen=True)
class Voiceprint:
    """How some speech sounded. No word can be made from it."""

    level_db: float
    decay_db: float
    """How far its steepest endings fall in 64 ms."""
    colour_db: tuple[float, ...]
    voiced_s: float


@dataclass(frozen=True)
class Turn:
    text: str
    continues: bool = False
    """It is the whole of the last turn and more, and replaces it."""
    timing: Timing | None = None
    """None if it was typed."""
    quiet_until: float = 0.0
    """No answer begins before then, since the person may well go on."""
    doubtful: bool = False
    """It may have been a cough, or other words."""
    incomplete: bool = False
    """Some of its speech could not be recognised."""
    on_show: tuple[str, ...] | None = None
    """The decisions that the page showed while it was typed, if the page has told."""
    corrects: int | None = None
    """The turn that it says was misheard."""

    @property
    def may_decide(self) -> bool:
        return not (self.doubtful or self.incomplete)
