"""Makes one phrase out of several takes, when the worker that made the first has died. No I/O.

No two takes have the same timing, so a new one joins at the same place in the words, not at the same sample.
"""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from ..protocols import SPOKEN_RATE_HZ, Chunk, Pcm

FADE_SAMPLES = round(0.005 * SPOKEN_RATE_HZ)


class Splicer:
    def __init__(self) -> None:
        self._given = 0
        self._ends: list[int] = []
        self._held: Pcm = np.zeros(0, np.float32)
        self._kept_ends: list[int] = []
        """Of the words that earlier takes said in full."""
        self._share = 0.0
        """Of the next word, how much they said."""
        self._begin_take()

    def _begin_take(self) -> None:
        self._received = 0
        self._starts_at = self._given
        self._skip: int | None = None

    def add(self, chunk: Chunk) -> Chunk | None:
        """Holds a little back: enough to fade out with, and if it can be spared, a word that is not whole yet."""
        if self._skip is None:
            self._skip = self._place_in(chunk.word_ends)
        later = chunk.word_ends[len(self._kept_ends) :]
        self._ends = [*self._kept_ends, *(self._starts_at + max(0, end - self._skip) for end in later)]
        fresh = chunk.pcm[max(0, self._skip - self._received) :]
        self._received += len(chunk.pcm)
        if self._starts_at:
            into_take = self._given + len(self._held) - self._starts_at + np.arange(len(fresh), dtype=np.float32)
            fresh = fresh * np.minimum(into_take / FADE_SAMPLES, 1, dtype=np.float32)
        self._held = np.concatenate([self._held, fresh])
        reach = self._given + len(self._held) - FADE_SAMPLES
        spare = len(fresh) // 2 if self._given > self._starts_at else 0
        cut = max((end for end in self._ends if reach - spare <= end <= reach), default=reach)
        return self._give(cut - self._given) if len(fresh) and cut > self._given else None

    def finish(self) -> Chunk | None:
        return self._give(len(self._held)) if self._ends else None

    def break_off(self) -> Chunk | None:
        """Fades out at once, since the next take may come later than what was given lasts."""
        chunk = None
        if self._given > self._starts_at:
            said = bisect_right(self._ends, self._given)
            start, end = _span(self._ends, said)
            before = 0.0
            if said == len(self._kept_ends):
                # This take has not got past the word in which it joined.
                start, before = self._starts_at, self._share
            self._share = before + (1 - before) * (self._given - start) / max(1, end - start)
            self._kept_ends = self._ends[:said]
            tail = self._held[:FADE_SAMPLES]
            self._held = tail * np.linspace(1, 0, len(tail), dtype=np.float32)
            chunk = self._give(len(tail))
        self._held = self._held[:0]
        self._begin_take()
        return chunk

    def _place_in(self, ends: Sequence[int]) -> int:
        start, end = _span(ends, len(self._kept_ends))
        return start + round(self._share * (end - start))

    def _give(self, samples: int) -> Chunk:
        pcm, self._held = self._held[:samples], self._held[samples:]
        self._given += samples
        return Chunk(pcm, self._ends)


def _span(ends: Sequence[int], word: int) -> tuple[int, int]:
    """What follows the last word counts as one more, of a second."""
    start = ends[min(word, len(ends)) - 1] if word and ends else 0
    return start, ends[word] if word < len(ends) else start + SPOKEN_RATE_HZ
