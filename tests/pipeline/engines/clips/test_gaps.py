"""A recogniser that times its words, as Parakeet does, and that may skip some."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.clips.gaps import with_others
from sayline.pipeline.engines.protocols import WINDOW_S, Transcript, Word
from tests.pipeline.listening.test_turns import Room


class TimedRoom(Room):
    def __init__(self, skips=lambda word, words: False, **options):
        super().__init__(**options)
        self.skips, self.word_s = skips, 0.28
        self.speak("Ready?"), self.pause(3)
        self.ended.clear(), self.requests.clear()

    def answer(self):
        request = self.pending[0]
        said = [(at * WINDOW_S, word) for at, word in enumerate(self.tape[request.start : request.end]) if word]
        texts = [word for _, word in said]
        words = [
            Word(word, at_s, at_s + self.word_s, {"cough": -0.5, "ooh": 0.55}.get(word, 0.9))
            for at_s, word in said
            if not self.skips(word, texts)
        ]
        self.recognise = lambda _: Transcript(" ".join(word.text for word in words), words=(*words,))
        super().answer()


SENTENCES = ["Check the staging server.", "Leave production alone.", "Then tell me everything."]


@pytest.mark.parametrize("skipped", SENTENCES)
@pytest.mark.parametrize("gap_s", [0.03, 0.15, 0.45])
def test_a_skipped_sentence_is_recognised_alone_and_put_in_its_place(skipped, gap_s):
    room = TimedRoom(lambda word, words: word in skipped.split() and len(words) > len(skipped.split()))
    for sentence in SENTENCES:
        room.speak(sentence), room.pause(gap_s)
    room.pause(3)
    assert room.words == " ".join(SENTENCES).split()


@pytest.mark.parametrize("gap_s", [0.2, 0.6])
def test_a_skipped_short_word_behind_a_sentence_is_put_back(gap_s):
    room = TimedRoom(lambda word, words: word == "No." and len(words) > 1)
    room.speak("Go and drop the staging database."), room.pause(gap_s), room.sound(0.16, 0.9, "No."), room.pause(3)
    assert room.words == ["Go", "and", "drop", "the", "staging", "database.", "No."]


def test_a_delivered_word_stays_when_a_later_pass_lacks_it():
    room = TimedRoom(lambda word, words: word == "not" and "today." in words)
    room.speak("Do not delete it."), room.pause(1), room.speak("Or today."), room.pause(3)
    assert room.turns == [("Do not delete it.", False), ("Do not delete it. Or today.", True)]


@pytest.mark.parametrize(("more", "then"), [(None, []), ("No.", [("Did it fail? No. No.", True)])])
def test_a_last_word_that_a_later_pass_draws_out_is_not_new(more, then):
    room = TimedRoom()
    room.speak("Did it fail? No."), room.pause(1)
    room.word_s = 0.8
    room.sound(0.5, 0.9, more), room.pause(3)
    assert room.turns == [("Did it fail? No.", False), *then]


@pytest.mark.parametrize(("sound", "seconds", "pause_s"), [("cough", 0.9, 0.03), ("ooh", 0.3, 0.2)])
def test_a_cough_or_a_drawl_in_a_gap_adds_no_word(sound, seconds, pause_s):
    room = TimedRoom(lambda word, words: word == sound and len(words) > 1)
    room.speak("Delete the"), room.pause(pause_s), room.sound(seconds, 0.9, sound), room.pause(pause_s)
    room.speak("old branch."), room.pause(3)
    assert room.turns == [("Delete the old branch.", False)]


def test_the_pass_that_begins_at_the_first_quiet_window_is_the_only_one():
    room = TimedRoom()
    room.speak("Please run all of the slow tests again and tell me about it.")
    last_voiced = len(room.tape)
    room.pause(3)
    assert [request.end for request in room.requests] == [last_voiced + 1] and len(room.turns) == 1


def test_a_short_clip_waits_for_its_pause():
    room = TimedRoom()
    room.speak("Stop.")
    last_voiced = len(room.tape)
    room.pause(3)
    assert [request.end for request in room.requests] == [last_voiced + 3]


@given(
    st.lists(st.tuples(st.integers(1, 14), st.sampled_from([0.03, 0.06, 0.1, 0.3, 1.5])), min_size=1, max_size=9),
    st.sampled_from([0.0, 0.1, 0.7]),
    st.booleans(),
)
def test_every_word_arrives_once_whatever_the_pauses_and_the_models_speed(shape, recognition_s, guessing):
    room, said = TimedRoom(recognition_s=recognition_s), []
    room.recogniser.wants_partials = guessing
    for number, (count, pause_s) in enumerate(shape):
        said += (words := [f"word{chr(97 + number)}{chr(97 + place)}" for place in range(count)])
        room.speak(" ".join(words)), room.pause(pause_s)
    room.pause(4)
    assert room.words == said


def test_a_long_word_that_an_earlier_pass_timed_too_early_comes_once():
    later = [Word("Nile", 2.8, 3.1, 0.9), Word("overflowed", 3.5, 4.24, 0.9)]
    assert with_others(later, [Word("overflowed.", 2.95, 3.45, 0.9)]) == later


@given(st.floats(-0.1, 0.1))
def test_a_word_that_passes_split_differently_comes_once(slip_s):
    two = [Word("All", 0.32, 0.48, 0.9), Word("right,", 0.72, 0.88, 0.9)]
    one = [Word("Alright,", 0.32 + slip_s, 0.88 + slip_s, 0.9)]
    assert with_others(two, one) == two and with_others(one, two) == one


def test_a_skipped_word_is_put_back_although_its_neighbour_has_slipped_into_its_time():
    earlier = [Word("Do", 0.0, 0.2, 0.9), Word("not", 0.2, 0.5, 0.9), Word("push", 0.5, 0.9, 0.9)]
    later = [Word("Do", 0.0, 0.3, 0.9), Word("push", 0.42, 0.9, 0.9)]
    assert [word.text for word in with_others(later, earlier)] == ["Do", "not", "push"]


def test_a_word_that_a_later_pass_spells_otherwise_comes_once():
    later = [Word("Main", 3.49, 3.97, 0.9), Word("Street.", 4.0, 4.4, 0.9)]
    assert with_others(later, [Word("Maine.", 3.25, 3.65, 0.9)]) == later
