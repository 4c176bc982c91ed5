"""A person on a stock aiortc connection, who plays recordings and notes when sound comes back.

It keeps aiortc's own jitter buffer, as a browser keeps its own, so that delay is part of every figure.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast
from urllib.parse import urlsplit

import aiohttp
import av
import numpy as np
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError

from ..media.audio import FRAME_S, Pcm
from ..media.webrtc.aiortc_internals import gathering_on

RATE_HZ = 16_000
FRAME_SAMPLES = round(FRAME_S * RATE_HZ)
# -46 dB: well over a codec's noise, and well under any speech.
SOUND_RMS = 0.005


@dataclass(frozen=True)
class Frame:
    at: float
    pcm: Pcm
    loud: bool


def audio_frame(pcm: Pcm, number: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray((np.clip(pcm, -1, 1) * 32767).astype(np.int16)[None], "s16", "mono")
    frame.sample_rate, frame.time_base, frame.pts = RATE_HZ, Fraction(1, RATE_HZ), number * FRAME_SAMPLES
    return frame


class Mouth(MediaStreamTrack):
    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self.unsent = np.zeros(0, np.float32)
        self.echo: deque[Pcm] = deque()
        self.sending = asyncio.Event()
        self.sending.set()
        self._start: float | None = None
        self._frames = 0

    @property
    def captured_until(self) -> float:
        """A frame leaves when its last sample has been captured, as from a real microphone."""
        return (self._start or time.monotonic()) + self._frames * FRAME_S

    @property
    def has_more(self) -> bool:
        return bool(len(self.unsent))

    async def recv(self) -> "av.AudioFrame | av.Packet[Any]":
        self._start = self._start or time.monotonic()
        if not self.sending.is_set():
            await self.sending.wait()
            self._frames = int((time.monotonic() - self._start) / FRAME_S)
        await asyncio.sleep(self.captured_until + FRAME_S - time.monotonic())
        self._frames += 1
        return self.capture(self._frames - 1)

    def capture(self, number: int) -> "av.AudioFrame | av.Packet[Any]":
        pcm = np.zeros(FRAME_SAMPLES, np.float32)
        spoken, self.unsent = self.unsent[:FRAME_SAMPLES], self.unsent[FRAME_SAMPLES:]
        pcm[: len(spoken)] = spoken
        if self.echo:
            pcm += self.echo.popleft()
        return audio_frame(pcm, number)


class Caller:
    def __init__(self, only_listens: bool = False, mouth: Mouth | None = None) -> None:
        self.peer = RTCPeerConnection(RTCConfiguration(iceServers=[]))
        self.mouth = mouth or Mouth()
        self.peer.addTransceiver("audio", "recvonly") if only_listens else self.peer.addTrack(self.mouth)
        self.heard: list[Frame] = []
        self.location = ""
        self._echo_gain = 0.0

    async def offer(self) -> str:
        with gathering_on(["127.0.0.1"]):
            await self.peer.setLocalDescription(await self.peer.createOffer())
        return self.peer.localDescription.sdp

    def speak(self, pcm: Pcm) -> float:
        """Returns the monotonic time of its first sample."""
        start = self.mouth.captured_until + len(self.mouth.unsent) / RATE_HZ
        self.mouth.unsent = np.concatenate([self.mouth.unsent, pcm])
        return start

    def loop_back(self, gain_db: float | None, delay_s: float = 0.0) -> None:
        """Feed what is heard into the microphone, like a loudspeaker with no echo canceller."""
        self._echo_gain = 0.0 if gain_db is None else 10 ** (gain_db / 20)
        self.mouth.echo = deque([np.zeros(FRAME_SAMPLES, np.float32)] * round(delay_s / FRAME_S))

    def sounds(self, since: float, until: float = float("inf")) -> list[float]:
        """When each frame with sound in it came."""
        return [frame.at for frame in self._frames(since, until) if frame.loud]

    def recording(self, since: float, until: float = float("inf")) -> Pcm:
        return np.concatenate([np.zeros(0, np.float32), *(frame.pcm for frame in self._frames(since, until))])

    def _frames(self, since: float, until: float) -> list[Frame]:
        first = len(self.heard)
        while first and self.heard[first - 1].at >= since:
            first -= 1
        return [frame for frame in self.heard[first:] if frame.at < until]

    async def first_sound(self, since: float, timeout_s: float) -> float | None:
        await until(lambda: self.sounds(since), timeout_s)
        return next(iter(self.sounds(since)), None)

    async def quiet_for(self, seconds: float, timeout_s: float = 60.0) -> None:
        await until(lambda: not self.mouth.has_more and not self.sounds(time.monotonic() - seconds), timeout_s)

    async def listen(self) -> None:
        track = self.peer.getReceivers()[0].track
        resampler = av.AudioResampler("flt", "mono", RATE_HZ, frame_size=FRAME_SAMPLES)
        with suppress(MediaStreamError):
            while isinstance(received := await cast(Any, track).recv(), av.AudioFrame):
                at, received.pts = time.monotonic(), None
                # One side of the stereo that aiortc decodes to: mixing both down would add 3 dB.
                left = av.AudioFrame.from_ndarray(received.to_ndarray()[:, ::2].copy(), "s16", "mono")
                left.sample_rate = received.sample_rate
                loud = bool(np.sqrt(np.mean((left.to_ndarray() / 32768) ** 2)) > SOUND_RMS)
                for frame in resampler.resample(left):
                    pcm = np.asarray(frame.to_ndarray()[0], np.float32)
                    self.heard.append(Frame(at, pcm, loud))
                    if self._echo_gain:
                        self.mouth.echo.append(pcm * np.float32(self._echo_gain))


async def until(condition: Callable[[], object], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(FRAME_S)
    return bool(condition())


def whip_url(human_url: str) -> str:
    """A home link names no room, so the default node's is taken."""
    link = urlsplit(human_url)
    return link._replace(path=f"{link.path if link.path != '/' else '/r/n1-home'}/whip").geturl()


@asynccontextmanager
async def dial(url: str, only_listens: bool = False, caller: Caller | None = None) -> AsyncGenerator[Caller]:
    """`url` takes a WHIP offer."""
    caller = caller or Caller(only_listens)
    listening = None
    try:
        offer = await caller.offer()
        async with (
            aiohttp.ClientSession() as http,
            http.post(url, data=offer, headers={"Content-Type": "application/sdp"}) as response,
        ):
            if response.status != 201:
                raise ConnectionError(f"The offer was refused: {await response.text()}")
            caller.location = response.headers.get("Location", "")
            await caller.peer.setRemoteDescription(RTCSessionDescription(await response.text(), "answer"))
        listening = asyncio.create_task(caller.listen())
        if not await until(lambda: caller.peer.connectionState == "connected", 15):
            raise ConnectionError("The audio did not connect")
        yield caller
    finally:
        caller.mouth.sending.set()
        await caller.peer.close()
        if listening:
            listening.cancel()
            await asyncio.wait([listening])
