"""The order in which says are spoken, and the states that they go through."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum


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
    goodbye: bool = False
    asked_for: bool = True
    """False for a greeting or a repeat: its agent did not write it, and gets no receipt."""
    seat: int = 0
    """Chooses its voice."""
    filler: bool = False
    """It only fills a silence, and makes way for any other say."""
    announcement: bool = False
    """Listeners are enough for it, and it waits out any talk."""
    being_reworded: bool = False
    """It keeps its place, but its text is not final."""
    state: State = State.QUEUED
    spoken_chars: int = 0
    held_until: float | None = None
    """Set while its agent has a turn to read."""
    waited_before_s: float = 0.0
    """The floor's count of time spent waiting on the person, when this say came."""
    false_pauses: int = 0

    @property
    def started(self) -> bool:
        return self.state is not State.QUEUED

    @property
    def outlasts_turns(self) -> bool:
        return self.goodbye or self.announcement or self.mode is Mode.URGENT

    @property
    def unspoken(self) -> str:
        return self.text[self.spoken_chars :].strip()


class SayQueue:
    """The says that have not ended."""

    def __init__(self) -> None:
        self._says: list[Say] = []

    def __iter__(self) -> Iterator[Say]:
        return iter(self._says)

    def __len__(self) -> int:
        return len(self._says)

    def add(self, say: Say) -> list[Say]:
        """Returns the says that this one replaces, for the caller to end."""
        replaced: list[Say] = []
        place = len(self._says)
        match say.mode:
            case Mode.URGENT:
                place = sum(other.mode is Mode.URGENT for other in self._says)
            case Mode.OVERWRITE | Mode.REVISE:
                replaced = [other for other in self._says if other.agent == say.agent and not other.started]
                # It is not urgent itself, so it cannot take the place of an urgent say.
                place = next((self._says.index(old) for old in replaced if old.mode is not Mode.URGENT), place)
            case Mode.APPEND:
                pass
        self._says.insert(place, say)
        return replaced

    def first(self, announcements_only: bool = False) -> Say | None:
        """Urgent says, then one that has begun, then the rest in order. Held says are passed over."""
        ready = (say for say in self._says if say.held_until is None)
        return next((say for say in ready if say.announcement or not announcements_only), None)

    def move(self, say: Say, state: State) -> None:
        if state not in MOVES.get(say.state, ()):
            raise ValueError(f"A say cannot go from {say.state} to {state}")
        if not say.started and state is State.SPEAKING and say.mode is not Mode.URGENT:
            # It stays ahead of the held says that it passed.
            self._says.remove(say)
            self._says.insert(sum(other.mode is Mode.URGENT for other in self._says), say)
        say.state = state
        if state not in MOVES:
            self._says.remove(say)
