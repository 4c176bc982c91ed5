"""`sayline bench load`: a call beside four busy loops, which stand for a build on the same machine."""

import asyncio
import os
import sys
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict

from .caller import until
from .corpus import Clip
from .exchange import MEDIAN, P95, exchange, summed_up, warm_up
from .own import Sayline
from .report import Result
from .scoring import percentile_ms, word_errors
from .systems import started

SETS = ("turns", "sentences", "dictation")
BUSY_LOOPS = 4
DICTATION_TIMEOUT_S = 10.0


async def measure(servers: Sequence[Sayline], clips: Sequence[Clip]) -> dict[str, Result]:
    return {server.name: await _measure(server, clips) for server in servers}


async def _measure(server: Sayline, clips: Sequence[Clip]) -> Result:
    turns = [clip for clip in clips if clip.set != "dictation"]
    dictations = sorted((clip for clip in clips if clip.set == "dictation"), key=lambda clip: len(clip.pcm))[:2]
    async with server.call() as line:
        await warm_up(line, turns)
        quiet = [await exchange(line, clip) for clip in turns]
    async with server.call() as line, AsyncExitStack() as stack:
        await warm_up(line, turns)
        for _ in range(BUSY_LOOPS):
            await stack.enter_async_context(started([sys.executable, "-c", "while True: pass"], os.environ))
        before = await server.metrics()
        loaded = [await exchange(line, clip) for clip in turns]
        after = await server.metrics()
        line.answer_after_s, late_s, heard = None, list[float | None](), list[tuple[str, str]]()
        for clip in dictations:
            start = line.caller.speak(clip.pcm)
            await asyncio.sleep(start + clip.last_word_s + DICTATION_TIMEOUT_S - time.monotonic())
            await until(lambda: not line.caller.mouth.has_more, DICTATION_TIMEOUT_S)
            late_s.append(line.turns[-1].at - start - clip.last_word_s if line.heard_since(start) else None)
            heard.append((clip.text, line.heard_since(start)))

    def counted(name: str) -> int | None:
        return after[name] - before[name] if name in after else None

    quiet_ms = percentile_ms([each.voice_to_voice_s for each in quiet], 50)
    result = summed_up(loaded, {"in quiet, median (ms)": quiet_ms})
    median = result.figures[MEDIAN]
    figures = {
        "times the quiet one": median and quiet_ms and round(median / quiet_ms, 2),
        f"in quiet, {P95}": percentile_ms([each.voice_to_voice_s for each in quiet], 95),
        "gaps inside a phrase": counted("sayline_voice_gaps_total"),
        "frames skipped": counted("sayline_frames_skipped_total"),
        "frames late": counted("sayline_frames_late_total"),
        "frames": counted("sayline_frames_sent_total"),
        "a dictation is whole after, longest (ms)": percentile_ms(late_s, 100),
        "dictation: word errors (%)": word_errors(heard, "en") if heard else None,
    }
    return Result(result.figures | figures, result.stages_ms, [asdict(each) for each in (*quiet, *loaded)])
