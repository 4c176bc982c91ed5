"""Holds a phrase back while it is made too slowly to play without a gap."""

from ..engines.protocols import SPOKEN_RATE_HZ, Chunk

# With less processor time than this a second, other programs have the cores, and the pace is uneven.
LOADED_BELOW = 0.85
# Then the first chunk, which is short, needs the larger margin.
FIRST_MARGIN, MARGIN = 2.0, 1.3


class HeadStart:
    """For one phrase. A synthesiser's chunks grow, so once they last as long as they took, the rest keep up."""

    def __init__(self, began: float, cpu_s: float) -> None:
        self._began, self._cpu_s = began, cpu_s
        self._held: list[Chunk] = []
        self._is_playing = False

    def add(self, chunk: Chunk, now: float, cpu_s: float) -> list[Chunk]:
        """Those that may be played now."""
        took_s = now - self._began
        margin = MARGIN if self._held else FIRST_MARGIN if cpu_s - self._cpu_s < LOADED_BELOW * took_s else 1.0
        self._held.append(chunk)
        self._is_playing |= sum(len(each.pcm) for each in self._held) >= margin * took_s * SPOKEN_RATE_HZ
        return self.rest() if self._is_playing else []

    def rest(self) -> list[Chunk]:
        held, self._held = self._held, []
        return held
