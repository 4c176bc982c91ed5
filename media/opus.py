"""Opus in both directions, with lost packets filled in."""

import logging
from fractions import Fraction
from typing import Any, cast

import av
import numpy as np
from av.error import FFmpegError

from .jitter import Packet, wrapped
from .transport import FRAME_SAMPLES, HEARD_RATE_HZ, SPOKEN_RATE_HZ, Pcm

log = logging.getLogger(__name__)

CLOCK_HZ = 48_000
# Opus's own concealment has faded out by then; the rest of a gap is silence.
CONCEAL_S = 0.12
# A longer gap is a sender that was muted, and the listener has already counted that time on the clock.
FILL_S = 0.5


class Decoder:
    """Turns packets in order into gapless PCM at HEARD_RATE_HZ."""

    def __init__(self) -> None:
        self._codec = av.CodecContext.create("libopus", "r")
        self._codec.layout = "mono"
        self._codec.sample_rate = CLOCK_HZ
        # By default FFmpeg starts a thread a core for it, and keeps them until the garbage collector comes.
        self._resampler = av.AudioResampler(format="flt", layout="mono", rate=HEARD_RATE_HZ, threads=1)
        self._next_timestamp: int | None = None
        self._lost_frame = b""

    def decode(self, packet: Packet) -> Pcm:
        # An empty payload would tell FFmpeg that the stream has ended.
        if not packet.payload:
            return np.zeros(0, np.float32)
        parts = self._fill_up_to(packet.timestamp)
        try:
            decoded, ticks = self._decode(packet.payload)
        except FFmpegError:
            log.debug("An undecodable packet counts as lost")
        else:
            parts += decoded
            self._next_timestamp = packet.timestamp + ticks
            # A table-of-contents byte with no data asks libopus to conceal one frame (RFC 6716, 3.2.1).
            self._lost_frame = bytes([packet.payload[0] & 0xFC])
        return np.concatenate([np.zeros(0, np.float32), *parts])

    def _fill_up_to(self, timestamp: int) -> list[Pcm]:
        if self._next_timestamp is None:
            return []
        gap = min(wrapped(timestamp - self._next_timestamp, 32), round(FILL_S * CLOCK_HZ))
        self._next_timestamp = timestamp
        parts: list[Pcm] = []
        filled = 0
        while filled < min(gap, CONCEAL_S * CLOCK_HZ):
            concealed, ticks = self._decode(self._lost_frame)
            parts += concealed
            filled += ticks
        return [*parts, np.zeros(max(0, gap - filled) * HEARD_RATE_HZ // CLOCK_HZ, np.float32)]

    def _decode(self, payload: bytes) -> tuple[list[Pcm], int]:
        frames: list[av.AudioFrame] = cast(Any, self._codec).decode(av.Packet(payload))
        resampled = [out for frame in frames for out in self._resampler.resample(frame)]
        pcm = [np.asarray(frame.to_ndarray()[0], np.float32) for frame in resampled]
        return pcm, sum(frame.samples for frame in frames)


class Encoder:
    """Turns each frame into one packet, at once."""

    def __init__(self) -> None:
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.format = "flt"
        self._codec.layout = "mono"
        self._codec.sample_rate = SPOKEN_RATE_HZ
        self._codec.bit_rate = 32_000
        # libopus only spends bits on error correction when told to expect loss.
        self._codec.options = {
            "application": "voip",
            "fec": "1",
            "packet_loss": "5",
            "compression_level": "5",
        }
        self._encoded = 0

    def encode(self, pcm: Pcm, slot: int) -> "av.Packet[Any]":
        """`slot` counts frame times since the start, skipped ones included."""
        frame = av.AudioFrame.from_ndarray(pcm[None], format="flt", layout="mono")
        frame.sample_rate = SPOKEN_RATE_HZ
        frame.pts = self._encoded
        self._encoded += FRAME_SAMPLES
        (packet,) = cast(Any, self._codec).encode(frame)
        packet.time_base = Fraction(1, SPOKEN_RATE_HZ)
        packet.pts = slot * FRAME_SAMPLES
        return packet
