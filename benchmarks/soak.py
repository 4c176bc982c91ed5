"""`sayline bench soak`: many calls in a row and one long one, and what the server holds meanwhile."""

import asyncio
import sys
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from itertools import cycle
from pathlib import Path
from typing import Any, Literal

import numpy as np
import psutil

from ..cli.settings import UsageError
from ..client import Tools, connect
from ..media.audio import Pcm
from ..pipeline.engines.piper.model import Piper
from . import report
from .caller import Caller, dial, whip_url
from .corpus import spoken
from .own import Sayline, open_page
from .systems import memory_mb

CALLS, MINUTES = 300, 60.0
QUESTIONS = (
    "Is the build ready?",
    "Can you start the server again?",
    "What happened to the backup?",
    "Please run all the tests once more.",
    "How is the release going?",
)
EXCHANGE_TIMEOUT_S = 50.0
# For the server to close what the call had open.
SETTLE_S = 0.3
PROGRESS_EVERY = 25
# In a call, memory swings by about 100 MB with the models' buffers, so a sample is the lowest of the last minute.
READ_EVERY_S, LOW_OVER_S = 0.2, 60.0
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 40"><text x="5" y="25">Round {}</text></svg>'
MEMORY = "memory (MB)"
# How far each may rise over a run. Pools start their threads late, and the heap moves by a few MB with every step.
ALLOWED = {MEMORY: 20.0, "threads": 3.0, "sockets": 1.0, "files": 1.0}
# In the long call. Less than the second is within the noise of any run.
ALLOWED_MB_A_MINUTE, NOISE_MB = 0.02, 1.0
# Caches and pools fill in this share of a run.
WARM_UP = 0.1
MIN_SAMPLES = 10


@dataclass(frozen=True)
class Sample:
    at: float
    """In calls or minutes."""
    held: dict[str, float]
    peak_mb: float | None = None


@dataclass(frozen=True)
class Trend:
    start: float
    end: float
    slope: float
    verdict: Literal["flat", "GROWS", "too short to tell"]


def sample(pid: int, at: float) -> Sample:
    process = psutil.Process(pid)
    sockets = len(process.net_connections("all"))
    files = len(process.open_files()) if sys.platform == "win32" else process.num_fds() - sockets
    held = (round(process.memory_info().rss / 1e6, 1), process.num_threads(), sockets, files)
    return Sample(at, dict(zip(ALLOWED, held, strict=True)))


def trend(samples: Sequence[Sample], name: str, in_minutes: bool = False) -> Trend:
    """By medians, so that one busy moment decides nothing. The slope sees a creep, and the ends see a late jump."""
    warm = samples[int(len(samples) * WARM_UP) :]
    at, held = np.array([each.at for each in warm]), np.array([each.held[name] for each in warm])
    half, edge = len(warm) // 2, max(1, len(warm) // 10)
    slope = float(np.median((held[-half:] - held[:half]) / (at[-half:] - at[:half]))) if half else 0.0
    start, end = float(np.median(held[:edge])), float(np.median(held[-edge:]))
    grows = max(end - start, slope * (at[-1] - at[0])) > ALLOWED[name]
    if in_minutes and name == MEMORY:
        grows |= slope > ALLOWED_MB_A_MINUTE and slope * (at[-1] - at[0]) > NOISE_MB
    verdict = "too short to tell" if len(samples) < MIN_SAMPLES else "GROWS" if grows else "flat"
    return Trend(round(start, 1), round(end, 1), round(slope, 4), verdict)


@dataclass
class _Call:
    tools: Tools
    caller: Caller
    session: str
    cursor: str = ""

    async def tool(self, name: str, **given: object) -> dict[str, Any]:
        return await self.tools.call(name, session=self.session, **given)

    async def next(self, timeout: float) -> dict[str, Any]:
        event = await self.tool("next", after=self.cursor, timeout=timeout)
        self.cursor = event["cursor"]
        return event

    async def exchange(self, question: Pcm, answer: str) -> None:
        """Ends when the answer has been played to its end, and the caller has had sound of it."""
        # Or the caller would keep the whole call's audio.
        self.caller.heard.clear()
        asked, seq = self.caller.speak(question), None
        try:
            async with asyncio.timeout(EXCHANGE_TIMEOUT_S):
                while True:
                    event = await self.next(0.25)
                    states = {receipt["seq"]: receipt["state"] for receipt in event.get("say_status", ())}
                    if event["type"] == "user":
                        seq = (await self.tool("say", text=answer))["seq"]
                    elif states.get(seq) == "spoken" and self.caller.sounds(asked):
                        return
        except TimeoutError:
            lacking = "its answer was not heard" if seq else "no turn came of it"
            raise UsageError(f"A question was asked {EXCHANGE_TIMEOUT_S:g} s ago, and {lacking}.") from None

    async def post(self, number: int, text: str) -> None:
        await self.tool("status", doing=f"Round {number}", done=[text], faq=[{"q": "Who pays?", "a": text}])
        await self.tool("activity", text=text)
        await self.tool("show", **{"text": text} if number % 2 else {"image": PICTURE.format(number)})


