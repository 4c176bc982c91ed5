"""One say's audio as it is made, and the playhead that knows which words have been played."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..engines.protocols import SPOKEN_RATE_HZ, Chunk, Pcm
from .phrases import Phrase

# Of every tape of this process.
tally = Counter[Literal["gaps"]]()


@dataclass
class _Take:
    pcm: Pcm = field(default_factory=lambda: np.zeros(0, np.float32))
    word_ends: Sequence[int] = ()
    complete: bool = False


class Tape:
    def __init__(self, phrases: Sequence[Phrase], first: int = 0) -> None:
        self.phrases = phrases
        self.phrase = first
        self.spoken_chars = 0
        self._sample = 0
        # Only the phrase being played and those ahead of it.
        self._takes: dict[int, _Take] = {}

    def record(self, phrase: int, chunk: Chunk) -> None:
        take = self._takes.setdefault(phrase, _Take())
        take.pcm, take.word_ends = np.concatenate([take.pcm, chunk.pcm]), chunk.word_ends

    def complete(self, phrase: int) -> None:
        take = self._takes.setdefault(phrase, _Take())
        gap = np.zeros(round(self.phrases[phrase].gap_s * SPOKEN_RATE_HZ), np.float32)
        take.pcm, take.complete = np.concatenate([take.pcm, gap]), True

    @property
    def ahead_s(self) -> float:
        return (sum(len(take.pcm) for take in self._takes.values()) - self._sample) / SPOKEN_RATE_HZ

    @property
    def finished(self) -> bool:
        return self.phrase >= len(self.phrases)

    @property
    def asking(self) -> bool:
        return not self.finished and self.phrases[self.phrase].words[-1].spoken.rstrip("!'’").endswith(("?", "？"))

    @property
    def between_words(self) -> bool:
        take = self._takes.get(self.phrase)
        if take is None or not take.word_ends or self._sample == 0:
            return True
        return self._sample in take.word_ends or self._sample > take.word_ends[-1]

    def play(self, samples: int, to_word_end: bool = False) -> Pcm:
        """Up to so many samples: fewer at the end, at a word's end if asked, or if synthesis lags."""
        played = np.zeros(0, np.float32)
        while len(played) < samples and (take := self._takes.get(self.phrase)):
            if to_word_end and self.between_words:
                break
            end = min(len(take.pcm), self._sample + samples - len(played))
            if to_word_end:
                end = min(end, take.word_ends[bisect_right(take.word_ends, self._sample)])
            played = np.concatenate([played, take.pcm[self._sample : end]])
            self._sample = end
            over = take.complete and end == len(take.pcm)
            words = self.phrases[self.phrase].words
            if count := len(words) if over else bisect_right(take.word_ends, end):
                self.spoken_chars = max(self.spoken_chars, words[count - 1].through)
            if not over:
                tally["gaps"] += 0 < len(played) < samples and not to_word_end and end < max(take.word_ends, default=0)
                break
            del self._takes[self.phrase]
            self.phrase, self._sample = self.phrase + 1, 0
        return played

    def back_to_phrase(self) -> None:
        """A phrase whose words were all played is not said again."""
        take = self._takes.get(self.phrase)
        if take and take.word_ends and self._sample < take.word_ends[-1]:
            self._sample = 0

    def back_to_word(self) -> None:
        if take := self._takes.get(self.phrase):
            self._sample = max((end for end in take.word_ends if end <= self._sample), default=0)
