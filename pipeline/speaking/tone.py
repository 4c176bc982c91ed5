"""A few notes that tell the person what the line has done. They need no model."""

from enum import Enum
from functools import cache

import numpy as np

from ..engines.protocols import SPOKEN_RATE_HZ, Pcm

LEVEL = 0.15
# Says that fail in a row share one tone.
APART_S = 3.0


class Tune(Enum):
    """How long each note is, and their pitches in Hz."""

    LOST = 0.16, (587, 440)
    DEAF = 0.09, (784, 587, 392)
    LISTENING = 0.09, (392, 587, 784)
    THINKING = 0.14, (523,)
    GOING_AHEAD = 0.07, (523, 784)
    SCRATCHED = 0.05, (349, 0, 349)
    NAMES_ONLY = 0.09, (659, 523, 659)


@cache
def _sound(tune: Tune) -> Pcm:
    note_s, notes_hz = tune.value
    times = np.arange(round(note_s * SPOKEN_RATE_HZ)) / SPOKEN_RATE_HZ
    swell = LEVEL * np.sin(np.pi * times / note_s)
    return np.concatenate([swell * np.sin(2 * np.pi * hz * times) for hz in notes_hz]).astype(np.float32)


class Tone:
    def __init__(self) -> None:
        self._due: Tune | None = None
        self._left = np.zeros(0, np.float32)
        self._lost_at = float("-inf")

    def ask(self, now: float, tune: Tune = Tune.LOST) -> None:
        if tune is not Tune.LOST or now - self._lost_at >= APART_S:
            self._due = tune

    def drop(self) -> None:
        self._due, self._left = None, self._left[:0]

    def play(self, samples: int, may_begin: bool, now: float) -> Pcm:
        """Nothing, unless it is due."""
        if self._due and may_begin and not len(self._left):
            self._lost_at = now if self._due is Tune.LOST else self._lost_at
            self._due, self._left = None, _sound(self._due)
        played, self._left = self._left[:samples], self._left[samples:]
        return played
