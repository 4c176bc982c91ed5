"""What the pipeline asks of a model.

Models work in steps: a running step cannot be stopped, but the scheduler can drop or delay the next.
A service only waits, so it takes no thread: its steps are asynchronous, and closing them ends the request.
"""

from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..language.entries import spelling_of
from ..news import NotUnderstood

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
# About the 220 tokens that Whisper has room for.
MAX_PROMPT_CHARS = 700


class ModelError(Exception):
    """A model cannot be had or used. The text names it, the cause and the cure."""


class Detector(Protocol):
    """Follows one microphone. It runs on the event loop, so it must take well under a millisecond."""

    def speech_probability(self, window: Pcm) -> float: ...


@dataclass(frozen=True)
class Hints:
    lang: str
    vocabulary: tuple[str, ...] = ()
    """What somebody has listed, the most important first. language/entries.py describes an entry."""
    gathered: tuple[str, ...] = ()
    """Names that nobody asked for. They count for less, and go to no speech service."""
    options: tuple[str, ...] = ()
    """Of the decision that was just read aloud."""
    draft: str = ""
    """What was heard in the beginning of the same audio. It may save time, but must not steer the result."""

    @property
    def prompt(self) -> str:
        """For a model that reads a text first. That takes time, so it gets only the beginning of a long list."""
        names = [*self.options, *map(spelling_of, self.vocabulary)]
        ends = accumulate(len(name) + 2 for name in names)
        kept = [name for name, end in zip(names, ends, strict=True) if end <= MAX_PROMPT_CHARS]
        return f"{', '.join(kept)}." if kept else ""


@dataclass(frozen=True)
class Word:
    """Where a clip model gives no times, or its text had to be mended, they are an estimate: the words share the
    clip's voiced windows by their length, and each has the clip's confidence.
    """

    text: str
    start_s: float
    end_s: float
    confidence: float = 1.0
    """That it was speech: about 1 for clear speech, 0 for a toss-up, below -1 for plain noise."""


@dataclass(frozen=True)
class Transcript:
    text: str
    confidence: float = 1.0
    """On a word's scale."""
    full_window: bool = False
    """The quick way failed, and it was done again the slow way."""
    words: tuple[Word, ...] = ()
    """Timed from the start of the clip or stream. A clip model need not give them."""
    doubtful: bool = False
    """One of its words may well be another, so it decides nothing."""


@dataclass(frozen=True, kw_only=True)
class Result(Transcript):
    """All the words of a stream's utterance, in place of the result before. Its `confidence` is in the last of them."""

    final: bool
    end_s: float
    """Of the audio that it covers."""
    speech_to_s: float = 0.0
    """Up to here there are, or may yet be, words that are no noise, whatever their confidence."""
    lost_to_s: float = 0.0
    """The end of the last speech that could not be recognised, if there is any."""
    waited_s: float = 0.0
    """For a thread."""


@dataclass(frozen=True)
class Window:
    pcm: Pcm
    probability: float
    """Of the person's speech."""
    echo: bool = False


class Recogniser(Protocol):
    """Follows one microphone: audio in, partial and final results out. No method may block.

    It transcribes one utterance at a time, which is one sound or several. Times in the audio count from its first
    window, and `now` is the monotonic clock.
    """

    wants_partials: bool
    """Whether anyone has a use for them. Where they cost nothing, they may come anyway."""

    def hear(self, window: Window, now: float) -> None:
        """Gets every window, also between sounds."""

    def start_sound(self, start_s: float) -> None:
        """It continues the utterance. If there is none, one begins at `start_s`, which lies a little back."""

    def finalise(self, now: float) -> None:
        """Asks for a final result of all the audio so far. A voiced window takes the question back."""

    def end_sound(self, delivered: bool) -> None:
        """Its final result was delivered, and no later one may drop those words. Or else it was a noise."""

    def end_utterance(self) -> None:
        """No result of it may follow."""

    def poll(self, now: float) -> Result | NotUnderstood | None:
        """What it has to tell next. It is polled after each window, and when it calls the `wake` that it was given."""

    def text_so_far(self) -> str:
        """Of the utterance, for one who cannot wait. It may know more than it has told."""
        ...


class ClipRecogniser(Protocol):
    """A model or service that takes whole clips. `clips.adapter` makes a Recogniser of it."""

    async def knows(self, lang: str) -> bool:
        """It may load a model for it, and raises ModelError if that fails."""
        ...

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
