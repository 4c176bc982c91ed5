"""`sayline bench words`: what an agent gets of the person's words with Parakeet and with Whisper, and how soon."""

import asyncio
import re
import sys
import time
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from itertools import groupby

from ..cli.settings import Settings
from ..pipeline.engines.piper.model import Piper
from ..pipeline.listening.turns import CONTINUES_WITHIN_S
from . import jargon, latency, own
from .caller import RATE_HZ, until
from .corpus import Clip, read_out
from .report import Result
from .scoring import normaliser, sentences_missing, word_errors

ENGLISH = ("turns", "sentences", "pauses")
SETS = (*ENGLISH, "german", "dictation", "words", "noise")
PARTS = ("speech", "terms", "delay")
RECOGNISERS = ("parakeet", "whisper")
# The clips play in real time, and so many calls still leave two cores time to spare.
CALLS_AT_ONCE = 4
TURN_TIMEOUT_S, NOISE_TIMEOUT_S = 30.0, 2.5
DELAY_CLIPS = 22
# So late may audio reach a server while all the calls are busy.
LATE_S = 0.7

Figures = dict[str, float | None]


@dataclass(frozen=True)
class _Heard:
    clip: Clip
    text: str


async def measure(
    settings: Settings,
    clips: Sequence[Clip],
    timed: Sequence[Clip],
    voices: Sequence[Piper],
    parts: Collection[str],
    limit: int | None,
) -> dict[str, Result]:
    """`timed` are the clips for the delay."""
    results = {name: Result({}) for name in RECOGNISERS}

    def note(name: str, part: str, figures: Figures, heard: Sequence[_Heard]) -> None:
        print(f"{part}, {name}: {figures}", file=sys.stderr)
        results[name].figures.update(figures)
        results[name].details.extend(
            {"part": part, "clip": each.clip.name, "said": each.clip.text, "heard": each.text} for each in heard
        )

    if "speech" in parts:
        async with _servers(settings) as servers:
            for name, heard in (await _hear_all(servers, clips)).items():
                note(name, "speech", _of_speech(heard), heard)
    if "terms" in parts:
        lines = dict(jargon.sentences(jargon.TERMS)[:limit])
        with_terms = [clip for voice in voices for clip in read_out(voice, "terms", lines)]
        # Whisper has room for only a third of them.
        async with _start(settings, "parakeet", jargon.TERMS) as server:
            heard = await _hear(server, [*with_terms, *_of(clips, *ENGLISH)], CALLS_AT_ONCE)
        right = [_has(each.text, term) for each in heard[: len(with_terms)] for term in lines[each.clip.text]]
        figures: Figures = {
            f"listed terms right, synthetic speech (% of {len(right)})": round(100 * sum(right) / len(right), 1),
            "English with the terms listed, word errors (%)": _errors(heard, *ENGLISH),
        }
        note("parakeet", "terms", figures, heard)
    if "delay" in parts:
        async with _servers(settings) as servers:
            for name, result in (await latency.measure(servers, timed)).items():
                figures = {f"one call: {figure}": value for figure, value in result.figures.items()}
                details = [*results[name].details, *({"part": "delay"} | each for each in result.details)]
                results[name] = Result(results[name].figures | figures, result.stages_ms, details)
    return results


def _start(settings: Settings, name: str, terms: Sequence[str] = ()) -> AbstractAsyncContextManager[own.Sayline]:
    return own.start(settings.model_copy(update={"recogniser": name}), more_flags={"vocabulary": ",".join(terms)})


@asynccontextmanager
async def _servers(settings: Settings) -> AsyncGenerator[list[own.Sayline]]:
    async with AsyncExitStack() as stack:
        yield [replace(await stack.enter_async_context(_start(settings, name)), name=name) for name in RECOGNISERS]


async def _hear_all(servers: Sequence[own.Sayline], clips: Sequence[Clip]) -> dict[str, list[_Heard]]:
    """All get the same clips at the same time."""
    heard = await asyncio.gather(*(_hear(server, clips, CALLS_AT_ONCE // len(servers)) for server in servers))
    return {server.name: each for server, each in zip(servers, heard, strict=True)}


async def _hear(server: own.Sayline, clips: Sequence[Clip], calls: int) -> list[_Heard]:
    texts: dict[int, str] = {}
    replayed: set[int] = set()

    async def one_call(lang: str, waiting: list[int]) -> None:
        async with server.call(lang, watched=False) as line:
            line.answer_after_s = None
            while waiting:
                clip = clips[index := waiting.pop()]
                start = line.caller.speak(clip.pcm)
                last_word = start + clip.last_word_s
                await asyncio.sleep((end := start + len(clip.pcm) / RATE_HZ) - time.monotonic())
                timeout_s = NOISE_TIMEOUT_S if clip.set == "noise" else TURN_TIMEOUT_S
                await until(lambda at=last_word: line.turns and line.turns[-1].recognition_began > at - 0.3, timeout_s)
                # Or the next clip would continue this turn.
                await asyncio.sleep(max(end + CONTINUES_WITHIN_S + LATE_S - time.monotonic(), LATE_S))
                texts[index] = line.heard_since(start)
                print(f"{server.name} {clip.name}: {texts[index]}", file=sys.stderr)
                if next((turn.continues for turn in line.turns if turn.at >= start), False) and index not in replayed:
                    # The machine stalled, so the clip ran into the one before it.
                    replayed.add(index)
                    waiting.append(index)

    # The longest are taken first, so that no call is left to play one alone at the end.
    in_order = sorted(range(len(clips)), key=lambda index: (clips[index].lang, len(clips[index].pcm)))
    for lang, indices in groupby(in_order, lambda index: clips[index].lang):
        waiting = [*indices]
        await asyncio.gather(*(one_call(lang, waiting) for _ in range(calls)))
    return [_Heard(clip, texts[index]) for index, clip in enumerate(clips)]


def _of(clips: Sequence[Clip], *sets: str) -> list[Clip]:
    return [clip for clip in clips if clip.set in sets]


def _has(text: str, term: str) -> bool:
    """In its very spelling."""
    return re.search(rf"(?<![\w-]){re.escape(term)}(?![\w-])", text) is not None


def _errors(heard: Sequence[_Heard], *sets: str) -> float | None:
    chosen = [each for each in heard if each.clip.set in sets]
    return word_errors([(each.clip.text, each.text) for each in chosen], chosen[0].clip.lang) if chosen else None


def _of_speech(heard: Sequence[_Heard]) -> Figures:
    plain = normaliser("en")
    words, noises = ([each for each in heard if each.clip.set == name] for name in ("words", "noise"))
    spoken = [each for each in heard if each.clip.set not in ("words", "noise")]
    return {
        "English, word errors (%)": _errors(heard, *ENGLISH),
        "German, word errors (%)": _errors(heard, "german"),
        "dictation, word errors (%)": _errors(heard, "dictation"),
        "sentences missing": sum(sentences_missing(each.clip.text, each.text, each.clip.lang) for each in spoken),
        f"lone words right (of {len(words)})": sum(plain(each.text) == plain(each.clip.text) for each in words),
        f"noises that gave a turn (of {len(noises)})": sum(bool(each.text) for each in noises),
    }
