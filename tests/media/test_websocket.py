import asyncio
import struct
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayline.media.audio import FRAME_S, FRAME_SAMPLES
from sayline.media.websocket import DEAD_AFTER_S, SLACK_S, SocketTransport
from tests.virtual_time import VirtualTime


class Call:
    """Both ends of a transport, and a network between them that can stall in either direction."""

    def __init__(self, one_way_s=0.02):
        self.one_way_s, self.level = one_way_s, 0.5
        self.heard, self.held_up, self.pulled, self.received = [], [], [], []
        self.up, self.down = asyncio.Event(), asyncio.Event()
        self.up.set(), self.down.set()
        self.inbox, self._upward, self._downward = asyncio.Queue(), asyncio.Queue(), asyncio.Queue()
        self.connected = False
        self.transport = SocketTransport(self)
        self.time = VirtualTime()
        self.time.run(self._start())

    async def _start(self):
        self.tasks = [
            asyncio.create_task(self.transport.run(self, lambda: setattr(self, "connected", True))),
            asyncio.create_task(self._carry(self._upward, self.up, self.inbox.put_nowait)),
            asyncio.create_task(self._carry(self._downward, self.down, self._arrived)),
        ]

    async def _carry(self, queue, flows, deliver):
        while True:
            at, message = await queue.get()
            await asyncio.sleep(at - time.monotonic())
            await flows.wait()
            deliver(message)

    def _arrived(self, message):
        self.received.append(message)
        self.post(str(len(self.received)))

    def post(self, message):
        self._upward.put_nowait((self.time.loop.time() + self.one_way_s, message))

    def wait(self, seconds, frame=None):
        for _ in range(round(seconds / FRAME_S)):
            if frame is not None:
                self.post(frame)
            self.time.run(asyncio.sleep(FRAME_S))

    async def send(self, message):
        self._downward.put_nowait((time.monotonic() + self.one_way_s, message))

    async def receive(self):
        return await self.inbox.get()

    def hear(self, pcm, at):
        (self.heard if len(pcm) else self.held_up).append(pcm)

    def pull(self, at):
        self.pulled.append(at)
        return np.full(FRAME_SAMPLES, self.level, np.float32)

    @property
    def over(self):
        return self.transport.finished.is_set()


@pytest.fixture
def call():
    call = Call()
    call.post("0")
    call.wait(1)
    yield call
    call.time.close()


def frame_of(sample):
    return struct.pack("<h", sample) * 320


def test_frames_go_both_ways_and_silence_carries_no_samples(call):
    call.level = 0.0
    call.post(frame_of(-16384)), call.post(b"")
    call.wait(0.2)

    assert np.allclose(np.concatenate(call.heard), [-0.5] * 320 + [0.0] * 320, atol=1e-4)
    assert call.received[1] == struct.pack("<I", 1) + struct.pack("<h", 16384) * FRAME_SAMPLES
    assert call.received[-1] == struct.pack("<I", len(call.received) - 1)


def test_a_peer_that_never_says_that_it_can_play_never_connects():
    call = Call()
    call.wait(DEAD_AFTER_S + 0.1)
    assert (call.over, call.connected, call.pulled) == (True, False, [])
    call.time.close()


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.sampled_from(["up", "down"]), st.floats(0.5, 6.0), st.floats(0.001, 0.35))
def test_a_stall_pauses_the_voice_loses_no_frame_and_leaves_no_delay(direction, stall_s, one_way_s):
    call = Call(one_way_s)
    call.post("0")
    call.wait(2)
    before = len(call.pulled)
    getattr(call, direction).clear()
    call.wait(stall_s, frame_of(1000))
    assert (len(call.pulled) - before) * FRAME_S <= 2 * one_way_s + SLACK_S + 2 * FRAME_S

    getattr(call, direction).set()
    call.wait(2)

    assert not call.over
    assert len(call.heard) == round(stall_s / FRAME_S)
    assert np.diff(call.pulled).min() > 0.99 * FRAME_S
    assert np.diff(call.pulled[-50:]).max() < 1.01 * FRAME_S
    assert (len(call.pulled) - len(call.received)) * FRAME_S <= one_way_s + FRAME_S
    call.time.close()


def test_a_stall_is_told_from_a_peer_that_sends_no_audio(call):
    assert not call.held_up
    call.up.clear()
    call.wait(0.2)
    assert call.held_up


def test_the_voice_is_even_again_after_the_round_trip_has_grown(call):
    call.one_way_s = 0.35
    call.wait(6)
    assert np.diff(call.pulled[-100:]).max() < 1.01 * FRAME_S


def test_a_peer_that_sends_but_does_not_read_is_gone_within_eight_seconds(call):
    call.down.clear()
    call.wait(6, b"")
    assert not call.over
    call.wait(1.5, b"")
    assert (call.over, call.transport.fault) == (True, "")


def test_a_sender_faster_than_real_time_is_cut_off(call):
    for _ in range(5000):
        call.post(b"")
    call.wait(0.1)
    assert "faster than real time" in call.transport.fault
    assert len(call.heard) * FRAME_S < 10


@pytest.mark.parametrize("message", [b"odd", bytes(642), "", "-1", "1", "99999", "²", "1e3", '{"type": "hang_up"}'])
def test_a_bad_message_ends_the_connection_with_its_cause(call, message):
    call.post(message)
    call.wait(0.1)
    assert call.over
    assert ("640 bytes" if isinstance(message, bytes) else "number of frames") in call.transport.fault
    assert call.heard == []


def test_a_peer_that_sends_no_audio_and_counts_slowly_is_silent_and_not_held_up(call):
    call.tasks[2].cancel()
    call.tasks.append(call.time.loop.create_task(call._carry(call._downward, call.down, call.received.append)))

    def count_slowly(times):
        for _ in range(times):
            call.wait(0.2)
            call.post(str(len(call.received)))

    count_slowly(4)
    call.held_up.clear()
    count_slowly(10)
    assert (call.held_up, call.over) == ([], False)

    call.wait(0.1, b"")
    call.wait(0.2)
    assert call.held_up
