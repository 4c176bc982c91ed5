"""The threads that models run on. Unlike an executor's, one can be given up, and none holds up an exit."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

THREAD_NAME = "model"
CLOSE_WITHIN_S = 2.0


def start_thread(work: Callable[[], None]) -> threading.Thread:
    """As batch work, which never takes a core from a due frame. A lower priority would let a build starve the models.

    Only Linux has that. Threads that this one starts inherit it.
    """

    def run() -> None:
        if sys.platform == "linux":
            # A sandbox may forbid it.
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        work()

    thread = threading.Thread(target=run, name=THREAD_NAME, daemon=True)
    thread.start()
    return thread


def any_at_work() -> bool:
    return any(thread.name == THREAD_NAME for thread in threading.enumerate())


class ModelThread:
    def __init__(self) -> None:
        self._orders: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = start_thread(self._work)

    def do(self, work: Callable[[], None]) -> None:
        self._orders.put(work)

    def dismiss(self) -> None:
        """The thread ends when its step does, if ever."""
        self._orders.put(None)

    def wait(self, deadline: float) -> None:
        self._thread.join(max(0.0, deadline - time.monotonic()))

    def _work(self) -> None:
        while work := self._orders.get():
            work()
            # Or an idle thread would keep the last step's model in memory.
            del work
