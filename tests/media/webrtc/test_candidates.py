"""The port range, the public address and the later candidates, on loopback. These pin aiortc_internals.py too."""

import asyncio
import random
import re
import socket
from contextlib import AsyncExitStack

import pytest
from aioice import stun
from aiortc import RTCSessionDescription

from sayline.benchmarks.caller import Caller, until
from sayline.benchmarks.network import Wire
from sayline.media.webrtc import candidates as paths
from sayline.media.webrtc import transport as webrtc
from sayline.media.webrtc.aiortc_internals import divert_sending, ice_connection
from sayline.media.webrtc.ice import IceServer, Reach
from sayline.media.webrtc.transport import WebRtcTransport
from sayline.media.webrtc.udp_ports import NoPort, free_ports, open_sockets
from tests.media.webrtc.test_transport import Recorder, connected

LOOPBACK = ["127.0.0.1"]


def free_range(count):
    """Below the ports that the system hands out by itself."""
    ranges = (range(first, first + count) for first in random.sample(range(20_000, 30_000), 100))
    return next(ports for ports in ranges if [*free_ports(LOOPBACK, ports)] == [*ports])


def candidates(sdp):
    return [(host, int(port), kind) for host, port, kind in re.findall(r"(\S+) (\d+) typ (\w+)", sdp)]


class Server(asyncio.DatagramProtocol):
    """Answers STUN and gives out relays, but only while it is awake."""

    def __init__(self):
        self.awake, self.asked = True, []

    def connection_made(self, transport):
        self.transport = transport
        self.port = transport.get_extra_info("sockname")[1]

    def datagram_received(self, data, address):
        self.asked.append(asked := stun.parse_message(data))
        if self.awake and asked.message_method != stun.Method.CHANNEL_BIND:
            reply = stun.Message(asked.message_method, stun.Class.RESPONSE, asked.transaction_id)
            reply.attributes["XOR-MAPPED-ADDRESS"] = ("127.0.0.7", 7000)
            reply.attributes["XOR-RELAYED-ADDRESS"] = ("127.0.0.8", 8000)
            reply.attributes["LIFETIME"] = 600
            self.transport.sendto(bytes(reply), address)

    @property
    def reach(self):
        return Reach(turn=[IceServer.parse(f"127.0.0.1:{self.port}", "turn")], turn_secret="hush", credentials_s=60)


@pytest.fixture
async def ice_server():
    transport, server = await asyncio.get_running_loop().create_datagram_endpoint(Server, ("127.0.0.1", 0))
    yield server
    transport.close()


@pytest.fixture
async def answered():
    async def answer(reach, edit=lambda offer: offer):
        caller, transport = Caller(), WebRtcTransport(LOOPBACK, reach)
        stack.push_async_callback(caller.peer.close), stack.push_async_callback(transport.close)
        return caller, transport, await transport.answer(edit(await caller.offer()))

    async with AsyncExitStack() as stack:
        yield answer


def test_a_connection_has_one_port_of_the_range_on_all_its_addresses_and_skips_another_programs():
    ports = free_range(3)
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", ports[0]))
        for _ in range(10):
            sockets = open_sockets(["127.0.0.1", "127.0.0.1", "203.0.113.1", "127.0.0.2"], ports)
            names = [udp.getsockname() for udp in sockets]
            [udp.close() for udp in sockets]
            assert names in [[("127.0.0.1", port), ("127.0.0.2", port)] for port in ports[1:]]


def test_an_address_that_is_not_the_machines_is_named():
    with pytest.raises(NoPort, match=r"203\.0\.113\.1.*--media-address"):
        open_sockets(["203.0.113.1"], None)


async def test_the_public_address_is_offered_beside_the_machines_own(answered):
    ports = free_range(2)
    _, _, answer = await answered(Reach(ports, ["198.51.100.2", "2001:db8::2"]))
    assert candidates(answer) in [[("127.0.0.1", port, "host"), ("198.51.100.2", port, "srflx")] for port in ports]
    assert "a=end-of-candidates" in answer


