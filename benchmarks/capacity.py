"""`sayline bench capacity`: latency and late frames against the number of calls, and the cost of an idle call."""

import asyncio
import math
import sys
import time
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import psutil

from ..cli.settings import UsageError
from . import report, stalls
from .corpus import Clip, spread
from .crowd import CrowdCaller, Repertoire
from .exchange import MEDIAN, P95, Exchange, exchange, summed_up, warm_up
from .report import Result
from .systems import Line, System

CALLS = (1, 2, 4, 6, 8, 10)
CLIPS = 24
TURN_EVERY_S = 10.0
# A longer clip and its answer would not fit between two turns.
LONGEST_CLIP_S = 6.5
# Fewer would be mostly the start and the end of a level, when some calls are quiet.
TURNS_A_CALL = 4
COLLAPSED_UNANSWERED, COLLAPSED_MEDIAN_MS = 0.25, 5000
EXCHANGE_TIMEOUT_S = 40.0
IDLE_CALLS, SETTLE_S, IDLE_S = 5, 2.0, 6.0
LATE, SERVER = "late frames (%)", "server (% of a core)"

Start = Callable[[], AbstractAsyncContextManager[System]]


@dataclass
class Capacity:
    idle: dict[str, float | None] = field(default_factory=dict[str, float | None])
    levels: dict[int, Result] = field(default_factory=dict[int, Result])
    collapsed_at: int | None = None


@dataclass(frozen=True)
class _Reading:
    at: float
    server_s: float
    callers_s: float
    memory_mb: float
    frames: int
    late: int

    @staticmethod
    async def of(system: System) -> "_Reading":
        frames, late = await system.frames()
        server = psutil.Process(system.pid)
        family = [server, *server.children(recursive=True)]
        server_s = sum(sum(each.cpu_times()[:2]) for each in family)
        memory_mb = sum(each.memory_info().rss for each in family) / 1e6
        return _Reading(time.monotonic(), server_s, time.process_time(), memory_mb, frames, late)

    def shares(self, before: "_Reading") -> tuple[float, float]:
        """The server's and the callers', in percent of a core."""
        scale = 100 / (self.at - before.at)
        return scale * (self.server_s - before.server_s), scale * (self.callers_s - before.callers_s)

    def late_percent(self, before: "_Reading") -> float | None:
        frames = self.frames - before.frames
        return round(100 * (self.late - before.late) / frames, 3) if frames else None


@dataclass(frozen=True)
class Part:
    """What one call does at a level."""

    phase_s: float
    clips: Sequence[Clip]


def choose(clips: Sequence[Clip], limit: int | None) -> list[Clip]:
    if not (short := [clip for clip in clips if clip.last_word_s <= LONGEST_CLIP_S]):
        raise UsageError(f"A turn every {TURN_EVERY_S:g} s needs clips of at most {LONGEST_CLIP_S:g} s. Add some.")
    return spread(short, limit or CLIPS)


def plan(clips: Sequence[Clip], calls: int) -> list[Part]:
    """Every clip comes equally often, so that levels can be compared. The same plan each time."""
    random = Random(calls)
    passes = math.ceil(calls * TURNS_A_CALL / len(clips))
    turns = [clip for _ in range(passes) for clip in random.sample(clips, len(clips))]
    phases = sorted(random.uniform(0, TURN_EVERY_S) for _ in range(calls))
    return [Part(phase - phases[0], turns[number::calls]) for number, phase in enumerate(phases)]


async def measure(starts: Sequence[Start], clips: Sequence[Clip], levels: Sequence[int]) -> dict[str, Capacity]:
    """The systems take turns at each level, each time in a new process, so that nothing is left of earlier calls."""
    repertoire = Repertoire(clip.pcm for clip in clips)
    found: dict[str, Capacity] = {}
    for start in starts:
        async with start() as system:
            found[system.name] = Capacity(await idle_cost(system, repertoire))
    for calls in sorted(set(levels)):
        for start, (name, capacity) in zip(starts, found.items(), strict=True):
            if capacity.collapsed_at:
                continue
            try:
                async with start() as system:
                    result = capacity.levels[calls] = await level(system, repertoire, plan(clips, calls))
                print(f"{name} with {calls}: median {result.figures[MEDIAN]} ms", file=sys.stderr)
            except* (ConnectionError, TimeoutError) as errors:
                print(f"{name} does not carry {calls} calls: {errors.exceptions[0]!r}", file=sys.stderr)
            if calls not in capacity.levels or collapsed(capacity.levels[calls]):
                capacity.collapsed_at = calls
    return found


def collapsed(result: Result) -> bool:
    median, turns, unanswered = (result.figures[name] or 0 for name in (MEDIAN, "turns", "unanswered"))
    return unanswered > COLLAPSED_UNANSWERED * turns or median > COLLAPSED_MEDIAN_MS


@asynccontextmanager
async def _calls(system: System, repertoire: Repertoire, count: int) -> AsyncGenerator[list[Line]]:
    async with AsyncExitStack() as stack:
        yield [await stack.enter_async_context(system.lifelike_call(CrowdCaller(repertoire))) for _ in range(count)]


