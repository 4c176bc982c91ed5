"""What a request costs does not depend on how long the queue or the log is."""

from contextlib import suppress

import pytest

from sayline.signaling.agents.listening import BATCH_ENTRIES
from sayline.signaling.calls import events as ev
from sayline.signaling.calls.inbox import MAX_EXTRAS, MAX_TURNS
from sayline.signaling.page import view
from sayline.signaling.refusal import Refusal
from tests.steps import SLACK_STEPS, steps

LONG = 10 * BATCH_ENTRIES


@pytest.fixture
async def scene(office, monkeypatch):
    """The call's line, Ada, her id, and how many entries each read of the log gave."""
    line = (await office.person()).line
    ada, reads, read = await office.join(), [], line.log.read

    async def counted(*arguments):
        reads.append(len(entries := await read(*arguments)))
        return entries

    monkeypatch.setattr(line.log, "read", counted)
    return line, ada, next(iter(line.call.agents)), reads


def store(line, *events):
    return [line.log.append(event) for event in events]


def nothing_much(count=LONG):
    return [ev.PanelAsked("cards")] * count


async def test_a_thousand_waiting_says_add_no_work_to_a_request(office, scene):
    line, _, ada, _ = scene

    def request():
        with suppress(Refusal):
            line._says.require_room()
        for mode in ("append", "urgent", "overwrite"):
            line._says.submit(ev.SayQueued(ev.VOICEBOT, "mine", mode, "warning"))
        line._says.submit_once(ev.SayQueued(ada, "bye", kind="goodbye"))
        line._says.cancel("warning"), line._dispatcher.drain()
        view.state(office.board, line, True), view.missed_before(line.call)

    def work(waiting):
        while len(line.call.says) < waiting:
            line._says.submit(ev.SayQueued(ada, "one"))
        request()
        return steps(request)

    assert work(10) + SLACK_STEPS > work(1000) > 0


async def test_a_stretch_with_nothing_for_the_agent_is_read_once_and_in_batches(scene):
    line, ada, name, reads = scene
    old = (await ada.next())["cursor"]
    store(line, *nothing_much())
    await ada.next()
    assert max(reads) == BATCH_ENTRIES
    reads.clear()

    assert [(await ada.next(after=after))["type"] for after in ("", old, "")] == ["timeout"] * 3
    store(line, ev.Turn("Hello.", name))

    assert [(await ada.next(after=old))["text"] for _ in range(2)] == ["Hello."] * 2
    assert sum(reads) < 5


async def test_an_event_is_given_without_reading_all_that_came_after_it(scene):
    line, ada, name, reads = scene
    store(line, ev.Turn("One.", name), ev.StatusRequested(name), ev.Turn("Two.", name), *nothing_much())
    assert [(await ada.next())["type"] for _ in range(2)] == ["user", "status_request"]
    assert sum(reads) <= 2 * BATCH_ENTRIES


async def test_what_belongs_to_an_event_is_found_however_much_later_it_was_stored(scene):
    line, ada, name, _ = scene
    answer = ev.Answer("d1", name, 1, "yes", 0, None)
    _, turn, _ = store(line, ev.Tapped(answer, "Go?", (), "Yes"), ev.Turn("One.", name), ev.StatusRequested(name))
    store(line, *nothing_much(), ev.Withdrawn(name, ("Late.",), "turn", turn), ev.Turn("Two.", name))
    assert ((await ada.next())["newer_turns"], (await ada.next())["unspoken"]) == (2, ["Late."])


async def test_more_turns_than_a_result_holds_all_come_in_order(scene):
    line, ada, name, _ = scene
    texts = [str(number) for number in range(2 * MAX_TURNS + 2)]
    store(line, *(ev.Turn(text, name) for text in texts))

    results = [await ada.next() for _ in range(3)]

    assert [result.get("more") for result in results] == [True, True, None]
    assert [turn["text"] for result in results for turn in (*result["missed"], result)] == texts


async def test_more_news_than_a_result_holds_does_not_keep_a_turn_waiting(scene):
    line, ada, name, _ = scene
    texts = [str(number) for number in range(MAX_EXTRAS + 1)]
    store(line, *map(ev.Backchannelled, texts), *[ev.ActivityPosted(name, "Busy")] * LONG, ev.Turn("Hello.", name))

    first, second = await ada.next(timeout=50), await ada.next(timeout=50)

    assert (first["type"], first["more"], second["text"]) == ("timeout", True, "Hello.")
    assert first["backchannels"] + second["backchannels"] == texts


async def test_the_steering_agent_does_not_read_what_holds_nothing_for_it(office, scene):
    line, _, _, reads = scene
    store(line, ev.Troubled("conversation", "Oh."), *nothing_much())
    assert (await office.events())[-1]["message"] == "Oh."
    reads.clear()
    assert (await office.events(), sum(reads)) == ([], 0)
