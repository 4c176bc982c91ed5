"""How many frames the machine itself makes late. A virtual one may stand still for a tenth of a second at a time."""

import asyncio
import os
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager

from ..media.audio import FRAME_S
from ..media.rtp.pacing import LATE_S
from .systems import started

# It does nothing but keep a call's time. With real-time priority, where that is allowed, no process delays it.
_CLOCK = f"""
import contextlib, os, sys, threading, time
with contextlib.suppress(AttributeError, OSError):
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
def tell():
    for _ in sys.stdin:
        print(100 * late / max(frames, 1), flush=True)
due, frames, late = time.monotonic(), 0, 0
threading.Thread(target=tell, daemon=True).start()
while True:
    due += {FRAME_S}
    time.sleep(max(0, due - time.monotonic()))
    frames, late = frames + 1, late + (time.monotonic() - due > {LATE_S})
"""


@asynccontextmanager
async def watched() -> AsyncGenerator[Callable[[], Awaitable[float]]]:
    """Gives a way to ask for the share of late frames so far, in percent."""
    async with started([sys.executable, "-I", "-S", "-c", _CLOCK], os.environ) as clock:

        async def late_percent() -> float:
            assert clock.stdin and clock.stdout
            clock.stdin.write(b"\n")
            return round(float(await asyncio.wait_for(clock.stdout.readline(), 60)), 3)

        yield late_percent
