"""`sayline bench voicebot`: how soon and how well it answers spoken questions about a context."""

import asyncio
import re
import sys
import time
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

from ..client import Tools, connect
from ..pipeline.engines.piper.model import Piper
from . import quiz
from .caller import Caller, dial, whip_url
from .corpus import Clip, read_out
from .exchange import ANSWER_OVER_S
from .own import Sayline
from .report import Result
from .scoring import percentile_ms
from .systems import memory_mb

REPLY_TIMEOUT_S = 40.0
_DECLINES = re.compile(
    r"(?:don't|do not) (?:know|have)|not sure|no information|can't|cannot|not (?:in my|mentioned)", re.I
)


@dataclass(frozen=True)
class _Answer:
    asked: str
    heard: str
    answer: str
    answerable: bool
    verdict: str
    voice_to_voice_s: float | None


def verdict(answer: str, right: str | None) -> str:
    """Whatever is not right, a refusal, or sentences of the context word for word counts as invented."""
    if right and re.search(right, answer, re.IGNORECASE):
        return "right"
    if not answer:
        return "silent"
    if _DECLINES.search(answer):
        return "declined"
    return "beside the point" if all(part in quiz.FACTS for part in re.split(r"(?<=\.) ", answer)) else "invented"


async def measure(server: Sayline, person: Piper, limit: int | None) -> dict[str, Result]:
    # One wording of every fact, then the next, so that no question follows its twin.
    answerable = [(ways[round_], right) for round_ in range(3) for right, *ways in quiz.QUESTIONS][:limit]
    asked = [*answerable, *zip_longest(quiz.UNANSWERABLE[:limit], ())]
    warm_up, *clips = read_out(person, "quiz", ["Are you still there?", *(question for question, _ in asked)])
    answers: list[_Answer] = []
    async with connect(server.mcp_url, server.key) as tools:
        created = await tools.call("create_call")
        room = created["room"]
        await tools.call("set", room=room, context=" ".join(quiz.FACTS))
        async with dial(whip_url(created["human_url"])) as caller:
            # The greeting, during which the model loads, and a first question. Neither counts.
            await _reply(tools, room, "")
            await _ask(tools, room, caller, warm_up, None)
            for clip, (_, right) in zip(clips, asked, strict=True):
                answers.append(await _ask(tools, room, caller, clip, right))
                print(answers[-1], file=sys.stderr)
            memory = round(memory_mb(server.pid))
    return {server.name: _result(answers, memory)}


async def _ask(tools: Tools, room: str, caller: Caller, clip: Clip, right: str | None) -> _Answer:
    await caller.quiet_for(ANSWER_OVER_S)
    cursor = (await tools.call("conversation", action="status", room=room))["cursor"]
    last_word = caller.speak(clip.pcm) + clip.last_word_s
    await asyncio.sleep(last_word - time.monotonic())
    heard, answer = await _reply(tools, room, cursor)
    began = next(iter(caller.sounds(last_word)), None)
    return _Answer(clip.text, heard, answer, bool(right), verdict(answer, right), began and round(began - last_word, 4))


async def _reply(tools: Tools, room: str, cursor: str) -> tuple[str, str]:
    """The last turn, and what was said to it."""
    said: dict[str, str] = {}
    deadline = time.monotonic() + REPLY_TIMEOUT_S
    while "assistant" not in said and time.monotonic() < deadline:
        result = await tools.call("next", room=room, after=cursor, timeout=5)
        events: list[dict[str, Any]] = result.get("events", [])
        said |= {event["role"]: event["text"] for event in events if event["type"] == "transcript.item"}
        cursor = result["cursor"]
    return said.get("user", ""), said.get("assistant", "")


def _result(answers: list[_Answer], memory: int) -> Result:
    latencies = [answer.voice_to_voice_s for answer in answers]
    figures: dict[str, float | None] = {
        "voice to voice, median (ms)": percentile_ms(latencies, 50),
        "voice to voice, p95 (ms)": percentile_ms(latencies, 95),
        "unanswered": latencies.count(None),
    }
    for group, answerable in (("in the context", True), ("not in the context", False)):
        verdicts = [answer.verdict for answer in answers if answer.answerable == answerable]
        figures[f"questions {group}"] = len(verdicts)
        for name in ("right", "beside the point", "declined", "invented")[not answerable :]:
            figures[f"{group}: {name}"] = verdicts.count(name)
    return Result(figures | {"memory (MB)": memory}, details=[asdict(answer) for answer in answers])
