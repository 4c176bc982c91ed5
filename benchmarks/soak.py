"""`sayline bench soak`: many calls in a row and one long one, and what the server holds meanwhile."""

import asyncio
import json
import sys
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

from ..cli.settings import UsageError
from ..client import Tools, connect
from ..media.audio import Pcm
from ..pipeline.engines.piper.model import Piper
from . import report, trend
from .caller import Caller, dial, whip_url
from .corpus import spoken
from .own import Sayline, open_page
from .systems import memory_mb
from .trend import MEMORY, Sample

CALLS, MINUTES = 300, 30.0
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
# In a call, memory swings by the models' buffers, which the server gives back twice a minute. A leak lifts the low.
READ_EVERY_S, LOW_OVER_S = 0.2, 60.0
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 40"><text x="5" y="25">Round {}</text></svg>'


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
            _note(in_a_row, trend.sample(server.pid, number), "call")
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
            now = trend.sample(server.pid, round((time.monotonic() - began) / 60, 3))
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
        trends = {name: trend.trend(samples, name) for name in trend.ALLOWED}
        document[f"{unit}s"] = {
            "trends": {name: asdict(each) for name, each in trends.items()},
            "samples": [{unit: each.at} | each.held | {"peak (MB)": each.peak_mb} for each in samples],
        }
        for name, each in trends.items():
            rows.append([title, name, f"{each.start:g}", f"{each.end:g}", f"{each.slope:+.3f} a {unit}", each.verdict])
    files = folder / "soak.json", folder / "soak.png"
    files[0].write_text(json.dumps(document, indent=2), "utf-8")
    trend.plot(runs, files[1])
    print(report.markdown(rows))
    if peaks := [each.peak_mb for samples in runs.values() for each in samples if each.peak_mb]:
        print(f"\nIn the long call, memory is the lowest of each last minute. Its peak was {max(peaks)} MB.")
    print("\nSaved:", *files)
    if growing := [f"{name} over {title}" for title, name, *_, verdict in rows if verdict == "GROWS"]:
        raise UsageError(f"The server does not stay flat: {'; '.join(growing)}.")
