"""The rules for a model that fails: when its step counts as hung, and when it is loaded afresh. No I/O and no clock."""

from collections.abc import Callable
from dataclasses import dataclass

TICK_S = 0.5
# Of one core. With less than this in a tick, the models were not slow but doing nothing.
IDLE_SHARE = 0.01
# Many times the longest healthy step of the default models.
LIMIT_S = 10.0
MAX_STRETCH = 8
# One crash may be the input's fault. A second within this time renews the model, but no more often than this.
CRASH_WINDOW_S = 60.0


def counted_s(cpu_s: float) -> float:
    """How much older a step gets in a tick in which the models' threads had `cpu_s` of the processor.

    Work is measured in processor time, so a busy machine ages it slowly. A tick never counts for more than its
    nominal length, so a suspension does not age it.
    """
    return TICK_S if cpu_s < IDLE_SHARE * TICK_S else min(cpu_s, TICK_S)


@dataclass
class Health:
    renew: Callable[[], None] = lambda: None
    """Begins to load the model afresh."""
    limit_s: float = LIMIT_S
    stuck: int = 0
    """Threads that were given up and have not come back."""
    _stretch: int = 1
    _crashed_at: float = float("-inf")
    _renewed_at: float = float("-inf")

    def is_overdue(self, age_s: float) -> bool:
        return age_s >= self.limit_s * self._stretch

    def crashed(self, now: float) -> None:
        if now - self._crashed_at < CRASH_WINDOW_S <= now - self._renewed_at:
            self._renew(now)
        self._crashed_at = now

    def hung(self, began_at: float, now: float) -> None:
        self.stuck += 1
        # An older step hung in the copy that has been replaced already.
        if began_at >= self._renewed_at:
            self._renew(now)

    def came_back(self) -> None:
        """It was only slow after all, so the next gets longer."""
        self.stuck -= 1
        self._stretch = min(2 * self._stretch, MAX_STRETCH)

    def _renew(self, now: float) -> None:
        self._renewed_at = now
        self.renew()
