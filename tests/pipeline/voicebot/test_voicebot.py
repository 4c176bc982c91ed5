from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.language.words import plain
from sayline.pipeline.voicebot.boards import Posted, answer
from sayline.pipeline.voicebot.silences import Announce, Hold, Silences

FAQ = [
    ("How many tests are failing?", "Two"),
    ("When will it be done?", "In ten minutes."),
    ("Is the staging build green?", "Yes"),
    ("Did you delete the logs?", "No"),
    ("Wann bist du fertig?", "Gleich."),
]
ADA, BOB = Posted("Ada", "Fixing the login", FAQ, latest="Ran the tests"), Posted("Bob")
DOING = "Ada's board says: Fixing the login. The latest from Ada: Ran the tests."


def asked(text, everyone=(ADA, BOB), addressed=("Bob",), lang="en"):
    return answer(plain(text, lang), text, everyone, addressed, lang)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("What is Ada doing?", DOING),
        ("what's aida working on right now", DOING),
        ("Can you tell me what Ada is doing?", DOING),
        ("What is everyone up to?", DOING),
        ("What is Bob doing?", "Bob has not posted anything yet."),
        ("How many tests still fail?", "From Ada's board: Two."),
        ("So when is it done?", "From Ada's board: In ten minutes."),
        ("is the staging build green", "From Ada's board: Yes."),
    ],
)
def test_a_question_is_answered_in_the_boards_own_words(question, reply):
    assert asked(question) == reply


@pytest.mark.parametrize(
    "text",
    [
        "What is the server doing?",
        "What are you doing?",
        "Is the production build green?",
        "Is the staging build not green?",
        "Why is the staging build green?",
        "When will the backup be done?",
        "How many tests are passing?",
        "Delete the logs.",
        "Will you delete the logs?",
        "Do delete the logs",
        "How?",
    ],
)
def test_nothing_is_invented_for_another_question(text):
    assert asked(text) is None


def test_you_is_the_agent_addressed_and_german_works():
    assert asked("What are you doing?", addressed=["Ada"]) == DOING
    assert asked("Was macht Ada gerade?", lang="de").startswith("Auf dem Board von Ada steht: Fixing the login.")
    assert asked("Wann bist du denn fertig?", lang="de") == "Vom Board von Ada: Gleich."


def test_old_news_is_told_with_its_age():
    old = Posted("Ada", "Fixing the login", FAQ, board_age_s=290, latest="Ran the tests", latest_age_s=600)
    assert asked("What is Ada doing?", [old]) == "5 minutes ago, Ada's board said: Fixing the login."
    assert asked("When will it be done?", [old]) == "From Ada's board, 5 minutes ago: In ten minutes."
    feed_only = Posted("Ada", latest="Ran the tests", latest_age_s=70)
    assert asked("What is Ada doing?", [feed_only]) == "A minute ago, from Ada: Ran the tests."


def test_a_silent_agent_is_announced_after_three_seconds_and_one_that_spoke_is_not():
    silences = Silences(6)
    silences.joined_silently("ada", 0), silences.joined_silently("bob", 0), silences.needs_no_announcing("bob")
    assert [silences.take(at) for at in (2.9, 3, 9)] == [None, Announce("ada"), None]


def test_a_holding_line_comes_after_six_seconds_at_most_once_a_minute_and_never_late():
    silences = Silences(6)
    silences.turn(["ada"], 0)
    assert [silences.take(at) for at in (5.9, 6, 7)] == [None, Hold(("ada",)), None]
    silences.said(Hold(("ada",)), 6)
    silences.turn(["ada"], 59)
    assert silences.deadline is None
    silences.turn(["ada"], 60)
    assert silences.deadline == 66
    silences.person_came(63)
    assert silences.deadline is None


@given(st.lists(st.tuples(st.sampled_from(["turn", "answer", "look"]), st.floats(0, 40)), max_size=40))
def test_a_holding_line_always_follows_an_unanswered_turn(steps):
    silences, now, waiting_since, held = Silences(6), 0.0, None, []
    for step, seconds in steps:
        now += seconds
        if step == "turn":
            silences.turn(["ada"], now)
            waiting_since = now
        elif step == "answer":
            silences.answered()
            waiting_since = None
        elif line := silences.take(now):
            silences.said(line, now)
            assert now >= waiting_since + 6
            held.append(now)
    assert all(later - earlier >= 60 - 1e-9 for earlier, later in pairwise(held))
