"""What the benchmarks ask of a product under test, and how one is started."""

import asyncio
import subprocess
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle, product
from random import Random
from typing import Protocol

import psutil

from .caller import Caller


@dataclass(frozen=True)
class Turn:
    """Times are monotonic, a clock that all processes of a machine share."""

    text: str
    at: float
    """When the agent had it."""
    recognition_began: float
    recognition_ended: float
    continues: bool = False


@dataclass
class Reply:
    at: float
    synthesis_s: float | None = None
    """To the first audio."""
    state: str = "queued"


@dataclass
class Line(ABC):
    """A call whose agent answers each turn with a sentence that it has not said before."""

    caller: Caller
    answer_after_s: float | None = 0.0
    """How long the agent thinks. None makes it only listen."""
    can_overwrite: bool = False
    turns: list[Turn] = field(default_factory=list[Turn])
    replies: list[Reply] = field(default_factory=list[Reply])

    def heard_since(self, since: float) -> str:
        """The person's words as the agent has them."""
        texts: list[str] = []
        for turn in self.turns:
            if turn.at >= since:
                texts[len(texts) - (turn.continues and bool(texts)) :] = [turn.text]
        return " ".join(texts)

    @abstractmethod
    async def say(self, text: str, mode: str = "append") -> Reply: ...


class System(Protocol):
    name: str
    pid: int
    sentences: Iterator[str]
    """What its agent says, so that no sentence comes twice in a run."""

    def call(self, lang: str = "en") -> AbstractAsyncContextManager[Line]: ...

    def lifelike_call(self, caller: Caller) -> AbstractAsyncContextManager[Line]:
        """One that loads the system as a real one does, with no polling.

        It may take two more seconds until it hears.
        """
        ...

    async def frames(self) -> tuple[int, int]:
        """How many frames of 20 ms have been due so far, and how many of them had not left 20 ms later."""
        ...


def sentences() -> Iterator[str]:
    """The same ones in the same order for every system, and hundreds before one repeats."""
    things = [
        "build",
        "test run",
        "branch",
        "report",
        "review",
        "backup",
        "deployment",
        "migration",
        "release",
        "patch",
    ]
    kinds = ["new", "old", "last", "first", "nightly", "second", "local", "remote"]
    states = ["is ready now", "looks fine today", "has just finished", "needs more time", "failed once again"]
    made = [f"The {kind} {thing} {state}." for kind, thing, state in product(kinds, things, states)]
    Random(0).shuffle(made)
    return cycle(made)


def memory_mb(pid: int) -> float:
    return round(psutil.Process(pid).memory_info().rss / 1e6, 2)


@asynccontextmanager
async def started(
    command: Sequence[str], environment: Mapping[str, str], apart: bool = False
) -> AsyncGenerator[asyncio.subprocess.Process]:
    """`apart` gives it a session of its own, as another terminal would."""
    process = await asyncio.create_subprocess_exec(
        *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=dict(environment), start_new_session=apart
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        try:
            await asyncio.wait_for(process.wait(), 10)
        except TimeoutError:
            process.kill()
            await process.wait()
