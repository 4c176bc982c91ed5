"""Whose sound reaches the turn finder. Voices here are syllables of coloured noise."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayline.benchmarks.room import reverberated
from sayline.pipeline.engines.protocols import WINDOW_SAMPLES, Window
from sayline.pipeline.listening.bystanders import Bystanders, Other, Passed, TakenBack

SYLLABLE = 8


def coloured(size, pitch_hz, seed):
    colour = 1 / (1 + (np.log2(np.maximum(np.fft.rfftfreq(size, 1 / 16000), 1) / pitch_hz)) ** 4)
    return np.fft.irfft(np.fft.rfft(np.random.default_rng(seed).standard_normal(size)) * colour)


def voice(syllables=8, db=-20.0, pitch_hz=500, far=False):
    pcm = coloured(size := syllables * SYLLABLE * WINDOW_SAMPLES, pitch_hz, syllables)
    pcm *= np.arange(size) // WINDOW_SAMPLES % SYLLABLE < 5
    pcm = reverberated(pcm, np.random.default_rng(3))[:size] if far else pcm
    pcm = (pcm * 10 ** (db / 20) / pcm.std()).astype(np.float32)
    return [Window(each, 0.9) for each in pcm.reshape(-1, WINDOW_SAMPLES)]


def quiet(windows=80):
    return [Window(np.zeros(WINDOW_SAMPLES, np.float32), 0.0)] * windows


def television(db=-38.0, syllables=12):
    return voice(syllables, db, pitch_hz=1500, far=True)


def hear(gate, windows, is_person=False):
    for at, window in enumerate(windows):
        gate.hear(window, at, is_person)
    return gate.take_outcomes()


def voiced(outcomes):
    """When the speech was heard that the finder is left with."""
    since = max((place for place, each in enumerate(outcomes) if isinstance(each, TakenBack)), default=0)
    return [each.at for each in outcomes[since:] if isinstance(each, Passed) and each.window.probability]


def asides(outcomes):
    return sum(len(each.pcm) // WINDOW_SAMPLES for each in outcomes if isinstance(each, Other))


def taught(**how):
    gate = Bystanders()
    for syllables in 6, 7, 9:
        hear(gate, voice(syllables, **how) + quiet(12))
        assert gate.learn()
        hear(gate, quiet())
    return gate


def test_everyone_passes_until_it_knows_the_person():
    gate = Bystanders()
    assert voiced(hear(gate, television() + quiet())) == [*range(96)] and not gate.knows_person


def test_it_learns_from_a_turn_that_a_busy_machine_recognises_seconds_later():
    gate = Bystanders()
    for syllables in 6, 7:
        hear(gate, voice(syllables) + quiet(200))
        assert gate.learn() and not gate.learn()
    assert gate.knows_person


def test_a_distant_voice_never_reaches_the_finder_and_all_of_it_is_set_aside():
    outcomes = hear(taught(), television() + quiet())
    assert not any(isinstance(each, Passed) and each.window.probability for each in outcomes)
    assert asides(outcomes) >= 96


def test_a_sentence_with_a_gap_is_set_aside_in_one_piece():
    outcomes = hear(taught(), television(syllables=7) + quiet(20) + television(syllables=3) + quiet())
    assert [len(each.pcm) // WINDOW_SAMPLES >= 100 for each in outcomes if isinstance(each, Other)] == [True]


def test_a_distant_voice_that_gain_control_has_lifted_is_taken_back():
    outcomes = hear(taught(), television(db=-24, syllables=4) + quiet())
    assert any(isinstance(each, TakenBack) for each in outcomes) and not voiced(outcomes) and asides(outcomes) >= 32


def test_the_persons_first_window_passes_at_once():
    assert voiced(hear(taught(), voice()[:1])) == [0]


@pytest.mark.parametrize("db", [-10, -20, -30, -34])
@pytest.mark.parametrize("syllables", [1, 8, 30])
def test_the_person_passes_whole_however_loud_and_long(db, syllables):
    outcomes = hear(taught(), voice(syllables, db) + quiet())
    assert voiced(outcomes) == [*range(syllables * SYLLABLE)] and not asides(outcomes)


@pytest.mark.parametrize("noise_db", [-40, -45])
def test_the_person_passes_whole_over_a_steady_noise(noise_db):
    crowd = coloured(224 * WINDOW_SAMPLES, 500, 0) + coloured(224 * WINDOW_SAMPLES, 3000, 1) / 3
    crowd = (crowd * 10 ** (noise_db / 20) / crowd.std()).astype(np.float32).reshape(-1, WINDOW_SAMPLES)
    spoken = zip(quiet() + voice(db=-31) + quiet(), crowd, strict=True)
    outcomes = hear(taught(), [Window(each.pcm + noise, each.probability) for each, noise in spoken])
    assert voiced(outcomes) == [*range(80, 144)] and not asides(outcomes)


def test_a_person_whose_own_microphone_is_distant_passes():
    assert voiced(hear(taught(far=True), voice(far=True) + quiet())) == [*range(64)]


def test_a_voice_that_goes_on_after_the_person_holds_no_turn_open():
    heard = voiced(hear(taught(), television() + voice() + television(syllables=20) + quiet()))
    assert set(range(96, 96 + 61)) <= set(heard) and max(heard) <= 96 + 64 + 9


@pytest.mark.parametrize("how", ["talk key", "setting"])
def test_the_talk_key_and_the_setting_let_anyone_speak(how):
    gate = taught()
    gate.lets_all_speak = how == "setting"
    assert voiced(hear(gate, television(), is_person=how == "talk key")) == [*range(96)]


def test_a_television_that_was_learned_first_gives_way_to_the_person():
    gate = taught(db=-42, pitch_hz=1500, far=True)
    for _ in range(2):
        assert len(voiced(hear(gate, voice() + quiet(12)))) == 64
        gate.learn(), hear(gate, quiet())
    assert not voiced(hear(gate, television(db=-42) + quiet()))


SOUNDS = st.one_of(
    st.builds(quiet, st.integers(1, 70)),
    st.builds(voice, st.integers(1, 6), st.sampled_from([-15, -30, -45]), st.sampled_from([500, 1500]), st.booleans()),
)


@settings(max_examples=40)
@given(st.lists(SOUNDS, max_size=6))
def test_the_finder_gets_something_for_every_window_once_it_has_finished(sounds):
    gate, windows = taught(), [window for sound in sounds for window in sound]
    outcomes = hear(gate, windows)
    gate.finish()
    passed = [each for each in outcomes + gate.take_outcomes() if isinstance(each, Passed)]
    assert {each.at for each in passed} == set(range(len(windows))) and not gate.holds_up
    assert voiced(passed) == sorted(set(voiced(passed)))


def test_a_voice_that_slipped_through_is_not_learned():
    gate = taught()
    known = gate.prints
    hear(gate, television(db=-28) + quiet(12), is_person=True)
    assert not gate.learn() and gate.prints == known


def test_a_person_who_has_spoken_softly_may_speak_more_softly_still():
    softest = voice(db=-41, pitch_hz=600) + quiet()
    assert not voiced(hear(taught(), softest))
    gate = taught()
    hear(gate, voice(db=-32) + quiet(12))
    assert gate.learn()
    hear(gate, quiet())
    assert len(voiced(hear(gate, softest))) == 64


def test_a_turn_that_is_recognised_late_does_not_vouch_for_the_next_voice():
    gate = taught()
    hear(gate, voice() + quiet(200))
    gate.learn()
    assert not voiced(hear(gate, television(db=-24, syllables=4) + quiet()))


def test_a_loud_first_syllable_goes_with_the_voice_that_it_began_but_the_persons_word_stays():
    outcomes = hear(taught(), voice(1, db=-32, pitch_hz=1500)[:3] + quiet(4) + television() + quiet())
    assert not voiced(outcomes) and asides(outcomes) >= 131
    assert voiced(hear(taught(), voice(1) + quiet(4) + television() + quiet())) == [*range(SYLLABLE)]


def test_a_sentence_with_a_loud_stretch_that_is_taken_back_is_set_aside_in_one_piece():
    outcomes = hear(taught(), television(syllables=4) + television(db=-24, syllables=4) + quiet())
    assert any(isinstance(each, TakenBack) for each in outcomes)
    assert [len(each.pcm) // WINDOW_SAMPLES > 6 * SYLLABLE for each in outcomes if isinstance(each, Other)] == [True]