@asynccontextmanager
async def _call(tools: Tools) -> AsyncGenerator[_Call]:
    created = await tools.call("create_call")
    async with open_page(created["human_url"]) as page, dial(whip_url(created["human_url"])) as caller:
        joined = await tools.call("join", invite_url=created["operator_invite_url"], greet=False)
        call = _Call(tools, caller, joined["session"])
        yield call
        await page.send_json({"type": "hang_up"})
        while (await call.next(EXCHANGE_TIMEOUT_S))["type"] != "ended":
            pass


async def measure(server: Sayline, person: Piper, calls: int, minutes: float) -> dict[str, list[Sample]]:
    """By the unit of each run."""
    questions = cycle([spoken(person, text) for text in QUESTIONS])
    in_a_row: list[Sample] = []
    async with connect(server.mcp_url, server.key) as tools:
        for number in range(1, calls + 1):
            async with _call(tools) as call:
                await call.exchange(next(questions), next(server.sentences))
            await asyncio.sleep(SETTLE_S)
            _note(in_a_row, sample(server.pid, number), "call")
        async with _call(tools) as call:
            return {"call": in_a_row, "minute": await _talk_on(call, server, questions, minutes)}


async def _talk_on(call: _Call, server: Sayline, questions: Iterator[Pcm], minutes: float) -> list[Sample]:
    samples: list[Sample] = []
    readings = deque([memory_mb(server.pid)], maxlen=round(LOW_OVER_S / READ_EVERY_S))

    async def read_memory() -> None:
        while True:
            await asyncio.sleep(READ_EVERY_S)
            readings.append(memory_mb(server.pid))

    began, reading = time.monotonic(), asyncio.create_task(read_memory())
    try:
        while not samples or samples[-1].at < minutes:
            await call.post(len(samples), answer := next(server.sentences))
            await call.exchange(next(questions), answer)
            now = sample(server.pid, round((time.monotonic() - began) / 60, 3))
            _note(samples, Sample(now.at, now.held | {MEMORY: min(readings)}, max(readings)), "minute")
    finally:
        reading.cancel()
    return samples


def _note(samples: list[Sample], sample: Sample, unit: str) -> None:
    samples.append(sample)
    if len(samples) % PROGRESS_EVERY == 0:
        held = ", ".join(f"{name} {value:g}" for name, value in sample.held.items())
        print(f"{unit} {sample.at:g}: {held}", file=sys.stderr, flush=True)


def conclude(runs: Mapping[str, Sequence[Sample]], setup: Mapping[str, object], folder: Path) -> None:
    """Prints and saves the results, and fails if anything grows."""
    rows, document = [["", "", "start", "end", "slope", "verdict"]], dict[str, object](setup=setup)
    for unit, samples in runs.items():
        title = f"{len(samples)} calls" if unit == "call" else f"{samples[-1].at:.1f} minutes, {len(samples)} turns"
        trends = {name: trend(samples, name, unit == "minute") for name in ALLOWED}
        document[f"{unit}s"] = {
            "trends": {name: asdict(each) for name, each in trends.items()},
            "samples": [{unit: each.at} | each.held | {"peak (MB)": each.peak_mb} for each in samples],
        }
        for name, each in trends.items():
            rows.append([title, name, f"{each.start:g}", f"{each.end:g}", f"{each.slope:+.3f} a {unit}", each.verdict])
    print(report.markdown(rows))
    if peaks := [each.peak_mb for samples in runs.values() for each in samples if each.peak_mb]:
        print(f"\nIn the long call, memory is the lowest of each last minute. Its peak was {max(peaks):.0f} MB.")
    report.write(folder, "soak", document, _plot(runs))
    if growing := [f"{name} over {title}" for title, name, *_, verdict in rows if verdict == "GROWS"]:
        raise UsageError(f"The server does not stay flat: {'; '.join(growing)}.")


def _plot(runs: Mapping[str, Sequence[Sample]]) -> Any:
    """A column for each run, whose key is the unit of its samples."""
    figure = report.new_figure(10, 7)
    grid = figure.subplots(len(ALLOWED), len(runs), sharex="col", sharey="row", squeeze=False)
    for row, name in zip(grid, ALLOWED, strict=True):
        for axes, samples in zip(row, runs.values(), strict=True):
            axes.plot([each.at for each in samples], [each.held[name] for each in samples])
            if name == MEMORY and samples[0].peak_mb:
                axes.plot([each.at for each in samples], [each.peak_mb for each in samples], ":", label="peak")
                axes.legend(frameon=False)
            axes.axvspan(samples[0].at, samples[int(len(samples) * WARM_UP)].at, color="0.92")
            axes.set_title(trend(samples, name).verdict, loc="right", fontsize="small")
        row[0].set_ylabel(name)
        low, high = row[0].get_ylim()
        row[0].set_ylim(low - ALLOWED[name], high + ALLOWED[name])
    for axes, unit in zip(grid[-1], runs, strict=True):
        axes.set_xlabel(f"{unit}s (the warm-up is grey)")
    return figure
