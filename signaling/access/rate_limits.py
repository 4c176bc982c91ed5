"""How often something may happen: a burst at once, and a steady rate after that."""

import asyncio
import math
import time
from collections.abc import Hashable

from ..refusal import Refusal

# With the 50 s that a tool may wait, this is still less than a client allows.
MAX_DELAY_S = 5.0


class Allowance:
    """Each holder has its own, and is forgotten once that is whole again."""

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
