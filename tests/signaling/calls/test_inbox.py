from hypothesis import given
from hypothesis import strategies as st

from sayline.signaling.calls import events as ev
from sayline.signaling.calls.call import Agent
from sayline.signaling.calls.inbox import Inbox

ADA = Agent("ada", "Ada", joined_seq=0, reads_from=0, cursor=0)


def read(entries, agent, after, now):
    inbox = Inbox(agent, after)
    for entry in entries:
        if not inbox.settled:
            inbox.take(entry)
    return inbox.reading(now)


def drain(events, after=0):
    entries = [ev.Entry(seq, float(seq), event) for seq, event in enumerate(events, 1)]
    results = []
    while (reading := read(entries[after:], ADA, after, now=10.0)).event:
        results.append(reading.event | reading.extras)
        after = reading.cursor
    return results


def test_a_continued_turn_replaces_an_unread_one_and_keeps_its_unspoken_text():
    (turn,) = drain(
        [ev.Turn("Delete", "ada"), ev.Withdrawn("ada", ("Hi.",), "turn", 1), ev.Turn("Delete it.", "ada", True)]
    )
    assert (turn["text"], turn["continues"], turn["unspoken"]) == ("Delete it.", True, ["Hi."])
    assert turn["start_unread"]
    assert "missed" not in turn


@given(st.lists(st.sampled_from(["ada", "bob"]), min_size=1, max_size=8))
def test_each_piled_up_turn_has_its_own_flag_and_none_lies_under_another_agents(addressees):
    results = drain([ev.Turn(f"{number} {to}", to) for number, to in enumerate(addressees)])
    turns = [each for result in results for each in (*result.get("missed", ()), result)]
    assert [(turn["text"], turn["addressed_to_you"]) for turn in turns] == [
        (f"{number} {to}", to == "ada") for number, to in enumerate(addressees)
    ]
    assert results[0]["addressed_to_you"] == ("ada" in addressees)
    assert not any(turn["addressed_to_you"] for result in results[1:] for turn in (*result.get("missed", ()), result))


def test_a_say_comes_back_with_the_agents_own_turn_however_much_lies_between():
    events = [ev.Turn("One.", "ada"), ev.PersonWent(), ev.Turn("Two.", "bob"), ev.Withdrawn("ada", ("Hi.",), "turn", 1)]
    assert [result.get("unspoken") for result in drain(events)] == [["Hi."], None, []]


def test_receipts_and_backchannels_come_along_but_wake_nobody():
    quiet = [ev.SayMoved(7, "speaking", 0, "ada"), ev.Backchannelled("Mhm."), ev.SayMoved(7, "spoken", 5, "ada")]
    assert drain(quiet) == []
    (left,) = drain([*quiet, ev.SayMoved(8, "spoken", 5, "bob"), ev.PersonWent()])
    assert (left["say_status"], left["backchannels"]) == ([{"seq": 7, "state": "spoken", "spoken_chars": 5}], ["Mhm."])
