"""`sayline bench starting`: whether the server starts more slowly with a million stored events."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import aiohttp

from ..cli.settings import Settings
from ..signaling.calls import events as ev
from ..signaling.storage.database import migrate
from ..signaling.storage.rows import row_of
from . import own, report
from .queues import Client, talk

Samples = dict[str, defaultdict[str, list[float]]]
"""Seconds, by spread and figure."""

EVENTS = 1_000_000
ROUNDS = 3
HOME = "n1-home"
# The last before snapshots.
OLD_FORMAT = 4
STARTS = ("first start", "later start")


class Spread(NamedTuple):
    """How the events are shared out. With no rooms there are none."""

    rooms: Sequence[str]
    visits: int
    ends: bool


def spreads(events: int) -> dict[str, Spread]:
    return {
        "empty": Spread([], 0, True),
        "home visits of 100 events": Spread([HOME], events // 100, True),
        "one home visit, ended": Spread([HOME], 1, True),
        "one home visit, open": Spread([HOME], 1, False),
        "ended calls of 100 events": Spread([f"n1-{number:012x}" for number in range(events // 100)], 1, True),
        "16 open calls": Spread([f"n1-{number:012x}" for number in range(16)], 1, False),
    }


def _call(room: str, spread: Spread, size: int) -> Iterator[ev.Event]:
    yield ev.Created("en", home=room == HOME)
    talks = round((size // spread.visits - 3) / 5)
    for after in islice(count(1, 2 + 5 * talks + spread.ends), spread.visits):
        yield from (ev.PersonCame(), ev.AgentJoined(f"a{after}", "Ada", f"{after:064x}"))
        for turn in islice(count(after + 3, 5), talks):
            yield from talk(f"a{after}", turn)
        if spread.ends:
            yield ev.Ended("hung_up")


def store(path: Path, spread: Spread, events: int) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        migrate(db, to=OLD_FORMAT)
        for room in spread.rooms:
            call = enumerate(_call(room, spread, events // len(spread.rooms)), 1)
            rows = (row_of(room, ev.Entry(seq, time.time(), event)) for seq, event in call)
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)


async def measure(settings: Settings, rounds: int) -> Samples:
    chosen = spreads(EVENTS)
    samples: Samples = {name: defaultdict(list) for name in chosen}
    with tempfile.TemporaryDirectory() as scratch:
        for name, spread in chosen.items():
            store(Path(scratch, name), spread, EVENTS)
        # In turn, so that a drift of the machine falls on all alike.
        for name, spread in [*chosen.items()] * rounds:
            with tempfile.TemporaryDirectory() as folder:
                with Path(shutil.copy(Path(scratch, name), Path(folder, "calls.db"))).open("rb+") as copy:
                    # Or the server's first write would wait for all of the copy to reach the disk.
                    os.fsync(copy)
                for start in STARTS:
                    ready_s, answered_s = await _start(settings, folder, [HOME] if spread.ends else spread.rooms)
                    samples[name][f"{start}, ready"].append(ready_s)
                    samples[name][f"{start}, call answers"].append(answered_s)
    return samples


async def _start(settings: Settings, folder: str, rooms: Sequence[str]) -> tuple[float, float]:
    """Only the first room is timed. With the rest, a later start finds what a minute of running leaves."""
    began = time.perf_counter()
    async with own.start(settings, more_flags={"data-dir": folder}) as server, aiohttp.ClientSession() as http:
        times = [time.perf_counter() - began]
        for room in rooms:
            await Client(server, http).call("conversation", action="status", room=room)
            times.append(time.perf_counter() - began)
    return times[0], times[1]


def conclude(samples: Samples, setup: Mapping[str, object], folder: Path) -> None:
    medians = {name: {figure: median(times) for figure, times in each.items()} for name, each in samples.items()}
    empty = medians["empty"]
    rows = [["seconds (÷ empty)", *empty]]
    rows += [
        [name, *(f"{s:.2f} ({s / empty[figure]:.2f})" for figure, s in each.items())] for name, each in medians.items()
    ]
    print(report.markdown(rows))
    report.write(folder, "starting", {"setup": setup, "figures": medians, "samples": samples})
