"""A jitter buffer for a recogniser: it restores order, and adds no delay while nothing is missing.

A loudspeaker needs audio at an even pace, so a player's buffer holds every packet back. A recogniser
only needs it in order.
"""

from collections import deque
from dataclasses import dataclass

# How long packets wait behind a missing one. It covers the reordering of a poor mobile link.
REORDER_WAIT_S = 0.08
# Each packet that was given up and came after all makes the wait longer, until the link has kept order for a while.
WAIT_STEP_S, LONGEST_WAIT_S, CALM_S = 0.04, 0.2, 5.0
# A step this large in the sequence numbers is a sender that started anew, not loss or lateness.
RESTART_STEP = 500
MAX_HELD = 32


@dataclass(frozen=True)
class Packet:
    sequence: int
    timestamp: int
    payload: bytes


def wrapped(difference: int, bits: int) -> int:
    """The signed distance between two counters of so many bits."""
    half = 1 << (bits - 1)
    return (difference + half) % (2 * half) - half


class ReorderBuffer:
    def __init__(self) -> None:
        self._expected: int | None = None
        self._held: dict[int, tuple[Packet, float]] = {}
        self._wait_s = REORDER_WAIT_S
        self._given_up: deque[int] = deque(maxlen=MAX_HELD)
        self._reordered_at = 0.0

    @property
    def deadline(self) -> float | None:
        """When `release` will give up on a missing packet."""
        return min((at + self._wait_s for _, at in self._held.values()), default=None)

    def add(self, packet: Packet, at: float) -> list[Packet]:
        flushed: list[Packet] = []
        if self._expected is None or abs(wrapped(packet.sequence - self._expected, 16)) > RESTART_STEP:
            flushed = self.release(float("inf"))
            self._expected = packet.sequence
        ahead = wrapped(packet.sequence - self._expected, 16)
        self._adapt(self._expected + ahead, at)
        if ahead >= 0:
            self._held.setdefault(self._expected + ahead, (packet, at))
        return flushed + self.release(at)

    def release(self, now: float) -> list[Packet]:
        ready: list[Packet] = []
        while (deadline := self.deadline) is not None:
            first = min(self._held)
            if first != self._expected and now < deadline and len(self._held) <= MAX_HELD:
                break
            self._given_up.extend(range(self._expected or 0, first))
            ready.append(self._held.pop(first)[0])
            self._expected = first + 1
        return ready

    def _adapt(self, number: int, at: float) -> None:
        if number in self._given_up:
            self._given_up.remove(number)
            self._wait_s, self._reordered_at = min(self._wait_s + WAIT_STEP_S, LONGEST_WAIT_S), at
        elif number < max(self._held, default=number):
            self._reordered_at = at
        elif at - self._reordered_at > CALM_S:
            self._wait_s = REORDER_WAIT_S
