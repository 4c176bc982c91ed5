"""What the person said last is delivered before the end, and never after it."""

import asyncio

import pytest

from sayline.pipeline.engines.protocols import Transcript
from sayline.signaling.line import line as line_module
from tests.signaling.office import refused, waiting

UNFINISHED = "Delete the branch and"


async def begin_a_sentence(office, person):
    office.engines.transcript = UNFINISHED
    person.line.set_patience(100)
    person.make_noise()


def slow_recognition(office, monkeypatch):
    go_on, steps = asyncio.Event(), office.engines.scheduler.steps

    async def held(work, urgency):
        async for item in steps(work, urgency):
            if isinstance(item, Transcript):
                await go_on.wait()
            yield item

    monkeypatch.setattr(office.engines.scheduler, "steps", held)
    return go_on


@pytest.mark.parametrize("home", [True, False])
@pytest.mark.parametrize("key_down", [True, False])
async def test_the_last_words_come_before_the_end_at_any_patience(office, home, key_down):
    created = {} if home else await office.tool("create_call")
    person = await office.person(created.get("room", "n1-home"))
    ada = await office.join(invite_url=created.get("operator_invite_url", ""))
    person.line.talk_key(key_down)
    await begin_a_sentence(office, person)

    await person.line.hang_up()

    last, end = await ada.next(), await ada.next()
    assert (last["text"], "incomplete" in last, end["type"]) == (UNFINISHED, False, "ended")


async def test_a_page_that_closes_at_once_cuts_no_word_off_and_the_next_visit_waits(office, monkeypatch):
    person, ada = await office.person(), await office.join()
    recognised = slow_recognition(office, monkeypatch)
    await begin_a_sentence(office, person)
    (await waiting(person.line.hang_up())).cancel()
    invite = office.board.access.invite("n1-home", "person")
    again = await waiting(office.http.ws_connect(f"/r/n1-home/audio?invite={invite}"))
    joining = await waiting(office.join("Bob"))

    recognised.set()

    assert [(await ada.next(timeout=5))["type"] for _ in range(2)] == ["user", "ended"]
    async with await again as socket:
        assert "connection" in await socket.receive_json()
        await person.come()
        assert await (await joining).types() == []


async def test_words_that_cannot_be_recognised_in_time_never_reach_the_next_visit(office, monkeypatch):
    monkeypatch.setattr(line_module, "LAST_WORDS_S", 0.05)
    person, recognised = await office.person(), slow_recognition(office, monkeypatch)
    await begin_a_sentence(office, person), await person.line.hang_up()
    person.line.set_patience(0.01), recognised.set(), await person.come()
    assert (await (await office.join()).next(timeout=0.5))["type"] == "timeout"


async def test_an_agent_that_was_busy_is_sent_for_the_last_words(office):
    person, ada = await office.person(), await office.join()
    person.speak("Do not deploy!"), await person.line.hang_up()
    with refused("410 .* Call `next`"):
        await ada.say("Deploying.")
    assert (await ada.next())["text"] == "Do not deploy!"


async def test_words_kept_for_an_agent_reach_the_next_one_as_notes_and_not_as_orders(office):
    person = await office.person()
    person.speak("Delete"), person.speak("Delete the branch.", continues=True), await person.line.hang_up()
    await person.come(), await person.line.hang_up(), await person.come()

    joined = await office.tool("join", label="Ada", greet=False)

    assert [turn["text"] for turn in joined["from_earlier_call"]["turns"]] == ["Delete the branch."]
    assert (await office.tool("next", session=joined["session"], timeout=0))["type"] == "timeout"
    await person.line.hang_up(), await person.come()
    assert "from_earlier_call" not in await office.tool("join", label="Bob")


async def test_announcements_that_a_hang_up_cuts_off_stay_missed_until_the_next_one(office):
    person = await office.person()
    await office.tool("voice", paragraphs=["Heard."]), await person.listen()
    await office.tool("voice", paragraphs=["The build has failed.", "Look at it."]), await person.listen(0.1)
    await person.line.hang_up()
    assert [entry.event.text for entry in person.line.call.missed] == ["The build has failed.", "Look at it."]
    await person.come(), await person.line.hang_up()
    assert not person.line.call.missed
