"""Deleting calls, and recording them."""

import asyncio
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest

from sayline.cli import main
from sayline.cli.commands import delete
from sayline.cli.settings import Settings, UsageError
from sayline.media import recorder
from sayline.signaling.calls.call import CARDS_KEPT
from sayline.signaling.refusal import Refusal
from sayline.signaling.storage.retention import DAY_S, delete_old
from tests.signaling.office import KEY, later, open_office, refused, waiting

SVG = '<svg xmlns="http://www.w3.org/2000/svg"><text>{}</text></svg>'


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.glob("calls.db*"))


async def visit(office, word, room="n1-home", hang_up=True):
    """Leaves the word in every kind of place."""
    person = await office.person(room)
    ada = await office.join(invite_url=office.board.access.link(room, "operator"))
    person.type(word), await ada.next(), await ada.say(word), await person.listen(0.5)
    await ada.call("show", image=SVG.format(word))
    await ada.call("status", doing=word)
    if room == "n1-home":
        await office.tool("voice", paragraphs=[word]), await person.listen(0.5)
    await person.line.hang_up() if hang_up else person.go()
    await person.line.log.written()
    await asyncio.wrap_future(recorder._thread.submit(int))
    return ada


async def new_room(office):
    return (await office.tool("create_call"))["room"]


async def look(office, days=30):
    home = (await office.board.line("n1-home")).log
    await delete_old(office.board._store, office.board._logs, home, time.time() - days * DAY_S)


async def ask_to_delete(office, room):
    return await office.http.delete(f"/r/{room}", headers={"Authorization": f"Bearer {KEY}"})


async def test_old_calls_and_visits_go_and_newer_ones_stay_whole(tmp_path):
    async with open_office(tmp_path) as office:
        old = await visit(office, "Aardvark", await new_room(office))
        (await office.board.line("n1-home")).set_lang("de")
        old_at_home = await visit(office, "Axolotl")
        with later(10 * DAY_S):
            await visit(office, "Beaver", await new_room(office))
            newer = await visit(office, "Bison", hang_up=False)
        with later(29 * DAY_S):
            await look(office)
            assert b"Aardvark" in on_disk(tmp_path) and b"Axolotl" in on_disk(tmp_path)
        with later(31 * DAY_S):
            await look(office)
        stored = on_disk(tmp_path)
        assert (b"Aardvark" in stored, b"Axolotl" in stored, b"Beaver" in stored) == (False, False, True)
        for agent in (old, old_at_home):
            with refused("404"):
                await agent.next()
        page = await office.page()

    async with open_office(tmp_path) as newer.office:
        again = await newer.office.page()
        assert (await newer.office.http.get(again["cards"][0]["image"])).status == 200
        assert (await newer.next())["type"] == "human_left"
    assert page["lang"] == "de" and all(page[part] == again[part] for part in ("lang", "cards", "boards"))


async def test_nothing_is_deleted_unless_the_user_asks(tmp_path):
    async with open_office(tmp_path, record=True) as office:
        await visit(office, "Aardvark", await new_room(office)), await visit(office, "Axolotl")
    stored = on_disk(tmp_path).count(b"Aardvark"), on_disk(tmp_path).count(b"Axolotl")
    with later(1000 * DAY_S):
        async with open_office(tmp_path, keep_days=Settings().keep_days):
            await asyncio.sleep(0.3)
    assert (on_disk(tmp_path).count(b"Aardvark"), on_disk(tmp_path).count(b"Axolotl")) == stored
    assert len([*tmp_path.glob("recordings/*/*.opus")]) == 2


async def test_what_is_deleted_is_not_deleted_again_at_each_look(office):
    (line := await office.board.line("n1-home")).set_lang("de")
    await visit(office, "Axolotl")
    with later(31 * DAY_S):
        await look(office)
        seq = line.call.seq
        await look(office)
    assert line.call.seq == seq


async def test_a_visit_that_is_still_open_is_never_cut_in_two(tmp_path):
    async with open_office(tmp_path) as office:
        person, ada = await office.person(), await office.join()
        with later(31 * DAY_S):
            await look(office)
            await ada.say("Still here."), await person.listen()
    async with open_office(tmp_path) as ada.office:
        assert (await ada.next())["say_status"][0]["state"] == "spoken"


