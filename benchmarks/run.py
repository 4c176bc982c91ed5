"""`sayline bench`: gets the clips, starts the systems, measures and reports."""

import argparse
import os
import platform
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import partial

from ..cli.settings import Settings, UsageError
from ..pipeline.engines.cache import ModelStore
from ..pipeline.engines.parakeet.model import Parakeet
from ..pipeline.engines.piper.model import Piper
from . import (
    announcing,
    browser,
    capacity,
    corpus,
    endings,
    floor,
    latency,
    load,
    network,
    own,
    queues,
    report,
    soak,
    starting,
    stdio,
    turns,
    voicebot,
    words,
)
from .peers import pipecat
from .reference import Reference


async def run(flags: argparse.Namespace, settings: Settings) -> None:
    parts = words.PARTS if flags.benchmark == "words" else turns.PARTS
    if unknown := [part for part in flags.only if part not in parts]:
        raise UsageError(f"--only: there is no part {unknown[0]!r}, only {', '.join(parts)}.")
    try:
        flags.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"--out: {flags.out} cannot be made a folder: {error.strerror}.") from None
    store = ModelStore(settings.cache_dir)
    setup = {
        "speech": "recorded" if flags.corpus else "synthesised",
        "recogniser": "parakeet" if settings.uses_parakeet else "whisper",
        "whisper": settings.whisper,
        "voice": settings.voices["en"],
        "platform": platform.platform(),
        "cores": os.cpu_count(),
    }
    match flags.benchmark:
        case "soak":
            async with own.start(settings) as server:
                calls, minutes = flags.limit or soak.CALLS, flags.minutes or soak.MINUTES
                runs = await soak.measure(server, _person(settings, store), calls, minutes)
            soak.conclude(runs, setup, flags.out)
        case "queues":
            plan = queues.Plan(rounds=flags.limit or queues.ROUNDS)
            queues.conclude(await queues.measure(settings, plan), setup, flags.out)
        case "starting":
            starting.conclude(await starting.measure(settings, flags.limit or starting.ROUNDS), setup, flags.out)
        case "endings":
            model = Parakeet(store.parakeet(), settings.parakeet_threads)
            endings.measure(model, _clips(flags, endings.SETS, flags.limit, settings, store), setup, flags.out)
        case "capacity":
            clips = capacity.choose(_clips(flags, latency.SETS, None, settings, store), flags.limit)
            found = await capacity.measure(_starts(flags, settings), clips, flags.calls or capacity.CALLS)
            capacity.conclude(found, setup, flags.out)
        case _:
            print(report.table(results := await _results(flags, settings, store)))
            report.save(flags.benchmark, results, setup, flags.out)


async def _results(flags: argparse.Namespace, settings: Settings, store: ModelStore) -> dict[str, report.Result]:
    if flags.benchmark == "voicebot":
        async with own.start(settings, llm=True) as server:
            return await voicebot.measure(server, _person(settings, store), flags.limit)
    if flags.benchmark == "announcing":
        async with own.start(settings) as server:
            return await announcing.measure(server, flags.limit)
    if flags.benchmark == "words":
        voices = [Piper(store.voice(name)) for name in settings.all_voices["en"][:2]]
        clips = _clips(flags, words.SETS, flags.limit, settings, store, whole=True)
        timed = _clips(flags, latency.SETS, flags.limit or words.DELAY_CLIPS, settings, store)
        return await words.measure(settings, clips, timed, voices, flags.only or words.PARTS, flags.limit)
    if flags.benchmark == "stdio":
        return await stdio.measure(settings, flags.limit)
    sets = {"turns": turns.SETS, "load": load.SETS}.get(flags.benchmark, latency.SETS)
    clips = _clips(flags, sets, flags.limit, settings, store)
    if flags.benchmark == "floor":
        return await floor.measure(settings, store, clips)
    async with AsyncExitStack() as stack:
        systems = [await stack.enter_async_context(start()) for start in _starts(flags, settings)]
        if flags.benchmark == "network":
            return await network.measure(systems[0], clips)
        if flags.benchmark == "load":
            return await load.measure([each for each in systems if isinstance(each, own.Sayline)], clips)
        if flags.benchmark == "browser" and isinstance(systems[0], own.Sayline):
            return await browser.measure(systems[0], clips)
        if flags.benchmark == "latency":
            return await latency.measure(systems, clips)
        return await turns.measure(systems, clips, Reference(store.whisper(settings.whisper)), flags.only)


def _person(settings: Settings, store: ModelStore) -> Piper:
    return Piper(store.voice(settings.all_voices["en"][-1]))


def _clips(
    flags: argparse.Namespace,
    sets: Sequence[str],
    limit: int | None,
    settings: Settings,
    store: ModelStore,
    whole: bool = False,
) -> list[corpus.Clip]:
    if flags.corpus:
        return corpus.recorded(flags.corpus, sets, limit, whole)
    return corpus.synthesised(Piper(store.voice(settings.voices["en"])), sets, limit)


def _starts(flags: argparse.Namespace, settings: Settings) -> list[capacity.Start]:
    peers: dict[str, capacity.Start] = {
        "pipecat": partial(pipecat.start, settings),
        "pipecat-parakeet": partial(pipecat.start, settings, with_parakeet=True),
        "worker": partial(own.start_with_worker, settings),
    }
    if flags.beside and not os.access(flags.beside, os.X_OK):
        raise UsageError(f"--beside: {flags.beside} is no program. Name the `sayline` of another installation.")
    beside = [partial(own.start, settings, program=flags.beside)] if flags.beside else []
    return [partial(own.start, settings), *beside, *(peers[name] for name in dict.fromkeys(flags.peer))]
