"""`sayline bench queues`: whether `say` and a frame slow down with the queue, and `next` with the log."""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from statistics import mean, median
from typing import Any

import aiohttp
import psutil

from ..cli.settings import Settings, UsageError
from ..signaling.access.credentials import Access, stored_secret
from ..signaling.calls import events as ev
from ..signaling.storage.database import Store
from . import own, report
from .caller import dial, whip_url

Json = dict[str, Any]
Samples = defaultdict[str, defaultdict[int, list[float]]]
"""Milliseconds, by figure and size."""

ROUNDS = 2
# A page may type 60 turns in a burst.
TURNS = 28
WAIT_S = 60.0
ANSWER = "The build is ready now."


@dataclass(frozen=True)
class Plan:
    says: Sequence[int] = (10, 100, 1_000)
    events: Sequence[int] = (100, 10_000, 100_000)
    rounds: int = ROUNDS
    requests: int = 30
    """Of each kind, in a round."""
    settling_s: float = 4.0
    """From the first say. It outlasts the filling of any queue, so that all are measured as far into their speech."""
    speaking_s: float = 5.0


@dataclass
class _Page:
    socket: aiohttp.ClientWebSocketResponse
    caught_up: asyncio.Event = field(default_factory=asyncio.Event)
    showed_turn: asyncio.Event = field(default_factory=asyncio.Event)

    async def follow(self) -> None:
        async for message in self.socket:
            news = message.json()
            if news.get("caught_up"):
                self.caught_up.set()
            if any(event["type"] == "turn" for event in news.get("events", ())):
                self.showed_turn.set()

    async def type(self, text: str) -> None:
        self.showed_turn.clear()
        await self.socket.send_json({"type": "typed", "text": text})
        await asyncio.wait_for(self.showed_turn.wait(), WAIT_S)


@dataclass
class Client:
    """Plain JSON-RPC, since the time that an MCP client takes would hide a change in the server's."""

    server: own.Sayline
    http: aiohttp.ClientSession
    last_ms: float = 0.0

    async def call(self, tool: str, **arguments: object) -> Json:
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        headers, began = {"Authorization": f"Bearer {self.server.key}"}, time.perf_counter()
        async with self.http.post(self.server.mcp_url, json=request, headers=headers) as response:
            result = (await response.json())["result"]
        self.last_ms = (time.perf_counter() - began) * 1000
        if result.get("isError"):
            raise UsageError(f"`{tool}` was refused: {result['content'][0]['text']}")
        return result["structuredContent"]

    async def join(self, invite_url: str, label: str) -> str:
        return (await self.call("join", invite_url=invite_url, label=label, greet=False, resume=True))["session"]

    @asynccontextmanager
    async def page(self, human_url: str) -> AsyncGenerator[_Page]:
        async with self.http.ws_connect(human_url.replace("?", "/socket?")) as socket:
            page = _Page(socket)
            following = asyncio.create_task(page.follow())
            try:
                await asyncio.wait_for(page.caught_up.wait(), WAIT_S)
                yield page
            finally:
                following.cancel()


async def measure(settings: Settings, plan: Plan) -> dict[str, Samples]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        await _store_calls(folder, plan.events)
        secret = stored_secret(folder / "secret")
        flags = {"data-dir": folder, "max-says": max(plan.says) + 10}
        async with own.start(settings, more_flags=flags) as server, aiohttp.ClientSession() as http:
            client = Client(server, http)
            access = Access("n1", server.mcp_url.removesuffix("/mcp"), server.key, secret)
            return {
                "waiting says": await _measure_says(client, plan),
                "stored events": await _measure_next(client, access, plan),
            }


def _in_turn(sizes: Sequence[int], rounds: int) -> Iterator[int]:
    """Up, then down, so that a drift of the machine falls on all alike."""
    for number in range(rounds):
        yield from reversed(sizes) if number % 2 else sizes


def _has_news(result: Json) -> bool:
    return result["type"] != "timeout" or "more" in result or "reconnect" in result


async def _measure_says(client: Client, plan: Plan) -> Samples:
    samples: Samples = defaultdict(lambda: defaultdict(list))
    created, sentences = await client.call("create_call"), client.server.sentences
    async with dial(whip_url(created["human_url"])) as caller, client.page(created["human_url"]) as page:
        ada, bob = [await client.join(created["operator_invite_url"], label) for label in ("Ada", "Bob")]
        for size in _in_turn(plan.says, plan.rounds):
            began = time.monotonic()
            # All but the last are Ada's, each so long that the queue hardly shrinks while it is measured.
            for _ in range(size - 1):
                await client.call("say", session=ada, text=" ".join(islice(sentences, 4)))
            await client.call("say", session=bob, text=next(sentences))
            if not await caller.first_sound(time.monotonic(), WAIT_S):
                raise UsageError("The call that should be speaking is silent.")
            await asyncio.sleep(began + plan.settling_s - time.monotonic())
            for name, ms in (await _processor_ms_per_s(client.server.pid, plan.speaking_s)).items():
                samples[f"speaking, {name} (processor ms per s)"][size].append(ms)
            # Urgent says come last, since they set off synthesis, which slows whatever runs beside it.
            for mode in ("overwrite", "revise", "append", "urgent"):
                for _ in range(plan.requests):
                    await client.call("say", session=bob, text=next(sentences), mode=mode)
                    samples[f"say, {mode} (ms)"][size].append(client.last_ms)
                    if mode in ("append", "urgent"):
                        await client.call("say", session=bob, text=next(sentences), mode="overwrite")
            # A turn empties the queue. Until an agent has read it, its says would be held.
            await page.type("Thank you both.")
            for session in (ada, bob):
                while _has_news(await client.call("next", session=session, timeout=0)):
                    pass
    return samples


