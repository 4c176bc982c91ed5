"""What is kept for a person who is away, what they hear when they are back, and how they are rung."""

import asyncio
import json
import logging
import time
from contextlib import closing

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from sayline.signaling.line import ringing
from sayline.signaling.line.notifier import Notifier
from sayline.signaling.storage.log import CallLog
from tests.signaling.office import later
from tests.virtual_time import VirtualTime


async def heard(person):
    person.frames.clear()
    while person.line.call.says:
        await person.listen(0.5)
    return await person.listen(0)


async def test_on_return_the_person_hears_what_is_new_and_what_waits_once(office):
    person, ada = await office.person(), await office.join()
    await ada.decide("Merge?")
    await heard(person)
    person.go()
    with later(300):
        await ada.say("Two tests fail.")
        await ada.say("All tests pass.", mode="overwrite")
        with person.line._driver.changing() as floor:
            floor.tick(time.monotonic() + 300)
            floor._now -= 300
        await person.come()
        assert await heard(person) == "While you were away. All tests pass. Decision one: Merge?"
        person.go()
        await person.come()
        assert await heard(person) == ""


async def test_a_decision_that_is_read_again_can_be_answered_aloud(office):
    person, ada = await office.person(), await office.join()
    await ada.decide("Merge?")
    await heard(person)
    person.go()
    with later(60):
        await person.come()
        await heard(person)
    person.speak("Yes.")
    assert await ada.types() == ["human_left", "human_rejoined", "decision"] and not person.line.call.decisions.open


async def test_the_news_of_an_agent_that_has_left_meanwhile_is_heard(office):
    person, ada = await office.person(), await office.join()
    person.go()
    await ada.say("It is deployed.")
    await ada.call("leave", say="Bye.")
    await person.come()
    assert await heard(person) == "It is deployed. Bye."


async def test_what_did_i_miss_brings_back_what_a_hello_cut_off_and_is_no_turn(office):
    person, ada = await office.person(), await office.join()
    await ada.say("Old news.")
    await heard(person)
    person.go()
    await ada.say("The build is green.")
    await person.come()
    person.speak("Hello?")
    await ada.types()
    person.speak("What did I miss?")
    assert await heard(person) == "The build is green." and await ada.types() == []
    for text in "It is yellow.", "It is red again.":
        await ada.say(text, mode="overwrite")
        await heard(person)
    person.type("what did i miss")
    assert await heard(person) == "It is red again."
    person.speak("Thanks.")
    person.speak("Did I miss anything?")
    assert await heard(person) == "You have missed nothing."


async def test_news_outlasts_a_visit_that_ends_while_they_are_away(office):
    person, ada = await office.person(), await office.join()
    person.go()
    await ada.say("It is deployed.")
    office.board.expire(person.line, time.time() + 1000)
    assert [(await ada.next())["type"] for _ in range(2)] == ["human_left", "ended"]
    await person.come()
    person.speak("What did I miss?")
    assert await heard(person) == "Ada: It is deployed."


@pytest.fixture
async def phone(monkeypatch):
    monkeypatch.setattr(ringing, "SETTLE_S", 0.3)
    got = asyncio.Queue()

    async def take(request):
        got.put_nowait((await request.text(), dict(request.headers)))
        return web.Response(status=404 if "wrong" in request.path else 200)

    async with RawTestServer(take) as server:
        got.url = str(server.make_url("/secret-topic"))
        yield got


async def test_a_ring_carries_no_word_of_the_call_and_none_goes_to_a_person_who_is_there(office, phone):
    office.board.notifier = Notifier(phone.url)
    person, ada = await office.person(), await office.join()
    await ada.decide("Here?")
    person.go()
    await ada.decide("Drop the database?")
    text, headers = await phone.get()
    assert text == "An agent needs you." and phone.empty()
    assert "invite" not in str(headers) and "Ada" not in str(headers)
    assert (await office.page())["ring"]["label"] == "Ada"
    await person.come()
    assert (await office.page())["ring"] is None


async def test_it_carries_the_words_and_the_link_if_asked_to(office, phone):
    office.board.notifier = Notifier(phone.url, as_json=True, carries=["text", "link"])
    person, ada = await office.person(), await office.join()
    person.go()
    await ada.call("leave", say='All "done".')
    text, _ = await phone.get()
    link = office.board.access.link("n1-home", "person")
    assert json.loads(text) == {"text": 'An agent is done. Ada: All "done".', "reason": "done", "link": link}


async def test_a_ring_that_is_refused_is_logged_without_its_address(phone, caplog):
    with caplog.at_level(logging.WARNING):
        await Notifier(f"{phone.url}/wrong").send(ringing.Ring("done", "Ada", ""), "en", "")
    assert "HTTP 404" in caplog.text and "secret-topic" not in caplog.text


def test_rings_are_spaced_by_their_reason_and_none_is_dropped(monkeypatch):
    class Log:
        def __init__(self):
            self._changed = asyncio.Event()
            self.wakes = 0

        wake, until = CallLog.wake, CallLog.until

    async def scene():
        monkeypatch.setattr(time, "time", time.monotonic)
        began, rung = time.time(), []
        bell = ringing.Ringing(Log(), lambda: False, lambda ring: rung.append((ring.reason, round(ring.at - began))))
        keeping = asyncio.create_task(bell.keep())
        for reason, pause_s in ("news", 20), ("news", 20), ("news", 400), ("news", 1), ("done", 5), ("blocked", 60):
            bell.ring(reason, "Ada")
            await asyncio.sleep(pause_s)
        keeping.cancel()
        assert rung == [("news", 3), ("news", 303), ("done", 443), ("blocked", 453)]

    with closing(VirtualTime()) as clock:
        clock.run(scene())
