"""`voice`, listeners and notes."""

import asyncio
import json
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
import redis

from sayline.signaling.refusal import Refusal
from tests.programs import free_port, running
from tests.signaling.office import later, open_office, refused

PARAGRAPHS = ["Aa bb cc.", "Dd ee."]
ALL = " ".join(PARAGRAPHS)


async def announce(office, paragraphs=PARAGRAPHS):
    return await office.tool("voice", paragraphs=paragraphs)


async def shown(office):
    async with office.socket() as socket:
        return [event["text"] for event in (await socket.receive_json())["events"] if event["type"] == "say"]


async def test_every_listener_hears_it_all_and_none_is_the_person(office):
    listeners = [await office.person(only_listens=True) for _ in range(2)]
    result = await announce(office, json.dumps(PARAGRAPHS))
    for _ in range(60):
        heard = [await listener.listen(0.02) for listener in listeners]
    assert (heard, result["listeners"], len(result["seqs"])) == ([ALL, ALL], 2, 2)
    assert (await office.tool("join", timeout=0))["status"] == "waiting_for_human"

    listeners[0].go(), await announce(office, "Ff.")
    assert (await listeners[1].listen()).endswith("Ff.")


async def test_a_listener_takes_nothing_over_hears_no_say_meant_for_the_person_and_outlasts_a_hang_up(office):
    person, ada = await office.person(), await office.join()
    listener = await office.person(only_listens=True)
    assert (await ada.next())["type"] == "timeout"
    person.go(), await ada.say("For you."), await announce(office)

    assert await listener.listen(0.14) == "Aa bb"
    await person.line.hang_up()
    assert (await shown(office), await listener.listen()) == (PARAGRAPHS, ALL)


async def test_there_are_at_most_eight_listeners(office):
    for _ in range(8):
        await office.person(only_listens=True)
    with pytest.raises(Refusal, match=r"429 .*8 listeners"):
        await office.person(only_listens=True)
    await office.person()


@pytest.mark.parametrize("by", ["speak", "type"])
async def test_talk_pauses_an_announcement_and_only_a_stop_word_drops_it(office, by):
    person = await office.person()
    await announce(office), await person.listen(0.14)
    person.speak("What is this about?")
    assert await person.listen() == f"Aa bb {ALL}"

    await announce(office), person.frames.clear(), await person.listen(0.14)
    getattr(person, by)("Stop.")
    assert await person.listen() == "Aa bb"


async def test_with_nobody_listening_it_is_shown_later_and_never_spoken_late(office):
    person = await office.person()
    await announce(office, ["Cut off here."]), await person.listen(0.1), person.go()
    assert (await announce(office))["listeners"] == 0
    office.board.expire(person.line, 1e12)

    await person.come(), person.frames.clear()

    assert (await person.listen(), await shown(office)) == ("", ["Cut off here.", *PARAGRAPHS])
    await person.line.hang_up()
    assert await shown(office) == []


async def test_limits_hold_at_their_edge_and_refuse_all_or_nothing(office):
    assert len((await announce(office, ["a" * 500] * 50))["seqs"]) == 50
    for paragraphs, cause in (
        ([], ": .*1"),
        (["a"] * 51, ": .*50"),
        (["a", "a" * 501], r"\[1\]: .*500"),
        (["a", "🎉"], r"\[1\]"),
    ):
        with refused(f"422 paragraphs{cause}"):
            await announce(office, paragraphs)
    await office.person()
    with refused("429 .*limit is 4"):
        await announce(office, ["a"] * 5)
    assert len(await shown(office)) == 50


async def test_every_paragraph_is_a_note_whose_time_rises_whatever_the_clock_does(tmp_path):
    for seconds in (0, -3600):
        with later(seconds):
            async with open_office(tmp_path) as office:
                await announce(office)
    with closing(sqlite3.connect(tmp_path / "calls.db")) as db:
        notes = db.execute("SELECT at_ms, text, session_id, to_copy FROM notes ORDER BY at_ms").fetchall()
    assert [(text, to_copy) for _, text, _, to_copy in notes] == [(text, 0) for text in PARAGRAPHS * 2]
    assert (notes[3][0] - notes[0][0], len({note[2] for note in notes})) == (3, 2)


async def test_notes_land_in_a_real_redis_also_those_made_while_it_was_down(tmp_path, caplog):
    port = free_port()
    url = f"redis://:hunter2@127.0.0.1:{port}/2"

    def redis_server():
        return running("redis-server", port, tmp_path, "--bind", "127.0.0.1", "--requirepass", "hunter2", "--save", "")

    async def notes(count):
        with redis.from_url(url, decode_responses=True) as client:
            while client.dbsize() < count:
                await asyncio.sleep(0.05)
            return {key: json.loads(client.get(key)) for key in sorted(client.keys())}

    async with open_office(tmp_path, notes_url=url) as office:
        await announce(office, ["Before it ran."])
    async with open_office(tmp_path, notes_url=url) as office:
        person = await office.person()
        with redis_server():
            await announce(office, ['Grüße, "du".'])
            first = await notes(2)
        await announce(office)
        assert (await person.listen()).endswith(ALL)
        with redis_server():
            second = await notes(2)

    assert [note["content"] for note in (first | second).values()] == [
        f"[voice:voice] {text}" for text in ("Before it ran.", 'Grüße, "du".', *PARAGRAPHS)
    ]
    for key, note in (first | second).items():
        at_ms = round(datetime.fromisoformat(note["timestamp"]).timestamp() * 1000)
        assert key == f"ctxt:{at_ms}:NOTE:voice:{note['session_id']}"
        assert (note["type"], note["source"], note["links"], len(note)) == ("voice", "voice", [], 6)
    assert "Notes wait" in caplog.text and "hunter2" not in caplog.text
