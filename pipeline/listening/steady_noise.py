"""Follows the level of a noise that has no gaps, such as a crowd's or a fan's. One voice always has some."""

import math
from collections import deque

from ..engines.voicing import windows

STEADY_FOR, STEADY_WITHIN_DB = windows(1.2), 10.0
# It has ended when the room falls so far under it.
ENDED_UNDER_DB = 7.0


class SteadyNoise:
    def __init__(self) -> None:
        self.floor_db = -math.inf
        """The faintest of its last steady stretch. It stays while someone speaks over it."""
        self._powers = deque[float](maxlen=3)
        self._levels_db = deque([-math.inf], maxlen=STEADY_FOR)

    @property
    def now_db(self) -> float:
        """Of the last few windows, since one window of a crowd can be as loud as the person."""
        return self._levels_db[-1]

    def hear(self, level_db: float) -> None:
        self._powers.append(10 ** (level_db / 10))
        self._levels_db.append(10 * math.log10(sum(self._powers) / len(self._powers)))
        if max(self._levels_db) - (least_db := min(self._levels_db)) < STEADY_WITHIN_DB:
            self.floor_db = least_db
        elif self.now_db < self.floor_db - ENDED_UNDER_DB:
            self.floor_db = -math.inf
