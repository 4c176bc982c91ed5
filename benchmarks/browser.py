"""`sayline bench browser`: voice to voice from Chromium's microphone track to the track that it plays."""

import asyncio
import time
from collections.abc import Sequence

import numpy as np

from ..cli.settings import UsageError
from . import chromium
from .caller import RATE_HZ, SOUND_RMS
from .corpus import Clip
from .exchange import MEDIAN, P95
from .own import Sayline
from .report import Result
from .scoring import percentile_ms

# For the call to connect, and for an answer to come and end.
FIRST_CLIP_S, ANSWER_S = 4.0, 4.5


async def measure(server: Sayline, clips: Sequence[Clip]) -> dict[str, Result]:
    if not chromium.is_at_hand():
        raise UsageError("This benchmark needs Playwright and Chromium. `make browser` installs them.")
    parts = [np.zeros(round(FIRST_CLIP_S * RATE_HZ), np.float32)]
    parts += [np.pad(clip.pcm, (0, round(ANSWER_S * RATE_HZ))) for clip in clips]
    pcm, begins_s = np.concatenate(parts), np.cumsum([len(part) for part in parts]) / RATE_HZ
    async with server.browser_call(pcm) as (_, tab):
        await tab.page.evaluate("notePower()")
        await asyncio.sleep(tab.start + begins_s[-1] - time.monotonic())
        sent, heard = np.array(await tab.page.evaluate("power"))

    size = round(chromium.BLOCK_S * RATE_HZ)
    played = np.mean(pcm[: len(pcm) // size * size].reshape(-1, size) ** 2, axis=1)
    delays: list[float | None] = []
    for clip, begin_s in zip(clips, begins_s, strict=False):
        # Clip by clip, since the microphone's clock and the graph's drift apart.
        first, blocks = round(begin_s / chromium.BLOCK_S), len(clip.pcm) // size
        since = max(0, first - round(FIRST_CLIP_S / chromium.BLOCK_S))
        shape = np.sqrt(played[first : first + blocks])
        fits = np.correlate(np.sqrt(sent[since : first + blocks]), shape - shape.mean())
        last_word = since + int(np.argmax(fits)) + round(clip.last_word_s / chromium.BLOCK_S)
        loud = np.flatnonzero(heard[last_word : last_word + round(ANSWER_S / chromium.BLOCK_S)] > SOUND_RMS**2)
        delays.append(float(loud[0]) * chromium.BLOCK_S if len(loud) else None)
    figures = {MEDIAN: percentile_ms(delays, 50), P95: percentile_ms(delays, 95), "unanswered": delays.count(None)}
    details = [{"clip": clip.name, "voice_to_voice_s": delay} for clip, delay in zip(clips, delays, strict=True)]
    return {"in Chromium": Result({**figures, "clips": len(clips)}, details=details)}
