"""A transport over one WebSocket, for networks that let no WebRTC through. docs/agents.md has the messages.

The audio is plain PCM, which every browser handles with no codec delay.
TCP loses nothing and may hold everything up. So the peer counts the frames that reach it, and no frame is
pulled while too many are on their way: a stall pauses the voice instead of piling it up in buffers.
"""

import asyncio
import logging
import struct
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol

import numpy as np

from .audio import FRAME_S, HEARD_RATE_HZ, Audio, Pcm
from .rtp.pacing import Pacer

log = logging.getLogger(__name__)

HEARD_FRAME_SAMPLES = round(HEARD_RATE_HZ * FRAME_S)
HEARD_FRAME_BYTES = 2 * HEARD_FRAME_SAMPLES
FULL_SCALE = 32767
DEAD_AFTER_S = 7.0
# How much later than usual a frame's receipt may be. It covers a retransmission, and is all that a stall holds up.
SLACK_S = 0.3
# A longer round trip is a queue, which must not be allowed to grow.
MAX_ROUND_TRIP_S = 0.8
ROUND_TRIPS_KEPT = 50
# A peer sends a frame or a count more often than this.
HELD_UP_AFTER_S = 0.1
# The audio of the longest stall may arrive at once.
BURST_S = DEAD_AFTER_S + 2.0
# A sound card's clock may run fast, though by far less than this.
FASTEST = 1.02


class Channel(Protocol):
    """Whole messages, in order. Both methods raise ConnectionError once the peer is gone."""

    async def send(self, message: bytes) -> None: ...

    async def receive(self) -> bytes | str: ...


class BadMessage(Exception):
    pass


class _Window:
    """The frames that have left, and that the peer has not counted yet."""

    def __init__(self) -> None:
        self._counted = 0
        self._sent_at: deque[float] = deque()
        self._round_trips = deque([MAX_ROUND_TRIP_S], maxlen=ROUND_TRIPS_KEPT)

    def is_open(self, now: float) -> bool:
        return not self._sent_at or now - self._sent_at[0] < min(*self._round_trips, MAX_ROUND_TRIP_S) + SLACK_S

    def sent(self, now: float) -> None:
        self._sent_at.append(now)

    def counted(self, text: str, now: float) -> None:
        count = int(text) if text.isascii() and text.isdigit() else 0
        if not 0 < count - self._counted <= len(self._sent_at):
            raise BadMessage("A text message must be the number of frames received, and more than the last one.")
        self._round_trips.append(now - self._sent_at[count - self._counted - 1])
        for _ in range(count - self._counted):
            self._sent_at.popleft()
        self._counted = count


class _Allowance:
    """Holds a sender to real time, while letting it make up for a stall."""

    def __init__(self, now: float) -> None:
        self._left_s, self._at = BURST_S, now

    def spend(self, now: float) -> None:
        self._left_s, self._at = min(BURST_S, self._left_s + (now - self._at) * FASTEST) - FRAME_S, now
        if self._left_s < 0:
            raise BadMessage("The audio comes faster than real time. Send one frame every 20 ms.")


def _decode(message: bytes) -> Pcm:
    if not message:
        return np.zeros(HEARD_FRAME_SAMPLES, np.float32)
    if len(message) != HEARD_FRAME_BYTES:
        raise BadMessage(f"A frame must have {HEARD_FRAME_BYTES} bytes, or none for silence.")
    return (np.frombuffer(message, "<i2") / FULL_SCALE).astype(np.float32)


def _encode(pcm: Pcm, slot: int) -> bytes:
    samples = np.rint(np.clip(pcm, -1.0, 1.0) * FULL_SCALE).astype("<i2")
    return struct.pack("<I", slot) + (samples.tobytes() if samples.any() else b"")


class SocketTransport:
    """Whoever gave it the channel closes that, once `finished` is set."""

    def __init__(self, channel: Channel) -> None:
        self.finished = asyncio.Event()
        self.fault = ""
        """What the peer did wrong, if that ended it."""
        self._channel = channel
        self._window = _Window()
        self._received_at = time.monotonic()
        self._count_gap_s = 0.0
        """Between the last two messages, if both were counts. So long a gap is this peer's silence, and no stall."""

    async def run(self, audio: Audio, on_connected: Callable[[], None]) -> None:
        try:
            async with asyncio.timeout(DEAD_AFTER_S) as life, asyncio.TaskGroup() as tasks:
                if await self._channel.receive() != "0":
                    raise BadMessage("The first message must be the text 0, once the sound can be played.")
                life.reschedule(asyncio.get_running_loop().time() + DEAD_AFTER_S)
                self._received_at = time.monotonic()
                on_connected()
                tasks.create_task(self._speak(audio))
                await self._listen(audio, life)
        except* BadMessage as faults:
            self.fault = str(faults.exceptions[0])
        except* (ConnectionError, TimeoutError):
            log.debug("A caller's audio socket is gone")
        finally:
            self.finished.set()

    async def _speak(self, audio: Audio) -> None:
        pacer = Pacer(time.monotonic())
        while True:
            await asyncio.sleep(pacer.due - time.monotonic())
            now = time.monotonic()
            slot = pacer.take(now)
            if now - self._received_at > HELD_UP_AFTER_S + self._count_gap_s:
                audio.hear(np.zeros(0, np.float32), now)
            if self._window.is_open(now):
                self._window.sent(now)
                await self._channel.send(_encode(audio.pull(now), slot))

    async def _listen(self, audio: Audio, life: asyncio.Timeout) -> None:
        allowance = _Allowance(time.monotonic())
        counted_at: float | None = None
        while True:
            message = await self._channel.receive()
            now = self._received_at = time.monotonic()
            if isinstance(message, str):
                # Only a count shows that both directions work.
                self._window.counted(message, now)
                self._count_gap_s, counted_at = now - (counted_at or now), now
                life.reschedule(asyncio.get_running_loop().time() + DEAD_AFTER_S)
            else:
                allowance.spend(now)
                self._count_gap_s, counted_at = 0.0, None
                audio.hear(_decode(message), now)
            # A burst is already in the buffer, and reading it would hold up other calls' frames.
            await asyncio.sleep(0)
