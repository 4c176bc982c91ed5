"""A damaged database is named and kept, and what is intact is served."""

import asyncio
import re
import sqlite3
from contextlib import closing

import pytest

from sayline.cli import main
from sayline.cli.commands import delete, transcript
from sayline.cli.doctor.data import check_database
from sayline.cli.settings import Settings
from sayline.signaling.access.credentials import session_hash
from sayline.signaling.calls import events as ev
from sayline.signaling.storage.database import damaged_copies, migrate
from sayline.signaling.storage.rows import row_of
from tests.signaling.office import Agent, open_office, refused
from tests.signaling.storage.test_retention import ask_to_delete

SESSION, PAGE_BYTES = "n1-home_0123456789abcdef", 4096
VISIT = [
    ev.Created("en", home=True),
    ev.PersonCame(),
    ev.AgentJoined("ada", "Ada", session_hash(SESSION)),
    ev.AgentJoined("bob", "Bob", "other"),
    ev.Turn("First.", "ada"),
    ev.SayQueued("bob", "Spoken.", id="s1"),
    ev.SayMoved(6, "spoken", 7, "bob"),
    ev.BoardSet("bob", "Working"),
    ev.Delivered("bob", 5),
    ev.AgentLeft("bob"),
]
FILLER = [ev.Turn(f"Filler {number:03}. {'Words. ' * 20}", "ada") for number in range(150)]
LAST = ev.Turn("Last.", "ada")


def store(folder, events, version=5):
    other = [ev.Created("en"), ev.Turn("Elsewhere.", None), ev.Ended("hung_up")]
    with closing(sqlite3.connect(folder / "calls.db")) as db, db:
        db.execute("PRAGMA secure_delete = ON")
        migrate(db, to=version)
        for room, each in (("n1-a", other), ("n1-home", events), ("n1-z", other)):
            entries = (ev.Entry(seq, 1.7e9 + seq, event) for seq, event in enumerate(each, 1))
            db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", (row_of(room, entry) for entry in entries))
        db.execute("INSERT INTO notes VALUES (1, 's', 'A note.', 1)")


def change(folder, old, new):
    content = (folder / "calls.db").read_bytes()
    assert content.count(old) == 1 and len(old) == len(new)
    (folder / "calls.db").write_bytes(content.replace(old, new))


def break_page(folder, holding):
    content = bytearray((folder / "calls.db").read_bytes())
    start = content.index(holding) // PAGE_BYTES * PAGE_BYTES
    content[start : start + PAGE_BYTES] = bytes(PAGE_BYTES)
    (folder / "calls.db").write_bytes(content)


def doctor(folder):
    return "\n".join(f"{found.verdict} {found.text}" for found in check_database(Settings(data_dir=folder)))


def command(module, folder, *arguments):
    flags = main.parser().parse_args([module.__name__.rpartition(".")[2], *arguments])
    return asyncio.to_thread(module.run, Settings(data_dir=folder), flags)


async def all_told_to(agent, **more):
    told = [await agent.next(**more)]
    while told[-1]["type"] != "timeout" or told[-1].get("reconnect"):
        told.append(await agent.next())
    return str(told)


async def shown(office):
    events = []
    async with office.socket() as page:
        while True:
            events += (news := await page.receive_json())["events"]
            if news["caught_up"]:
                return str(events)


async def serves_the_rest(folder, capsys, last="Last."):
    await command(transcript, folder, "home")
    assert f"You: {last}" in capsys.readouterr().out
    async with open_office(folder) as office:
        ada = Agent(office, SESSION, "Ada")
        assert last in await all_told_to(ada) and last in await shown(office)
        (await office.person()).type("Ada, go on.")
        assert "go on" in await all_told_to(ada)
    async with open_office(folder) as office:
        assert "go on" in await shown(office)
    await command(delete, folder, "--all")
    assert b"Words." not in (content := (folder / "calls.db").read_bytes()) and b"Last." not in content
    assert doctor(folder).startswith("ok")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (b'"First."', b"'First.\"", "event 5 of n1-home (its data is not JSON in UTF-8)"),
        (b"First.", b"Fir\xfft.", "event 5 of n1-home (its data is not JSON in UTF-8)"),
        (b'{"text":"First.', b'{"test":"First.', "event 5 of n1-home (its data does not fit its kind)"),
        (b"BoardSet", b"BoardSat", "event 8 of n1-home (its kind is unknown)"),
        (b"BoardSet", b"Board\xffet", "event 8 of n1-home (its kind is unknown)"),
        (b'"say":6', b'"say":4', "event 7 of n1-home (its SayMoved refers to an event that is lost or changed)"),
        (b'"bob","doing"', b'"bib","doing"', "event 8 of n1-home (its BoardSet refers to"),
        (b'"through":5', b'"through":9', "event 9 of n1-home (it refers to a later event)"),
        (b'"label":"Bob"', b'"label":"Bob,', "event 4 of n1-home (its data is not JSON in UTF-8) and 3 more"),
        (b'"home":true', b'"home":trua', "event 1 of n1-home (its data is not JSON in UTF-8)"),
    ],
)
async def test_one_changed_byte(tmp_path, caplog, capsys, old, new, named):
    store(tmp_path, [*VISIT, LAST])
    change(tmp_path, old, new)
    assert doctor(tmp_path).startswith("FAIL") and named in doctor(tmp_path)
    async with open_office(tmp_path):
        assert named in caplog.text
    assert new in (tmp_path / "calls.db").read_bytes()
    await serves_the_rest(tmp_path, capsys)


