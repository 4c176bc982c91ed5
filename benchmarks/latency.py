"""`sayline bench latency`: voice to voice with its stages, and `say` to first sound."""

import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict
from itertools import islice

from .corpus import Clip
from .exchange import ANSWER_OVER_S, ANSWER_TIMEOUT_S, STAGES, Exchange, exchange
from .report import Result
from .scoring import percentile_ms, word_errors
from .systems import Line, System, memory_mb, sentences

SETS = ("turns", "sentences")
MAX_SAYS = 20


async def measure(systems: Sequence[System], clips: Sequence[Clip]) -> dict[str, Result]:
    """The systems take each clip in turn, so a noisy spell of the machine falls on all alike."""
    async with AsyncExitStack() as stack:
        lines = [await stack.enter_async_context(system.call()) for system in systems]
        exchanges: list[list[Exchange]] = [[] for _ in systems]
        says: list[list[float | None]] = [[] for _ in systems]
        memory = [0] * len(systems)
        for line in lines:
            await exchange(line, clips[0])  # A warm-up, which does not count.
        for number, clip in enumerate(clips, 1):
            for index, line in enumerate(lines):
                exchanges[index].append(await exchange(line, clip))
                memory[index] = max(memory[index], memory_mb(systems[index].pid))
            times = ", ".join(
                f"{system.name} {done[-1].voice_to_voice_s} s" for system, done in zip(systems, exchanges, strict=True)
            )
            print(f"{number}/{len(clips)} {clip.name}: {times}", file=sys.stderr)
        # From further on than the answers that were used above.
        for text in islice(sentences(), 300, 300 + min(MAX_SAYS, len(clips))):
            for index, line in enumerate(lines):
                says[index].append(await say_to_sound(line, text))
    return {system.name: _result(exchanges[index], says[index], memory[index]) for index, system in enumerate(systems)}


async def say_to_sound(line: Line, text: str, mode: str = "append") -> float | None:
    reply = await line.say(text, mode)
    began = await line.caller.first_sound(reply.at, ANSWER_TIMEOUT_S)
    await line.caller.quiet_for(ANSWER_OVER_S)
    return began and began - reply.at


def _result(exchanges: Sequence[Exchange], says: Sequence[float | None], memory: int) -> Result:
    latencies = [each.voice_to_voice_s for each in exchanges]
    return Result(
        figures={
            "voice to voice, median (ms)": percentile_ms(latencies, 50),
            "voice to voice, p95 (ms)": percentile_ms(latencies, 95),
            "word errors (%)": word_errors([(each.said, each.heard) for each in exchanges], "en"),
            "clips": len(exchanges),
            "unanswered": latencies.count(None),
            "early starts": sum(each.early_start for each in exchanges),
            "talk-overs": sum(each.talk_over for each in exchanges),
            "say to first sound, median (ms)": percentile_ms(says, 50),
            "memory with one call (MB)": memory,
        },
        stages_ms={
            stage: percentile_ms([each.stages_s[stage] for each in exchanges if each.stages_s], 50) or 0
            for stage in STAGES
        },
        details=[asdict(each) for each in exchanges],
    )
