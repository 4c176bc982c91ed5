"""Estimates where words end, for a service that does not tell. They err late: a word not heard must not count."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ..protocols import SPOKEN_RATE_HZ, Pcm

# In letters' time: a word's own overhead, a digit that is read as a word, and a long pause at a mark.
WORD_LETTERS, DIGIT_LETTERS, PAUSE_LETTERS = 2, 6, 8
# About twice what people and voices take.
SLOWEST_LETTER_S = 0.11
# How far a word may end behind its share of the phrase: so long, and this part of the phrase.
LATE_S, LATE_SHARE = 0.25, 0.06
# An end moves on to the quietest moment within reach, since the voice may be paused there.
SLOT_SAMPLES, REACH_SLOTS = round(0.01 * SPOKEN_RATE_HZ), 12


def at_slowest_pace(words: Sequence[str], start: int, speed: float) -> list[int]:
    """While the length of the audio is not known. Some models ignore a higher speed."""
    letter_s = SLOWEST_LETTER_S / min(speed, 1.0)
    return [start + round((LATE_S + letters * letter_s) * SPOKEN_RATE_HZ) for letters in _letters_through(words)]


def spread_over(words: Sequence[str], pcm: Pcm, start: int) -> list[int]:
    """The words fill the audio from `start` to its end."""
    # A word ends latest if the voice pauses at every mark before it, and at none after it.
    shares = [
        through / (through + sum(map(_letters, words[index + 1 :])))
        for index, through in enumerate(_letters_through(words))
    ]
    length = max(0, len(pcm) - start)
    late = LATE_S * SPOKEN_RATE_HZ + LATE_SHARE * length
    ends = (_quiet_from(pcm, start + round(length * share + late)) for share in shares)
    return list(accumulate((min(end, start + length) for end in ends), max))


def _letters(word: str) -> int:
    # In bytes, because a sign of a script that needs more of them mostly takes longer to say.
    return WORD_LETTERS + len(word.encode(errors="replace")) + DIGIT_LETTERS * sum(map(str.isdigit, word))


def _letters_through(words: Sequence[str]) -> list[int]:
    """Up to each word's end, with the pauses in front of it."""
    pauses = [0, *(PAUSE_LETTERS * (not word[-1:].isalnum()) for word in words)]
    return list(accumulate(pause + _letters(word) for pause, word in zip(pauses, words, strict=False)))


def _quiet_from(pcm: Pcm, sample: int) -> int:
    reach = pcm[sample : sample + REACH_SLOTS * SLOT_SAMPLES]
    slots = reach[: len(reach) // SLOT_SAMPLES * SLOT_SAMPLES].reshape(-1, SLOT_SAMPLES)
    return sample + int(np.argmin((slots**2).sum(axis=1))) * SLOT_SAMPLES if len(slots) else sample
