"""Takes up the calls that were open at a start. One with much to read holds up only the requests for itself."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field

from ..refusal import Refusal
from ..storage.log import SNAPSHOT_EVERY, CallLog

RETRY_S = 1.0

TakeUp = Callable[[CallLog], Awaitable[None]]


@dataclass
class _Long:
    log: CallLog
    wanted: asyncio.Event = field(default_factory=asyncio.Event)
    done: asyncio.Event = field(default_factory=asyncio.Event)


class Backlog:
    def __init__(self) -> None:
        self.opened: list[CallLog] = []
        self._long: dict[str, _Long] = {}

    async def take_up_short(self, take_up: TakeUp) -> None:
        left = 2 * SNAPSHOT_EVERY
        while self.opened:
            log = self.opened.pop(0)
            if log.behind <= left:
                left -= log.behind
                await take_up(log)
            else:
                self._long[log.call.room] = _Long(log)

    async def take_up_long(self, take_up: TakeUp, run_apart: Callable[[Coroutine[None, None, None]], None]) -> None:
        """In turn, so that one for which a request waits does not share the processor with all the others."""
        for long in self._long.values():
            run_apart(self._when_wanted(long, take_up))
        for room in [*self._long]:
            await self.wait_for(room)

    async def wait_for(self, room: str) -> None:
        if long := self._long.get(room):
            long.wanted.set()
            await long.done.wait()

    async def _when_wanted(self, long: _Long, take_up: TakeUp) -> None:
        try:
            await long.wanted.wait()
            while True:
                try:
                    return await take_up(long.log)
                except Refusal:
                    # The store has logged why.
                    await asyncio.sleep(RETRY_S)
        finally:
            del self._long[long.log.call.room]
            long.done.set()
