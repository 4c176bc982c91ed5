"""Cuts a microphone's audio into windows, judges whether each is the person's speech, and steps the turn finder."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..engines.protocols import WINDOW_SAMPLES, Detector, Hints, Pcm, Window
from ..engines.scheduling import failures
from ..engines.speech import Engines
from ..engines.voicing import LASTS_ABOVE, windows
from .echo import EchoGate
from .turns import Heard, TurnFinder, WordsSoFar

RETRY_AFTER_WINDOWS = windows(1.0)
# -40 dB.
LOUD_RMS = 0.01
# Enough to begin a sound, and too little to be sure of it: the recogniser decides.
MAY_BE_SPEECH = 0.6


class Ear:
    def __init__(
        self,
        engines: Engines,
        lang: str,
        is_command: Callable[[str], bool],
        tasks: asyncio.TaskGroup,
        report: Callable[[Heard], None],
    ) -> None:
        self.expected = Hints(lang)
        self.echo = EchoGate()
        self._recogniser = engines.listen(tasks, self._hints, lambda: self.tick(time.monotonic()))
        self.finder = TurnFinder(self._recogniser, lang, is_command=is_command)
        self._engines = engines
        self._report = report
        self._detector = SteadyDetector(engines.detector)
        self._unread = np.zeros(0, np.float32)
        self._found_words = False

    def hear(self, pcm: Pcm, at: float) -> None:
        if not len(pcm):
            self.finder.held_up(at)
        self._unread = np.concatenate([self._unread, pcm])
        while len(self._unread) >= WINDOW_SAMPLES:
            window, self._unread = self._unread[:WINDOW_SAMPLES], self._unread[WINDOW_SAMPLES:]
            probability = self._detector.speech_probability(window)
            is_echo = self.echo.is_echo(window, voiced=probability >= LASTS_ABOVE)
            self.finder.hear(Window(window, 0.0 if is_echo else probability, is_echo), at)
            self._report_outcomes()

    def tick(self, now: float) -> None:
        self.finder.tick(now)
        self._report_outcomes()

    def give_up(self) -> None:
        """Stops waiting for recognition. Nothing that was heard until now can surface later."""
        self.finder.give_up(time.monotonic())
        self._unread = np.zeros(0, np.float32)
        self._report_outcomes()

    def want_partials(self, for_show: bool, says_wait: bool, say_sounds: bool) -> None:
        """Where each costs money, only those are wanted that decide whether a say may sound."""
        if self._engines.guesses_for_show:
            self._recogniser.wants_partials = for_show or says_wait
        else:
            self._recogniser.wants_partials = say_sounds or (says_wait and not self._found_words)

    def _hints(self) -> Hints:
        return replace(self.expected, lang=self.finder.lang)

    def _report_outcomes(self) -> None:
        for outcome in self.finder.take_outcomes():
            self._found_words = isinstance(outcome, WordsSoFar)
            self._report(outcome)


class SteadyDetector:
    """Loses no turn when its model fails: loudness stands in for a second, and then a new one is tried."""

    def __init__(self, make: Callable[[], Detector]) -> None:
        self._make = make
        self._detector: Detector | None = None
        self._retry_in = 0
        self._failing = False

    def speech_probability(self, window: Pcm) -> float:
        self._retry_in -= 1
        if self._retry_in <= 0:
            try:
                return self._ask_model(window)
            except Exception as error:
                if not self._failing:
                    failures.note("detector", "Speech detection failed, and goes by loudness meanwhile", error)
                self._detector, self._retry_in, self._failing = None, RETRY_AFTER_WINDOWS, True
        return MAY_BE_SPEECH if np.sqrt(np.mean(window**2)) > LOUD_RMS else 0.0

    def _ask_model(self, window: Pcm) -> float:
        self._detector = self._detector or self._make()
        probability = self._detector.speech_probability(window)
        if math.isnan(probability):
            # It would stay in the model's state for good.
            raise ArithmeticError("The detector's result is not a number")
        self._failing = False
        return probability
