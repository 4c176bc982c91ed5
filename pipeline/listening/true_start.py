"""Finds where speech starts by its pitch, since the detector can take 300 ms to be sure of a long vowel."""

from ..engines.protocols import Pcm
from ..engines.voicing import MAY_BE_SPEECH, STARTS_ABOVE, periodicity, windows
from .voiceprint import level_db

# The detector must still half believe it, or any hum or bark would pause the voice.
SUSPECTED_ABOVE = 0.15
VOWEL_ABOVE, VOWEL_WINDOWS, FAINTEST_DB = 0.75, 2, -50.0
# Once it is sure, it needs no help until after a pause, and help would hold the turn's end open.
AFTER_QUIET = windows(0.7)


class TrueStart:
    def __init__(self) -> None:
        self._quiet = AFTER_QUIET
        self._recent: list[Pcm] = []

    def judged(self, pcm: Pcm, probability: float) -> float:
        self._quiet = 0 if probability >= STARTS_ABOVE else self._quiet + 1
        self._recent = [*self._recent, pcm][-VOWEL_WINDOWS:]
        if self._quiet < AFTER_QUIET or probability < SUSPECTED_ABOVE:
            return probability
        is_vowel = all(level_db(each) > FAINTEST_DB and periodicity(each) > VOWEL_ABOVE for each in self._recent)
        return MAY_BE_SPEECH if is_vowel else probability
