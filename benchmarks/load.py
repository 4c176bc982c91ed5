"""`sayline bench load`: a call beside four busy loops, which stand for a build on the same machine."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict

import psutil

from . import stalls
from .caller import until
from .corpus import Clip
from .exchange import MEDIAN, Exchange, exchange, summed_up, warm_up
from .own import Sayline
from .report import Result
from .scoring import percentile_ms, word_errors
from .systems import Line, started

SETS = ("turns", "sentences", "dictation")
BUSY_LOOPS = 4
DICTATION_TIMEOUT_S = 10.0
_BUILD = f"""
import subprocess, sys
for loop in [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range({BUSY_LOOPS})]:
    loop.wait()
"""


async def measure(servers: Sequence[Sayline], clips: Sequence[Clip]) -> dict[str, Result]:
    return {server.name: await _measure(server, clips) for server in servers}


@asynccontextmanager
async def _building(apart: bool) -> AsyncGenerator[None]:
    async with started([sys.executable, "-c", _BUILD], os.environ, apart) as build:
        family = psutil.Process(build.pid)
        await until(lambda: len(family.children()) == BUSY_LOOPS, 10)
        try:
            yield
        finally:
            for loop in family.children():
                with suppress(psutil.NoSuchProcess):
                    loop.kill()


async def _measure(server: Sayline, clips: Sequence[Clip]) -> Result:
    turns = [clip for clip in clips if clip.set != "dictation"]
    dictations = sorted((clip for clip in clips if clip.set == "dictation"), key=lambda clip: len(clip.pcm))[:2]

    async def talk(line: Line) -> list[Exchange]:
        await warm_up(line, turns)
        return [await exchange(line, clip) for clip in turns]

    async with server.call() as line:
        quiet = await talk(line)
    # Linux shares the processor among sessions first, and a server that a client starts has its own.
    async with server.call() as line, _building(apart=True):
        apart = await talk(line)
    async with server.call() as line, _building(apart=False), stalls.watched() as stalled:
        before, frames_before = await server.metrics(), await server.frames()
        loaded = await talk(line)
        after, frames, by_machine = await server.metrics(), await server.frames(), await stalled()
    async with server.call() as line, _building(apart=False):
        line.answer_after_s, late_s, heard = None, list[float | None](), list[tuple[str, str]]()
        for clip in dictations:
            start = line.caller.speak(clip.pcm)
            await asyncio.sleep(start + clip.last_word_s + DICTATION_TIMEOUT_S - time.monotonic())
            await until(lambda: not line.caller.mouth.has_more, DICTATION_TIMEOUT_S)
            late_s.append(line.turns[-1].at - start - clip.last_word_s if line.heard_since(start) else None)
            heard.append((clip.text, line.heard_since(start)))

    quiet_ms, apart_ms = (percentile_ms([each.voice_to_voice_s for each in run], 50) for run in (quiet, apart))
    result, gaps = summed_up(loaded, {"in quiet, median (ms)": quiet_ms}), "sayline_voice_gaps_total"
    median = result.figures[MEDIAN]
    figures = {
        "times the quiet one": median and quiet_ms and round(median / quiet_ms, 2),
        "with the loops in another session, median (ms)": apart_ms,
        "gaps inside a phrase": after[gaps] - before[gaps] if gaps in after else None,
        "late frames (%)": round(100 * (frames[1] - frames_before[1]) / (frames[0] - frames_before[0]), 2),
        "late by the machine's own stalls (%)": by_machine,
        "a dictation is whole after, longest (ms)": percentile_ms(late_s, 100),
        "dictation: word errors (%)": word_errors(heard, "en") if heard else None,
    }
    return Result(result.figures | figures, result.stages_ms, [asdict(each) for each in (*quiet, *apart, *loaded)])
