"""`sayline bench turns`: interruptions, pauses, corrections, lone words, noise, echo, German and other voices."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..media.audio import FRAME_S
from ..pipeline.engines.protocols import WINDOW_S
from . import chromium, room
from .caller import RATE_HZ, until
from .corpus import Clip, voiced_times
from .exchange import ANSWER_OVER_S, ANSWER_TIMEOUT_S, TALK_OVER_S, exchange
from .reference import Reference
from .report import Result
from .room import Figures
from .scoring import normaliser, percentile_ms, word_errors
from .systems import Line, System, sentences

SETS = ("turns", "pauses", "words", "noise", "backchannels", "german", "dictation", *room.SETS)
# It has no comma, so that a silence in it is a pause of the voice and not of the text.
LONG_SAY = "I am going through all the remaining warnings in the old module one by one until early tomorrow morning."
SHORT_SAY = "I am going through all the remaining warnings until tomorrow."
# How far into a say the person makes their sound.
INTO_SAY_S = 0.9
TURN_TIMEOUT_S = 4.0
# A sound that gave no turn is over for every system by then.
SETTLE_S = 2.2
TRIALS = 5
ECHO_DB, ECHO_DELAY_S = -15.0, 0.15


@dataclass
class Trials:
    """One system's run. Each method is a part of the benchmark, and gets a call of its own."""

    clips: Sequence[Clip]
    reference: Reference
    whole: dict[str, str]
    """The reference's transcripts by clip, shared between systems."""
    details: list[dict[str, Any]] = field(default_factory=list[dict[str, Any]])

    def of(self, name: str) -> list[Clip]:
        return [clip for clip in self.clips if clip.set == name]

    async def interruption(self, line: Line) -> Figures:
        stops: list[float] = []
        for clip in self.of("turns"):
            await _begin_say(line, LONG_SAY)
            start, heard = await _play(line, clip)
            # The last sound in the first 1.5 s, so a voice that stops and starts again has not stopped.
            first_word = start + clip.first_word_s
            stops.append(max(line.caller.sounds(first_word, first_word + 1.5), default=first_word) - first_word)
            self.details.append({"part": "interruption", "clip": clip.name, "stop_s": stops[-1], "heard": heard})
            # Or the rest of this turn might come after the next say, which would then be stale.
            await asyncio.sleep(start + clip.last_word_s + SETTLE_S - time.monotonic())
            await line.caller.quiet_for(ANSWER_OVER_S)
        return {"voice stops, median (ms)": percentile_ms(stops, 50), "voice stops, p95 (ms)": percentile_ms(stops, 95)}

    async def overwrite(self, line: Line) -> Figures:
        if not line.can_overwrite:
            return {}
        texts = sentences()
        gaps: dict[int, list[float]] = {0: [], 10: []}
        synthesis: dict[int, list[float | None]] = {0: [], 10: []}
        stale_heard = 0
        for queued in (0, 10) * TRIALS:
            began = await _begin_say(line, "I am still working on it.", wait_s=0.0)
            stale = [await line.say(f"Banana number {number} is yellow.") for number in range(queued)]
            fresh = await line.say(next(texts), "overwrite")
            await until(lambda fresh=fresh: fresh.state == "spoken", ANSWER_TIMEOUT_S)
            sounds = line.caller.sounds(began)
            gaps[queued].append(max(later - earlier for earlier, later in pairwise(sounds)))
            synthesis[queued].append(fresh.synthesis_s)
            if stale:
                text = await self.reference.transcribe(line.caller.recording(began))
                stale_heard += "banana" in text.lower() or any(reply.state != "replaced" for reply in stale)
        return {
            f"replaced audio heard (of {TRIALS})": stale_heard,
            "gap after the running say, ten replaced (ms)": percentile_ms(gaps[10], 50),
            "gap after the running say, empty queue (ms)": percentile_ms(gaps[0], 50),
            "first audio ready, ten replaced (ms)": percentile_ms(synthesis[10], 50),
            "first audio ready, empty queue (ms)": percentile_ms(synthesis[0], 50),
        }

    async def correction(self, line: Line) -> Figures:
        line.answer_after_s = 3.0
        clips = sorted(self.of("turns"), key=lambda clip: len(clip.pcm))
        pairs = list(islice(zip(clips[::2], clips[1::2], strict=False), TRIALS))
        stale = answered = 0
        for number, (first, second) in enumerate(pairs):
            # From a continued turn to a correction that begins just before the answer is ready.
            pause_s = 0.9 + 0.5 * number
            start = line.caller.speak(first.pcm)
            await asyncio.sleep(start + first.last_word_s + pause_s - second.first_word_s - time.monotonic())
            last_word = line.caller.speak(second.pcm) + second.last_word_s
            await until(lambda since=last_word: line.turns and line.turns[-1].at > since, ANSWER_TIMEOUT_S)
            fresh_at = line.turns[-1].at + line.answer_after_s if line.turns else time.monotonic()
            await asyncio.sleep(fresh_at - time.monotonic())
            stale += bool(line.caller.sounds(start, fresh_at))
            answered += bool(await line.caller.first_sound(fresh_at, TURN_TIMEOUT_S))
            await line.caller.quiet_for(ANSWER_OVER_S)
        return {f"stale answer heard (of {len(pairs)})": stale, f"fresh answer heard (of {len(pairs)})": answered}

    async def pauses(self, line: Line) -> Figures:
        line.answer_after_s = 0.0
        clips = self.of("pauses")
        done = [await exchange(line, clip) for clip in clips]
        self.details += [{"part": "pauses", **asdict(each)} for each in done]
        return {
            f"early starts (of {len(clips)})": sum(each.early_start for each in done),
            f"talk-overs (of {len(clips)})": sum(each.talk_over for each in done),
            "voice to voice, median (ms)": percentile_ms([each.voice_to_voice_s for each in done], 50),
            **await self._word_errors(clips, [each.heard for each in done]),
        }

    async def slow_agent(self, line: Line) -> Figures:
        line.answer_after_s = 2.0
        early = 0
        for clip in self.of("pauses"):
            start = line.caller.speak(clip.pcm)
            last_word = start + clip.last_word_s
            await asyncio.sleep(last_word - time.monotonic())
            early += bool(line.caller.sounds(start + clip.first_word_s, last_word))
            await line.caller.first_sound(last_word, ANSWER_TIMEOUT_S)
            await line.caller.quiet_for(ANSWER_OVER_S)
        return {f"early starts in pauses (of {len(self.of('pauses'))})": early}

    async def dictation(self, line: Line) -> Figures:
        line.answer_after_s = 2.0
        clips, heard, overlaps = self.of("dictation"), list[str](), list[float]()
        for clip in clips:
            start, _ = await _play(line, clip)
            await asyncio.sleep(SETTLE_S + line.answer_after_s)
            await line.caller.quiet_for(ANSWER_OVER_S)
            heard.append(line.heard_since(start))
            # An answer may begin in a long pause. It is a talk-over if it goes on once the person does.
            answer = np.array(line.caller.sounds(start, start + clip.last_word_s)) - start
            overlaps += _overlaps_s(answer, voiced_times(clip.pcm))
            self.details.append({"part": "dictation", "clip": clip.name, "said": clip.text, "heard": heard[-1]})
        return {
            "answers begun in a pause": len(overlaps),
            "talk-overs": sum(each > TALK_OVER_S for each in overlaps),
            "longest overlap (ms)": round(1000 * max(overlaps, default=0)),
            **await self._word_errors(clips, heard),
        }

    async def words(self, line: Line) -> Figures:
        clips, plain = self.of("words"), normaliser("en")
        heard = [await self._hear(line, clip, "words") for clip in clips]
        right = sum(plain(text) == plain(clip.text) for clip, text in zip(clips, heard, strict=True))
        return {f"gave a turn (of {len(clips)})": sum(map(bool, heard)), f"right word (of {len(clips)})": right}

    async def noise(self, line: Line) -> Figures:
        clips = self.of("noise")
        turns = [bool(await self._hear(line, clip, "noise")) for clip in clips]
        return {f"gave a turn (of {len(clips)})": sum(turns), **await self._over_says(line, clips)}

    async def backchannels(self, line: Line) -> Figures:
        return await self._over_says(line, self.of("backchannels"))

    async def echo(self, line: Line) -> Figures:
        line.caller.loop_back(ECHO_DB, ECHO_DELAY_S)
        start, finished = time.monotonic(), 0
        for text in islice(sentences(), TRIALS):
            finished += await self._finishes(line, await _begin_say(line, f"{text} {SHORT_SAY}"))
        return {f"say finished (of {TRIALS})": finished, "turns": sum(turn.at > start for turn in line.turns)}

    async def german(self, line: Line) -> Figures:
        clips = self.of("german")
        return await self._word_errors(clips, [await self._hear(line, clip, "german") for clip in clips])

    async def _hear(self, line: Line, clip: Clip, part: str) -> str:
        start, heard = await _play(line, clip, TURN_TIMEOUT_S if clip.text else 0.0)
        # Or the next clip would continue this turn.
        await asyncio.sleep(start + clip.last_word_s + SETTLE_S * bool(heard) - time.monotonic())
        self.details.append({"part": part, "clip": clip.name, "said": clip.text, "heard": line.heard_since(start)})
        return line.heard_since(start)

    async def _word_errors(self, clips: Sequence[Clip], heard: Sequence[str]) -> Figures:
        for clip in clips:
            if clip.name not in self.whole:
                self.whole[clip.name] = await self.reference.transcribe(clip.pcm, clip.lang)
        said = [clip.text for clip in clips]
        return {
            "word errors (%)": word_errors(zip(said, heard, strict=True), clips[0].lang),
            "word errors of stock faster-whisper on whole clips (%)": word_errors(
                [(clip.text, self.whole[clip.name]) for clip in clips], clips[0].lang
            ),
        }

    async def _over_says(self, line: Line, clips: Sequence[Clip]) -> Figures:
        finished = 0
        for clip in clips:
            began = await _begin_say(line, SHORT_SAY)
            line.caller.speak(clip.pcm)
            finished += (done := await self._finishes(line, began))
            self.details.append({"part": "over a say", "clip": clip.name, "finished": done})
        return {f"say finished (of {len(clips)})": finished}

    async def _finishes(self, line: Line, began: float) -> bool:
        """Judged by ear: the say's last word is in what the caller heard last."""
        await line.caller.quiet_for(0.0)
        await line.caller.quiet_for(1.5)
        end = max(line.caller.sounds(began), default=began) + FRAME_S
        return "tomorrow" in (await self.reference.transcribe(line.caller.recording(end - 2.5, end + 0.3))).lower()


