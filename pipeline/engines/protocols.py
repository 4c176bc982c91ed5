"""What the pipeline asks of a model.

Models work in steps: a running step cannot be stopped, but the scheduler can drop or delay the next.
A service only waits, so it takes no worker: its steps are asynchronous, and closing them ends the request.
"""

from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

Pcm = NDArray[np.float32]
Steps = Iterator[T] | AsyncGenerator[T]

HEARD_RATE_HZ = 16_000
SPOKEN_RATE_HZ = 24_000
# Of a synthesiser's samples.
SILENT_BELOW = 0.01
WINDOW_SAMPLES = 512
WINDOW_S = WINDOW_SAMPLES / HEARD_RATE_HZ
# Each speaker in a call has a seat, and each seat a voice. Agents count from 0.
VOICEBOT_SEAT = -1


class ModelError(Exception):
    """A model cannot be had or used. The text names it, the cause and the cure."""


class Detector(Protocol):
    """Follows one microphone. It runs on the event loop, so it must take well under a millisecond."""

    def speech_probability(self, window: Pcm) -> float: ...


@dataclass(frozen=True)
class Hints:
    lang: str
    vocabulary: tuple[str, ...] = ()
    draft: str = ""
    """What was heard in the beginning of the same audio. It may save time, but must not steer the result."""


@dataclass(frozen=True)
class Transcript:
    text: str
    confidence: float = 1.0
    """That it was speech: about 1 for clear speech, 0 for a toss-up, below -1 for plain noise."""
    full_window: bool = False
    """The quick way failed, and it was done again the slow way."""


class Recogniser(Protocol):
    def knows(self, lang: str) -> bool: ...

    def recognise(self, pcm: Pcm, hints: Hints) -> Steps[Transcript | None]:
        """Yields None after each step but the last. Takes up to 28 s of audio at HEARD_RATE_HZ."""
        ...


@dataclass(frozen=True)
class Chunk:
    pcm: Pcm
    word_ends: Sequence[int]
    """For each word of the phrase, the sample at which it ends, counted from the start of the phrase.

    A later chunk may know them better, and may have no audio.
    """


class Synthesiser(Protocol):
    def synthesise(self, words: Sequence[str], speed: float) -> Steps[Chunk]:
        """Yields one phrase at SPOKEN_RATE_HZ, with no silence in front."""
        ...
