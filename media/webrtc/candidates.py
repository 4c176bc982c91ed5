"""The ways to one connection that are found after its answer: the server's through STUN and TURN, and the caller's.

aioice would ask those servers before it answers, and a dead one would hold every call up for 5 s.
"""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from aioice import Candidate, stun
from aiortc import RTCRtpReceiver

from .aiortc_internals import add_relay, ice_connection, mapped_candidate, seen_by_stun
from .ice import IceServer, Reach
from .offer import MAX_CANDIDATES, BadOffer, may_be_sent_to

log = logging.getLogger(__name__)

GATHER_S = 6.0
# One relay is enough, so each TURN address is tried only if those before it have given none by this much later.
NEXT_TURN_S = 0.3


class Paths:
    def __init__(self, receiver: RTCRtpReceiver, reach: Reach) -> None:
        self.found: list[Candidate] = []
        """The server's candidates besides its own addresses. It only grows."""
        self._connection = ice_connection(receiver)
        self._reach = reach
        self._tasks: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        hosts = self._connection.local_candidates
        for address in reach.public_addresses:
            for host in _outward(hosts, ip_address(address).version):
                self._add(mapped_candidate(host, address, host.port))
        # A TURN server answers STUN too.
        for server in (*reach.stun, *(turn for turn in reach.turn if turn.transport == "udp")):
            for host in _outward(hosts, 4):
                self._start(self._ask_stun(host, server))
        for place, server in enumerate(reach.turn):
            self._start(self._ask_turn(server, place * NEXT_TURN_S))

    @property
    def complete(self) -> bool:
        return not self._tasks

    async def more_than(self, known: int) -> None:
        """Returns once more have been found, or no more will be."""
        while len(self.found) <= known and not self.complete:
            await self._next_change()

    async def enough(self) -> None:
        while not self.complete and not (self._has_relay() if self._reach.turn else self.found):
            await self._next_change()

    async def add_remote(self, fragment: str) -> None:
        """Takes the candidates of an SDP fragment (RFC 8840)."""
        lines = [line for line in map(str.strip, fragment.splitlines()) if line.startswith("a=candidate:")]
        if len(lines) + len(self._connection.remote_candidates) > MAX_CANDIDATES:
            raise BadOffer(f"a connection takes no more than {MAX_CANDIDATES} candidates")
        for line, candidate in [(line, _parse(line)) for line in lines]:
            if candidate.component == 1 and candidate.transport.lower() == "udp" and may_be_sent_to(line):
                await self._connection.add_remote_candidate(candidate)

    def restarts(self, fragment: str) -> bool:
        lines = [line for line in map(str.strip, fragment.splitlines()) if line.startswith("a=ice-ufrag:")]
        known = self._connection.remote_username
        return bool(known and lines) and f"a=ice-ufrag:{known}" not in lines

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _ask_stun(self, host: Candidate, server: IceServer) -> None:
        # Normal for most of a machine's addresses, which have no way out. `sayline doctor` tells a dead server.
        with suppress(OSError, stun.TransactionError, KeyError):
            async with asyncio.timeout(GATHER_S):
                self._add(await seen_by_stun(self._connection, host, server))

    async def _ask_turn(self, server: IceServer, after_s: float) -> None:
        await asyncio.sleep(after_s)
        if self._has_relay():
            return
        try:
            async with asyncio.timeout(GATHER_S):
                self._add(await add_relay(self._connection, server, self._reach.credentials()))
        except (OSError, stun.TransactionError) as error:
            if not self._has_relay():
                log.warning("%s gave no relay (%s). Run `sayline doctor`.", server, str(error) or "no answer")

    def _has_relay(self) -> bool:
        return any(candidate.type == "relay" for candidate in self.found)

    def _add(self, new: Candidate) -> None:
        if all((new.host, new.port) != (old.host, old.port) for old in self._connection.local_candidates + self.found):
            self.found.append(new)

    def _start(self, asking: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(asking)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._changed.set()

    async def _next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()


def sdp_lines(candidates: Sequence[Candidate], complete: bool) -> str:
    return "".join(f"a=candidate:{each.to_sdp()}\r\n" for each in candidates) + "a=end-of-candidates\r\n" * complete


def _outward(hosts: Sequence[Candidate], version: int) -> list[Candidate]:
    """Loopback counts only where there is nothing else."""
    family = [host for host in hosts if ip_address(host.host).version == version]
    return [host for host in family if not ip_address(host.host).is_loopback] or family


def _parse(line: str) -> Candidate:
    try:
        candidate = Candidate.from_sdp(line.removeprefix("a=candidate:"))
    except (ValueError, IndexError):
        raise BadOffer("one of its a=candidate lines does not parse") from None
    if not (0 <= candidate.port < 65536 and 0 <= candidate.priority < 2**32):
        raise BadOffer("one of its candidates has a port or a priority out of range")
    return candidate
