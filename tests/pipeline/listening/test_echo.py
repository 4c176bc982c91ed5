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


def two_says(rate_hz):
    return np.concatenate([vowels(200, rate_hz, 1.5), np.zeros(2 * rate_hz, np.float32), vowels(200, rate_hz, 1.5)])


def test_in_a_headset_a_word_near_the_voices_pitch_that_starts_with_a_say_is_whole():
    person = np.pad(vowels(240, 16_000, seconds=0.4, seed=0.4), (round(3.6 * 16_000), 8000))
    hiss = np.random.default_rng(0).normal(0, 1e-4, len(person)).astype(np.float32)
    assert passed(two_says(24_000), person + hiss) == passed(np.zeros(120_000, np.float32), person + hiss) != []


def test_an_echo_that_begins_between_two_says_is_gated():
    heard = np.pad(two_says(16_000) * np.float32(0.2), (2400, 0))
    heard[:40_000] = 0
    assert passed(two_says(24_000), heard) == []


def test_with_nothing_played_everything_passes():
    assert len(passed(np.zeros(72_000, np.float32), echo(0, 0))) == 93