async def test_a_server_deletes_the_old_calls_of_format_4_by_itself(tmp_path):
    with closing(sqlite3.connect(tmp_path / "calls.db")) as db:
        db.executescript(Path(__file__).with_name("format-4.sql").read_text("utf-8"))
        db.execute("UPDATE events SET at = ?", (time.time(),)), db.commit()
    async with open_office(tmp_path, keep_days=30) as office:
        await look(office)
        assert await office.board._store.read("n1-a", 0)
    with later(31 * DAY_S):
        async with open_office(tmp_path, keep_days=30) as office:
            async with asyncio.timeout(30):
                while await office.board._store.read("n1-a", 0):
                    await asyncio.sleep(0.01)


async def test_a_call_is_deleted_on_request_unless_the_person_is_in_it(tmp_path):
    async with open_office(tmp_path, record=True) as office:
        room, other = await new_room(office), await new_room(office)
        ada, _ = await visit(office, "Aardvark", room, hang_up=False), await visit(office, "Beaver", other)
        await visit(office, "Axolotl", hang_up=False), await office.person(other := await new_room(office))
        await office.person(only_listens=True), await office.tool("voice", paragraphs=["Axolotl again."])

        assert [(await ask_to_delete(office, each)).status for each in (room, room, "n1-home")] == [200, 404, 200]
        assert "409 The person is in" in await (await ask_to_delete(office, other)).text()
        assert not any(word in on_disk(tmp_path) for word in (b"Aardvark", b"Axolotl"))
        assert b"Beaver" in on_disk(tmp_path) and len([*tmp_path.glob("recordings/*/*.opus")]) == 1
        with refused("404"):
            await ada.next()
        with refused("410"):
            await office.join(invite_url=office.board.access.link(room, "operator"))
        async with office.socket() as page:
            assert "Axolotl" not in await page.receive_str()
    async with open_office(tmp_path) as office:
        await visit(office, "Anew")


async def test_those_who_wait_on_a_call_learn_of_its_end_when_it_is_deleted(office):
    ada = await visit(office, "Aardvark", room := await new_room(office), hang_up=False)
    await ada.types()
    waits = [await waiting(ada.next(timeout=50)), await waiting(office.tool("next", room=room))]
    async with office.socket(room) as page:
        await ask_to_delete(office, room)
        assert '"ended"' in "".join([message.data async for message in page])
    assert (await waits[0])["type"] == "ended"
    with refused("410"):
        await waits[1]


@pytest.mark.parametrize("in_memory", [True, False])
async def test_on_a_full_disk_the_recordings_go_first_to_make_room(tmp_path, in_memory):
    async with open_office(tmp_path, record=True) as office:
        await visit(office, "Aardvark", room := await new_room(office))
        kept = await office.board.find(room)
        if not in_memory:
            del office.board._logs[kept.call.room]
        assert (tmp_path / "recordings" / room).exists()
        office.board._store._db.execute("PRAGMA max_page_count = 1")
        (await office.person()).type("word " * 800)
        await ask_to_delete(office, room)
        assert not (tmp_path / "recordings" / room).exists()


async def test_a_path_in_place_of_a_room_deletes_nothing(tmp_path):
    async with open_office(tmp_path, record=True) as office:
        await visit(office, "Aardvark", room := await new_room(office))
        for path in "", ".", "..", f"{room}/", f"../recordings/{room}", str(tmp_path):
            with pytest.raises(Refusal, match="no such call"):
                await office.board.delete(path)
        assert len([*tmp_path.glob("recordings/*/*.opus")]) == 1


async def test_the_home_call_of_an_earlier_node_id_is_over_and_can_be_deleted(tmp_path):
    async with open_office(tmp_path) as office:
        await visit(office, "Axolotl")
    with closing(sqlite3.connect(tmp_path / "calls.db")) as db, db:
        db.execute("UPDATE events SET room = 'old-home'"), db.execute("UPDATE images SET room = 'old-home'")
    async with open_office(tmp_path) as office:
        with refused("410"):
            await office.tool("conversation", action="status", room="old-home")
        assert (await ask_to_delete(office, "old-home")).status == 200 and not await office.board.find("old-home")