async def test_the_transcript_shows_where_the_damage_is(tmp_path, capsys):
    store(tmp_path, [*VISIT, LAST])
    change(tmp_path, b"First.", b"Fir\xfft.")
    await command(transcript, tmp_path, "home")
    printed = capsys.readouterr()
    assert "(Damaged: event 5: its data is not JSON in UTF-8)" in printed.out and "n1-home is damaged" in printed.err


@pytest.mark.parametrize(("old", "new"), [(b"time_limit", b"time_limix"), (b'Ended{"detail":"t', b'Endxd{"detail":"t')])
async def test_a_visit_whose_end_is_damaged_is_over_and_its_agent_gets_no_later_turn(tmp_path, old, new):
    store(tmp_path, [*VISIT, ev.Ended("time_limit"), ev.PersonCame(), LAST])
    change(tmp_path, old, new)
    async with open_office(tmp_path) as office:
        told = await (ada := Agent(office, SESSION, "Ada")).next()
        assert told["text"] == "First." and "damaged" in told
        with refused("410"):
            await ada.next()


async def test_a_missing_event(tmp_path, capsys):
    store(tmp_path, [*VISIT, LAST])
    with closing(sqlite3.connect(tmp_path / "calls.db")) as db, db:
        db.execute("DELETE FROM events WHERE seq = 4")
    assert "event 4 of n1-home (it is missing) and 3 more" in doctor(tmp_path)
    await serves_the_rest(tmp_path, capsys)


@pytest.mark.parametrize("version", [4, 5])
async def test_a_broken_page(tmp_path, caplog, capsys, version):
    store(tmp_path, [*VISIT, *FILLER, LAST], version)
    break_page(tmp_path, b"Filler 070")
    broken = (tmp_path / "calls.db").read_bytes()
    assert doctor(tmp_path).startswith(f"FAIL {tmp_path}/calls.db is damaged")
    await command(transcript, tmp_path, "home")
    assert "calls.db is damaged" in capsys.readouterr().err and (tmp_path / "calls.db").read_bytes() == broken

    async with open_office(tmp_path) as office:
        assert [note.text for note in await office.board._store.notes_to_copy(9)] == ["A note."]
        assert [(await office.board.find(room)).call.ended for room in ("n1-a", "n1-z")] == ["hung_up"] * 2
    (kept,) = damaged_copies(tmp_path / "calls.db")
    assert f"kept as {kept.name}" in caplog.text and kept.read_bytes()[100:] == broken[100:]
    fillers = re.compile(rb"Filler \d+")
    assert {*fillers.findall((tmp_path / "calls.db").read_bytes())} == {*fillers.findall(broken)}
    await serves_the_rest(tmp_path, capsys)
    assert str(kept) in capsys.readouterr().err and f"note {kept}" in doctor(tmp_path)


async def test_a_changed_number_puts_no_event_in_another_s_place(tmp_path, capsys):
    store(tmp_path, [*VISIT, *FILLER, LAST])
    change(tmp_path, b"n1-home\x14", b"n1-home\x64")
    async with open_office(tmp_path) as office:
        entries = await (await office.board.find("n1-home")).read(0)
    assert isinstance(entries[19].event, ev.Lost) and entries[99].event == FILLER[89]
    await serves_the_rest(tmp_path, capsys)


@pytest.mark.parametrize("cut_short", [False, True])
async def test_where_the_end_is_lost_an_agent_s_cursor_skips_no_new_turn(tmp_path, cut_short):
    store(tmp_path, [*VISIT, *FILLER, LAST])
    if cut_short:
        content = (tmp_path / "calls.db").read_bytes()
        (tmp_path / "calls.db").write_bytes(content[: content.index(b"Last.") // PAGE_BYTES * PAGE_BYTES])
    else:
        break_page(tmp_path, b"Last.")
    async with open_office(tmp_path) as office:
        (await office.person()).type("Ada, go on.")
        assert "go on" in await all_told_to(Agent(office, SESSION, "Ada"), after="161")
        # Its events were in that page too, and it must not open again.
        assert (await office.board.find("n1-z")).call.ended
        assert (await ask_to_delete(office, "n1-z")).status == 200


async def test_deleting_with_no_server_gets_past_a_broken_page(tmp_path):
    store(tmp_path, [*VISIT, *FILLER, LAST])
    break_page(tmp_path, b"Filler 070")
    await command(delete, tmp_path, "home")
    assert b"Filler" not in (content := (tmp_path / "calls.db").read_bytes()) and b"Elsewhere" in content
