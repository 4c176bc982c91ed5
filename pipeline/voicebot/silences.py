"""When a silence has lasted long enough for the voicebot to fill it. No I/O: it is told events and the time."""

from collections.abc import Sequence
from dataclasses import dataclass

ANNOUNCE_AFTER_S = 3.0
HOLDING_EVERY_S = 60.0
# A quick answer shows just as well that the words have arrived.
LAG_AFTER_S, LAG_EVERY_S = 1.0, 600.0


@dataclass(frozen=True)
class Announce:
    agent: str


@dataclass(frozen=True)
class Hold:
    agents: tuple[str, ...]


@dataclass(frozen=True)
class Lag:
    """The last turn took long to recognise."""


Line = Announce | Hold | Lag


class Silences:
    def __init__(self, holding_s: float) -> None:
        self._holding_s = holding_s
        self._due: dict[Line, float] = {}
        self._held_at = self._lagged_at = float("-inf")

    @property
    def deadline(self) -> float | None:
        return min(self._due.values(), default=None)

    def joined_silently(self, agent: str, now: float) -> None:
        self._due[Announce(agent)] = now + ANNOUNCE_AFTER_S

    def person_came(self, now: float) -> None:
        """Each silence begins anew for someone who was away."""
        self._due = {line: now + ANNOUNCE_AFTER_S for line in self._due if isinstance(line, Announce)}

    def turn(self, owed_by: Sequence[str], now: float) -> None:
        """`owed_by` is empty for a turn that needs no answer."""
        self.answered()
        # A line that comes too soon after the last is left out, not put off: it would be stale by then.
        if owed_by and now + self._holding_s - self._held_at >= HOLDING_EVERY_S:
            self._due[Hold(tuple(owed_by))] = now + self._holding_s

    def lagged(self, now: float) -> None:
        if now - self._lagged_at >= LAG_EVERY_S:
            self._due[Lag()] = now + LAG_AFTER_S

    def answered(self) -> None:
        self._due = {line: at for line, at in self._due.items() if isinstance(line, Announce)}

    def needs_no_announcing(self, agent: str) -> None:
        self._due.pop(Announce(agent), None)

    def take(self, now: float) -> Line | None:
        """Ask only while the floor is free, since a line is due only once."""
        line = min(self._due, key=self._due.__getitem__, default=None)
        if line is None or self._due[line] > now:
            return None
        del self._due[line]
        return line

    def said(self, line: Line, now: float) -> None:
        if isinstance(line, Hold):
            self._held_at = now
        elif isinstance(line, Lag):
            self._lagged_at = now
