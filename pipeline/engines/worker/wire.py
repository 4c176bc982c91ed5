"""What a call server and a speech worker send each other.

A body is a run of frames: two lengths, JSON, and 16-bit samples. An answer is whole only with its `last` frame.
"""

import struct
from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from ..protocols import HEARD_RATE_HZ, Hints, Pcm, Transcript

CONTENT_TYPE = "application/x-sayline-frames"
# In a header, so that a proxy can put such requests at the back of its queue.
SPARE_TIME_HEADER = "Sayline-Spare-Time"
MAX_CLIP_SAMPLES = 30 * HEARD_RATE_HZ
MAX_FRAME_BYTES = 1_000_000
MAX_PHRASE_CHARS = 4000
NO_SOUND: Pcm = np.zeros(0, np.float32)

_LENGTHS = struct.Struct("<II")
_FULL_SCALE = 32768


class Request(BaseModel):
    due_in_s: float = Field(default=0.0, allow_inf_nan=False)
    """From now, since the two clocks differ. Below 0 if it is overdue."""


class ToRecognise(Request):
    hints: Hints


class ToPrepare(Request):
    lang: str = Field(max_length=16)
    seat: int = Field(default=0, ge=-1)


class ToSynthesise(ToPrepare):
    words: Annotated[list[str], Field(min_length=1)]
    speed: float = Field(default=1.0, ge=0.25, le=4)

    @model_validator(mode="after")
    def _short_enough(self) -> Self:
        if len(" ".join(self.words)) > MAX_PHRASE_CHARS:
            raise ValueError(f"the words have over {MAX_PHRASE_CHARS} characters, the limit")
        return self


class Answer(BaseModel):
    transcript: Transcript | None = None
    word_ends: list[int] = []
    refusal: str = ""
    """Why no call can be held in that language."""
    waited_s: float = 0.0
    """For one of the worker's threads, so far."""
    last: bool = False


def frame(head: BaseModel, pcm: Pcm = NO_SOUND) -> bytes:
    text = head.model_dump_json().encode()
    samples = np.clip(np.rint(pcm * _FULL_SCALE), -_FULL_SCALE, _FULL_SCALE - 1).astype("<i2")
    return _LENGTHS.pack(len(text), len(samples)) + text + samples.tobytes()


def take_frames(received: bytearray) -> Iterator[tuple[bytes, Pcm]]:
    """Removes the whole ones from the front. Raises ValueError for what cannot be a frame."""
    while len(received) >= _LENGTHS.size:
        text_bytes, samples = _LENGTHS.unpack_from(received)
        text_end = _LENGTHS.size + text_bytes
        if (end := text_end + 2 * samples) > MAX_FRAME_BYTES:
            raise ValueError(f"a frame of over {MAX_FRAME_BYTES} bytes")
        if len(received) < end:
            return
        text, pcm = bytes(received[_LENGTHS.size : text_end]), np.frombuffer(received[text_end:end], "<i2")
        del received[:end]
        yield text, pcm.astype(np.float32) / np.float32(_FULL_SCALE)
