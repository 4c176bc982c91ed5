"""Two falling notes that tell the person that something was lost. They need no model."""

import numpy as np

from ..engines.protocols import SPOKEN_RATE_HZ, Pcm

NOTES_HZ, NOTE_S, LEVEL = (587, 440), 0.16, 0.15
# Says that fail in a row share one tone.
APART_S = 3.0

_times = np.arange(round(NOTE_S * SPOKEN_RATE_HZ)) / SPOKEN_RATE_HZ
_swell = LEVEL * np.sin(np.pi * _times / NOTE_S)
SOUND: Pcm = np.concatenate([_swell * np.sin(2 * np.pi * hz * _times) for hz in NOTES_HZ]).astype(np.float32)


class Tone:
    def __init__(self) -> None:
        self._left = SOUND[:0]
        self._began_at = float("-inf")

    def ask(self, now: float) -> None:
        if not len(self._left) and now - self._began_at >= APART_S:
            self._left = SOUND

    def drop(self) -> None:
        self._left = SOUND[:0]

    def play(self, samples: int, may_begin: bool, now: float) -> Pcm:
        """Nothing, unless it is due."""
        if len(self._left) == len(SOUND):
            if not may_begin:
                return SOUND[:0]
            self._began_at = now
        played, self._left = self._left[:samples], self._left[samples:]
        return played
