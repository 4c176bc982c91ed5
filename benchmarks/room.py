"""The parts of `sayline bench turns` that have other people in the room. Each person gets a call of their own."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from ..media.audio import Pcm
from ..pipeline.engines.protocols import WINDOW_SAMPLES, Window
from ..pipeline.engines.silero import Silero
from ..pipeline.listening.bystanders import Bystanders
from .caller import RATE_HZ
from .corpus import Clip
from .own import Sayline
from .scoring import percentile_ms
from .systems import Line, System

SETS = ("sentences", "background")
LEARNING_TURNS, OTHERS_A_CALL = 3, 8
FAR_DB, QUIETER_DB, CAFE_DB = -18.0, -10.0, -10.0
OTHER_S, CAFE_AROUND_S = 4.0, 3.0
SAY, INTO_SAY_S = "I am going through all the remaining warnings until tomorrow.", 1.2
# By then a turn has come, and a say that went on is over.
SETTLE_S, SETTLE_WITH_SAY_S = 2.4, 4.0
FIRST_SOUND_S = 4.0
# Whether something is heard does not hang on a few milliseconds, so that calls can share the machine. Browsers cannot:
# their sound falls seconds behind the cues.
CALLS_AT_ONCE = 3

FAR, EQUAL = "another voice 18 dB down: no turn, say finished", "another voice at equal level: no turn, say finished"
OWN, QUIETER, STOP = "own turn passed", "own turn 10 dB quieter passed", '"stop" stopped the voice'

Figures = dict[str, float | None]
Details = list[dict[str, Any]]


@dataclass(frozen=True)
class Cue:
    kind: str
    clip: Clip

    @property
    def over_say(self) -> bool:
        return self.kind in (FAR, EQUAL, STOP)

    @property
    def length_s(self) -> float:
        sound_s = len(self.clip.pcm) / RATE_HZ
        return INTO_SAY_S + sound_s + SETTLE_WITH_SAY_S if self.over_say else sound_s + SETTLE_S


def people(clips: Sequence[Clip]) -> list[list[Clip]]:
    """Those with enough turns to learn from."""
    found: dict[str, list[Clip]] = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip.name.rpartition("/")[2]):
        if clip.set in ("turns", "pauses"):
            found[clip.speaker].append(clip)
    return [turns for turns in found.values() if len(turns) >= LEARNING_TURNS]


def level_db(pcm: Pcm) -> float:
    """Of the louder half, so that pauses do not count."""
    power = np.mean(pcm[: len(pcm) // WINDOW_SAMPLES * WINDOW_SAMPLES].reshape(-1, WINDOW_SAMPLES) ** 2, axis=1)
    return float(10 * np.log10(power[power >= np.median(power)].mean()))


def at_level(clip: Clip, db: float) -> Clip:
    return replace(clip, pcm=clip.pcm * np.float32(10 ** ((db - level_db(clip.pcm)) / 20)))


def reverberated(pcm: Pcm, random: np.random.Generator) -> Pcm:
    """As from across a room that rings for 0.3 to 0.7 s, with the direct sound -6 to 3 dB over the reflections."""
    rings_s, direct_db = random.uniform(0.3, 0.7), random.uniform(-6, 3)
    times = np.arange(round(rings_s * RATE_HZ)) / RATE_HZ
    response = random.standard_normal(len(times)) * 10 ** (-3 * times / rings_s) * (times > 0.004)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0], size = 1.0, len(pcm) + len(response)
    return np.fft.irfft(np.fft.rfft(pcm, size) * np.fft.rfft(response, size), size).astype(np.float32)


def _others(clips: Sequence[Clip]) -> Iterator[Clip]:
    """A sentence and a piece of background by turns."""
    random, size = np.random.default_rng(0), round(OTHER_S * RATE_HZ)
    sentences, background = ([clip for clip in clips if clip.set == name] for name in SETS)
    for pair in zip(cycle(sentences), cycle(background or sentences), strict=False):
        for clip in pair:
            start = random.integers(max(1, len(clip.pcm) - size)) if clip.set == "background" else 0
            yield replace(clip, pcm=reverberated(clip.pcm[start : start + size], random))


@asynccontextmanager
async def _played(system: System, pcm: Pcm, in_browser: bool) -> AsyncGenerator[tuple[Line, float]]:
    if in_browser and isinstance(system, Sayline):
        async with system.browser_call(pcm) as (line, tab):
            yield line, tab.start
    else:
        async with system.call() as line:
            yield line, line.caller.speak(pcm)


async def _perform(system: System, cues: Sequence[Cue], in_browser: bool = False) -> Details:
    begins = FIRST_SOUND_S + np.cumsum([0.0, *(cue.length_s for cue in cues)])
    pcm = np.zeros(round(begins[-1] * RATE_HZ), np.float32)
    for cue, begin in zip(cues, begins, strict=False):
        first = round((begin + INTO_SAY_S * cue.over_say) * RATE_HZ)
        pcm[first : first + len(cue.clip.pcm)] = cue.clip.pcm
    details: Details = []
    async with _played(system, pcm, in_browser) as (line, start):
        line.answer_after_s = None
        for cue, begin in zip(cues, (start + begins).tolist(), strict=False):
            await asyncio.sleep(begin - time.monotonic())
            reply = await line.say(SAY, "overwrite") if cue.over_say else None
            await asyncio.sleep(begin + cue.length_s - time.monotonic())
            heard, state = line.heard_since(begin), reply and reply.state
            ended_s = line.turns[-1].at - begin - cue.clip.last_word_s if heard else None
            is_right = state == "interrupted" if cue.kind == STOP else (state == "spoken" and not heard)
            is_right = is_right if reply else bool(heard)
            details.append(
                {"part": cue.kind, "clip": cue.clip.name, "heard": heard, "say": state, "ended_s": ended_s}
                | {"right": is_right}
            )
    return details


async def voices(system: System, clips: Sequence[Clip], details: Details, in_browser: bool = False) -> Figures:
    others, scenes = _others(clips), list[list[Cue]]()
    stops = cycle([clip for clip in clips if clip.set == "words" and "stop" in clip.text.lower()] or [None])
    for turns in people(clips):
        learning, later = turns[:LEARNING_TURNS], turns[LEARNING_TURNS:]
        own_db = level_db(np.concatenate([clip.pcm for clip in learning]))
        far = [Cue(FAR, at_level(clip, own_db + FAR_DB)) for clip in islice(others, OTHERS_A_CALL)]
        quieter = [Cue(QUIETER, at_level(clip, level_db(clip.pcm) + QUIETER_DB)) for clip in later]
        scenes.append(
            [Cue("learning", clip) for clip in learning]
            + far[: OTHERS_A_CALL // 2]
            + [Cue(OWN, clip) for clip in later]
            + [Cue(STOP, at_level(clip, own_db)) for clip in islice(stops, 1) if clip]
            + far[OTHERS_A_CALL // 2 :]
            + quieter
            # Last, since one that passes is learned.
            + [Cue(EQUAL, at_level(clip, own_db)) for clip in islice(others, OTHERS_A_CALL // 2)]
        )
    places = asyncio.Semaphore(1 if in_browser else CALLS_AT_ONCE)

    async def perform(cues: Sequence[Cue]) -> Details:
        async with places:
            return await _perform(system, cues, in_browser)

    scenes.sort(key=len, reverse=True)
    details += (done := [each for scene in await asyncio.gather(*map(perform, scenes)) for each in scene])
    right = {
        kind: [each["right"] for each in done if each["part"] == kind] for kind in (FAR, EQUAL, OWN, QUIETER, STOP)
    }
    return {f"{kind} (of {len(each)})": sum(each) for kind, each in right.items()}


async def cafe(system: System, clips: Sequence[Clip], details: Details) -> Figures:
    """The shortest clip of the background is taken for the crowd."""
    crowd = min((clip for clip in clips if clip.set == "background"), key=lambda clip: len(clip.pcm))
    later: list[float | None] = []
    for turns in people(clips):
        cues = [Cue("learning", clip) for clip in turns[:LEARNING_TURNS]]
        quiet = sorted(turns[LEARNING_TURNS:], key=lambda clip: len(clip.pcm))[:2]
        for clip in quiet:
            cues.append(Cue("in quiet", clip))
        for clip in quiet:
            pcm = np.pad(clip.pcm, round(CAFE_AROUND_S * RATE_HZ))
            pcm += np.resize(at_level(crowd, level_db(clip.pcm) + CAFE_DB).pcm, len(pcm))
            cues.append(Cue("in the cafe", replace(clip, pcm=pcm, last_word_s=clip.last_word_s + CAFE_AROUND_S)))
        if quiet:
            details += (done := (await _perform(system, cues))[LEARNING_TURNS:])
            ends = [each["ended_s"] for each in done]
            later += [
                None if None in pair else pair[1] - pair[0] for pair in zip(ends, ends[len(quiet) :], strict=False)
            ]
    return {
        "a turn ends later than in quiet, median (ms)": percentile_ms(later, 50),
        f"at most 300 ms later (of {len(later)})": sum(each is not None and each <= 0.3 for each in later),
        "turns lost": later.count(None),
    }


async def cost(_: System, clips: Sequence[Clip], __: Details) -> Figures:
    """Of the check alone, in this process: all its work on a turn, and the part after the turn's last word."""
    silero, whole, after = Silero(), list[float](), list[float]()
    for turns in people(clips):
        gate = Bystanders()
        for clip in turns:
            detector, padded = (
                silero.detector(),
                np.pad(clip.pcm, (0, RATE_HZ + -(len(clip.pcm) + RATE_HZ) % WINDOW_SAMPLES)),
            )
            heard = [Window(pcm, detector.speech_probability(pcm)) for pcm in padded.reshape(-1, WINDOW_SAMPLES)]
            marks = [time.perf_counter()]
            for window in heard:
                gate.hear(window, 0.0)
                marks.append(time.perf_counter())
            knew = gate.knows_person
            gate.learn()
            if knew:
                whole.append(time.perf_counter() - marks[0])
                after.append(whole[-1] - marks[int(clip.last_word_s * RATE_HZ / WINDOW_SAMPLES)] + marks[0])
    return {
        "work on a turn, p95 (ms)": percentile_ms(whole, 95),
        "after its last word, p95 (ms)": percentile_ms(after, 95),
    }
