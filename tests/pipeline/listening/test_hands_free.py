"""The spoken controls, from the microphone's frames to the call's news, in virtual time."""

import pytest

from sayline.pipeline.engines.protocols import Hints
from sayline.pipeline.language.controls import Control, parts_of
from sayline.pipeline.news import Aside, Attention, Hearing, ScratchAsked
from sayline.pipeline.say import State
from sayline.pipeline.turn import Turn
from tests.pipeline.fakes import is_tone
from tests.pipeline.scene import Scene


@pytest.fixture
def scene():
    scene = Scene()
    scene.do(lambda: scene.talk.expect(Hints("en"), ("Ada",)))
    # Its one sound is every voice.
    scene.do(lambda: scene.talk.know_voice((), lets_all_speak=True))
    yield scene
    scene.clock.close()


def tell(scene, *texts, pause_s=3.0):
    """Whether a tone followed the last."""
    for text in texts:
        scene.person(text)
        since = len(scene.frames)
        scene.wait(pause_s)
    return any(map(is_tone, scene.frames[since:]))


def told(scene, kind):
    return [news for news in scene.news if isinstance(news, kind)]


@pytest.mark.parametrize(
    ("text", "lang", "parts"),
    [
        ("Stop listening.", "en", [Control.STOP_LISTENING]),
        ("OK, Ada, stop listening please", "en", [Control.STOP_LISTENING]),
        ("Run the tests. Stop listening.", "en", ["Run the tests.", Control.STOP_LISTENING]),
        ("Delete it, no, scratch that.", "en", ["Delete it", Control.SCRATCH]),
        ("Oops, scratch that.", "en", [Control.SCRATCH]),
        ("Never mind. Scratch that.", "en", [Control.SCRATCH]),
        ("Ada stop listening.", "en", [Control.STOP_LISTENING]),
        ("Can you stop listening?", "en", [Control.STOP_LISTENING]),
        ("Stop listening, I have a call.", "en", [Control.STOP_LISTENING, "I have a call."]),
        ("Ada, let me think.", "en", [Control.THINK, "Ada:"]),
        ("Hör nicht mehr zu.", "de", [Control.STOP_LISTENING]),
        ("Hör wieder zu!", "de", [Control.START_LISTENING]),
        ("Lass mich kurz überlegen.", "de", [Control.THINK]),
        ("Streich das.", "de", [Control.SCRATCH]),
        ("Nur auf Namen hören.", "de", [Control.NAMES_ONLY]),
    ],
)
def test_a_control_is_found_beside_an_order(text, lang, parts):
    assert parts_of(text, lang, ("Ada",)) == parts


@pytest.mark.parametrize(
    "text",
    [
        "Stop listening on port 8080.",
        "If the port is taken, stop listening.",
        "Stop listening, then close the socket.",
        "Make the server start listening.",
        "Let me think, the blue one.",
        "Scratch that file from the list.",
        "Go ahead.",
        "The migration is over.",
    ],
)
def test_the_same_words_in_an_order_are_an_order(text):
    assert parts_of(text, "en", ("Ada",)) == [text]


@pytest.mark.parametrize(
    ("text", "before"),
    [
        ("Go ahead, Ada.", []),
        ("Go ahead. Thanks.", []),
        ("Rename the file go ahead.", ["Rename the file"]),
        ("But do not go ahead.", None),
        ("But don't go ahead.", None),
        ("If the tests pass you can go ahead", None),
        ("If the tests pass, go ahead.", None),
    ],
)
def test_go_ahead_ends_a_thought_unless_it_is_a_part_of_the_order(text, before):
    assert parts_of(text, "en", ("Ada",), thinking=True) == ([text] if before is None else [*before, Control.GO_AHEAD])


def test_words_that_continue_a_turn_before_a_control_arrive_and_old_ones_do_not_come_again(scene):
    tell(scene, "Delete the branch.", "Delete the branch. But only the local one. Names only.", pause_s=1.0)
    assert scene.turns == [("Delete the branch.", False), ("Delete the branch. But only the local one.", True)]
    scene.wait(3), scene.talk.news.clear()
    tell(scene, "Ada, run the tests.", "Ada, run the tests. Stop listening.", pause_s=1.0)
    assert scene.turns == [("Ada, run the tests.", False)]


def test_a_thought_that_is_cut_short_decides_nothing(scene):
    tell(scene, "Yes, let me think.", "Stop listening.")
    assert [(turn.text, turn.doubtful) for turn in told(scene, Turn)] == [("Yes", True)]


def test_nothing_said_after_stop_listening_is_delivered_shown_or_cuts_a_say(scene):
    assert tell(scene, "Stop listening.") and scene.talk.attention.deaf
    scene.talk.news.clear()
    say = scene.say("aa bb cc dd ee ff gg hh.")
    assert not tell(scene, "Yes, delete them all.")
    assert "delete" not in repr(scene.news) and not told(scene, Hearing) and say.state is State.SPOKEN
    assert tell(scene, "Start listening.", pause_s=0.9)
    tell(scene, "Run the tests.")
    assert scene.turns == [("Run the tests.", False)]


def test_a_name_ends_it_and_its_turn_counts_without_what_came_before(scene):
    tell(scene, "Stop listening.", "I asked Ada about it.", "Everyone, dinner is ready.", pause_s=1.0)
    tell(scene, "Ada, run the tests.")
    assert scene.turns == [("Ada, run the tests.", False)] and not scene.talk.attention.deaf


@pytest.mark.parametrize("end", ["Go ahead.", "Over."])
def test_let_me_think_holds_the_floor_through_any_pause_and_gives_one_turn(scene, end):
    assert tell(scene, "Let me think.")
    scene.say("aa bb.")
    tell(scene, "Delete the old branches.", "But only the merged ones.", pause_s=8)
    assert not scene.turns and scene.played() == ""
    assert tell(scene, end)
    assert scene.turns == [("Delete the old branches. But only the merged ones.", False)]


def test_hanging_up_delivers_an_unfinished_thought(scene):
    tell(scene, "Let me think.", "Keep the backup.")
    scene.do(scene.talk.finish_turn)
    assert scene.turns == [("Keep the backup.", False)]


def test_scratch_that_in_a_thought_drops_its_last_part(scene):
    tell(scene, "Let me think.", "Run the tests.", "Then deploy.", "Scratch that.", "Go ahead.")
    assert scene.turns == [("Run the tests.", False)] and not told(scene, ScratchAsked)


def test_scratch_that_in_the_same_breath_delivers_nothing_and_spares_the_turn_before(scene):
    assert tell(scene, "Run the tests.", "Drop the table, no, scratch that.")
    assert scene.turns == [("Run the tests.", False)] and not told(scene, ScratchAsked)
    assert tell(scene, "Scratch that.") and len(told(scene, ScratchAsked)) == 1


def test_with_names_only_other_turns_are_set_aside_and_stop_still_stops(scene):
    assert tell(scene, "Names only.") and told(scene, Attention) == [Attention(names_only=True)]
    tell(scene, "Want some coffee?", "Hey Ada, run the tests.")
    assert scene.turns == [("Hey Ada, run the tests.", False)] and told(scene, Aside) == [Aside("Want some coffee?")]
    say = scene.say(" ".join(["word"] * 60))
    scene.wait(0.3), tell(scene, "Stop.")
    assert say.state is State.INTERRUPTED
    tell(scene, "Listen to everything.", "And now?")
    assert scene.turns[-1] == ("And now?", False)
