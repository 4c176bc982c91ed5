"""What a server finds when it starts again, its time limit, and a full disk."""

import asyncio
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest

from tests.signaling.office import later, open_office, refused


@pytest.fixture(params=["stopped", "crashed"])
def lives(request, tmp_path):
    """Each use is a life of the server. After a crash the next has only what was stored at that moment."""

    @asynccontextmanager
    async def life(**options):
        (folder := tmp_path / "data").mkdir(exist_ok=True)
        async with open_office(folder, **{"max_says": 10} | options) as office:
            yield office
            await office.board._store.written()
            with closing(sqlite3.connect(folder / "calls.db")) as db, closing(sqlite3.connect(tmp_path / "c")) as copy:
                db.backup(copy)
        if request.param == "crashed":
            shutil.move(tmp_path / "c", folder / "calls.db")

    return life


async def all_events(agent):
    events = []
    while (event := await agent.next())["type"] != "timeout" or event.get("reconnect"):
        events.append(event)
    return [*events, event]


def receipts(events):
    return {r["seq"]: (r["state"], r["spoken_chars"]) for event in events for r in event.get("say_status", ())}


async def test_next_says_reconnect_after_the_turns_that_were_unread(lives):
    async with lives() as office:
        person, ada = await office.person(), await office.join()
        person.type("Unread.")
    async with lives() as ada.office:
        turn, restart, left, nothing = await all_events(ada)
    assert (turn["text"], left["type"]) == ("Unread.", "human_left")
    assert (restart["type"], restart["reconnect"], restart["human_away"]) == ("timeout", True, True)
    assert "reconnect" not in nothing


async def test_a_playing_say_ends_at_its_last_finished_phrase_and_the_waiting_ones_play_in_order(lives):
    async with lives() as office:
        person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
        cut = await ada.say("One two. Three four five six.")
        assert await person.listen(0.6) == "One two. Three four five"
        await ada.say("Stale."), await bob.say("Bob's.")
        fresh = await ada.say("Fresh.", mode="overwrite", id="f")
        await ada.say("Last."), await bob.say("Urgent.", mode="urgent")
    async with lives() as ada.office:
        assert (await ada.say("Fresh.", mode="overwrite", id="f"))["seq"] == fresh["seq"]
        assert await (await ada.office.person()).listen() == "Urgent. Fresh. Bob's. Last."
        events = await all_events(ada)
    assert receipts(events)[cut["seq"]] == ("interrupted", len("One two."))
    assert receipts(events)[fresh["seq"]] == ("spoken", 6)
    assert [event["unspoken"] for event in events if event["type"] == "revise"] == [["Three four five six."]]


async def test_after_a_restart_a_stale_say_is_never_spoken_and_a_fresh_one_waits_for_the_person(lives):
    async with lives() as office:
        person, ada = await office.person(), await office.join()
        person.type("No, rename it.")
        assert (await ada.say("Deleting it."))["held"]
    async with lives() as ada.office:
        person = await ada.office.person()
        assert await person.listen(1) == ""
        assert (await ada.next())["unspoken"] == ["Deleting it."]
        await ada.say("Renaming it.")
    with later(31):
        async with lives():
            pass
    with later(61):
        async with lives() as ada.office:
            assert await (await ada.office.person()).listen(1) == "Renaming it."
            assert "revise" not in [event["type"] for event in await all_events(ada)]


async def test_an_agent_that_waits_for_the_person_does_not_idle_out_by_a_restart(lives):
    async with lives() as office:
        person, ada = await office.person(), await office.join()
        person.go()
    with later(700):
        async with lives() as ada.office:
            await asyncio.sleep(0.05)
            assert (await ada.next())["type"] == "human_left"


async def test_a_server_that_is_stopped_hears_the_person_out(tmp_path):
    async with open_office(tmp_path) as office:
        person, ada = await office.person(), await office.join()
        office.engines.transcript = "Ship it, please."
        person.make_noise()
    async with open_office(tmp_path) as ada.office:
        assert (await ada.next())["text"] == "Ship it, please."


async def test_the_time_limit_warns_two_minutes_ahead_and_then_drops_the_queue(lives):
    async def after(seconds, person):
        with later(seconds):
            person.frames.clear(), person.line.log.wake()
            return await person.listen()

    async with lives(call_limit_s=600) as office:
        person, ada = await office.person(), await office.join()
        assert 590 < (await ada.next())["time_left_s"] <= 600
        assert await after(400, person) == ""
        assert await after(480, person) == "This call reaches its time limit in two minutes."
    async with lives(call_limit_s=600) as office:
        person, ada.office = await office.person(), office
        assert await after(500, person) == ""
        await ada.say("Too late.")
        with later(601):
            person.line.log.wake()
            with refused("410 .*time limit"):
                await ada.say("Later still.")
        assert await after(601, person) == "The time limit is reached, so the call ends now."
        events = [await ada.next(timeout=5) for _ in range(5)]
        assert (events[-2]["unspoken"], events[-1]["detail"]) == (["Too late."], "time_limit")

        with later(700):
            await office.person()
            assert 590 < (await (await office.join()).next())["time_left_s"] <= 600


async def test_on_a_full_disk_nothing_is_ok_and_no_turn_is_lost(office, tmp_path):
    person, ada = await office.person(), await office.join()
    db = office.board._store._db
    async with office.socket() as page:
        await page.receive_json()
        db.execute("PRAGMA max_page_count = 1")
        person.type(long := "word " * 800)
        while (news := await page.receive_json())["state"].get("storing") is not False:
            assert news["events"] == []
        for tool, arguments in (("say", {"text": "Hello."}), ("status", {"doing": "x"}), ("next", {})):
            with refused(f"503 .*disk of {tmp_path} is full. Free some space"):
                await ada.call(tool, **arguments)
        assert not person.line.call.says and not (await office.page())["boards"]

        db.execute("PRAGMA max_page_count = 100000")
        assert (await ada.next())["text"] == long
        while not (news := await page.receive_json())["events"]:
            pass
        assert news["state"]["storing"] and news["events"][0]["text"] == long
