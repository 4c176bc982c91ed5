"""A transport over one WebRTC peer connection."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import av
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCRtpSender, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError

from ..audio import Audio
from ..rtp.opus import Decoder, Encoder
from ..rtp.pacing import Pacer, next_beat
from ..rtp.reordering import Packet, ReorderBuffer
from .aiortc_internals import gathering_on, signs_of_life, tap_packets
from .candidates import Paths, sdp_lines
from .ice import DIRECT, Reach
from .offer import BadOffer, clean_offer, only_listens
from .udp_ports import open_sockets

log = logging.getLogger(__name__)

CONNECT_S = 15.0
# A live peer answers our consent checks, which are at most 6 s apart. aiortc alone would wait 33 s.
DEAD_AFTER_S = 7.0
WATCH_EVERY_S = 0.25
PATHS_IN_ANSWER_S = 2.0


class _Faults:
    """Catches a fault in one of aiortc's callbacks, where it would only mute the connection, for `run` to raise."""

    def __init__(self, wake: asyncio.Event) -> None:
        self.first: Exception | None = None
        self._wake = wake

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Exception):
            self.first = self.first or error
            self._wake.set()
        return isinstance(error, Exception)


class _Outbound(MediaStreamTrack):
    """Gives aiortc ready packets, which keeps encoding out of the shared thread pool."""

    kind = "audio"

    def __init__(self, faults: "_Faults") -> None:
        super().__init__()
        self._faults = faults
        self.audio: Audio | None = None
        self.started = asyncio.Event()
        self._encoder = Encoder()
        self._pacer: Pacer | None = None

    async def recv(self) -> "av.Packet[Any]":
        if self._pacer is None:
            await self.started.wait()
            self._pacer = Pacer(next_beat(time.monotonic()))
        await asyncio.sleep(self._pacer.due - time.monotonic())
        if self.audio is None:
            raise MediaStreamError
        now = time.monotonic()
        with self._faults:
            return self._encoder.encode(self.audio.pull(now), self._pacer.take(now))
        raise MediaStreamError


class _Inbound:
    def __init__(self, faults: _Faults) -> None:
        self.audio: Audio | None = None
        self._faults = faults
        self._buffer = ReorderBuffer()
        self._decoder = Decoder()
        self._timer: asyncio.TimerHandle | None = None

    def receive(self, packet: Packet) -> None:
        self._deliver(self._buffer.add(packet, time.monotonic()))

    def _deliver(self, packets: list[Packet]) -> None:
        if self._timer:
            self._timer.cancel()
        if self.audio is None:
            return
        now = time.monotonic()
        for packet in packets:
            # An empty or undecodable packet has no samples, which must not pass for audio that is held up.
            with self._faults:
                if len(pcm := self._decoder.decode(packet)):
                    self.audio.hear(pcm, now)
        if (deadline := self._buffer.deadline) is not None:
            self._timer = asyncio.get_running_loop().call_later(
                deadline - now, lambda: self._deliver(self._buffer.release(time.monotonic()))
            )


class WebRtcTransport:
    """Call `answer`, then either `run` or `close`."""

    def __init__(self, addresses: Sequence[str] = (), reach: Reach = DIRECT) -> None:
        self.only_listens = False
        """Known after `answer`."""
        self.paths: Paths | None = None
        """From `answer` to `close`."""
        self._addresses = addresses
        self._reach = reach
        # With no list at all, aiortc would ask a public STUN server.
        self._peer = RTCPeerConnection(RTCConfiguration(iceServers=[]))
        self._state_changed = asyncio.Event()
        self._faults = _Faults(self._state_changed)
        self._inbound = _Inbound(self._faults)
        self._outbound = _Outbound(self._faults)
        transceiver = self._peer.addTransceiver(self._outbound, "sendrecv")
        capabilities = RTCRtpSender.getCapabilities("audio")
        transceiver.setCodecPreferences([c for c in capabilities.codecs if c.mimeType == "audio/opus"])
        self._receiver = transceiver.receiver
        tap_packets(self._receiver, self._inbound.receive)
        self._peer.on("connectionstatechange", self._state_changed.set)

    async def answer(self, offer: str, call_has_person: bool = False) -> str:
        offer = clean_offer(offer)
        self.only_listens = only_listens(offer)
        await self._accept(offer)
        takes_over = call_has_person and not self.only_listens
        with gathering_on(self._addresses, partial(open_sockets, ports=self._reach.udp_ports, takes_over=takes_over)):
            await self._peer.setLocalDescription(await self._peer.createAnswer())
        paths = self.paths = Paths(self._receiver, self._reach)
        # Such a client has waited for its own STUN or TURN server, and is unlikely to ask for later candidates.
        if re.search(r" typ (srflx|relay)\b", offer):
            with suppress(TimeoutError):
                async with asyncio.timeout(PATHS_IN_ANSWER_S):
                    await paths.enough()
        sections = re.split("(?m)^(?=m=)", self._peer.localDescription.sdp)
        more = sdp_lines(paths.found, paths.complete)
        # Sections that share the audio's transport list the same candidates.
        ours = f"a=ice-ufrag:{self._receiver.transport.transport.iceGatherer.getLocalParameters().usernameFragment}"
        return "".join(part.replace("a=end-of-candidates\r\n", more) if ours in part else part for part in sections)

    async def close(self) -> None:
        if self.paths:
            self.paths.close()
        self.paths = None
        self._inbound.audio = self._outbound.audio = None
        await asyncio.shield(self._peer.close())

    async def _accept(self, offer: str) -> None:
        try:
            await self._peer.setRemoteDescription(RTCSessionDescription(offer, "offer"))
        except Exception as error:  # aiortc has no one error for an offer that it cannot use.
            raise BadOffer(str(error) or repr(error)) from error
        # Nobody reads other tracks, so what arrives on them must not pile up.
        for transceiver in self._peer.getTransceivers():
            if transceiver.receiver is not self._receiver:
                transceiver.direction = "inactive"

    async def run(self, audio: Audio, on_connected: Callable[[], None]) -> None:
        try:
            if await self._connect():
                on_connected()
                self._inbound.audio = self._outbound.audio = audio
                self._outbound.started.set()
                await self._watch()
        finally:
            await self.close()

    async def _connect(self) -> bool:
        deadline = time.monotonic() + CONNECT_S
        while self._peer.connectionState in ("new", "connecting") and time.monotonic() < deadline:
            await self._next_look()
        if self._peer.connectionState != "connected":
            log.info("WebRTC did not connect, perhaps because UDP is blocked. The page uses a WebSocket instead.")
        return self._peer.connectionState == "connected"

    async def _watch(self) -> None:
        count, alive_at = 0, time.monotonic()
        while self._peer.connectionState == "connected" and time.monotonic() - alive_at < DEAD_AFTER_S:
            await self._next_look()
            if self._faults.first:
                raise self._faults.first
            if (latest := signs_of_life(self._receiver)) != count:
                count, alive_at = latest, time.monotonic()

    async def _next_look(self) -> None:
        self._state_changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(WATCH_EVERY_S):
                await self._state_changed.wait()
