"""Real peer connections on loopback. These pin what aiortc_internals.py relies on."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import aioice.ice
import numpy as np
import pytest
from aiortc import RTCSessionDescription

from sayline.benchmarks.caller import Caller, until
from sayline.media.audio import FRAME_SAMPLES
from sayline.media.rtp.reordering import Packet
from sayline.media.webrtc import aiortc_internals
from sayline.media.webrtc import transport as webrtc
from sayline.media.webrtc.offer import BadOffer
from sayline.media.webrtc.transport import WebRtcTransport

TONE = (0.3 * np.sin(2 * np.pi * np.arange(48_000) / 80)).astype(np.float32)


class Recorder:
    def __init__(self):
        self.heard, self.pulled = [], 0

    def hear(self, pcm, at):
        self.heard.append(pcm)

    def pull(self, at):
        self.pulled += 1
        return TONE[:FRAME_SAMPLES]


@asynccontextmanager
async def connected(edit_offer=lambda offer: offer, caller=None):
    caller, transport, audio, up = caller or Caller(), WebRtcTransport(["127.0.0.1"]), Recorder(), asyncio.Event()
    answer = await transport.answer(edit_offer(await caller.offer()))
    running = asyncio.create_task(transport.run(audio, up.set))
    await caller.peer.setRemoteDescription(RTCSessionDescription(answer, "answer"))
    listening = asyncio.create_task(caller.listen())
    try:
        await asyncio.wait_for(up.wait(), 20)
        yield caller, audio, running
    finally:
        caller.mouth.sending.set()
        await caller.peer.close()
        running.cancel(), listening.cancel()
        await asyncio.wait([running, listening])


async def test_audio_flows_both_ways_and_a_close_is_noticed():
    async with connected() as (caller, audio, running):
        caller.speak(TONE)
        assert await until(lambda: any(np.abs(pcm).max(initial=0) > 0.2 for pcm in audio.heard), 20)
        assert await caller.first_sound(0, 20)
        await caller.peer.close()
        await asyncio.wait_for(running, 20)


async def test_packets_pass_without_aiortcs_jitter_buffer():
    async with connected() as (caller, audio, _):
        caller.mouth.sending.clear()
        await asyncio.sleep(0.5)
        before = len(audio.heard)

        caller.mouth.sending.set()
        caller.mouth.sending.clear()

        # That let one packet out, which aiortc alone would keep until three more had come.
        assert await until(lambda: len(audio.heard) == before + 1, 20)
        stats = await caller.peer.getSenders()[0].getStats()
        (sent,) = [entry.packetsSent for entry in stats.values() if entry.type == "outbound-rtp"]
        assert len(audio.heard) == sent


async def test_frames_go_out_while_the_shared_thread_pool_is_blocked():
    async with connected() as (_, audio, _):
        loop, release = asyncio.get_running_loop(), threading.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))
        blocked = loop.run_in_executor(None, release.wait)
        before = audio.pulled
        flowed = await until(lambda: audio.pulled > before + 25, 20)
        release.set()
        await blocked
        assert flowed


async def test_a_peer_that_hides_behind_mdns_connects():
    def hide(offer):
        return re.sub(r"(a=candidate:\S+ \d+ udp \d+) 127.0.0.1", r"\1 0b1f6a7e.local", offer)

    async with connected(hide) as (caller, _, _):
        assert await caller.first_sound(0, 20)


async def test_video_is_declined_and_a_data_channel_does_no_harm():
    caller = Caller()
    video = caller.peer.addTransceiver("video")
    caller.peer.createDataChannel("chat")
    async with connected(caller=caller):
        assert await caller.first_sound(0, 20)
        assert video.currentDirection == "inactive"


async def test_a_peer_that_vanishes_is_noticed(monkeypatch):
    monkeypatch.setattr(webrtc, "DEAD_AFTER_S", 1.5)
    async with connected() as (caller, _, running):
        await asyncio.sleep(2.5)
        assert not running.done()
        for protocol in caller.peer.getSenders()[0].transport.transport._connection._protocols:
            monkeypatch.setattr(protocol.transport, "sendto", lambda *_: None)
        await asyncio.wait_for(running, 20)


async def test_a_peer_that_never_connects_is_given_up(monkeypatch):
    monkeypatch.setattr(webrtc, "CONNECT_S", 0.3)
    caller, transport = Caller(), WebRtcTransport(["127.0.0.1"])
    await transport.answer(await caller.offer())
    await asyncio.wait_for(transport.run(Recorder(), lambda: pytest.fail("It connected")), 20)
    await caller.peer.close()


def test_a_machine_with_no_network_still_has_an_address(monkeypatch):
    monkeypatch.setattr(aiortc_internals, "_interface_addresses", lambda *_: [])
    assert aioice.ice.get_host_addresses(True, True) == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda offer: "", "not SDP"),
        (lambda offer: '{"sdp": "v=0"}', "not SDP"),
        (lambda offer: "v=0\n", "one audio section"),
        (lambda offer: offer.replace("m=audio ", "m=audio x"), "does not parse"),
        (lambda offer: offer.replace("opus", "speex"), "Opus"),
        (lambda offer: re.sub("a=fingerprint.*\n", "", offer), "fingerprint"),
        (lambda offer: re.sub("a=ice-pwd.*\n", "", offer), "password"),
        (lambda offer: offer + "m=video 9 UDP/TLS/RTP/SAVPF 96\n" * 4, "more than 4 media sections"),
        (lambda offer: offer + "a=candidate:1 1 udp 1 127.0.0.1 9 typ host\n" * 64, "more than 64 candidates"),
    ],
)
async def test_a_malformed_offer_is_refused_with_its_cause(edit, cause):
    caller, transport = Caller(), WebRtcTransport(["127.0.0.1"])
    with pytest.raises(BadOffer, match=cause):
        await transport.answer(edit(await caller.offer()))
    await transport.close(), await caller.peer.close()


@pytest.mark.parametrize("payload", [b"", b"\xff"], ids=["empty", "undecodable"])
async def test_packets_with_no_sound_in_them_are_not_taken_for_audio_that_is_held_up(payload):
    inbound = webrtc._Inbound(webrtc._Faults(asyncio.Event()))
    inbound.audio = audio = Recorder()
    for number in range(10):
        inbound.receive(Packet(number, 960 * number, payload))
    assert audio.heard == []
