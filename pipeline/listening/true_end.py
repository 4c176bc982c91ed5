"""Finds where speech ends by its level, since the detector goes on for 50 to 100 ms behind the last word."""

from collections import deque
from dataclasses import replace

from ..engines.protocols import Window
from ..engines.voicing import LASTS_ABOVE, PAUSE, windows
from .voiceprint import level_db

UNDER_PEAK_DB = 30.0
PEAK_OF, LEAST_SPEECH = windows(2.0), windows(1.0)
# A lone word needs every window that the detector gives it.
FORGET_AFTER = windows(0.7)


class TrueEnd:
    def __init__(self) -> None:
        self._voiced_db = deque[float](maxlen=PEAK_OF)
        self._faint = self._quiet = 0

    def judged(self, window: Window) -> Window:
        """If the detector still hears speech after a pause's worth of faint windows, it is a soft word."""
        if window.probability < LASTS_ABOVE:
            self._quiet += 1
            if self._quiet == FORGET_AFTER:
                self._voiced_db.clear()
            return window
        level = level_db(window.pcm)
        is_faint = len(self._voiced_db) >= LEAST_SPEECH and level < max(self._voiced_db) - UNDER_PEAK_DB
        self._faint, self._quiet = self._faint + 1 if is_faint else 0, 0
        self._voiced_db.append(level)
        return replace(window, probability=0.0) if 0 < self._faint <= PAUSE else window
