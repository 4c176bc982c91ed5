"""`sayline bench starting`: whether the server starts more slowly with a million stored events."""

import json
import os
import shutil
import sqlite3
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from statistics import median

import aiohttp

from ..cli.settings import Settings
from ..signaling.calls import events as ev
from ..signaling.storage.database import migrate
from ..signaling.storage.rows import Row, row_of
from . import own, report
from .queues import Client

Samples = dict[str, defaultdict[str, list[float]]]
"""Seconds, by spread and figure."""

EVENTS = 1_000_000
ROUNDS = 3
HOME = "n1-home"
# The last before snapshots.
OLD_FORMAT = 4
STARTS = ("first start", "later start")


def _visit(after: int, size: int, ends: bool) -> Iterator[ev.Event]:
    agent, answer = f"a{after}", "The build is ready now."
    yield from (ev.PersonCame(), ev.AgentJoined(agent, "Ada", f"{after:064x}"))
    for turn in range(after + 3, after + size - 4, 5):
        yield from (
            ev.Turn("How is the build doing?", agent),
            ev.Delivered(agent, turn),
            ev.SayQueued(agent, answer, id=f"{turn:016x}"),
            ev.SayMoved(turn + 2, "speaking", 0, agent),
            ev.SayMoved(turn + 2, "spoken", len(answer), agent),
        )
    if ends:
        yield ev.Ended("hung_up")


def _call(room: str, visits: int, size: int, ends: bool) -> Iterator[Row]:
    seq, now = 1, time.time()
    yield row_of(room, ev.Entry(seq, now, ev.Created("en", home=room == HOME)))
    for _ in range(visits):
        for event in _visit(seq, size, ends):
            yield row_of(room, ev.Entry(seq := seq + 1, now, event))


def _spreads(events: int) -> dict[str, tuple[Iterator[Row], str]]:
    """Each with the call that is then asked about."""

    def calls(count: int, ends: bool) -> Iterator[Row]:
        return (row for number in range(count) for row in _call(f"n1-{number:012x}", 1, events // count, ends))

    return {
        "empty": (iter(()), HOME),
        "home visits of 100 events": (_call(HOME, events // 100, 103, True), HOME),
        "one home visit, ended": (_call(HOME, 1, events, True), HOME),
        "one home visit, open": (_call(HOME, 1, events, False), HOME),
        "ended calls of 100 events": (calls(events // 100, True), HOME),
        "16 open calls": (calls(16, False), f"n1-{0:012x}"),
    }


def _store(path: Path, rows: Iterator[Row]) -> None:
    with closing(sqlite3.connect(path)) as db:
        migrate(db, to=OLD_FORMAT)
        with db:
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)


async def measure(settings: Settings, rounds: int = ROUNDS, events: int = EVENTS) -> Samples:
    spreads = _spreads(events)
    samples: Samples = {name: defaultdict(list) for name in spreads}
    with tempfile.TemporaryDirectory() as scratch:
        for name, (rows, _) in spreads.items():
            _store(Path(scratch, name), rows)
        # In turn, so that a drift of the machine falls on all alike.
        for name in [*spreads] * rounds:
            with tempfile.TemporaryDirectory() as folder:
                with Path(shutil.copy(Path(scratch, name), Path(folder, "calls.db"))).open("rb+") as copy:
                    # Or the server's first write would wait for all of the copy to reach the disk.
                    os.fsync(copy)
                for start in STARTS:
                    ready_s, answered_s = await _start(settings, Path(folder), spreads[name][1])
                    samples[name][f"{start}, ready"].append(ready_s)
                    samples[name][f"{start}, call answers"].append(answered_s)
    return samples


async def _start(settings: Settings, folder: Path, room: str) -> tuple[float, float]:
    began = time.perf_counter()
    async with own.start(settings, more_flags={"data-dir": folder}) as server, aiohttp.ClientSession() as http:
        ready_s, client = time.perf_counter() - began, Client(server, http)
        await client.call("conversation", action="status", room=room)
        answered_s = time.perf_counter() - began
        # So that the later start finds what a server leaves that has run for a minute.
        if room != HOME:
            for number in range(16):
                await client.call("conversation", action="status", room=f"n1-{number:012x}")
    return ready_s, answered_s


def conclude(samples: Samples, setup: Mapping[str, object], folder: Path) -> None:
    medians = {name: {figure: median(times) for figure, times in each.items()} for name, each in samples.items()}
    empty = medians["empty"]
    rows = [["seconds (÷ empty)", *empty]]
    rows += [
        [name, *(f"{s:.2f} ({s / empty[figure]:.2f})" for figure, s in each.items())] for name, each in medians.items()
    ]
    print(report.markdown(rows), end="\n\n")
    saved = {"setup": setup, "figures": medians, "samples": samples}
    (file := folder / "starting.json").write_text(json.dumps(saved, indent=2), "utf-8")
    print("Saved:", file)
