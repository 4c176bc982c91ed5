"""Something to be spoken, and the states that it goes through."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

# These are stored in the calls' logs.
Kind = Literal[
    "say",
    "goodbye",
    "greeting",
    "repeat",
    "bridging",
    "reply",
    "announcement",
    "permission",
    "warning",
    "time_up",
    "apology",
    "recap",
    "sample",
]
# Their agent wrote them, and gets their receipts.
ASKED_FOR: tuple[Kind, ...] = ("say", "goodbye")


class Mode(StrEnum):
    APPEND = "append"
    OVERWRITE = "overwrite"
    REVISE = "revise"
    URGENT = "urgent"


class State(StrEnum):
    QUEUED = "queued"
    SPEAKING = "speaking"
    PAUSED = "paused"
    SPOKEN = "spoken"
    INTERRUPTED = "interrupted"
    REPLACED = "replaced"
    DROPPED = "dropped"
    FAILED = "failed"


# A state that is no key here is an end.
MOVES = {
    State.QUEUED: {State.SPEAKING, State.REPLACED, State.DROPPED, State.FAILED},
    State.SPEAKING: {State.PAUSED, State.SPOKEN, State.INTERRUPTED, State.FAILED},
    State.PAUSED: {State.SPEAKING, State.SPOKEN, State.INTERRUPTED, State.FAILED},
}


@dataclass(eq=False)
class Say:
    seq: int
    agent: str
    text: str
    mode: Mode = Mode.APPEND
    kind: Kind = "say"
    seat: int = 0
    """Chooses its voice."""
    place: int | None = None
    """The seq of the say whose place in the queue it took."""
    being_reworded: bool = False
    """It keeps its place, but its text is not final."""
    state: State = State.QUEUED
    spoken_chars: int = 0
    held_until: float | None = None
    """Set if it was written without knowing of a turn. It never plays, and waits only to be handed back."""
    waited_before_s: float = 0.0
    """The floor's count of time spent waiting on the person, when this say came."""
    false_pauses: int = 0

    @property
    def started(self) -> bool:
        return self.state is not State.QUEUED

    @property
    def asked_for(self) -> bool:
        return self.kind in ASKED_FOR

    @property
    def filler(self) -> bool:
        """It only fills a silence, and makes way for any other say."""
        return self.kind == "bridging"

    @property
    def announcement(self) -> bool:
        """Listeners are enough for it, and it waits out any talk."""
        return self.kind == "announcement"

    @property
    def outlasts_turns(self) -> bool:
        return self.kind == "goodbye" or self.announcement or self.mode is Mode.URGENT

    @property
    def unspoken(self) -> str:
        return self.text[self.spoken_chars :].strip()
