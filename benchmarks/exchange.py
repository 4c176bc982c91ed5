"""One clip played into a call, and what came of it."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from ..media.audio import FRAME_S
from .caller import until
from .corpus import Clip
from .report import Result
from .scoring import percentile_ms, word_errors
from .systems import Line

ANSWER_TIMEOUT_S = 10.0
# Longer than any silence inside an answer.
ANSWER_OVER_S = 0.7
SECOND_ANSWER_S = 2.0
TALK_OVER_S = 0.3
STAGES = ("noticing the pause", "recognition", "judging the turn", "agent", "synthesis", "holding back, delivery")
MEDIAN, P95 = "voice to voice, median (ms)", "voice to voice, p95 (ms)"


@dataclass(frozen=True)
class Exchange:
    clip: str
    set: str
    said: str
    heard: str
    voice_to_voice_s: float | None
    """None if no answer came."""
    overlap_s: float
    """How much of an answer was heard inside the person's turn."""
    stages_s: dict[str, float] | None

    @property
    def early_start(self) -> bool:
        return self.overlap_s > 0

    @property
    def talk_over(self) -> bool:
        return self.overlap_s > TALK_OVER_S


async def exchange(line: Line, clip: Clip) -> Exchange:
    caller = line.caller
    start = caller.speak(clip.pcm)
    first_word, last_word = start + clip.first_word_s, start + clip.last_word_s
    await asyncio.sleep(last_word - time.monotonic())

    # The answer that counts is the one to the whole turn, not the tail of one that began too soon.
    def answer_began() -> float | None:
        replied = next((reply.at for reply in line.replies if reply.at > last_word), None)
        return next(iter(caller.sounds(replied)), None) if replied else None

    await until(answer_began, ANSWER_TIMEOUT_S)
    # A system that split the turn answers twice, and its second answer must not fall into the next clip.
    await caller.quiet_for(max(ANSWER_OVER_S, min(time.monotonic() - last_word, SECOND_ANSWER_S)))
    await until(lambda: not line.replies or line.replies[-1].synthesis_s is not None, 1.5)

    began = answer_began()
    stages = None
    if began:
        turn = next(turn for turn in reversed(line.turns) if turn.at < began)
        reply = next(reply for reply in reversed(line.replies) if reply.at < began)
        marks = (turn.recognition_began, turn.recognition_ended, turn.at, reply.at, reply.at + (reply.synthesis_s or 0))
        stages = {
            stage: round(end - begin, 4)
            for stage, begin, end in zip(STAGES, (last_word, *marks), (*marks, began), strict=True)
        }
    inside = caller.sounds(first_word, last_word)
    return Exchange(
        clip.name,
        clip.set,
        clip.text,
        line.heard_since(start),
        voice_to_voice_s=began and round(began - last_word, 4),
        overlap_s=round(len(inside) * FRAME_S, 2),
        stages_s=stages,
    )


async def warm_up(line: Line, clips: Sequence[Clip]) -> None:
    await exchange(line, min(clips, key=lambda clip: len(clip.pcm)))


def summed_up(done: Sequence[Exchange], more_figures: Mapping[str, float | None]) -> Result:
    latencies = [each.voice_to_voice_s for each in done]
    figures = {
        MEDIAN: percentile_ms(latencies, 50),
        P95: percentile_ms(latencies, 95),
        "word errors (%)": word_errors([(each.said, each.heard) for each in done], "en"),
        "unanswered": latencies.count(None),
    }
    stages = {name: percentile_ms([each.stages_s[name] for each in done if each.stages_s], 50) or 0 for name in STAGES}
    return Result({**figures, **more_figures}, stages, [asdict(each) for each in done])
