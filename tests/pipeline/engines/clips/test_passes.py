"""A recogniser that skips sentences, as Whisper does, or fails. It gives only text, as a service does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.clips.omissions import may_leave_out, restored
from sayline.pipeline.engines.protocols import Transcript
from tests.pipeline.listening.test_turns import Room

SENTENCES = ["Check the staging server.", "No.", "Leave production alone.", "Then tell me about everything."]


def skipping(sentence):
    """It leaves that one out of any clip that has more."""

    def recognise(words):
        text = " ".join(words)
        return Transcript(" ".join(text.replace(sentence, "").split()) or text)

    return recognise


def failing_on(word):
    return lambda words: None if word in words else Transcript(" ".join(words))


def ends(room):
    return [(ended.text, ended.continues, ended.incomplete) for _, ended in room.ended if ended.text]


@pytest.mark.parametrize("skipped", SENTENCES)
@pytest.mark.parametrize("gap_s", [0.2, 0.45, 1.0])
@pytest.mark.parametrize("way", ["plain", "guessing", "talk key", "slow", "hanging up"])
def test_a_skipped_sentence_is_in_the_turn_and_no_delivery_takes_words_back(skipped, gap_s, way):
    room = Room(recognition_s=0.45 if way == "slow" else 0.1)
    room.recognise, room.recogniser.wants_partials = skipping(skipped), way == "guessing"
    room.finder.talk_key(way == "talk key", room.now)
    for sentence in SENTENCES:
        room.pause(gap_s), room.speak(sentence)
    room.finder.talk_key(False, room.now)
    room.hang_up() if way == "hanging up" else room.pause(3)
    assert room.words == " ".join(SENTENCES).split()
    assert all(" ".join(SENTENCES).startswith(text) for text, _ in room.turns)


def test_a_repeat_that_filled_up_an_earlier_clip_is_not_put_back():
    room, said = Room(), "It lies at the far end of"
    room.recognise = lambda words: Transcript(" ".join(words) + " the far end." * (words[-1] == "of"))
    room.speak(said), room.pause(0.2), room.speak("Quiet Lake."), room.pause(3)
    assert room.turns[-1][0] == f"{said} Quiet Lake."


@given(
    st.lists(st.tuples(st.sampled_from([1, 2, 5, 12]), st.sampled_from([0.2, 0.3, 0.5, 1.5])), min_size=1, max_size=9),
    st.randoms(),
    st.booleans(),
)
def test_every_word_arrives_whichever_sentences_each_pass_skips(shape, random, guessing):
    def recognise(words):
        sentences = " ".join(words).replace(". ", ".|").split("|")
        return Transcript(" ".join([each for each in sentences if random.random() < 0.6] or sentences[:1]))

    room, said = Room(), []
    room.recognise, room.recogniser.wants_partials = recognise, guessing
    for number, (count, pause_s) in enumerate(shape):
        sentence = " ".join(f"word{chr(97 + number)}{chr(97 + place)}" for place in range(count)) + "."
        said += sentence.split()
        room.speak(sentence), room.pause(pause_s)
    room.pause(3)
    assert room.words == said


@pytest.mark.parametrize("skipped", range(3))
def test_long_sentences_with_hardly_a_gap_between_them_are_checked_too(skipped):
    sentences = [" ".join(f"{word}{letter}" for letter in "abcdefghijkl") + "." for word in ("first", "next", "last")]
    room = Room()
    room.recognise = skipping(sentences[skipped])
    for sentence in sentences:
        room.speak(sentence), room.pause(0.03)
    room.pause(2)
    assert room.turns == [(" ".join(sentences), False)]


def test_a_skipped_sentence_is_not_mistaken_for_a_like_one():
    room = Room()
    room.recognise = skipping("Delete branch two.")
    room.speak("Delete branch two."), room.pause(0.45), room.speak("Delete branch six and restart it."), room.pause(2)
    assert " ".join(room.words) == "Delete branch two. Delete branch six and restart it."


def test_an_earlier_sentence_said_again_does_not_stand_for_the_new_one():
    room = Room()
    room.recognise = lambda words: Transcript(" ".join(words).replace("it. Keep that.", "it. Delete it."))
    room.speak("Delete it."), room.pause(0.45), room.speak("Keep that."), room.pause(2)
    assert room.words == ["Delete", "it.", "Keep", "that."]


def test_a_second_opinion_replaces_the_first():
    room = Room()
    room.recognise = lambda words: Transcript("Bye." if words == ["Hi,"] else " ".join(words))
    room.speak("Hi,"), room.pause(0.7), room.speak("my name is Ada."), room.pause(2)
    assert room.turns == [("Bye.", False), ("Hi, my name is Ada.", True)]


def test_a_pass_that_has_all_the_words_costs_no_other():
    room = Room()
    for sentence in SENTENCES:
        room.speak(sentence), room.pause(0.45)
    assert len(room.requests) == len(SENTENCES)


def test_far_too_few_words_for_speech_with_no_pause_are_recognised_again_in_halves():
    room = Room()
    room.recognise = skipping("Leave production alone until the other tests have passed.")
    room.speak("Wait. Leave production alone until the other tests have passed."), room.pause(2)
    assert "until the other tests have passed." in room.turns[-1][0]


def test_a_word_that_a_cough_drowns_in_the_later_pass_stays():
    room = Room(patience=4.0)
    room.recognise = lambda words: Transcript("Thank you.", -1.0) if "cough" in words else Transcript(" ".join(words))
    room.speak("No."), room.pause(0.4), room.sound(0.2, 0.9, "cough"), room.pause(3)
    assert room.turns == [("No.", False)]


def test_a_check_that_is_stuck_does_not_hold_up_the_turn():
    room = Room(patience=4.0)
    room.speak("Call this number."), room.pause(0.4), room.speak("Seven seven"), room.pause(0.1)
    (stuck,), room.recognition_s = room.pending, 100
    room.pause(0.3), room.speak("seven eight please."), room.pause(0.2)
    assert [request.end for request in room.pending] == [room.requests[-1].end] and stuck.result is None
    room.answer(), room.pause(1)
    assert room.turns == [("Call this number. Seven seven seven eight please.", False)]


def test_a_piece_that_fails_makes_the_turn_incomplete_and_its_continuation_too():
    room = Room(recognition_s=0.5)
    room.recognise = failing_on("Never")
    room.speak("Never " * 30), room.pause(0.4), room.speak("Delete it."), room.pause(1)
    room.speak("Do it now."), room.pause(3)
    room.speak("Is it done?"), room.pause(1)
    assert ends(room) == [
        ("Delete it.", False, True),
        ("Delete it. Do it now.", True, True),
        ("Is it done?", False, False),
    ]


def test_speech_that_fails_after_a_delivery_makes_that_turn_incomplete():
    room = Room()
    room.recognise = failing_on("No,")
    room.speak("Delete it."), room.pause(1), room.speak("No, wait."), room.pause(1)
    assert ends(room) == [("Delete it.", False, False), ("Delete it.", True, True)]


def test_a_failure_that_a_later_pass_makes_good_leaves_the_turn_complete():
    room = Room(recognition_s=0.4)
    room.recognise = lambda words: None if words == ["Do", "not"] else Transcript(" ".join(words))
    room.speak("Do not"), room.pause(0.3), room.speak("delete it."), room.pause(2)
    assert ends(room) == [("Do not delete it.", False, False)]


@pytest.mark.parametrize(
    ("known", "text", "whole"),
    [
        ("Whose is it? She left. Throw it out.", "Who's is it? Throw it out.", "Who's is it? She left. Throw it out."),
        ("No. Delete it.", "Delete it.", "No. Delete it."),
        ("Yes. No. Yes.", "Yes. No.", "Yes. No. Yes."),
        ("Do not delete it.", "Do delete it.", "Do not delete it."),
        ("Call 715-139-0787.", "Call 715-0787.", "Call 715-139-0787."),
        ("删除文件。不要重启。运行测试。", "删除文件。运行测试。", "删除文件。不要重启。运行测试。"),
        ("Um, throughout the use cup.", "Throw out the used cup.", "Throw out the used cup."),
        ("I'm sure I can.", "Oh sure, I can.", "Oh sure, I can."),
        ("The port is eight zero eight one.", "The port is 8081.", "The port is 8081."),
    ],
)
def test_other_words_are_a_second_opinion_and_missing_ones_are_put_back(known, text, whole):
    assert restored(text, known) == whole


@pytest.mark.parametrize(
    ("text", "suspect"),
    [
        ("Run it. I do. Then tell me about the result.", False),
        ("Run it. I do.", True),
        ("Run it. I do. Then tell me. Run it.", True),
        ("Run it. I would like to hear about the result.", True),
    ],
)
def test_new_words_must_not_hide_that_old_ones_are_gone(text, suspect):
    assert may_leave_out(text, "Run it. I do.", more_s=1.5) == suspect
