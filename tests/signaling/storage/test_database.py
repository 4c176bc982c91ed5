import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

import pytest

from sayline.signaling.calls import events as ev
from sayline.signaling.refusal import Refusal
from sayline.signaling.storage.database import Store, StoreError
from sayline.signaling.storage.log import CallLog


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


async def test_format_4_keeps_opening(tmp_path):
    path = database(tmp_path / "calls.db", Path(__file__).with_name("format-4.sql").read_text("utf-8"))
    with closing(Store(path)) as store:
        home, other = [(await CallLog.load(room, store)).call for room in ("n1-home", "n1-a")]

    assert (home.lang, home.steering.client, home.permission, other.ended) == (
        "de",
        "0123456789abcdef",
        None,
        "time_limit",
    )
    assert home.warned_of_end and [say.queued.id for say in home.says.values()] == ["s1"]


async def test_a_whole_visit_in_format_4_keeps_opening(tmp_path):
    path = database(tmp_path / "calls.db", Path(__file__).with_name("format-4-visit.sql").read_text("utf-8"))
    with closing(Store(path)) as store:
        call = (await CallLog.load("n1-home", store)).call
        picture = await store.picture(call.room, call.cards[0].shown.image)
        open_rooms = await store.rooms_never_ended()
        notes = await store.look(lambda db: db.execute("SELECT text FROM notes").fetchall())

    (ada,) = call.agents.values()

    assert (picture.content_type, notes, open_rooms) == (
        "image/svg+xml",
        [("A note.",)],
        ["n1-d9dbc6fbf1ec", "n1-home"],
    )
    assert [(each.state, each.by) for each in call.decisions.by_id.values()] == [("answered", "tap")]
    assert ada.board.faq == (("When?", "Soon."),)
    assert [turn.text for turn in ada.unread_turns.values()] == ["Left unread."]


async def test_format_5_keeps_opening_though_its_snapshot_is_of_other_code(tmp_path):
    path = database(tmp_path / "calls.db", Path(__file__).with_name("format-5.sql").read_text("utf-8"))
    with closing(Store(path)) as store:
        call = (log := await CallLog.load("n1-home", store)).call
        await log.recall("h1")
    assert (call.seq, call.lang, call.notes, call.sessions["h1"].ended_seq) == (6002, "de", (6001,), 5)


def test_a_newer_or_damaged_database_is_refused_untouched(tmp_path):
    newer, damaged = database(tmp_path / "newer.db", "PRAGMA user_version = 99;"), tmp_path / "damaged.db"
    damaged.write_bytes(b"not a database" * 100)
    for path, cause in ((newer, "newer sayline"), (damaged, "damaged.db cannot be opened")):
        before = path.read_bytes()
        with pytest.raises(StoreError, match=cause):
            Store(path)
        assert path.read_bytes() == before


async def test_a_full_disk_is_an_error_and_leaves_no_hole_in_the_log(tmp_path):
    with closing(Store(tmp_path / "calls.db")) as store:
        store._db.execute("PRAGMA max_page_count = 3")
        store.write("room", ev.Entry(1, 0.0, ev.Turn("long " * 5000, None)))
        with pytest.raises(Refusal, match=r"503 .*full"):
            await store.written()

        store._db.execute("PRAGMA max_page_count = 1000")
        store.write("room", ev.Entry(2, 0.0, ev.PersonWent()))

        assert [entry.seq for entry in await store.read("room", 0)] == [1, 2]


async def test_an_event_that_cannot_be_stored_takes_no_effect_and_costs_no_other_its_place(tmp_path):
    with closing(Store(tmp_path / "calls.db")) as store:
        log = CallLog("n1-a", store)
        log.append(ev.Created("en")), log.append(ev.Turn("Half \ud83d of one.", None))
        with pytest.raises(TypeError), warnings.catch_warnings(action="ignore"):
            log.append(ev.Turn(object(), None))
        log.append(ev.Turn("The rest.", None))
        stored = [(entry.seq, entry.event.text) for entry in await log.read(1)]
    assert stored == [(2, "Half \ufffd of one."), (3, "The rest.")]


def test_a_commit_waits_for_the_disk(tmp_path):
    with closing(Store(tmp_path / "calls.db")) as store:
        assert [store._db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("synchronous", "fullfsync")] == [2, 1]