async def test_a_dead_server_holds_up_neither_the_answer_nor_the_call(answered, ice_server, monkeypatch):
    monkeypatch.setattr(paths, "GATHER_S", 600)
    monkeypatch.setattr(webrtc, "PATHS_IN_ANSWER_S", 600)
    ice_server.awake = False
    caller, transport, answer = await answered(ice_server.reach)
    running = asyncio.create_task(transport.run(Recorder(), (up := asyncio.Event()).set))
    await caller.peer.setRemoteDescription(RTCSessionDescription(answer, "answer"))
    await asyncio.wait_for(up.wait(), 20)
    assert ice_server.asked and not transport.paths.complete and "a=end-of-candidates" not in answer

    ice_server.awake = True
    await asyncio.wait_for(transport.paths.more_than(1), 60)
    assert {found.type for found in transport.paths.found} == {"srflx", "relay"}

    # aioice alone would wait a minute for the relay to be given back.
    ice_server.awake = False
    running.cancel()
    assert (await asyncio.wait([running], timeout=30))[0]
    assert await until(lambda: any(asked.attributes.get("LIFETIME") == 0 for asked in ice_server.asked), 20)


async def test_a_client_that_has_gathered_gets_the_relay_in_its_answer(answered, ice_server, monkeypatch):
    monkeypatch.setattr(webrtc, "PATHS_IN_ANSWER_S", 600)
    _, _, answer = await answered(ice_server.reach, lambda offer: offer.replace("typ host", "typ relay"))
    assert ("127.0.0.8", 8000, "relay") in candidates(answer)


async def test_a_late_relay_is_tried_with_the_candidates_that_came_before_it(answered, ice_server):
    caller, transport, _ = await answered(ice_server.reach)
    running = asyncio.create_task(transport.run(Recorder(), lambda: None))
    (theirs,) = ice_connection(caller.peer.getReceivers()[0]).local_candidates
    peers = lambda: [asked.attributes.get("XOR-PEER-ADDRESS") for asked in ice_server.asked]  # noqa: E731
    assert await until(lambda: (theirs.host, theirs.port) in peers(), 20)
    running.cancel()


async def test_a_server_that_gives_no_relay_is_logged_without_the_secret(answered, ice_server, monkeypatch, caplog):
    monkeypatch.setattr(paths, "GATHER_S", 0.1)
    ice_server.awake = False
    _, transport, _ = await answered(ice_server.reach)
    await transport.paths.more_than(0)
    assert "gave no relay (no answer)" in caplog.text and "hush" not in caplog.text + repr(ice_server.reach)


async def test_the_benchmarks_wire_carries_what_a_caller_sends():
    async with connected() as (caller, audio, _):
        wire = Wire()
        divert_sending(caller.peer.getReceivers()[0], wire.carry)
        wire.bad, before = True, len(audio.heard)
        assert await until(lambda: wire.lost and wire.overtaken and len(audio.heard) > before + 10, 20)


async def test_audio_follows_a_caller_whose_address_changes():
    async with connected() as (caller, _, running):
        connection = ice_connection(caller.peer.getReceivers()[0])
        (protocol,) = connection._protocols
        old = protocol.transport
        old.pause_reading()
        await asyncio.get_running_loop().create_datagram_endpoint(lambda: protocol, ("127.0.0.1", 0))
        (pair,) = connection._nominated.values()
        await protocol.request(
            connection.build_request(pair, nominate=False), pair.remote_addr, connection.remote_password.encode()
        )
        before = len(caller.heard)
        assert await until(lambda: len(caller.heard) > before + 25, 20) and not running.done()
        old.close()


async def test_later_candidates_pass_the_same_filter_as_an_offers(answered, monkeypatch):
    _, transport, _ = await answered(Reach())
    taken = []

    async def take(candidate):
        taken.append((candidate.host, candidate.port))

    # They get no further than this list, so nothing is sent to any of them.
    monkeypatch.setattr(transport.paths._connection, "add_remote_candidate", take)
    places = ["127.0.0.1 53", "0.0.0.0 50000", "239.1.1.1 50000", "fe80::1 50000", "a.local 50000", "127.0.0.1 50000"]
    await transport.paths.add_remote("".join(f"a=candidate:1 1 udp 1 {place} typ host\r\n" for place in places))
    assert taken == [("127.0.0.1", 50000)]
