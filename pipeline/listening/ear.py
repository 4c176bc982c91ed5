"""Runs the turn finder: keeps the audio, feeds it probabilities, and does the recognition that it asks for."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from itertools import islice

import numpy as np

from ..engines.clips.passes import LASTS_ABOVE, Abandon, Recognise
from ..engines.clips.pitch import pitch_credit
from ..engines.protocols import WINDOW_SAMPLES, Hints, Pcm, Transcript
from ..engines.scheduling import failures
from ..engines.scheduling.scheduler import Urgency
from ..engines.speech import Engines
from ..news import NotUnderstood
from ..turn import Turn
from .detector import SteadyDetector
from .echo import EchoGate
from .turns import Heard, NoiseEnded, SoundStarted, TurnFinder, WordsSoFar

# The person's first sounds may drown in the echo, so the newest windows of it are kept for recognition.
ECHO_KEPT_WINDOWS = 3
GUESS_DEADLINE_S = 1.0

Report = SoundStarted | WordsSoFar | Turn | NoiseEnded | NotUnderstood


class Ear:
    def __init__(
        self,
        engines: Engines,
        finder: TurnFinder,
        tasks: asyncio.TaskGroup,
        report: Callable[[Report], None],
    ) -> None:
        self.finder = finder
        self.echo = EchoGate()
        self._engines = engines
        self.vocabulary: tuple[str, ...] = ()
        self._tasks = tasks
        self._report = report
        self._detector = SteadyDetector(engines.detector)
        self._unread = np.zeros(0, np.float32)
        self._windows: deque[Pcm] = deque()
        self._first = 0
        self._echo_run = 0
        self._found_words = False
        self._draft_start = 0
        self._draft: str = ""
        self._outcomes: deque[Heard] = deque()
        self._recognising: dict[Recognise, asyncio.Task[None]] = {}

    def hear(self, pcm: Pcm, at: float) -> None:
        if not len(pcm):
            self.finder.held_up(at)
        self._unread = np.concatenate([self._unread, pcm])
        while len(self._unread) >= WINDOW_SAMPLES:
            window, self._unread = self._unread[:WINDOW_SAMPLES], self._unread[WINDOW_SAMPLES:]
            probability = self._detector.speech_probability(window)
            self._windows.append(window)
            is_echo = self.echo.is_echo(window, voiced=probability >= LASTS_ABOVE)
            self._echo_run = self._echo_run + 1 if is_echo else 0
            if min(self._echo_run, len(self._windows)) > ECHO_KEPT_WINDOWS:
                self._windows[-1 - ECHO_KEPT_WINDOWS] = np.zeros_like(window)
            self.finder.window(0.0 if self._echo_run else probability, at)
            self._act()

    def tick(self, now: float) -> None:
        self.finder.tick(now)
        self._act()

    def give_up(self) -> None:
        """Stops waiting for recognition. Nothing that was heard until now can surface later."""
        self.finder.give_up(time.monotonic())
        self._unread = np.zeros(0, np.float32)
        self._draft = ""
        self._act()
        for task in self._recognising.values():
            task.cancel()

    def want_guesses(self, for_show: bool, says_wait: bool, say_sounds: bool) -> None:
        """Where each costs money, only those are made that decide whether a say may sound."""
        if self._engines.guesses_for_show:
            self.finder.guessing = for_show or says_wait
        else:
            self.finder.guessing = say_sounds or (says_wait and not self._found_words)

    def _act(self) -> None:
        # Whoever gets a report may call back at once, and must not overtake the outcomes that still wait.
        self._outcomes += self.finder.take_outcomes()
        while self._outcomes:
            match outcome := self._outcomes.popleft():
                case Recognise(start, end):
                    pcm = np.concatenate(list(islice(self._windows, start - self._first, end - self._first)))
                    task = self._recognising[outcome] = self._tasks.create_task(self._recognise(outcome, pcm))
                    task.add_done_callback(lambda _, request=outcome: self._recognising.pop(request))
                case Abandon(request):
                    if task := self._recognising.get(request):
                        task.cancel()
                case _:
                    self._found_words = isinstance(outcome, WordsSoFar)
                    self._report(outcome)
        while self._first < self.finder.keep_from:
            self._windows.popleft()
            self._first += 1

    async def _recognise(self, request: Recognise, pcm: Pcm) -> None:
        urgency = Urgency(request.asked_at + GUESS_DEADLINE_S * request.guess, spare_time=request.guess)
        result: Transcript | None = Transcript("")
        try:
            draft = self._draft if request.start == self._draft_start else ""
            steps = self._engines.recogniser.recognise(pcm, Hints(self.finder.lang, self.vocabulary, draft))
            async with aclosing(self._engines.scheduler.steps(steps, urgency)) as results:
                async for step in results:
                    if step:
                        result = replace(step, confidence=step.confidence + pitch_credit(pcm))
                        self._draft_start, self._draft = request.start, result.text
                        break
        except Exception as error:
            failures.note("recogniser", "Recognition failed", error)
            if request.guess:
                # It stays unanswered. An empty result would mean a noise, and the audio so far would be dropped.
                return
            result = None
        request.worker_wait_s = urgency.waited_s
        self.finder.recognised(request, result, time.monotonic())
        self._act()
