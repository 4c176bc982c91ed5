"""Rings when an agent has something for a person who is not listening."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from ..storage.log import CallLog

Reason = Literal["news", "done", "blocked"]

# A page that reloads is back by then, and an agent's last say and the end of its turn make one ring.
SETTLE_S = 3.0
# The least time since the last ring. One that comes sooner is put off, and never dropped.
EVERY_S: dict[Reason, float] = {"news": 300.0, "done": 30.0, "blocked": 10.0}


@dataclass(frozen=True)
class Ring:
    reason: Reason
    label: str
    text: str
    at: float = 0.0


class Ringing:
    def __init__(self, log: CallLog, is_heard: Callable[[], bool], send: Callable[[Ring], None]) -> None:
        self.last: Ring | None = None
        """Until the person is back."""
        self._log = log
        self._is_heard = is_heard
        self._send = send
        self._due: Ring | None = None

    def ring(self, reason: Reason, label: str, text: str = "") -> None:
        if self._is_heard():
            return
        due = self._due or Ring(reason, label, text, time.time())
        if EVERY_S[reason] <= EVERY_S[due.reason]:
            self._due = Ring(reason, label, text or (due.text if due.label == label else ""), due.at)
            self._log.wake()

    def person_came(self) -> None:
        self.last = self._due = None

    async def keep(self) -> None:
        while True:
            await self._log.until(lambda: self._due)
            if (due := self._due) is None:
                continue
            at = max(due.at + SETTLE_S, self.last.at + EVERY_S[due.reason] if self.last else 0)
            if await self._log.until(lambda due=due: self._due is not due, at - time.time()):
                continue
            self._due = None
            if not self._is_heard():
                self.last = replace(due, at=time.time())
                self._log.wake()
                self._send(self.last)
