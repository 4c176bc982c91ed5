import numpy as np
import pytest

from sayline.pipeline.listening.echo import EchoGate


def vowels(pitch_hz, rate_hz, seconds=3.0, seed=0):
    """A voice of sorts: harmonics on a wandering pitch, in syllables."""
    time = np.arange(round(seconds * rate_hz)) / rate_hz
    phase = 2 * np.pi * pitch_hz * (time + 0.03 * np.sin(5 * time + seed))
    harmonics = sum(np.sin(number * phase) / number for number in range(1, 18))
    return (0.1 * harmonics * np.abs(np.sin(7 * time + seed))).astype(np.float32)


def passed(played, heard):
    """When the gate lets a window with sound in it through."""
    gate, frames, times = EchoGate(), 0, []
    for number, window in enumerate(heard[: len(heard) // 512 * 512].reshape(-1, 512), 1):
        while frames * 0.02 < number * 0.032 and frames * 480 < len(played):
            gate.played(played[frames * 480 : (frames + 1) * 480])
            frames += 1
        voiced = np.abs(window).max() > 0.003
        if not gate.is_echo(window, voiced) and voiced:
            times.append(number * 0.032)
    return times


def echo(gain_db, delay_s):
    return np.pad(vowels(200, 16_000), (round(delay_s * 16_000), 0))[:48_000] * np.float32(10 ** (gain_db / 20))


@pytest.mark.parametrize(("gain_db", "delay_s"), [(-15, 0.15), (-25, 0.05), (0, 0.7)])
def test_our_own_voice_is_gated_from_its_first_sound(gain_db, delay_s):
    assert passed(vowels(200, 24_000), echo(gain_db, delay_s)) == []


@pytest.mark.parametrize("gain_db", [-15, -200])
def test_a_person_gets_through_over_the_voice_and_its_echo(gain_db):
    person = np.pad(vowels(120, 16_000, seconds=1.0, seed=1), (32_000, 0))
    times = passed(vowels(200, 24_000), echo(gain_db, 0.15) + person)
    assert 2.0 < times[0] < 2.15 and len(times) > 15


def test_with_nothing_played_everything_passes():
    assert len(passed(np.zeros(72_000, np.float32), echo(0, 0))) == 93
