"""Each word of the fake voice lasts 0.1 s."""

import asyncio

import pytest

from sayline.pipeline.news import Hearing, NotUnderstood
from sayline.pipeline.say import Mode, State
from sayline.pipeline.turn import Turn
from tests.pipeline.scene import Scene

LONG = "Aa bb cc dd. Ee ff gg hh ii jj kk ll mm nn oo pp qq rr ss tt uu vv ww xx yy zz."


@pytest.fixture
def scene():
    scene = Scene(vocabulary=("Zod",))
    # The echo gate is wary during the first second of the first say.
    scene.say("Warm " * 14)
    scene.wait(3)
    scene.frames.clear(), scene.engines.words.clear()
    yield scene
    scene.clock.close()


def test_a_real_interruption_leaves_no_buffered_tail_and_only_played_words_count(scene):
    say = scene.say(LONG)
    scene.wait(0.8)
    scene.person("No, do it the other way round.")
    scene.wait(3)

    assert scene.played() == "Aa bb cc dd. Ee ff gg"
    assert (say.state, say.text[: say.spoken_chars]) == (State.INTERRUPTED, "Aa bb cc dd. Ee ff")


def test_after_a_backchannel_the_say_resumes_from_its_phrase(scene):
    say = scene.say(LONG)
    scene.wait(0.8)
    scene.person("Mhm.")
    scene.wait(5)
    assert scene.played() == "Aa bb cc dd. Ee ff gg " + LONG[13:]
    assert (say.state, scene.turns) == (State.SPOKEN, [])


@pytest.mark.parametrize(("after_s", "turns"), [(0.2, 0), (0.7, 1), (1.6, 1), (3.0, 0)])
def test_yes_is_a_turn_over_the_end_of_a_question_and_just_after_it(scene, after_s, turns):
    scene.say(f"It is all ready. **Shall I deploy it?** 🙂 {LONG}")
    scene.wait(after_s)
    scene.person("Yes.")
    scene.wait(1)
    assert len(scene.turns) == turns


def test_speech_that_goes_on_does_not_replace_a_turn_typed_meanwhile(scene):
    scene.person("Is it A?"), scene.wait(0.6), scene.person("Is it A? Or B?")
    scene.do(lambda: scene.talk.typed(Turn("Typed.")))
    scene.wait(1)
    assert scene.turns == [("Is it A?", False), ("Typed.", False), ("Is it A? Or B?", False)]


def test_the_next_call_on_a_line_cannot_repeat_the_last_one(scene):
    scene.do(scene.talk.start_afresh)
    scene.person("Repeat that."), scene.wait(1)
    assert scene.turns == [("Repeat that.", False)]


def test_a_say_finishes_in_a_noise_that_never_ends(scene):
    say = scene.say(LONG)
    scene.wait(0.2)
    scene.person("", seconds=15)
    assert (say.state, scene.turns) == (State.SPOKEN, [])


def test_urgent_cuts_in_between_two_words_and_none_is_lost_or_doubled(scene):
    scene.say("Aa bb cc dd.")
    scene.wait(0.14)
    scene.say("Disk full.", Mode.URGENT, agent="bob")
    scene.wait(2)
    assert scene.played() == "Aa bb Disk full. cc dd."


def test_overwritten_says_are_never_heard_and_most_are_never_synthesised(scene):
    scene.say("Running now.")
    scene.wait(0.04)
    for _ in range(10):
        scene.say("Stale.")
    scene.say("Fresh.", Mode.OVERWRITE)
    scene.wait(3)
    assert scene.played() == "Running now. Fresh."
    assert scene.engines.words.count("Stale.") == 2


def test_the_synthesis_of_a_long_say_keeps_a_little_ahead_and_stops_with_it(scene):
    scene.say("Word after word. " * 110)
    scene.wait(1)
    scene.person("Stop.")
    scene.wait(20)
    assert 20 < len(scene.engines.words) < 80


@pytest.mark.parametrize("pause_s", [0.3, 0.5])
@pytest.mark.parametrize("verb", ["Stop", "Skip", "Pause", "Continue", "Speed up", "Repeat that"])
def test_a_command_word_keeps_its_sentence_through_a_short_pause(scene, verb, pause_s):
    say = scene.say(LONG)
    scene.wait(0.8)
    scene.person(f"{verb}."), scene.wait(pause_s)
    assert say.state is State.PAUSED
    scene.person(f"{verb} test run."), scene.wait(2)
    assert (scene.turns, scene.played()) == ([(f"{verb} test run.", False)], "Aa bb cc dd. Ee ff gg")


@pytest.mark.parametrize(("text", "after_s"), [("Stop.", 0.7), ("Stop, please.", 0.3)])
def test_a_command_that_stands_alone_is_obeyed(scene, text, after_s):
    say = scene.say(LONG)
    scene.wait(0.8)
    scene.person(text), scene.wait(after_s)
    assert (say.state, scene.turns) == (State.INTERRUPTED, [])


