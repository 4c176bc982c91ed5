import numpy as np

from sayline.pipeline.engines.clips.adapter import pitch_credit
from tests.pipeline.listening.test_echo import vowels


def test_a_vowel_counts_for_speech_and_a_hiss_or_silence_against_it():
    hiss = np.random.default_rng(0).normal(0, 0.1, 5120).astype(np.float32)
    sounds = vowels(120, 16_000)[:5120], hiss, np.zeros(5120, np.float32)
    assert [pitch_credit(sound) for sound in sounds] == [0.3, -0.3, -0.3]
