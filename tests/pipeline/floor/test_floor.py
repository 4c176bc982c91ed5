from itertools import count

import pytest

from sayline.pipeline.floor.floor import RESUME_AFTER_S, Floor, Point, Rewind, Rules
from sayline.pipeline.language.intents import Intent, intent_of
from sayline.pipeline.news import Backchannel, Cause, Hearing, RepeatAsked, SayChanged, SpeedChanged, Withdrew
from sayline.pipeline.say import Mode, Say, State
from sayline.pipeline.turn import Turn

ADA, BOB = "ada", "bob"
QUEUED, SPEAKING, PAUSED, SPOKEN, INTERRUPTED, REPLACED, DROPPED, FAILED = State


class Talk(Floor):
    """A floor with the person present, and shorter ways to say things."""

    def __init__(self):
        super().__init__(Rules(), now=0.0)
        self.set_audience(True, False)
        self.seqs = count(1)

    def say(self, agent, text, mode=Mode.APPEND, unread_turn=False, **more):
        say = Say(next(self.seqs), agent, text, mode, **more)
        self.submit(say, unread_turn)
        return say

    def play(self, words="", asking=False):
        say = self.audible
        assert say.text.startswith(words)
        self.played(say, len(words), asking)
        return say

    def person(self, text, **more):
        self.take_outcomes()
        self.sound_started()
        self.sound_ended(Turn(text, **more), intent_of(text, "en"))
        return self.news()

    def news(self):
        return [outcome for outcome in self.take_outcomes() if not isinstance(outcome, SayChanged | Hearing)]

    def rest(self):
        spoken = []
        while say := self.audible:
            self.finished(say)
            spoken.append(say.text)
        return spoken


@pytest.fixture
def talk():
    return Talk()


def test_says_of_all_agents_are_spoken_in_order(talk):
    talk.say(ADA, "One."), talk.say(BOB, "Two."), talk.say(ADA, "Three.")
    assert talk.rest() == ["One.", "Two.", "Three."]


def test_overwrite_lets_the_running_say_finish(talk):
    running, stale = talk.say(ADA, "Building now."), talk.say(ADA, "Two tests fail.")
    talk.play()

    fresh = talk.say(ADA, "All tests pass.", Mode.OVERWRITE)

    assert [running.state, stale.state, fresh.state] == [SPEAKING, REPLACED, QUEUED]
    assert talk.news() == []


def test_overwrite_takes_the_place_of_the_first_and_leaves_other_agents_alone(talk):
    talk.say(BOB, "Bob one."), talk.say(ADA, "Old."), talk.say(BOB, "Bob two."), talk.say(ADA, "Older.")
    talk.say(ADA, "New.", Mode.OVERWRITE)
    assert talk.rest() == ["Bob one.", "New.", "Bob two."]


def test_revise_reports_only_if_something_was_replaced(talk):
    first = talk.say(ADA, "Two fail.", Mode.REVISE)
    assert talk.news() == []
    second = talk.say(ADA, "None fail.", Mode.REVISE)
    assert talk.news() == [Withdrew((first,), Cause.REVISED, second)]


def test_urgent_goes_first_at_a_word_boundary_and_the_cut_say_goes_on(talk):
    long, _ = talk.say(ADA, "A long story."), talk.say(ADA, "More.")
    talk.play("A")

    talk.say(BOB, "Disk full.", Mode.URGENT)

    assert talk.audible is long and talk.giving_way
    talk.gave_way()
    assert talk.rest() == ["Disk full.", "A long story.", "More."]


def test_urgent_waits_for_the_person_and_for_another_urgent_say(talk):
    talk.sound_started()
    talk.say(ADA, "First.", Mode.URGENT)
    assert talk.audible is None
    talk.person("What is going on here?")
    talk.play()
    talk.say(BOB, "Second.", Mode.URGENT)
    assert not talk.giving_way
    assert talk.rest() == ["First.", "Second."]


def test_a_real_interruption_stops_the_voice_and_hands_back_only_unplayed_words(talk):
    cut, queued = talk.say(ADA, "I will delete the file now."), talk.say(BOB, "Me too.")
    talk.play("I will")

    talk.sound_started()
    assert (talk.audible, cut.state) == (None, PAUSED)

    assert talk.person("No, keep it.") == [Turn("No, keep it."), Withdrew((cut, queued), Cause.TURN)]
    assert (cut.state, cut.unspoken, queued.state) == (INTERRUPTED, "delete the file now.", DROPPED)


def test_a_say_whose_last_word_was_played_is_spoken_not_interrupted(talk):
    say = talk.say(ADA, "Done.")
    talk.play("Done.")
    assert talk.person("Good, what is next?") == [Turn("Good, what is next?")]
    assert say.state is SPOKEN


