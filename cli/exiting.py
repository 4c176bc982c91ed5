"""How the server's process ends when it cannot simply return: while it starts, or with a model that hangs."""

import asyncio
import faulthandler
import logging
import os
import signal
import sys
from collections.abc import Generator
from contextlib import contextmanager

# Of processor time for each worker, which neither a slow machine nor a suspension uses up.
FROZEN_AFTER_S = 30.0
WIND_UP_EVERY_S = 0.5


def quietly_on_sigterm() -> None:
    """For the seconds of imports, in which nothing is open yet."""
    signal.signal(signal.SIGTERM, lambda number, frame: os._exit(0))


def past_busy_models() -> None:
    """Python's own exit would abort the process under a thread that is in native code. All else is closed by now."""
    # Imported late: every command loads this module.
    from ..pipeline.engines.scheduling.threads import any_at_work

    if any_at_work():
        logging.shutdown()
        sys.stdout.flush()
        os._exit(0)


@contextmanager
def if_frozen(after_s: float) -> Generator[None]:
    """Native code that spins on the event loop, or with the GIL, stops every call and all that could rescue them.

    So the kernel ends the process when the loop stops winding this timer up, and each thread's stack is logged.
    """
    if sys.platform == "win32":
        yield
        return

    def wind_up() -> None:
        nonlocal next_time
        signal.setitimer(signal.ITIMER_VIRTUAL, after_s)
        next_time = asyncio.get_running_loop().call_later(WIND_UP_EVERY_S, wind_up)

    faulthandler.register(signal.SIGVTALRM, chain=True)
    next_time = asyncio.get_running_loop().call_soon(wind_up)
    try:
        yield
    finally:
        next_time.cancel()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
