import numpy as np
import pytest

from sayline.pipeline.engines.protocols import HEARD_RATE_HZ, WINDOW_SAMPLES
from sayline.pipeline.engines.voicing import STARTS_ABOVE
from sayline.pipeline.listening.true_start import TrueStart

VOWEL = (0.1 * np.sin(2 * np.pi * 140 * np.arange(WINDOW_SAMPLES) / HEARD_RATE_HZ)).astype(np.float32)
HISS = np.random.default_rng(0).normal(0, 0.1, WINDOW_SAMPLES).astype(np.float32)


@pytest.mark.parametrize(
    ("before", "pcm", "probability", "expected"),
    [
        (0.0, VOWEL, 0.2, [False, True, True]),
        (0.0, VOWEL, 0.05, [False] * 3),
        (0.0, HISS, 0.4, [False] * 3),
        (0.0, VOWEL / 100, 0.4, [False] * 3),
        (0.9, VOWEL, 0.2, [False] * 3),
    ],
    ids=["a vowel", "a hum", "a rustle", "a distant vowel", "the end of a word"],
)
def test_a_vowel_that_the_detector_suspects_starts_a_sound(before, pcm, probability, expected):
    start = TrueStart()
    start.judged(HISS, before)
    assert [start.judged(pcm, probability) >= STARTS_ABOVE for _ in range(3)] == expected
