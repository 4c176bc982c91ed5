import numpy as np
import pytest

from sayline.benchmarks.crowd import room_noise
from sayline.pipeline.engines import silero
from sayline.pipeline.engines.protocols import WINDOW_SAMPLES
from tests.e2e.rig import speech


def probabilities(pcm):
    detector = silero.Silero().detector()
    windows = pcm[: len(pcm) // WINDOW_SAMPLES * WINDOW_SAMPLES].reshape(-1, WINDOW_SAMPLES)
    return np.array([detector.speech_probability(window) for window in windows])


@pytest.mark.parametrize(("gain", "judged"), [(0.0, 0.0), (1.0, 0.0), (10.0, 1.0)])
def test_the_model_rests_in_a_quiet_room_and_not_in_a_loud_one(gain, judged):
    after_a_second = probabilities(room_noise(6) * gain)[silero.RESET_AFTER_WINDOWS :]
    assert np.mean(after_a_second > 0) == pytest.approx(judged, abs=0.05)


@pytest.mark.parametrize("gain", [1.0, 0.1, 0.03])
@pytest.mark.parametrize("start", [17_000, 25_000, 31_000])
def test_a_word_is_judged_as_if_the_model_had_never_rested(monkeypatch, gain, start):
    pcm, word = room_noise(4), speech("No.")
    pcm[start : start + len(word)] += gain * word
    rested = probabilities(pcm)
    monkeypatch.setattr(silero, "LOUDEST_ROOM", -1.0)
    awake = probabilities(pcm)
    voiced = awake >= silero.SILENT_BELOW
    assert awake.max() > 0.5 and (rested == 0).any() and awake.all()
    assert rested[voiced] == pytest.approx(awake[voiced], abs=1e-4)