def test_a_say_written_while_the_person_corrects_themselves_is_never_heard(talk):
    talk.sound_started()
    stale = talk.say(ADA, "Deleting it.")
    assert talk.audible is None
    talk.person("No, rename it.")
    assert stale.state is DROPPED


def test_a_say_that_does_not_know_the_last_turn_is_held_and_withdrawn_when_it_is_read(talk):
    stale = talk.say(ADA, "Deleting it.", unread_turn=True)
    talk.say(BOB, "Hello.")
    assert talk.rest() == ["Hello."]

    talk.turn_read(ADA)

    assert talk.news() == [Withdrew((stale,), Cause.TURN)]


def test_a_held_say_never_plays_and_is_handed_back_after_ten_seconds(talk):
    stale = talk.say(ADA, "Held.", unread_turn=True)
    talk.tick(9.9)
    assert talk.audible is None
    talk.say(BOB, "Passing.")
    talk.play()
    talk.tick(10.0)
    assert not talk.giving_way
    assert talk.rest() == ["Passing."]
    assert Withdrew((stale,), Cause.TURN) in talk.news()


def test_urgent_says_and_goodbyes_are_neither_held_nor_withdrawn(talk):
    talk.say(ADA, "Bye.", unread_turn=True, kind="goodbye")
    urgent = talk.say(BOB, "Disk full.", Mode.URGENT, unread_turn=True)
    talk.play("Disk")
    assert talk.person("What did you do?")[1:] == [Rewind(urgent, Point.PHRASE)]
    assert talk.rest() == ["Disk full.", "Bye."]


def test_the_answer_waits_while_the_person_may_well_go_on(talk):
    talk.person("Hi.", quiet_until=1.2)
    talk.say(ADA, "Hello.")
    talk.tick(1.1)
    assert talk.audible is None
    talk.tick(1.2)
    assert talk.rest() == ["Hello."]


def test_noise_resumes_the_say_from_its_phrase_with_no_event(talk):
    say = talk.say(ADA, "Some words.")
    talk.play("Some")
    assert talk.person("") == [Rewind(say, Point.PHRASE)]
    assert talk.audible is None
    talk.tick(RESUME_AFTER_S)
    assert talk.audible is say


def test_mhm_during_an_answer_lets_it_go_on(talk):
    say = talk.say(ADA, "Some words. Shall I?")
    talk.play("Some")
    assert talk.person("Mm-hmm.") == [Backchannel("Mm-hmm."), Rewind(say, Point.PHRASE)]


def test_okay_over_the_asking_of_a_question_is_a_turn(talk):
    talk.say(ADA, "Some words. Shall I go on?")
    talk.play("Some words.", asking=True)
    assert talk.person("Okay.")[0] == Turn("Okay.")


def test_yes_just_after_a_question_is_a_turn_even_if_the_next_say_has_begun(talk):
    talk.say(ADA, "Shall I?"), talk.say(ADA, "It takes a minute.")
    talk.finished(talk.play(asking=True))
    talk.tick(0.3)
    talk.play("It")
    assert talk.person("Yes.")[0] == Turn("Yes.")


def test_a_say_makes_progress_in_a_noisy_room(talk):
    say = talk.say(ADA, "Some words here.")
    talk.play("Some"), talk.person("")
    talk.tick(1), talk.play("Some")
    assert talk.person("") == [Rewind(say, Point.WORD)]

    talk.tick(2), talk.play("Some")
    talk.sound_started()
    talk.words_so_far("Mhm.", Intent.BACKCHANNEL)
    assert talk.audible is say
    talk.words_so_far("Actually", Intent.TURN)
    assert talk.audible is None


def test_a_stop_word_drops_every_say(talk):
    says = talk.say(ADA, "Urgent.", Mode.URGENT), talk.say(BOB, "Bye.", kind="goodbye")
    talk.play()
    assert talk.person("Stop!") == [Withdrew(says, Cause.USER_STOP)]


def test_a_stop_word_in_the_breath_between_two_says_still_stops(talk):
    talk.say(ADA, "One.")
    second = talk.say(ADA, "Two.")
    talk.finished(talk.audible)
    assert talk.person("Enough.") == [Withdrew((second,), Cause.USER_STOP)]


@pytest.mark.parametrize("text", ["Stop.", "Okay.", "Wait.", "Skip.", "Go on.", "Repeat that."])
def test_in_silence_command_words_are_turns(talk, text):
    assert talk.person(text) == [Turn(text)]


def test_wait_lasts_through_noise_until_go_on(talk):
    talk.say(ADA, "Some words.")
    talk.play("Some"), talk.person("Wait.")
    talk.tick(30.0), talk.person("")
    assert talk.audible is None
    talk.person("Go on.")
    assert talk.rest() == ["Some words."]


