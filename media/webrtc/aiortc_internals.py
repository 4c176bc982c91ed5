"""Every reliance on private parts of aiortc and aioice. Their versions are pinned, and tests cover each."""

import asyncio
import socket
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast

import aioice.ice
from aioice import Candidate, Connection, turn
from aioice.candidate import candidate_foundation, candidate_priority
from aioice.ice import CandidatePair, StunProtocol
from aiortc import RTCRtpReceiver
from aiortc.jitterbuffer import JitterFrame
from aiortc.rtp import RtpPacket

from ..rtp.reordering import Packet
from .ice import Credentials, IceServer

OpenSockets = Callable[[Sequence[str]], list[socket.socket]]

# Binding a channel also renews its permission, which lasts 300 s (RFC 8656). aioice alone would wait 500 s.
REBIND_S = 240

_interface_addresses = aioice.ice.get_host_addresses
_chosen_addresses: ContextVar[Sequence[str]] = ContextVar("chosen_addresses", default=())
_open_sockets: ContextVar[OpenSockets | None] = ContextVar("open_sockets", default=None)
_gather_anywhere = Connection.get_component_candidates
_count_data = Connection.pair_data_received


def host_addresses(use_ipv4: bool = True, use_ipv6: bool = True) -> list[str]:
    # aioice leaves loopback out, and a machine with no network has nothing else.
    return list(_chosen_addresses.get()) or ["127.0.0.1", *_interface_addresses(use_ipv4, use_ipv6)]


async def _gather(self: Connection, component: int, addresses: list[str], timeout: int = 5) -> list[Candidate]:
    if not (open_sockets := _open_sockets.get()):
        return await _gather_anywhere(self, component, addresses, timeout)
    candidates: list[Candidate] = []
    for udp in open_sockets(addresses):
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, turn.UDP_SOCKET_BUFFER_SIZE)
        protocol = StunProtocol(self)
        protocol.local_candidate = _candidate("host", *udp.getsockname()[:2])
        await asyncio.get_running_loop().create_datagram_endpoint(lambda protocol=protocol: protocol, sock=udp)
        _protocols(self).append(protocol)
        candidates.append(protocol.local_candidate)
    return candidates


def _follow_peer(self: Connection, protocol: StunProtocol, addr: tuple[str, int], size: int) -> None:
    """Send where the peer's data comes from, once a check has shown that it really is there.

    aioice would go on answering checks from a new address while it sends the audio to the old one.
    """
    private = cast(Any, self)
    if private._nominated:
        for pair in private._check_list:
            if (pair.protocol, pair.remote_addr, pair.state) == (protocol, addr, CandidatePair.State.SUCCEEDED):
                private._nominated[pair.component] = pair
    _count_data(self, protocol, addr, size)


aioice.ice.get_host_addresses = host_addresses
Connection.pair_data_received = _follow_peer
Connection.get_component_candidates = _gather


@contextmanager
def gathering_on(addresses: Sequence[str], open_sockets: OpenSockets | None = None) -> Generator[None]:
    """Candidates gathered inside use these local addresses; with none given, all of them."""
    addresses_before, opener_before = _chosen_addresses.set(addresses), _open_sockets.set(open_sockets)
    try:
        yield
    finally:
        _chosen_addresses.reset(addresses_before)
        _open_sockets.reset(opener_before)


def ice_connection(receiver: RTCRtpReceiver) -> Connection:
    return cast(Any, receiver.transport.transport)._connection


def _protocols(connection: Connection) -> list[StunProtocol]:
    return cast(Any, connection)._protocols


def _candidate(kind: str, address: str, port: int, base: tuple[str, int] | None = None) -> Candidate:
    related_address, related_port = base or (None, None)
    return Candidate(
        foundation=candidate_foundation(kind, "udp", address),
        component=1,
        transport="udp",
        priority=candidate_priority(1, kind),
        host=address,
        port=port,
        type=kind,
        related_address=related_address,
        related_port=related_port,
    )


def mapped_candidate(host: Candidate, address: str, port: int) -> Candidate:
    return _candidate("srflx", address, port, (host.host, host.port))


async def seen_by_stun(connection: Connection, host: Candidate, server: IceServer) -> Candidate:
    protocol = next(each for each in _protocols(connection) if each.local_candidate is host)
    return (await aioice.ice.server_reflexive_candidate(protocol, (server.host, server.port)))[0]


class _Relayed(StunProtocol):
    async def close(self) -> None:
        """Without waiting for the TURN server's farewell, which takes a minute if it is dead."""
        self.transport.close()


async def add_relay(connection: Connection, server: IceServer, login: Credentials) -> Candidate:
    """Gives a connection a relay, even one whose checks have begun. It is given back when the connection closes."""
    relay, protocol = await turn.create_turn_endpoint(
        lambda: _Relayed(connection),
        (server.host, server.port),
        login.username,
        login.password,
        channel_refresh_time=REBIND_S,
        ssl=server.scheme == "turns" or None,
        transport=server.transport,
    )
    address, port = relay.get_extra_info("sockname")
    protocol.local_candidate = _candidate("relay", address, port, relay.get_extra_info("related_address"))
    private = cast(Any, connection)
    if private._closing:
        relay.close()
    else:
        _protocols(connection).append(protocol)
        for remote in connection.remote_candidates:
            private._pair_remote_candidate(remote)
        connection.sort_check_list()
    return protocol.local_candidate


class _Tap:
    def __init__(self, on_packet: Callable[[Packet], None]) -> None:
        self._on_packet = on_packet

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[object]]:
        self._on_packet(Packet(packet.sequence_number, packet.timestamp, packet.payload))
        return False, []


def tap_packets(receiver: RTCRtpReceiver, on_packet: Callable[[Packet], None]) -> None:
    """Take packets as they arrive, in place of aiortc's jitter buffer (83 ms) and its unbounded queues."""
    cast(Any, receiver)._RTCRtpReceiver__jitter_buffer = _Tap(on_packet)


def tap_buffered(receiver: RTCRtpReceiver, on_frame: Callable[[JitterFrame], None]) -> None:
    """Take frames as they leave aiortc's jitter buffer, in place of its decoder's thread."""
    buffer = cast(Any, receiver)._RTCRtpReceiver__jitter_buffer
    add = buffer.add

    def add_and_tap(packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[object]]:
        for frame in add(packet, retransmitted=retransmitted)[1]:
            on_frame(frame)
        return False, []

    buffer.add = add_and_tap


def signs_of_life(receiver: RTCRtpReceiver) -> int:
    """A count of all that the peer has sent. Connectivity checks raise it even while the peer is muted."""
    connection = ice_connection(receiver)
    return sum(
        pair.packets_received + pair.requests_received + pair.responses_received for pair in connection.get_statistics()
    )


def divert_sending(receiver: RTCRtpReceiver, carry: Callable[[Callable[[], object]], None]) -> None:
    """`carry` gets the sending of each datagram, to do at once, later or never."""

    def divert(transport: Any) -> None:
        send = transport.sendto

        def send_later(data: bytes, address: object) -> None:
            carry(lambda: transport.is_closing() or send(data, address))

        transport.sendto = send_later

    for protocol in _protocols(ice_connection(receiver)):
        divert(protocol.transport)
