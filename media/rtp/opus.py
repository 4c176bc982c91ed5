"""Opus in both directions, with lost packets filled in."""

import logging
from fractions import Fraction
from typing import Any, cast

import av
import numpy as np
from av.error import FFmpegError

from ..audio import FRAME_SAMPLES, HEARD_RATE_HZ, SPOKEN_RATE_HZ, Pcm
from .downsampling import Downsampler
from .reordering import Packet, wrapped

log = logging.getLogger(__name__)

CLOCK_HZ = 48_000
# Opus's own concealment has faded out by then; the rest of a gap is silence.
CONCEAL_S = 0.12
# A longer gap is a sender that was muted, and the listener has already counted that time on the clock.
FILL_S = 0.5
# After so much silence, encoder and decoder have both come to rest, and the last packet serves for all further ones.
SETTLED_AFTER_FRAMES = 25
# RTP's own, which spares aiortc a conversion.
_TIME_BASE = Fraction(1, CLOCK_HZ)


class Decoder:
    """Turns packets in order into gapless PCM at HEARD_RATE_HZ."""

    def __init__(self) -> None:
        self._codec = av.CodecContext.create("libopus", "r")
        self._codec.layout = "mono"
        self._codec.sample_rate = CLOCK_HZ
        self._downsampler = Downsampler()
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
        return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, np.float32), *parts])

    def _fill_up_to(self, timestamp: int) -> list[Pcm]:
        if self._next_timestamp is None or self._next_timestamp == timestamp:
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
        frames: list[Any] = cast(Any, self._codec).decode(av.Packet(payload))
        pcm = [self._downsampler.add(np.frombuffer(frame.planes[0], np.int16, frame.samples)) for frame in frames]
        return pcm, sum(frame.samples for frame in frames)


class Encoder:
    """Turns each frame into one packet, at once."""

    def __init__(self) -> None:
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.format = "flt"
        self._codec.layout = "mono"
        self._codec.sample_rate = SPOKEN_RATE_HZ
        self._codec.bit_rate = 32_000
        # libopus only spends bits on error correction when told to expect loss. What a caller sends of it is not read.
        self._codec.options = {
            "application": "voip",
            "fec": "1",
            "packet_loss": "5",
            "compression_level": "5",
        }
        self._encoded = 0
        self._silent_frames = 0
        self._last = b""

    def encode(self, pcm: Pcm, slot: int) -> "av.Packet[Any]":
        """`slot` counts frame times since the start, skipped ones included."""
        self._silent_frames = 0 if np.count_nonzero(pcm) else self._silent_frames + 1
        if self._silent_frames <= SETTLED_AFTER_FRAMES:
            frame = av.AudioFrame.from_ndarray(pcm[None], format="flt", layout="mono")
            frame.sample_rate = SPOKEN_RATE_HZ
            frame.pts = self._encoded
            self._encoded += FRAME_SAMPLES
            (self._last,) = map(bytes, cast(Any, self._codec).encode(frame))
        packet = av.Packet(self._last)
        packet.time_base = _TIME_BASE
        packet.pts = slot * FRAME_SAMPLES * CLOCK_HZ // SPOKEN_RATE_HZ
        return packet