def test_yes_in_the_silence_after_wait_is_a_turn(talk):
    talk.say(ADA, "Some words.")
    talk.play("Some"), talk.person("Wait.")
    assert talk.person("Yes.")[0] == Turn("Yes.")


@pytest.mark.parametrize("end", [lambda talk: talk.person("Do something else."), lambda talk: talk.tick(60.0)])
def test_wait_ends_with_a_turn_or_when_the_says_expire(talk, end):
    say = talk.say(ADA, "Some words.")
    talk.play("Some"), talk.person("Hold on.")
    end(talk)
    talk.say(ADA, "Fresh.")
    assert (say.state, talk.rest()) == (INTERRUPTED, ["Fresh."])


def test_skip_ends_only_the_running_say(talk):
    talk.say(ADA, "Boring."), talk.say(ADA, "Next.")
    talk.play(), talk.person("Skip that.")
    assert talk.rest() == ["Next."]


def test_slower_and_faster_change_the_speed_within_bounds(talk):
    talk.say(ADA, "Some words.")
    talk.play(), talk.person("Slower, please.")
    assert talk.speed == pytest.approx(1 / 1.15)
    for _ in range(20):
        talk.play(), talk.person("Faster.")
    assert (talk.speed, talk.rest()) == (2.5, ["Some words."])


def test_slower_and_faster_work_in_silence_too(talk):
    assert talk.person("Slower.") == [SpeedChanged(pytest.approx(1 / 1.15))]
    assert talk.person("Faster, please.") == [SpeedChanged(pytest.approx(1.0))]


def test_repeat_that_restarts_a_running_say_and_repeats_a_finished_one(talk):
    say = talk.say(ADA, "Some words.")
    talk.play("Some")
    assert talk.person("Repeat that.") == [Rewind(say, Point.START)]
    talk.rest(), talk.tick(30.0)
    assert talk.person("Could you say that again?") == [RepeatAsked(ADA, "Some words.")]


def test_repeat_that_never_speaks_words_that_were_handed_back(talk):
    talk.say(ADA, "I will delete it.")
    talk.play("I will"), talk.person("No, rename it.")
    assert talk.person("Repeat that.") == [RepeatAsked(ADA, "I will")]


def test_a_say_expires_only_by_waiting_on_a_person_who_is_there(talk):
    talk.say(ADA, "A very long say.")
    waiting = talk.say(ADA, "Behind it.")
    talk.play(), talk.tick(500.0)
    talk.set_audience(False, False), talk.tick(5000.0)
    talk.set_audience(True, False), talk.set_paused(True), talk.tick(5059.0)
    late = talk.say(ADA, "Late.")
    assert waiting.state is QUEUED
    talk.tick(5060.0)
    assert (waiting.state, late.state, talk.news()[-1].cause) == (DROPPED, QUEUED, Cause.EXPIRED)


def test_a_failed_say_lets_the_queue_go_on(talk):
    broken, _ = talk.say(ADA, "Broken."), talk.say(ADA, "Fine.")
    talk.failed(broken)
    assert (broken.state, talk.rest()) == (FAILED, ["Fine."])


@pytest.mark.parametrize(
    ("lang", "intent", "texts"),
    [
        ("en", Intent.NOTHING, "|..."),
        ("en", Intent.BACKCHANNEL, "Mhm.|Uh-huh.|Okay, okay.|All right.|Yeah, I see.|O.K."),
        ("en", Intent.STOP, "STOP!|Stop, stop.|Okay, that’s enough.|Please stop."),
        ("en", Intent.WAIT, "Wait a second.|Hold on."),
        ("en", Intent.TURN, "Stop the server.|Okay, but why?|No.|Wait, that is wrong.|Genau."),
        ("de", Intent.BACKCHANNEL, "Ja.|Ja, genau.|Okay.|Mhm"),
        ("de", Intent.STOP, "Stopp!|Das reicht.|Stop"),
        ("de", Intent.WAIT, "Warte mal.|Einen Moment, bitte."),
        ("de", Intent.GO_ON, "Mach weiter."),
        ("de", Intent.SKIP, "Überspringen."),
        ("de", Intent.SLOWER, "Bitte etwas langsamer."),
        ("de", Intent.FASTER, "Schneller!"),
        ("de", Intent.REPEAT, "Wiederhol das.|Wie bitte?|Sag das nochmal."),
        ("de", Intent.TURN, "Nein.|Stopp den Server."),
    ],
)
def test_what_short_utterances_mean(lang, intent, texts):
    assert {text: intent_of(text, lang) for text in texts.split("|")} == dict.fromkeys(texts.split("|"), intent)