def test_in_silence_a_command_word_waits_no_longer_than_other_turns(scene):
    scene.person("Stop."), scene.wait(0.36)
    assert scene.turns == [("Stop.", False)]


def test_slower_says_the_phrase_again_at_the_new_speed(scene):
    scene.say(LONG)
    scene.wait(0.8)
    scene.person("Slower.")
    scene.wait(5)
    assert scene.played() == "Aa bb cc dd. Ee ff gg " + LONG[13:]
    assert scene.engines.speeds[-1] == pytest.approx(1 / 1.15)


def test_repeat_that_starts_a_running_say_again(scene):
    scene.say(LONG)
    scene.wait(0.8)
    scene.person("Repeat that.")
    scene.wait(5)
    assert scene.played() == "Aa bb cc dd. Ee ff gg " + LONG


@pytest.mark.parametrize(("heard_s", "continues"), [(0.0, True), (0.2, True), (0.8, False)])
def test_going_on_continues_the_turn_unless_an_answer_was_heard(scene, heard_s, continues):
    scene.person("Can you delete it?")
    scene.wait(0.4)
    scene.say(LONG)
    scene.wait(heard_s)
    scene.person("Can you delete it? Or better rename it?")
    scene.wait(1)
    assert [flag for _, flag in scene.turns] == [False, continues]


def test_stop_at_the_very_start_of_an_answer_cuts_it_and_reaches_the_agent(scene):
    scene.person("Can you delete it?")
    scene.wait(0.4)
    say = scene.say(LONG)
    scene.wait(0.2)
    scene.person("Can you delete it? Stop.")
    scene.wait(2)
    assert (say.state, scene.turns[-1]) == (State.INTERRUPTED, ("Can you delete it? Stop.", True))


def test_a_failed_synthesis_ends_one_say_and_the_queue_goes_on(scene):
    broken, _ = scene.say("crash"), scene.say("Fine.")
    scene.wait(1)
    assert (broken.state, scene.played()) == (State.FAILED, "Fine.")


def test_a_failed_recognition_is_reported_and_the_next_turn_is_heard(scene):
    scene.person(RuntimeError("The model crashed"))
    scene.wait(1)
    scene.person("Are you there?")
    scene.wait(1)
    assert sum(isinstance(news, NotUnderstood) for news in scene.news) == 1
    assert scene.turns == [("Are you there?", False)]


def test_a_microphone_that_stops_sending_mid_sentence_still_ends_the_turn(scene):
    scene.person("I was about to")
    scene.wait(2, microphone=None)
    assert scene.turns == [("I was about to", False)]


def test_words_show_while_they_are_spoken_only_if_a_page_watches(scene):
    scene.person("So far", seconds=1.5)
    assert Hearing("So far") not in scene.news
    scene.talk.watched = True
    scene.person("So far", seconds=1.5)
    assert Hearing("So far") in scene.news


def test_a_guess_is_the_draft_for_its_own_turn_only(scene):
    scene.talk.watched = True
    scene.person("It is a long one.", seconds=1.5)
    scene.wait(3)
    assert scene.engines.hints.draft == "It is a long one."
    scene.person("Yes?", seconds=0.3)
    scene.wait(1)
    assert scene.engines.hints.draft == ""


def test_the_recogniser_gets_the_vocabulary_and_the_current_language(scene):
    scene.do(lambda: scene.talk.set_lang("de"))
    scene.person("Hallo?")
    scene.wait(1)
    assert (scene.engines.hints.lang, scene.engines.hints.vocabulary) == ("de", ("Zod",))


def test_a_say_waits_for_a_person_who_dropped_out_and_resumes_from_its_phrase(scene):
    scene.say("Aa bb cc dd.")
    scene.wait(0.24)
    scene.do(lambda: scene.talk.set_audience(False, False))
    scene.wait(5, microphone=None)
    scene.do(lambda: scene.talk.set_audience(True, False))
    scene.wait(1)
    assert scene.played() == "Aa bb cc Aa bb cc dd."


def test_filler_ends_with_its_word_when_a_real_say_comes(scene):
    filler = scene.say("One moment please, hold the line.", agent="voicebot", kind="bridging")
    scene.wait(0.14)

    scene.say("Done.")
    scene.wait(1.0)

    assert (scene.played(), filler.text[: filler.spoken_chars]) == ("One moment Done.", "One moment")


def test_later_says_are_not_begun_until_the_first_has_its_first_sound(scene):
    loaded, asked, voice = asyncio.Event(), [], scene.engines.voice

    async def slow_voice(lang, seat):
        asked.append(seat)
        await loaded.wait()
        return await voice(lang, seat)

    scene.engines.voice = slow_voice
    scene.say("Aa bb cc."), scene.say("Dd.", seat=1), scene.wait(0.1)
    assert asked == [0]
    scene.do(loaded.set), scene.wait(0.1)
    assert (asked, scene.engines.words[-1]) == ([0, 1], "Dd.")
