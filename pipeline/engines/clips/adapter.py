"""Runs a clip model as a Recogniser: each clip that pieces.py asks for is a task on the scheduler."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import replace
from functools import partial

import numpy as np

from ...language.terms import Term
from ..protocols import (
    HEARD_RATE_HZ,
    WINDOW_S,
    WINDOW_SAMPLES,
    ClipRecogniser,
    Hints,
    ModelError,
    Pcm,
    Transcript,
    Window,
)
from ..scheduling import failures
from ..scheduling.scheduler import Scheduler, Urgency
from ..spelling import all_terms, respelled
from ..voicing import PAUSE, periodicity
from .passes import Abandon, Recognise
from .pieces import Pieces
from .tail import Tail

# The person's first sounds may drown in the echo, so the newest windows of it are kept for recognition.
ECHO_KEPT_WINDOWS = 3
GUESS_DEADLINE_S = 1.0
# About three seconds, which keeps it to a millisecond.
PITCH_WINDOWS = 96
# Vowels are more periodic than this, and most noises less.
NEUTRAL = 0.53
SLOPE, MAX_CREDIT = 3.0, 0.3


class UnknownLanguage(ModelError):
    pass


class ClipAdapter(Pieces):
    def __init__(
        self,
        model: ClipRecogniser,
        scheduler: Scheduler,
        tasks: asyncio.TaskGroup,
        hints: Callable[[], Hints],
        wake: Callable[[], None],
    ) -> None:
        super().__init__(self._carry_out)
        self._model, self._scheduler, self._tasks = model, scheduler, tasks
        self._hints, self._wake = hints, wake
        self._echo: deque[Pcm] = deque()
        self._draft_start, self._draft = 0, ""
        self._tail: Tail | None = None
        self._tail_of: Recognise | None = None
        self._listed: Hints | None = None
        self._terms: Mapping[str, Term] = {}
        self._recognising: dict[Recognise, asyncio.Task[None]] = {}

    def hear(self, window: Window, now: float) -> None:
        if window.echo:
            window = replace(window, pcm=window.pcm.copy())
            self._echo.append(window.pcm)
            if len(self._echo) > ECHO_KEPT_WINDOWS:
                self._echo.popleft().fill(0.0)
        else:
            self._echo.clear()
        super().hear(window, now)

    def _carry_out(self, order: Recognise | Abandon) -> None:
        match order:
            case Recognise(start, end):
                pcm = np.concatenate([window.pcm for window in self._passes.audio(start, end)])
                pcm = np.pad(pcm, (0, (PAUSE - 1) * WINDOW_SAMPLES)) if order.early else pcm
                task = self._recognising[order] = self._tasks.create_task(self._recognise(order, pcm))
                task.add_done_callback(lambda _: self._recognising.pop(order))
            case Abandon(request):
                if task := self._recognising.get(request):
                    task.cancel()

    async def _recognise(self, request: Recognise, pcm: Pcm) -> None:
        urgency = Urgency(request.asked_at + GUESS_DEADLINE_S * request.guess, spare_time=request.guess)
        hints = replace(self._hints(), draft=self._draft if request.start == self._draft_start else "")
        try:
            if (listed := replace(hints, options=(), draft="")) != self._listed:
                # Reading a long list for the first time would hold up the frames.
                self._terms, self._listed = await self._scheduler.run(partial(all_terms, hints), urgency), listed
            result = await self._transcribe(request, pcm, hints, urgency)
            self._draft_start, self._draft = request.start, result.text
            # A model that judges each word needs no help, and the noises that it mistakes do have a pitch.
            credit = 0.0 if result.words else pitch_credit(pcm)
            result = replace(respelled(result, self._terms, hints.lang), confidence=result.confidence + credit)
        except Exception as error:
            failures.note("recogniser", "Recognition failed", error)
            if request.guess:
                # It stays unanswered. An empty result would mean a noise, and the audio so far would be dropped.
                return
            result = None
        request.waited_s = urgency.waited_s
        self.recognised(request, result, time.monotonic())
        self._wake()

    async def _transcribe(self, request: Recognise, pcm: Pcm, hints: Hints, urgency: Urgency) -> Transcript:
        run = partial(transcribe, self._model, self._scheduler, hints=hints, urgency=urgency)
        result, before = None, self._tail_of
        if self._tail and before and before.start == request.start and before.end <= request.end:
            result = (tail := self._tail).joined(await run(pcm[round(tail.start_s * HEARD_RATE_HZ) :]))
        result = result or await run(pcm)
        if request.start == self._start and not (before and before.start == request.start and before.end > request.end):
            self._tail_of, self._tail = request, Tail.after(result.words, (request.end - request.start) * WINDOW_S)
        return result


async def transcribe(
    model: ClipRecogniser, scheduler: Scheduler, pcm: Pcm, hints: Hints, urgency: Urgency
) -> Transcript:
    if not await model.knows(hints.lang):
        raise UnknownLanguage(f"The recogniser does not know the language {hints.lang!r}.")
    async with aclosing(scheduler.steps(model.recognise(pcm, hints), urgency)) as steps:
        async for transcript in steps:
            if transcript:
                return transcript
    raise ModelError("The recogniser gave no transcript.")


def pitch_credit(pcm: Pcm) -> float:
    """What to add to a transcript's confidence: a voice has a pitch, and a knock has none."""
    credit = SLOPE * (periodicity(pcm[-PITCH_WINDOWS * WINDOW_SAMPLES :]) - NEUTRAL)
    return min(max(credit, -MAX_CREDIT), MAX_CREDIT)
