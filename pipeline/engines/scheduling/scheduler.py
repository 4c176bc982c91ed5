"""Runs every model step on a few threads, the most pressing first, and gives up those that hang."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from ..protocols import ModelError, Steps
from . import failures
from .failures import Model, StepHung
from .health import TICK_S, Health, counted_s
from .threads import CLOSE_WITHIN_S, ModelThread

log = logging.getLogger(__name__)

T = TypeVar("T")

# One fault may catch every thread at once. Each stuck thread also keeps a copy of its model in memory.
MORE_MAY_HANG = 2


@dataclass
class Urgency:
    deadline: float
    spare_time: bool = False
    """Nobody waits for it yet: a guess, or a phrase for later. All such work shares one thread."""
    model: Model = "recogniser"
    waited_s: float = 0.0
    """For a thread, over all its steps so far."""
    on_hurry: Callable[[], None] | None = None


# Of the task's asynchronous steps, for an engine that passes it on to another machine.
current_urgency: ContextVar[Urgency | None] = ContextVar("urgency", default=None)


@dataclass
class Waits:
    """By model, of the steps that someone waited for."""

    steps: Counter[Model] = field(default_factory=Counter[Model])
    seconds: defaultdict[Model, float] = field(default_factory=lambda: defaultdict(float))


@dataclass(eq=False)
class _Job:
    step: Callable[[], Any]
    urgency: Urgency
    result: "asyncio.Future[Any]"
    since: float
    """When it began to wait, and then to run."""
    age_s: float = 0.0


class Scheduler:
    """Each caller has one step waiting at most, which bounds the queue."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        """How many steps run at once, under the name that its flag and its metric have."""
        self.health: defaultdict[Model, Health] = defaultdict(Health)
        self.waits = Waits()
        self._waiting: list[_Job] = []
        self._running: dict[_Job, ModelThread] = {}
        self._idle: list[ModelThread] = []
        self._watching = self._closed = False

    @property
    def waiting(self) -> int:
        return sum(not job.result.done() for job in self._waiting)

    @property
    def running(self) -> int:
        return len(self._running)

    def is_stuck(self, model: Model) -> bool:
        """So many of its threads hang that it gets no more."""
        return self.health[model].stuck >= self.workers + MORE_MAY_HANG

    async def run(self, step: Callable[[], T], urgency: Urgency) -> T:
        """Cancelling drops a step that has not started. One that has keeps its thread until it ends or hangs."""
        job = _Job(step, urgency, asyncio.get_running_loop().create_future(), time.monotonic())
        self._waiting.append(job)
        self._dispatch()
        return await job.result

    async def steps(self, steps: Steps[T], urgency: Urgency) -> AsyncGenerator[T]:
        """Advance an iterator, each step as a job of its own. An asynchronous one needs no thread."""
        if isinstance(steps, AsyncGenerator):
            current_urgency.set(urgency)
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
        for job in self._waiting:
            if job.urgency is urgency and urgency.spare_time:
                job.since = time.monotonic()
        urgency.deadline, urgency.spare_time = deadline, False
        if urgency.on_hurry:
            urgency.on_hurry()
        self._dispatch()

    def close(self) -> None:
        self._closed, threads = True, [*self._idle, *self._running.values()]
        deadline = time.monotonic() + CLOSE_WITHIN_S
        for thread in threads:
            thread.dismiss()
        for thread in threads:
            thread.wait(deadline)

    def _dispatch(self) -> None:
        self._waiting = [job for job in self._waiting if not job.result.cancelled()]
        while self._waiting and len(self._running) < self.workers and not self._closed:
            job = min(self._waiting, key=_place)
            if job.urgency.spare_time and any(_keeps_out(other.urgency, job.urgency) for other in self._running):
                return
            self._waiting.remove(job)
            if self.is_stuck(job.urgency.model):
                stuck = self.health[job.urgency.model].stuck
                job.result.set_exception(ModelError(f"The {_name(job)} hangs in {stuck} threads. Restart the server."))
            else:
                self._start(job)

    def _start(self, job: _Job) -> None:
        now, urgency, loop = time.monotonic(), job.urgency, job.result.get_loop()
        if not urgency.spare_time:
            urgency.waited_s += now - job.since
            self.waits.steps[urgency.model] += 1
            self.waits.seconds[urgency.model] += now - job.since
        job.since = now
        thread = self._running[job] = self._idle.pop() if self._idle else ModelThread()
        thread.do(partial(self._work, job, loop))
        if not self._watching:
            self._watch(loop)

    def _work(self, job: _Job, loop: asyncio.AbstractEventLoop) -> None:
        """On its thread."""
        value = failure = None
        try:
            value = job.step()
        except Exception as error:
            failure = error
        # A step that was given up may outlive the loop.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(self._finish, job, value, failure)

    def _finish(self, job: _Job, value: object, error: Exception | None) -> None:
        health = self.health[job.urgency.model]
        if job not in self._running:
            log.warning("The %s came back after %.0f s, and gets longer from now on.", _name(job), _took_s(job))
            health.came_back()
            return
        self._idle.append(self._running.pop(job))
        if error and not isinstance(error, ModelError):
            health.crashed(time.monotonic())
        if not job.result.cancelled():
            job.result.set_exception(error) if error else job.result.set_result(value)
        # After the waiter has woken, so that its next step competes for this thread.
        job.result.get_loop().call_soon(self._dispatch)

    def _watch(self, loop: asyncio.AbstractEventLoop) -> None:
        """Only while there is work, and only steps that run through a whole tick get older."""
        self._watching = bool(self._running)
        if self._watching:
            loop.call_later(TICK_S, self._tick, loop, [*self._running], _cpu_beside_loop_s())

    def _tick(self, loop: asyncio.AbstractEventLoop, jobs: list[_Job], cpu_before_s: float) -> None:
        passed_s = counted_s(_cpu_beside_loop_s() - cpu_before_s)
        for job in jobs:
            job.age_s += passed_s
            if job in self._running and self.health[job.urgency.model].is_overdue(job.age_s):
                self._give_up(job)
        self._dispatch()
        self._watch(loop)

    def _give_up(self, job: _Job) -> None:
        self._running.pop(job).dismiss()
        log.error("The %s has hung for %.0f s. Its thread is given up.", _name(job), _took_s(job))
        failures.counts[job.urgency.model, "hang"] += 1
        if not job.result.cancelled():
            job.result.set_exception(StepHung(f"The {_name(job)} hung, and is loaded afresh."))
        self.health[job.urgency.model].hung(job.since, time.monotonic())


def _place(job: _Job) -> tuple[bool, bool, float]:
    urgency = job.urgency
    return urgency.spare_time, urgency.spare_time and urgency.model == "recogniser", urgency.deadline


def _keeps_out(running: Urgency, spare: Urgency) -> bool:
    """A guess takes every core, so it also waits for work that someone waits for."""
    return running.spare_time or spare.model == "recogniser"


def _name(job: _Job) -> str:
    return job.urgency.model.replace("_", " ")


def _took_s(job: _Job) -> float:
    return time.monotonic() - job.since


def _cpu_beside_loop_s() -> float:
    """Not the step's own thread's time: it only waits while CTranslate2's threads work."""
    return time.process_time() - time.thread_time()
