"""`sayline bench`: gets the clips, starts the systems, measures and reports."""

import os
import platform
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..cli.settings import Settings, UsageError
from ..pipeline.engines.cache import ModelStore
from ..pipeline.engines.piper.model import Piper
from . import (
    announcing,
    capacity,
    capacity_report,
    corpus,
    floor,
    latency,
    network,
    own,
    queues,
    report,
    soak,
    starting,
    stdio,
    turns,
    voicebot,
)
from .peers import pipecat
from .reference import Reference


@dataclass(frozen=True)
class Request:
    name: str
    corpus: Path | None
    peer: str | None
    limit: int | None
    out: Path
    parts: Sequence[str] = ()
    minutes: float | None = None
    calls: Sequence[int] | None = None


async def run(request: Request, settings: Settings) -> None:
    if unknown := [part for part in request.parts if part not in turns.PARTS]:
        raise UsageError(f"--only: there is no part {unknown[0]!r}, only {', '.join(turns.PARTS)}.")
    try:
        request.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"--out: {request.out} cannot be made a folder: {error.strerror}.") from None
    store = ModelStore(settings.cache_dir)
    setup = {
        "speech": "recorded" if request.corpus else "synthesised",
        "whisper": settings.whisper,
        "voice": settings.voices["en"],
        "platform": platform.platform(),
        "cores": os.cpu_count(),
    }
    if request.name == "soak":
        person = Piper(store.voice(settings.all_voices["en"][-1]))
        async with own.start(settings) as server:
            runs = await soak.measure(server, person, request.limit or soak.CALLS, request.minutes or soak.MINUTES)
        soak.conclude(runs, setup, request.out)
        return
    if request.name == "queues":
        plan = queues.Plan(rounds=request.limit or queues.ROUNDS)
        queues.conclude(await queues.measure(settings, plan), setup, request.out)
        return
    if request.name == "starting":
        starting.conclude(await starting.measure(settings, request.limit or starting.ROUNDS), setup, request.out)
        return
    if request.name == "capacity":
        clips = capacity.choose(_clips(request, latency.SETS, None, settings, store), request.limit)
        found = await capacity.measure(_starts(request, settings), clips, request.calls or capacity.CALLS)
        capacity_report.conclude(found, setup, request.out)
        return
    if request.name == "floor":
        results = await floor.measure(settings, store, _clips(request, latency.SETS, request.limit, settings, store))
    elif request.name == "voicebot":
        person = Piper(store.voice(settings.all_voices["en"][-1]))
        async with own.start(settings, llm=True) as server:
            results = await voicebot.measure(server, person, request.limit)
    elif request.name == "announcing":
        async with own.start(settings) as server:
            results = await announcing.measure(server, request.limit)
    elif request.name == "stdio":
        results = await stdio.measure(settings, request.limit)
    else:
        results = await _on_clips(request, settings, store)
    print(report.table(results))
    print("\nSaved:", *report.save(request.name, results, setup, request.out))


async def _on_clips(request: Request, settings: Settings, store: ModelStore) -> dict[str, report.Result]:
    sets = turns.SETS if request.name == "turns" else latency.SETS
    clips = _clips(request, sets, request.limit, settings, store)
    async with AsyncExitStack() as stack:
        systems = [await stack.enter_async_context(start()) for start in _starts(request, settings)]
        if request.name == "network":
            return await network.measure(systems[0], clips)
        if request.name == "latency":
            return await latency.measure(systems, clips)
        return await turns.measure(systems, clips, Reference(store.whisper(settings.whisper)), request.parts)


def _clips(
    request: Request, sets: Sequence[str], limit: int | None, settings: Settings, store: ModelStore
) -> list[corpus.Clip]:
    if request.corpus:
        return corpus.recorded(request.corpus, sets, limit)
    return corpus.synthesised(Piper(store.voice(settings.voices["en"])), sets, limit)


def _starts(request: Request, settings: Settings) -> list[capacity.Start]:
    return [partial(own.start, settings), *[partial(pipecat.start, settings)] * bool(request.peer)]