async def idle_cost(system: System, repertoire: Repertoire) -> dict[str, float | None]:
    """Of each further call: the first also pays for what all calls share."""

    async def watch() -> tuple[_Reading, _Reading]:
        await asyncio.sleep(SETTLE_S)
        before = await _Reading.of(system)
        await asyncio.sleep(IDLE_S)
        return before, await _Reading.of(system)

    async with _calls(system, repertoire, 1):
        one_before, one = await watch()
        async with _calls(system, repertoire, IDLE_CALLS):
            before, after = await watch()
    (server_with_one, caller), (server, callers) = one.shares(one_before), after.shares(before)
    return {
        "each further idle call (% of a core)": round((server - server_with_one) / IDLE_CALLS, 2),
        "each further idle call (MB)": round((after.memory_mb - one.memory_mb) / IDLE_CALLS, 1),
        "the server with one idle call (% of a core)": round(server_with_one, 2),
        # With many, the system did not keep up, and the share above is too low.
        f"late frames with {IDLE_CALLS + 1} idle calls (%)": after.late_percent(before),
        "each further caller (% of a core)": round((callers - caller) / IDLE_CALLS, 2),
    }


async def level(system: System, repertoire: Repertoire, parts: Sequence[Part]) -> Result:
    done: list[Exchange] = []
    gaps: list[float] = []
    clips = [clip for part in parts for clip in part.clips]

    async def talk(line: Line, part: Part) -> None:
        last = None
        for number, clip in enumerate(part.clips):
            if sum(each.voice_to_voice_s is None for each in done) > COLLAPSED_UNANSWERED * len(clips):
                return
            # A lone call meets no other, so its waits would only make the run longer.
            if len(parts) > 1:
                await asyncio.sleep(before.at + part.phase_s + number * TURN_EVERY_S - time.monotonic())
            if last:
                gaps.append(time.monotonic() - last)
            last = time.monotonic()
            if line.caller.peer.connectionState != "connected":
                raise ConnectionError("A call dropped")
            async with asyncio.timeout(EXCHANGE_TIMEOUT_S):
                done.append(await exchange(line, clip))

    async with _calls(system, repertoire, len(parts)) as lines:
        # Pipecat's pipeline starts after its connection does.
        await asyncio.sleep(SETTLE_S)
        await warm_up(lines[-1], clips)
        before = await _Reading.of(system)
        async with stalls.watched() as stalled:
            async with asyncio.TaskGroup() as tasks:
                for line, part in zip(lines, parts, strict=True):
                    tasks.create_task(talk(line, part))
            after, by_machine = await _Reading.of(system), await stalled()
    server, callers = after.shares(before)
    figures = {
        LATE: after.late_percent(before),
        "late by the machine's own stalls (%)": by_machine,
        "frames": after.frames - before.frames,
        "turns": len(done),
        "between a call's turns (s)": round(sum(gaps) / len(gaps), 1) if gaps else None,
        SERVER: round(server),
        "callers (% of a core)": round(callers),
        "memory (MB)": round(after.memory_mb),
    }
    return summed_up(done, figures)


def conclude(found: Mapping[str, Capacity], setup: Mapping[str, object], folder: Path) -> None:
    for name, capacity in found.items():
        if capacity.levels:
            print(f"{name}\n\n{_table(capacity)}\n")
        if capacity.collapsed_at:
            print(f"{name} collapsed with {capacity.collapsed_at} calls, and was not given more.\n")
    print(report.table({name: report.Result(capacity.idle) for name, capacity in found.items()}))
    document = {"setup": setup, "systems": {name: asdict(capacity) for name, capacity in found.items()}}
    report.write(folder, "capacity", document, _plot(found))


def _table(capacity: Capacity) -> str:
    lone = capacity.levels[1].figures[MEDIAN] if 1 in capacity.levels else None
    columns: list[dict[str, float | None]] = []
    for result in capacity.levels.values():
        median = result.figures[MEDIAN]
        ratio = {MEDIAN: median, "times a lone call's": median and lone and round(median / lone, 2)}
        columns.append(ratio | result.column)
    rows = [[name, *("-" if each[name] is None else f"{each[name]:g}" for each in columns)] for name in columns[0]]
    return report.markdown([["calls", *map(str, capacity.levels)], *rows])


def _plot(found: Mapping[str, Capacity]) -> Any:
    figure = report.new_figure(11, 3.8)
    latency, late, load = figure.subplots(1, 3, sharex=True)
    for number, (name, capacity) in enumerate(found.items()):
        for axes, key, style, label in (
            (latency, MEDIAN, "o-", name),
            (latency, P95, ".:", f"{name}, p95"),
            (late, LATE, "o-", None),
            (load, SERVER, "o-", None),
        ):
            values = [result.figures[key] for result in capacity.levels.values()]
            axes.plot(list(capacity.levels), values, style, color=f"C{number}", label=label, clip_on=False)
        if capacity.collapsed_at:
            latency.axvline(capacity.collapsed_at, color=f"C{number}", alpha=0.2, lw=6, label=f"{name} collapses")
    late.set_yscale("symlog", linthresh=0.1)
    late.set_yticks([0, 0.1, 1, 10, 100], ["0", "0.1", "1", "10", "100"])
    for axes, title in ((latency, MEDIAN), (late, "frames sent over 20 ms late (%)"), (load, SERVER)):
        axes.set_title(title, fontsize="medium")
        axes.set_xlabel("calls at once")
        axes.set_xticks(sorted({calls for each in found.values() for calls in (*each.levels, each.collapsed_at or 1)}))
        axes.set_ylim(bottom=0)
        axes.grid(axis="y", color="0.9")
    figure.legend(loc="outside upper center", ncols=6, frameon=False)
    return figure
