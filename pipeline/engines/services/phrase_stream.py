"""Makes chunks of one phrase as a service sends it: 16-bit mono samples at SPOKEN_RATE_HZ, cut anywhere.

Where the service does not tell where words end, that is estimated. A word not heard must not count, so the estimates
err late: by a median of half a second on Piper's two English voices, whose true ends are known.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, cast

import numpy as np
import soxr

from ..protocols import SILENT_BELOW, SPOKEN_RATE_HZ, Chunk, Pcm
from .http import WrongAnswer

# Kept in front of the first audible sample. These voices have softer onsets than Piper's.
LEAD_SAMPLES = round(0.03 * SPOKEN_RATE_HZ)
# A first packet may hold a few milliseconds. Played at once, it would be a click and then a gap.
MIN_CHUNK_SAMPLES = round(0.1 * SPOKEN_RATE_HZ)
# A model that runs on for this much longer than the slowest reading has lost its way.
OVERRUN_SAMPLES = 10 * SPOKEN_RATE_HZ
# In letters' time: a word's own overhead, a digit that is read as a word, and a long pause at a mark.
WORD_LETTERS, DIGIT_LETTERS, PAUSE_LETTERS = 2, 6, 8
# About twice what people and voices take.
SLOWEST_LETTER_S = 0.11
# How far a word may end behind its share of the phrase: so long, and this part of the phrase.
LATE_S, LATE_SHARE = 0.25, 0.06
# An end moves on to the quietest moment within reach, since the voice may be paused there.
SLOT_SAMPLES, REACH_SLOTS = round(0.01 * SPOKEN_RATE_HZ), 12

_FILE_STARTS = {b"RIFF": "WAV", b"OggS": "Ogg", b"fLaC": "FLAC", b"ID3": "MP3", b'{"': "JSON", b"<!": "HTML"}


class PhraseStream:
    def __init__(self, words: Sequence[str], speed: float, pitch: float) -> None:
        """`speed` is what the service was asked for."""
        self.known_ends_s: list[float] = []
        """Of the first words, as far as the service has told, in its own time."""
        self._words, self._speed, self._pitch = words, speed, pitch
        self._resampler = (
            None if pitch == 1 else cast(Any, soxr).ResampleStream(SPOKEN_RATE_HZ * pitch, SPOKEN_RATE_HZ, 1)
        )
        self._longest = at_slowest_pace(words, 0, speed)[-1] + OVERRUN_SAMPLES
        self._bytes = bytearray()
        self._start: int | None = None
        self._done = 0

    @property
    def received_s(self) -> float:
        return len(self._bytes) / 2 / SPOKEN_RATE_HZ

    def add(self, data: bytes) -> Chunk | None:
        self._bytes += data
        if len(self._bytes) // 2 > self._longest:
            raise WrongAnswer("far more audio than the text could take")
        if len(self._bytes) // 2 - self._done < MIN_CHUNK_SAMPLES:
            return None
        start = self._find_start()
        if start is None or len(self._bytes) // 2 - self._done < MIN_CHUNK_SAMPLES:
            return None
        known = self._known_ends()
        guessed = at_slowest_pace(self._words[len(known) :], max([start, *known]), self._speed)
        return self._chunk(start, known + guessed, last=False)

    def finish(self) -> Chunk:
        """The rest of the audio, which may be none, with the word ends at their best."""
        start = self._find_start()
        if start is None:
            raise WrongAnswer("no sound")
        pcm = self._samples(0)
        known = [min(end, len(pcm)) for end in self._known_ends()]
        end = int(np.flatnonzero(np.abs(pcm) > SILENT_BELOW)[-1]) + 1
        guessed = spread_over(self._words[len(known) :], pcm[:end], max([start, *known]))
        return self._chunk(start, known + guessed, last=True)

    def _find_start(self) -> int | None:
        if self._start is None:
            for magic, name in _FILE_STARTS.items():
                if self._bytes.startswith(magic):
                    raise WrongAnswer(f"{name} instead of raw PCM")
            pcm = self._samples(self._done)
            audible = np.flatnonzero(np.abs(pcm) > SILENT_BELOW)
            self._done += max(0, (int(audible[0]) if len(audible) else len(pcm)) - LEAD_SAMPLES)
            self._start = self._done if len(audible) else None
        return self._start

    def _known_ends(self) -> list[int]:
        return [round(end_s * SPOKEN_RATE_HZ) for end_s in self.known_ends_s]

    def _samples(self, start: int) -> Pcm:
        """Half a sample at the end waits for its other half."""
        whole = self._bytes[2 * start : len(self._bytes) // 2 * 2]
        return np.frombuffer(whole, "<i2").astype(np.float32) / np.float32(32768)

    def _chunk(self, start: int, ends: Sequence[int], last: bool) -> Chunk:
        pcm = self._samples(self._done)
        self._done += len(pcm)
        if self._resampler:
            pcm = np.clip(self._resampler.resample_chunk(pcm, last=last), -1.0, 1.0)
        return Chunk(pcm, [max(1, round((end - start) / self._pitch)) for end in ends])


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
