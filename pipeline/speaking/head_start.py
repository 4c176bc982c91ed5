"""Holds a phrase back while it is made too slowly to play without a gap."""

from ..engines.protocols import SPOKEN_RATE_HZ, Chunk


class HeadStart:
    """For one phrase. A synthesiser's chunks grow, so once they last as long as they took, the rest keep up."""

    def __init__(self, began: float) -> None:
        self._began = began
        self._held: list[Chunk] = []
        self._is_playing = False

    def add(self, chunk: Chunk, now: float) -> list[Chunk]:
        """Those that may be played now."""
        self._held.append(chunk)
        self._is_playing |= sum(len(each.pcm) for each in self._held) >= (now - self._began) * SPOKEN_RATE_HZ
        return self.rest() if self._is_playing else []

    def rest(self) -> list[Chunk]:
        held, self._held = self._held, []
        return held