def _overlaps_s(answer: NDArray[np.float64], voiced: NDArray[np.float64]) -> list[float]:
    """For each stretch of an answer, how long the person spoke during it."""
    stretches = np.split(answer, np.flatnonzero(np.diff(answer) > ANSWER_OVER_S) + 1) if len(answer) else []
    return [WINDOW_S * int(np.sum((voiced >= each[0]) & (voiced <= each[-1]))) for each in stretches]


async def _begin_say(line: Line, text: str, wait_s: float = INTO_SAY_S) -> float:
    reply = await line.say(text)
    began = await line.caller.first_sound(reply.at, ANSWER_TIMEOUT_S)
    if began is None:
        raise TimeoutError(f"A say was not heard within {ANSWER_TIMEOUT_S} s")
    await asyncio.sleep(wait_s)
    return began


async def _play(line: Line, clip: Clip, timeout_s: float = TURN_TIMEOUT_S) -> tuple[float, str]:
    """When it started, and what the agent made of it."""
    start = line.caller.speak(clip.pcm)
    await asyncio.sleep(start + len(clip.pcm) / RATE_HZ - time.monotonic())
    await until(lambda: line.turns and line.turns[-1].at > start + clip.last_word_s, timeout_s or SETTLE_S)
    return start, line.heard_since(start)


