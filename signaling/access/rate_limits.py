"""How often something may happen, and how often a client may guess a credential."""

import asyncio
import logging
import math
import time
from collections.abc import Hashable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from ..refusal import Refusal

log = logging.getLogger(__name__)

# With the 50 s that a tool may wait, this is still less than a client allows.
MAX_DELAY_S = 5.0
MAX_WRONG = 20
WINDOW_S = 60.0
MAX_CLIENTS = 1024
# Forgetting a client to make room would give it new guesses, so those that find no room share one count.
THE_REST = "the clients that are not counted singly"

Network = IPv4Network | IPv6Network


class Allowance:
    """A burst at once, then a steady rate. Each holder has its own, and is forgotten once that is whole again."""

    def __init__(self, what: str, burst: int, per_s: float) -> None:
        self._what = what
        self._burst_s = burst / per_s
        self._per_s = per_s
        self._whole_at: dict[Hashable, float] = {}

    def take(self, holder: Hashable, cost: float = 1, may_wait_s: float = 0) -> float:
        """How long the holder must wait first. A refusal costs nothing."""
        now = time.monotonic()
        if holder not in self._whole_at:
            self._whole_at = {other: at for other, at in self._whole_at.items() if at > now}
        whole_at = max(self._whole_at.get(holder, now), now) + cost / self._per_s
        wait_s = whole_at - now - self._burst_s
        if wait_s > may_wait_s + 1e-6:
            again_s = math.ceil(wait_s - may_wait_s)
            raise Refusal(429, f"This call gets too many {self._what}. Try again in {again_s} s.", again_s)
        self._whole_at[holder] = whole_at
        return max(wait_s, 0)

    async def pace(self, holder: Hashable, cost: float = 1, may_wait_s: float = MAX_DELAY_S) -> None:
        """Whoever waits for each answer is only slowed down, and loses nothing."""
        await asyncio.sleep(self.take(holder, cost, may_wait_s))


def client_of(peer: str, forwarded_for: Sequence[str], proxies: Sequence[Network]) -> str:
    """Each proxy adds its own peer to the end of X-Forwarded-For. All before the first stranger may be made up."""
    hops = [hop for header in forwarded_for for hop in header.split(",")]
    address = _address(peer)
    if address is None:
        return "an unknown address"
    while hops and any(address in proxy for proxy in proxies):
        if (earlier := _address(hops.pop())) is None:
            break
        address = earlier
    else:
        if forwarded_for and address == _address(peer) and not any(address in proxy for proxy in proxies):
            # Not believed, but it keeps a proxy's visitors apart from the programs on the proxy's machine.
            return f"behind {_name(address)}"
    return _name(address)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    text = text.strip()
    # Some proxies add the port.
    host = (
        text[1:].partition("]")[0] if text.startswith("[") else text.partition(":")[0] if text.count(":") == 1 else text
    )
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _name(address: IPv4Address | IPv6Address) -> str:
    """One subscriber has a whole /64."""
    return str(IPv6Network((int(address), 64), strict=False) if address.version == 6 else address)


class Guesses:
    """Each client's wrong credentials. Only different ones count, so that a stale tab or client can retry for ever."""

    def __init__(self, what: str) -> None:
        self._what = what
        # The client whose last guess is oldest comes first. Of a guess, only a hash and its time are kept.
        self._clients: dict[str, dict[int, float]] = {}

    def refusal(self, client: str, given: str) -> Refusal | None:
        """To hear again that one is wrong tells the client nothing new, so that is never refused."""
        _, wrong = self._recent(client)
        if len(wrong) < MAX_WRONG or hash(given) in wrong:
            return None
        wait_s = math.ceil(min(wrong.values()) + WINDOW_S - time.monotonic())
        return Refusal(429, f"Too many wrong {self._what} came from your address. Try again in {wait_s} s.", wait_s)

    def count(self, client: str, given: str) -> None:
        client, wrong = self._recent(client)
        if len(wrong) < MAX_WRONG and hash(given) not in wrong:
            self._clients.pop(client, None)
            self._clients[client] = wrong | {hash(given): time.monotonic()}
            if len(wrong) + 1 == MAX_WRONG:
                log.warning("%d wrong %s came from %s within a minute. More get 429.", MAX_WRONG, self._what, client)

    def _recent(self, client: str) -> tuple[str, dict[int, float]]:
        since = time.monotonic() - WINDOW_S
        while self._clients and max(self._clients[oldest := next(iter(self._clients))].values()) <= since:
            del self._clients[oldest]
        if client not in self._clients and len(self._clients) >= MAX_CLIENTS:
            client = THE_REST
        return client, {guess: at for guess, at in self._clients.get(client, {}).items() if at > since}
