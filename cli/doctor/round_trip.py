"""Speaks a sentence with the configured engines, and listens to it."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import AsyncExitStack
from typing import Any, cast

import numpy as np
import soxr

from ...pipeline.engines.clips.adapter import transcribe
from ...pipeline.engines.protocols import HEARD_RATE_HZ, SILENT_BELOW, SPOKEN_RATE_HZ, Hints, ModelError
from ...pipeline.engines.scheduling.scheduler import Urgency
from ...pipeline.language import LANGUAGES
from ..assembly import load_engines
from ..settings import Settings
from .finding import Finding, failure, ok

# Every voice reads these in its own language. They may come back as words, so any words will do.
DIGITS = "1, 2, 3, 4, 5."
MARGIN_SAMPLES = HEARD_RATE_HZ // 4


def check(settings: Settings) -> Iterator[Finding]:
    sentence = LANGUAGES[settings.lang].test_sentence if settings.lang in LANGUAGES else ""
    said = sentence or DIGITS
    try:
        heard = asyncio.run(_speak_and_hear(settings, said))
    except ModelError as error:
        yield failure(str(error))
        return
    expected, words = _words(sentence), _words(heard)
    if words and 2 * len(expected & words) >= len(expected):
        yield ok(f"Said {said!r} and heard {heard!r}")
    else:
        yield failure(
            f"Said {said!r} but heard {heard!r}. Check that the voice and the recogniser are for the language "
            f"{settings.lang!r}, or try the default of each in turn."
        )


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


async def _speak_and_hear(settings: Settings, text: str) -> str:
    async with AsyncExitStack() as stack:
        first_voice_only = settings.model_copy(update={"more_voices": {settings.lang: []}})
        engines = await load_engines(first_voice_only, stack, fetch=False)
        voice, steps = await engines.voice(settings.lang), engines.scheduler.steps
        chunks = [
            chunk.pcm async for chunk in steps(voice.synthesise(text.split(), 1.0), Urgency(0, model="synthesiser"))
        ]
        if not any(np.any(np.abs(pcm) > SILENT_BELOW) for pcm in chunks):
            raise ModelError("The voice makes no sound. Choose another.")
        pcm = cast(Any, soxr).resample(np.concatenate(chunks), SPOKEN_RATE_HZ, HEARD_RATE_HZ)
        clip, hints = np.pad(pcm, MARGIN_SAMPLES), Hints(settings.lang)
        return (await transcribe(engines.recogniser, engines.scheduler, clip, hints, Urgency(0))).text