# Each part, and the set of clips that it needs.
IN_ONE_CALL: dict[str, tuple[Callable[[Trials, Line], Awaitable[Figures]], str | None]] = {
    "interruption": (Trials.interruption, "turns"),
    "overwrite": (Trials.overwrite, None),
    "correction": (Trials.correction, "turns"),
    "pauses": (Trials.pauses, "pauses"),
    "slow-agent": (Trials.slow_agent, "pauses"),
    "dictation": (Trials.dictation, "dictation"),
    "words": (Trials.words, "words"),
    "noise": (Trials.noise, "noise"),
    "backchannels": (Trials.backchannels, "backchannels"),
    "echo": (Trials.echo, None),
    "german": (Trials.german, "german"),
}
IN_A_ROOM: dict[str, tuple[Callable[[System, Sequence[Clip], room.Details], Awaitable[Figures]], str]] = {
    "room": (room.voices, "sentences"),
    "room-chromium": (partial(room.voices, in_browser=True), "sentences"),
    "cafe": (room.cafe, "background"),
    "voice-check": (room.cost, "turns"),
}
PARTS = {name: needs for name, (_, needs) in (IN_ONE_CALL | IN_A_ROOM).items()}


async def measure(
    systems: Sequence[System], clips: Sequence[Clip], reference: Reference, parts: Sequence[str]
) -> dict[str, Result]:
    whole: dict[str, str] = {}
    runs = [(system, Trials(clips, reference, whole), Figures()) for system in systems]
    for part in parts or PARTS:
        needs = PARTS[part]
        if needs and not any(clip.set == needs for clip in clips):
            print(f"{part}: left out, for there are no clips of the set {needs}", file=sys.stderr)
            continue
        if part == "room-chromium" and not chromium.is_at_hand():
            print(f"{part}: left out, for Playwright is not installed", file=sys.stderr)
            continue
        # A peer has no receipts, by which a say in a room is judged.
        for system, trials, figures in runs[: 1 if part in IN_A_ROOM else None]:
            if part in IN_A_ROOM:
                measured = await IN_A_ROOM[part][0](system, clips, trials.details)
            else:
                async with system.call(next((clip.lang for clip in clips if clip.set == needs), "en")) as line:
                    line.answer_after_s = None
                    measured = await IN_ONE_CALL[part][0](trials, line)
            print(f"{part}, {system.name}: {measured}", file=sys.stderr)
            figures |= {f"{part}: {name}": value for name, value in measured.items()}
    return {system.name: Result(figures, details=trials.details) for system, trials, figures in runs}
