"""A speech detector that loses no turn when its model fails."""

import math
from collections.abc import Callable

import numpy as np

from ..engines.protocols import WINDOW_S, Detector, Pcm
from ..engines.scheduling import failures

RETRY_AFTER_WINDOWS = round(1.0 / WINDOW_S)
# -40 dB.
LOUD_RMS = 0.01
# Enough to begin a sound, and too little to be sure of it: the recogniser decides.
MAY_BE_SPEECH = 0.6


class SteadyDetector:
    """After a failure, loudness stands in for a second, and then a new detector is tried."""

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