async def _processor_ms_per_s(pid: int, seconds: float) -> dict[str, float]:
    def used_s() -> tuple[float, float]:
        process = psutil.Process(pid)
        main, whole = min(process.threads(), key=lambda thread: thread.id != pid), process.cpu_times()
        return main.user_time + main.system_time, whole.user + whole.system

    before, began = used_s(), time.monotonic()
    await asyncio.sleep(seconds)
    after, took_s = used_s(), time.monotonic() - began
    names = "event loop", "whole server"
    return {name: (end - start) * 1000 / took_s for name, start, end in zip(names, before, after, strict=True)}


async def _store_calls(folder: Path, sizes: Sequence[int]) -> None:
    with closing(Store(folder / "calls.db")) as store:
        for size in sizes:
            for seq, event in enumerate(_history(size), 1):
                store.write(f"n1-log{size}", ev.Entry(seq, time.time(), event))
        await store.written()


def talk(agent: str, turn: int) -> list[ev.Event]:
    """A turn that is stored at this place of a log, and the agent's answer."""
    return [
        ev.Turn("How is the build doing?", agent),
        ev.Delivered(agent, turn),
        ev.SayQueued(agent, ANSWER, id=f"{turn:016x}"),
        ev.SayMoved(turn + 2, "speaking", 0, agent),
        ev.SayMoved(turn + 2, "spoken", len(ANSWER), agent),
    ]


def _history(size: int) -> list[ev.Event]:
    """The person has talked with Bob, and Ada has read none of it."""
    events: list[ev.Event] = [ev.Created("en"), ev.PersonCame()]
    events += [ev.AgentJoined(label, label, label, seat=seat) for seat, label in enumerate(("Bob", "Ada"))]
    while len(events) + 6 <= size:
        events += [*talk("Bob", len(events) + 1), ev.Overheard("Bob", "Bob", "", ANSWER)]
    return events + [ev.ActivityPosted("Bob", "Working")] * (size - len(events))


async def _measure_next(client: Client, access: Access, plan: Plan) -> Samples:
    samples: Samples = defaultdict(lambda: defaultdict(list))
    async with AsyncExitStack() as stack:
        calls: dict[int, tuple[_Page, str]] = {}
        for size in plan.events:
            page = await stack.enter_async_context(client.page(access.link(f"n1-log{size}", "person")))
            calls[size] = page, await client.join(access.link(f"n1-log{size}", "operator"), "Ada")
        cursors: dict[int, str] = {}
        catching_up: dict[int, list[float]] = {size: [] for size in calls}

        async def ask(size: int, with_after: bool) -> Json:
            after = cursors[size] if with_after else ""
            result = await client.call("next", session=calls[size][1], timeout=0, after=after)
            cursors[size] = result["cursor"]
            return result

        for size in calls:
            while _has_news(await ask(size, False)):
                catching_up[size].append(client.last_ms)
        numbers = count()
        for size in _in_turn(plan.events, min(TURNS, plan.rounds * plan.requests)):
            for with_after, how in ((True, "with `after`"), (False, "without")):
                await calls[size][0].type(text := f"Ada, this is number {next(numbers)}.")
                if (await ask(size, with_after)).get("text") != text:
                    raise UsageError("`next` did not deliver the turn that was typed.")
                samples[f"next, a turn, {how} (ms)"][size].append(client.last_ms)
                for _ in range(plan.rounds):
                    await ask(size, with_after)
                    samples[f"next, timeout 0, {how} (ms)"][size].append(client.last_ms)
    for size, times in catching_up.items():
        samples["catching up on the whole log, slowest `next` (ms)"][size].append(max(times))
    return samples


def conclude(parts: Mapping[str, Samples], setup: Mapping[str, object], folder: Path) -> None:
    saved: Json = {"setup": setup}
    for part, samples in parts.items():
        # Processor time is counted in ticks of 10 ms, which a median would not smooth.
        figures = {
            name: {size: (mean if "processor" in name else median)(values) for size, values in sorted(by_size.items())}
            for name, by_size in samples.items()
        }
        sizes = [*next(iter(figures.values()))]
        rows = [[part, *(f"{size:,}" for size in sizes), "last ÷ first"]]
        for name, ms in figures.items():
            ratio = f"{ms[sizes[-1]] / ms[sizes[0]]:.2f}" if ms[sizes[0]] else "-"
            rows.append([name, *(f"{value:.2f}" for value in ms.values()), ratio])
        print(report.markdown(rows), end="\n\n")
        saved[part] = {"figures": figures, "samples": samples}
    report.write(folder, "queues", saved)