async def test_the_command_deletes_with_no_server_running(tmp_path):
    async with open_office(tmp_path) as office:
        await visit(office, "Aardvark", room := await new_room(office)), await visit(office, "Axolotl", hang_up=False)

    def run(*arguments):
        flags = main.parser().parse_args(["delete", *arguments])
        return asyncio.to_thread(delete.run, Settings(data_dir=tmp_path), flags)

    for arguments, cause in (
        ((), "Name the calls"),
        (("",), "Name the calls"),
        ((room, "nope"), "No call 'nope'"),
        ((f"http://localhost/{room}?invite=x",), "names no room"),
    ):
        with pytest.raises(UsageError, match=cause):
            await run(*arguments)
    assert b"Aardvark" in on_disk(tmp_path)
    await run(f" http://localhost/r/{room.upper()}?invite=x.")
    assert (b"Aardvark" in on_disk(tmp_path), b"Axolotl" in on_disk(tmp_path)) == (False, True)
    await run("--all")
    assert b"Axolotl" not in on_disk(tmp_path)
    async with open_office(tmp_path) as office:
        await visit(office, "Anew")


async def test_no_audio_is_kept_unless_recording_is_on(office, tmp_path):
    await visit(office, "Hello")
    assert not (await office.page())["recording"]
    assert all(file.name.startswith("calls.db") for file in tmp_path.iterdir())


async def test_a_paused_microphone_is_not_recorded_and_old_recordings_go(tmp_path):
    tone = np.sin(np.arange(320) * 2 * np.pi / 32).astype(np.float32) * 0.04
    async with open_office(tmp_path, record=True) as office:
        person = await office.person()
        for action in ("resume", "pause", "resume"):
            await office.tool("conversation", action=action)
            for _ in range(50):
                person.audio.hear(tone, time.monotonic()), await person.listen(0.02)
        person.go()
        await asyncio.wrap_future(recorder._thread.submit(int))

        (file,) = tmp_path.glob("recordings/n1-home/*.opus")
        with av.open(file) as sound:
            left = np.concatenate([frame.to_ndarray()[0] for frame in sound.decode()])
        assert [np.abs(second[9600:-9600]).max() > 0.02 for second in np.array_split(left, 3)] == [True, False, True]
        assert len(left) == pytest.approx(3 * 48_000, abs=2000) and file.stat().st_mode & 0o777 == 0o600
        with later(31 * DAY_S):
            await look(office)
        assert not [*(tmp_path / "recordings").iterdir()]


async def test_a_recording_that_cannot_be_written_harms_no_call(tmp_path, caplog):
    (tmp_path / "recordings").write_text("not a folder")
    async with open_office(tmp_path, record=True) as office:
        ada = await visit(office, "Hello")
        assert (await ada.next())["say_status"][0]["state"] == "spoken"
    assert caplog.text.count("ends here") == 1


async def test_many_calls_go_at_once_and_one_that_has_its_person_stays(tmp_path):
    async with open_office(tmp_path) as office:
        over, unopened, busy = [await new_room(office) for _ in range(3)]
        await visit(office, "Aardvark", over), await visit(office, "Axolotl"), await office.person(busy)
        rooms = [over, unopened, busy, "n1-home", "../x"]
        response = await office.http.post("/delete", json=rooms, headers={"Authorization": f"Bearer {KEY}"})
        refusals = (await response.json())["refused"]
        assert {room: why[:3] for room, why in refusals.items()} == {busy: "409", "../x": "404"}
        assert [bool(await office.board.find(room)) for room in rooms] == [False, False, True, True, False]
        assert b"Aardvark" not in on_disk(tmp_path) and b"Axolotl" not in on_disk(tmp_path)


async def test_only_the_images_that_are_served_are_kept(office):
    async def stored():
        await asyncio.sleep(0)
        return {name for (name,) in await office.board._store._select("SELECT name FROM images")}

    person, ada = await office.person(), await office.join()
    await asyncio.gather(*(ada.call("show", image=SVG.format(number)) for number in range(CARDS_KEPT + 5)))
    assert await stored() == {card.shown.image for card in person.line.call.cards} and len(await stored()) == CARDS_KEPT
    await ada.call("show", text="No picture")
    assert len(await stored()) == CARDS_KEPT - 1
    await person.line.hang_up()
    assert await stored() == set()
