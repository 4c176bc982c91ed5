"""Callers that cost little, since many of them share the cores with the server under test.

Their packets are those of aiortc's encoder, made beforehand, and what they hear passes aiortc's jitter buffer.
Nothing is resampled or handed to a thread, and they keep only the times of sounds.
"""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import cycle
from typing import Any, cast

import av
import numpy as np
from aiortc.codecs.opus import OpusDecoder, OpusEncoder
from aiortc.jitterbuffer import JitterFrame

from ..media.audio import FRAME_S, Pcm
from ..media.webrtc.aiortc_internals import tap_buffered
from .caller import FRAME_SAMPLES, RATE_HZ, SOUND_RMS, Caller, Frame, Mouth, audio_frame

# -60 dB: a quiet room. Digital silence would be cheaper for a server than any microphone is.
ROOM_RMS = 0.001
ROOM_S = 5.0
# Of the room, so much goes through the encoder before a clip to settle it, and after it to empty it.
SETTLE_FRAMES, EMPTY_FRAMES = 10, 2
_TIME_BASE = Fraction(1, RATE_HZ)
_NO_PCM = np.zeros(0, np.float32)


def room_noise(seconds: float) -> Pcm:
    """Pink, from 50 Hz."""
    white = np.random.default_rng(0).normal(size=round(seconds * RATE_HZ))
    hertz = np.fft.rfftfreq(len(white), 1 / RATE_HZ)
    pink = np.fft.irfft(np.fft.rfft(white) * (hertz >= 50) / np.sqrt(hertz + 1), len(white))
    return (pink * ROOM_RMS / pink.std()).astype(np.float32)


class Repertoire:
    """All that a crowd can say, as a payload for each frame."""

    def __init__(self, clips: Iterable[Pcm]) -> None:
        self._noise = room_noise(ROOM_S)
        self.room = self._encode(self._noise)
        self._clips = {pcm.tobytes(): self._encode(pcm) for pcm in clips}

    def payloads(self, pcm: Pcm) -> Sequence[bytes]:
        return self._clips[pcm.tobytes()]

    def _encode(self, pcm: Pcm) -> list[bytes]:
        before = self._noise[-SETTLE_FRAMES * FRAME_SAMPLES :]
        after = self._noise[: -len(pcm) % FRAME_SAMPLES + EMPTY_FRAMES * FRAME_SAMPLES]
        encoder, frames = OpusEncoder(), np.concatenate([before, pcm, after]).reshape(-1, FRAME_SAMPLES)
        # Each payload keeps the place at which the encoder gave it, and so the encoder's delay.
        made = [encoder.encode(audio_frame(frame, number))[0] for number, frame in enumerate(frames)]
        return [payload for (payload,) in made[SETTLE_FRAMES:]]


class _CannedMouth(Mouth):
    def __init__(self, room: Sequence[bytes]) -> None:
        super().__init__()
        self.payloads: deque[bytes] = deque()
        self._room = cycle(room)

    @property
    def has_more(self) -> bool:
        return bool(self.payloads)

    def capture(self, number: int) -> "av.Packet[Any]":
        packet = av.Packet(self.payloads.popleft() if self.payloads else next(self._room))
        packet.pts, packet.time_base = number * FRAME_SAMPLES, _TIME_BASE
        return packet


class CrowdCaller(Caller):
    def __init__(self, repertoire: Repertoire) -> None:
        self._repertoire = repertoire
        self._canned = _CannedMouth(repertoire.room)
        self._decoder = OpusDecoder()
        super().__init__(mouth=self._canned)
        tap_buffered(self.peer.getReceivers()[0], self._hear)

    def speak(self, pcm: Pcm) -> float:
        start = self.mouth.captured_until + len(self._canned.payloads) * FRAME_S
        self._canned.payloads.extend(self._repertoire.payloads(pcm))
        return start

    async def listen(self) -> None:
        await asyncio.Event().wait()

    def _hear(self, encoded: JitterFrame) -> None:
        for frame in cast(list[Any], self._decoder.decode(encoded)):
            left = np.frombuffer(frame.planes[0], np.int16, 2 * frame.samples)[::2].astype(np.float32)
            if left @ left > len(left) * (SOUND_RMS * 32768) ** 2:
                self.heard.append(Frame(time.monotonic(), _NO_PCM, loud=True))
