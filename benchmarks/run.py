"""`sayline bench`: gets the clips, starts the systems, measures and reports."""

import os
import platform
from contextlib import AsyncExitStack
from pathlib import Path

from ..cli.settings import Settings
from ..pipeline.engines.piper import Piper
from ..pipeline.engines.store import ModelStore
from . import corpus, latency, own, report
from .peers import pipecat
from .systems import System


async def run(
    name: str, settings: Settings, folder: Path | None, peer: str | None, limit: int | None, out: Path
) -> None:
    benchmark = {"latency": latency}[name]
    if folder:
        clips = corpus.recorded(folder, benchmark.SETS, limit)
    else:
        voice = Piper(ModelStore(settings.cache_dir).voice(settings.voices["en"]))
        clips = corpus.synthesised(voice, benchmark.SETS, limit)
    out.mkdir(parents=True, exist_ok=True)

    async with AsyncExitStack() as stack:
        systems: list[System] = [await stack.enter_async_context(own.start(settings))]
        if peer:
            systems.append(await stack.enter_async_context(pipecat.start(settings)))
        results = await benchmark.measure(systems, clips)

    setup = {
        "speech": "recorded" if folder else "synthesised",
        "whisper": settings.whisper,
        "voice": settings.voices["en"],
        "platform": platform.platform(),
        "cores": os.cpu_count(),
    }
    print(report.table(results))
    print("\nSaved:", *report.save(name, results, setup, out))
