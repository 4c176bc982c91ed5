"""Speech over a wire that loses 5% of its packets and delays each of the rest by 0 to 120 ms."""

import asyncio
from unittest.mock import patch

import numpy as np
from aiortc import RTCSessionDescription

from sayline.benchmarks import caller as callers
from sayline.benchmarks.caller import RATE_HZ, Caller, until
from sayline.benchmarks.corpus import SCRIPT
from sayline.benchmarks.network import Wire
from sayline.benchmarks.own import Sayline
from sayline.benchmarks.scoring import word_errors
from sayline.media.webrtc.aiortc_internals import gathering_on
from sayline.media.webrtc.transport import WebRtcTransport
from sayline.media.webrtc.udp_ports import open_sockets
from tests.e2e.rig import AGENT_VOICE, plain, serving, silence, speech
from tests.media.webrtc.test_transport import Recorder
from tests.network.hosts import join_by_wire, new_host, this_host

SERVER, PHONE = "10.9.0.1", "10.9.0.2"


async def over_a_bad_link(folder):
    wire, phone = Wire(seed=7), new_host()
    join_by_wire(wire, this_host(), SERVER, phone, PHONE)

    def on_the_phone(addresses):
        with phone.inside():
            return open_sockets(addresses, None)

    from_the_phone = patch.object(callers, "gathering_on", lambda _: gathering_on([PHONE], on_the_phone))
    with from_the_phone:
        await no_backlog_stays(wire)
    with serving(folder, "--llm=false", "--bridging=false", media_address="") as server:
        await words_survive(wire, Sayline(server.process.pid, f"{server.url}/mcp", server.key), from_the_phone)
    assert "Traceback" not in server.log, server.log


async def no_backlog_stays(wire):
    caller, transport, audio, up = Caller(), WebRtcTransport([SERVER]), Recorder(), asyncio.Event()
    answer = await transport.answer(await caller.offer())
    running = asyncio.create_task(transport.run(audio, up.set))
    await caller.peer.setRemoteDescription(RTCSessionDescription(answer, "answer"))
    await asyncio.wait_for(up.wait(), 30)
    assert await until(lambda: audio.heard, 30)
    heard_before, frames_before = sum(map(len, audio.heard)), caller.mouth._frames
    wire.bad = True
    assert await until(lambda: wire.offered > 300, 60)
    wire.bad = False
    await asyncio.sleep(0.5)
    caller.mouth.sending.clear()
    await asyncio.sleep(0.5)

    # What was lost has been filled in, no more and no less, and nothing waits for later packets to push it out.
    sent = (caller.mouth._frames - frames_before) * callers.FRAME_SAMPLES
    assert await until(lambda: abs(sum(map(len, audio.heard)) - heard_before - sent) <= 2 * callers.FRAME_SAMPLES, 30)
    packets = len(audio.heard)
    caller.mouth.sending.set(), caller.mouth.sending.clear()
    assert await until(lambda: len(audio.heard) == packets + 1, 30)
    caller.mouth.sending.set()
    await caller.peer.close()
    running.cancel()


async def words_survive(wire, system, from_the_phone):
    """Two calls at once, so that a busy machine falls on both alike."""
    sentences = SCRIPT["turns"]
    # The clearer voice: with so few words, one that is barely understood makes the outcome a matter of chance.
    pcm = np.concatenate([part for text in sentences for part in (speech(text, AGENT_VOICE), silence(0.8))])
    async with system.call() as clean:
        from_the_phone.start()
        async with system.call() as bad:
            wire.bad, offered = True, wire.offered
            for line in clean, bad:
                line.answer_after_s = None
                line.caller.speak(pcm)
            await clean.caller.quiet_for(0, 120)
            assert await until(lambda: all("fail" in plain(line.heard_since(0)) for line in (clean, bad)), 60), (
                bad.turns
            )

    assert wire.offered - offered > len(pcm) / RATE_HZ * 50
    assert 0.03 < wire.lost / wire.offered < 0.07 and wire.overtaken / wire.offered > 0.3
    heard = [line.heard_since(0) for line in (clean, bad)]
    errors = [word_errors([(" ".join(sentences), text)], "en") for text in heard]
    assert errors[0] < 20 and errors[1] - errors[0] <= 5, (errors, heard)
