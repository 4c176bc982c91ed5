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
from ..engines.voicing import LASTS_ABOVE, MAY_BE_SPEECH, is_speech, windows
from ..news import Aside, TooFaint
from ..turn import Turn
from .bystanders import Bystanders, Other, Passed, TakenBack
from .echo import EchoGate
from .true_end import TrueEnd
from .true_start import TrueStart
from .turns import Heard, NoiseEnded, SoundStarted, TurnFinder, WordsSoFar
from .voiceprint import level_db

RETRY_AFTER_WINDOWS = windows(1.0)
# -40 dB.
LOUD_RMS = 0.01
# Speech whose loudest window stays under this loses words. It takes so much of it to tell.
FAINT_DB, FAINT_WINDOWS = -52.0, windows(0.4)
# Other voices are recognised in spare time, and those that come faster than that are left out.
MAX_ASIDES_WAITING = 3


class Ear:
    def __init__(
        self,
        engines: Engines,
        lang: str,
        is_command: Callable[[str], bool],
        tasks: asyncio.TaskGroup,
        report: Callable[[Heard | Aside | TooFaint], None],
    ) -> None:
        self.expected = Hints(lang)
        self.echo = EchoGate()
        self.bystanders = Bystanders()
        self.wants_asides = True
        self._recogniser = engines.listen(tasks, self._hints, lambda: self.tick(time.monotonic()))
        self.finder = TurnFinder(self._recogniser, lang, is_command=is_command)
        self._engines = engines
        self._report = report
        self._detector = SteadyDetector(engines.detector)
        self._true_start, self._true_end = TrueStart(), TrueEnd()
        self._unread = np.zeros(0, np.float32)
        self._found_words = self._key_down = False
        self._tasks = tasks
        self._asides: set[asyncio.Task[None]] = set()
        self._voiced, self._loudest_db = 0, -math.inf
        """Of the last sound."""

    def hear(self, pcm: Pcm, at: float) -> None:
        if not len(pcm):
            self.finder.held_up(at)
        self._unread = np.concatenate([self._unread, pcm])
        while len(self._unread) >= WINDOW_SAMPLES:
            window, self._unread = self._unread[:WINDOW_SAMPLES], self._unread[WINDOW_SAMPLES:]
            probability = self._true_start.judged(window, self._detector.speech_probability(window))
            is_echo = self.echo.is_echo(window, voiced=probability >= LASTS_ABOVE)
            self.bystanders.hear(Window(window, 0.0 if is_echo else probability, is_echo), at, self._key_down)
            self._pass_on()
            if self.bystanders.holds_up:
                self.finder.held_up(at)

    def talk_key(self, down: bool, now: float) -> None:
        self._key_down = down
        self.finder.talk_key(down, now)
        self.tick(now)

    def finish(self, now: float) -> None:
        """No more audio comes."""
        self.bystanders.finish()
        self._pass_on()
        self.finder.finish(now)
        self.tick(now)

    def drop_asides(self) -> None:
        for task in self._asides:
            task.cancel()

    def _pass_on(self) -> None:
        for outcome in self.bystanders.take_outcomes():
            match outcome:
                case Passed(window, at):
                    self.finder.hear(self._true_end.judged(window), at)
                    self._report_outcomes()
                    if window.probability >= LASTS_ABOVE:
                        self._voiced, self._loudest_db = self._voiced + 1, max(self._loudest_db, level_db(window.pcm))
                case TakenBack():
                    self.finder.take_back()
                    self._report_outcomes()
                case Other() if self.wants_asides and len(self._asides) < MAX_ASIDES_WAITING:
                    self._asides.add(task := self._tasks.create_task(self._recognise(outcome)))
                    task.add_done_callback(self._asides.discard)
                case Other():
                    pass

    async def _recognise(self, other: Other) -> None:
        try:
            result = await self._engines.overhear(other.pcm, self._hints())
        except Exception as error:
            failures.note("recogniser", "Recognition of another voice failed", error)
            return
        if result.text and is_speech(result.confidence, sure=0):
            self._report(Aside(result.text, other.voiceprint))

    def tick(self, now: float) -> None:
        self.finder.tick(now)
        self._report_outcomes()

    def give_up(self) -> None:
        """Stops waiting for recognition. Nothing that was heard until now can surface later."""
        self.finder.give_up(time.monotonic())
        self._unread = np.zeros(0, np.float32)
        self.bystanders.drop_held()
        self.drop_asides()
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
            is_faint = self._voiced >= FAINT_WINDOWS and self._loudest_db < FAINT_DB
            if isinstance(outcome, SoundStarted):
                self._voiced, self._loudest_db = 0, -math.inf
            self._report(outcome)
            if is_faint and (isinstance(outcome, NoiseEnded) or (isinstance(outcome, Turn) and outcome.doubtful)):
                self._report(TooFaint())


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
