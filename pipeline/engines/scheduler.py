"""Runs every model step on a few threads, the most pressing first."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from .ports import Steps

T = TypeVar("T")

# Enough for the event loop to go first. With much more, a build on the same machine would starve the models.
NICENESS = 3


@dataclass
class Urgency:
    deadline: float
    spare_time: bool = False
    """Nobody waits for it yet: a guess, or a phrase for later. All such work shares one worker."""


@dataclass(eq=False)
class _Job:
    step: Callable[[], Any]
    urgency: Urgency
    result: "asyncio.Future[Any]"


def yield_to_audio() -> None:
    """Lower the calling thread's priority, so that a due frame never waits for a core.

    Only Linux has a priority per thread. Threads that this one starts inherit it.
    """
    if sys.platform == "linux":
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + NICENESS)


class Scheduler:
    """Each caller has one step waiting at most, which bounds the queue."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._threads = ThreadPoolExecutor(workers, "model", yield_to_audio)
        self._waiting: list[_Job] = []
        self._running: set[_Job] = set()

    async def run(self, step: Callable[[], T], urgency: Urgency) -> T:
        """Cancelling drops a step that has not started. One that has keeps its worker until it ends."""
        job = _Job(step, urgency, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._dispatch()
        return await job.result

    async def steps(self, steps: Steps[T], urgency: Urgency) -> AsyncGenerator[T]:
        """Advance an iterator, each step as a job of its own. An asynchronous one needs no worker."""
        if isinstance(steps, AsyncGenerator):
            async with aclosing(steps):
                async for item in steps:
                    yield item
            return

        def advance() -> list[T]:
            for item in steps:
                return [item]
            return []

        while items := await self.run(advance, urgency):
            yield items[0]

    def hurry(self, urgency: Urgency, deadline: float) -> None:
        """Someone now waits for this work."""
        urgency.deadline, urgency.spare_time = deadline, False
        self._dispatch()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _dispatch(self) -> None:
        self._waiting = [job for job in self._waiting if not job.result.cancelled()]
        while self._waiting and len(self._running) < self._workers:
            job = min(self._waiting, key=lambda job: (job.urgency.spare_time, job.urgency.deadline))
            if job.urgency.spare_time and any(other.urgency.spare_time for other in self._running):
                return
            self._waiting.remove(job)
            self._running.add(job)
            running = job.result.get_loop().run_in_executor(self._threads, job.step)
            running.add_done_callback(partial(self._finish, job))

    def _finish(self, job: _Job, running: "asyncio.Future[Any]") -> None:
        self._running.remove(job)
        if running.cancelled():
            job.result.cancel()
            return
        error = running.exception()
        if not job.result.cancelled():
            job.result.set_exception(error) if error else job.result.set_result(running.result())
        # After the waiter has woken, so that its next step competes for this worker.
        job.result.get_loop().call_soon(self._dispatch)
