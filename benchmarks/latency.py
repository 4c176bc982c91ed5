"""`sayline bench latency`: voice to voice with its stages, and `say` to first sound."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from .corpus import Clip
from .exchange import ANSWER_OVER_S, ANSWER_TIMEOUT_S, Exchange, exchange, summed_up, warm_up
from .own import Sayline
from .report import Result
from .scoring import percentile_ms
from .systems import Line, System, memory_mb

SETS = ("turns", "sentences")
ROUND_CLIPS, ROUND_SAYS = 22, 8
# A real agent thinks, which hides any hold on its answer. Every second clip is played again for such a one.
THINKS_S = 1.0


@dataclass
class _Run:
    exchanges: list[Exchange] = field(default_factory=list[Exchange])
    shares: list[float | None] = field(default_factory=list[float | None])
    says: list[float | None] = field(default_factory=list[float | None])
    memory_mb: int = 0


async def measure(systems: Sequence[System], clips: Sequence[Clip]) -> dict[str, Result]:
    """The systems take turns in rounds, so that a noisy spell of the machine falls on all alike.

    Only one has a call open at a time: even a silent call takes a share of two cores from the other.
    """
    runs = {system.name: _Run() for system in systems}
    for first in range(0, len(clips), ROUND_CLIPS):
        for system in systems:
            run, batch = runs[system.name], clips[first : first + ROUND_CLIPS]
            async with system.call() as line:
                await warm_up(line, clips)
                for clip in batch:
                    run.exchanges.append(done := await exchange(line, clip))
                    print(
                        f"{system.name} {len(run.exchanges)}/{len(clips)}: {done.voice_to_voice_s} s", file=sys.stderr
                    )
                    # Later rounds would also count what a system keeps of its earlier calls.
                    if not first:
                        run.memory_mb = max(run.memory_mb, round(memory_mb(system.pid)))
                for text in islice(system.sentences, min(ROUND_SAYS, len(batch))):
                    run.says.append(await say_to_sound(line, text))
                line.answer_after_s = THINKS_S
                for clip in batch[::2] if isinstance(system, Sayline) else ():
                    took_s = (await exchange(line, clip)).voice_to_voice_s
                    run.shares.append(took_s and took_s - THINKS_S)
    return {name: _result(run) for name, run in runs.items()}


async def say_to_sound(line: Line, text: str) -> float | None:
    reply = await line.say(text)
    began = await line.caller.first_sound(reply.at, ANSWER_TIMEOUT_S)
    await line.caller.quiet_for(ANSWER_OVER_S)
    return began and began - reply.at


def _result(run: _Run) -> Result:
    figures = {
        "clips": len(run.exchanges),
        "early starts": sum(each.early_start for each in run.exchanges),
        "talk-overs": sum(each.talk_over for each in run.exchanges),
        "the line's share, median (ms)": percentile_ms(run.shares, 50),
        "say to first sound, median (ms)": percentile_ms(run.says, 50),
        "memory with one call (MB)": run.memory_mb,
    }
    return summed_up(run.exchanges, figures)
