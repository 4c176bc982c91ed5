"""Gives freed memory back while the server runs. Models' buffers leave holes in the heap that otherwise add up."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from ..pipeline.engines.scheduling.scheduler import Scheduler
from ..signaling.calls import events as ev
from ..signaling.calls.call import Call
from .process import give_memory_back

if TYPE_CHECKING:
    from ..signaling.line.switchboard import Switchboard

# The next step pays for getting the pages again, so not after every turn.
EVERY_S = 30.0
IDLE_LOOK_S = 0.1


async def keep_tidy(switchboard: "Switchboard", scheduler: Scheduler) -> None:
    """After each call and now and then, in a moment when no model works. It never returns."""
    call_ended = asyncio.Event()

    def observe(call: Call, entry: ev.Entry) -> None:
        if isinstance(entry.event, ev.Ended):
            call_ended.set()

    switchboard.observers.append(observe)
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(EVERY_S):
                await call_ended.wait()
        call_ended.clear()
        await asyncio.sleep(IDLE_LOOK_S)
        await tidy_when_idle(scheduler)


async def tidy_when_idle(scheduler: Scheduler) -> None:
    while scheduler.running:
        await asyncio.sleep(IDLE_LOOK_S)
    await asyncio.to_thread(give_memory_back)
