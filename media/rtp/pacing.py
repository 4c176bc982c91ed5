"""When each outgoing frame is due."""

import math
from dataclasses import dataclass

from ..audio import FRAME_S

# A receiver's buffer bridges a delay this short, so the late frames still follow at once.
CATCH_UP_S = 0.06
LATE_S = 0.02


@dataclass
class Tally:
    sent: int = 0
    late: int = 0
    skipped: int = 0


# Of every connection of this process.
tally = Tally()


def next_beat(now: float) -> float:
    """Connections that start on one keep time together, and one waking of the process serves them all."""
    return math.ceil(now / FRAME_S) * FRAME_S


class Pacer:
    """Slots on a fixed grid, so the pace never drifts.

    After a longer stall the missed slots are skipped: sent in a burst, they would sit in the receiver's
    buffer as delay. No sound is lost by that, because frames are pulled only when they leave.
    """

    def __init__(self, start: float) -> None:
        self._start = start
        self._slot = 0

    @property
    def due(self) -> float:
        return self._start + self._slot * FRAME_S

    def take(self, now: float) -> int:
        """The slot of the frame that leaves now."""
        tally.sent += 1
        tally.late += now - self.due > LATE_S
        if now - self.due > CATCH_UP_S:
            slot = int((now - self._start) / FRAME_S)
            tally.skipped += slot - self._slot
            self._slot = slot
        self._slot += 1
        return self._slot - 1
