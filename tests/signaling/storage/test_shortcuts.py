"""A start that reads only a part of a long log knows all that one would which read it whole."""

import asyncio
import hashlib
import os
import pickle
import sqlite3
from contextlib import closing
from dataclasses import fields

import pytest

from sayline.signaling.calls import events as ev
from sayline.signaling.calls.call import Call
from sayline.signaling.line import backlog, switchboard
from sayline.signaling.storage import log, rows, shortcuts
from sayline.signaling.storage.database import Store
from sayline.signaling.storage.log import CallLog
from tests.signaling.office import open_office, refused
from tests.signaling.storage.test_retention import ask_to_delete, new_room, on_disk, visit

HOME = "n1-home"


@pytest.fixture(autouse=True)
def short_logs_count_as_long(monkeypatch):
    monkeypatch.setattr(log, "SNAPSHOT_EVERY", 10)
    monkeypatch.setattr(shortcuts, "RECENT_EVENTS", 0)


@pytest.fixture
def read_rows(monkeypatch):
    seqs, entry_of = [], rows.entry_of
    monkeypatch.setattr(rows, "entry_of", lambda seq, *rest: seqs.append(seq) or entry_of(seq, *rest))
    return seqs


def drop_snapshots(folder):
    with closing(sqlite3.connect(folder / "calls.db")) as db, db:
        db.execute("DELETE FROM snapshots")


def state(call):
    """Less what is only looked up when it is needed."""
    found = {field.name: getattr(call, field.name) for field in fields(call)}
    found["decisions"] = repr(call.decisions)
    return {name: value for name, value in found.items() if name not in ("ended_agents", "sessions", "rests")}


async def check(folder):
    """Against a whole fold: by the shortcut, which leaves a snapshot, and then by that."""
    with closing(Store(folder / "calls.db")) as store:
        whole = Call(HOME)
        for entry in await store.read(HOME, 0):
            whole.apply(entry)
        drop_snapshots(folder)
        for _ in range(2):
            assert state((await CallLog.load(HOME, store)).call) == state(whole)
    return whole


async def test_all_that_outlasts_a_visit_is_there(tmp_path, caplog):
    async with open_office(tmp_path) as office:
        line = await office.board.line(HOME)
        for event in ev.Steered("client"), ev.StageMounted("/srv/stage.html"), ev.LanguageChanged("de"):
            line.log.append(event)
        await visit(office, "One")
        assert (await check(tmp_path)).stage

        person = await office.person()
        person.type("For whoever comes."), await office.tool("voice", paragraphs=["Cut short by the hang-up."])
        await person.listen(0.1), await line.hang_up(), await line.log.written()
        whole = await check(tmp_path)
        assert whole.notes and len(whole.missed) == 1

        await office.tool("voice", paragraphs=["For nobody."])
        line.log.append(ev.Briefed({"context": "For the next conversation."}))
        line.end("abandoned"), line.end("abandoned"), await line.log.written()
        whole = await check(tmp_path)
        assert len(whole.missed) == 2 and whole.steering.blocks

        listener = await office.person(only_listens=True)
        await office.tool("voice", paragraphs=["It plays on for a listener."])
        line.end("hung_up"), await listener.listen()
        ada = await visit(office, "Open", hang_up=False)
        await ada.decide()
        assert (await check(tmp_path)).decisions.open
    assert "damaged" not in caplog.text


@pytest.mark.parametrize("by_snapshot", [True, False])
async def test_an_agent_of_a_visit_long_past_gets_what_it_has_not_read_once(tmp_path, read_rows, by_snapshot):
    async with open_office(tmp_path) as office:
        person, ada, gone = await office.person(), await office.join(), await office.join("Bob")
        await gone.call("leave")
        person.type("Ada, one."), await ada.next(), person.type("Ada, two."), await person.line.hang_up()
        for word in "abcdef":
            await visit(office, word)
        last = person.line.call.seq

    for expected in ("user", "ended"):
        async with open_office(tmp_path):
            pass
        if not by_snapshot:
            drop_snapshots(tmp_path)
        read_rows.clear()
        async with open_office(tmp_path) as ada.office:
            assert len(set(read_rows)) < last / 3
            gone.office, event = ada.office, await ada.next()
            assert (event["type"], event.get("text", "Ada, two.")) == (expected, "Ada, two.")
            with refused("404"):
                await gone.next()
            await visit(ada.office, "later")
    async with open_office(tmp_path) as ada.office:
        with refused("410"):
            await ada.next()


async def test_a_long_open_call_holds_up_only_its_own_requests_and_only_once(tmp_path, read_rows, monkeypatch):
    monkeypatch.setattr(backlog, "SNAPSHOT_EVERY", 5)
    async with open_office(tmp_path) as office:
        ada = await visit(office, "Aardvark", room := await new_room(office), hang_up=False)
    drop_snapshots(tmp_path)
    may_go_on, catch_up = asyncio.Event(), CallLog.catch_up

    async def slowly(self):
        if self.call.room == room:
            await may_go_on.wait()
        await catch_up(self)

    monkeypatch.setattr(CallLog, "catch_up", slowly)
    async with open_office(tmp_path) as ada.office:
        asking = asyncio.create_task(ada.types())
        assert (await ada.office.page())["home"]
        assert not asking.done()
        may_go_on.set()
        assert (await asking)[0] == "human_left"
    read_rows.clear()
    async with open_office(tmp_path) as office:
        assert len(read_rows) < 12 and (await office.page(room))["boards"]


async def test_a_running_server_keeps_a_snapshot_and_deleting_takes_it_along(tmp_path, monkeypatch):
    monkeypatch.setattr(switchboard, "SWEEP_EVERY_S", 0.01)
    async with open_office(tmp_path) as office:
        for room in (HOME, await new_room(office)):
            await visit(office, "Aardvark", room, hang_up=False)
            async with asyncio.timeout(30):
                while b"Aardvark" not in (snapshot := await office.board._store.snapshot(room)):
                    await office.tool("conversation", action="reset", room=room), await asyncio.sleep(0.01)
            assert [agent.label for agent in shortcuts.from_snapshot(snapshot).agents.values()] == ["Ada"]
            await ask_to_delete(office, room)
            assert b"Aardvark" not in on_disk(tmp_path)


def test_a_snapshot_that_is_changed_is_passed_over_and_none_can_run_code():
    snapshot = shortcuts.snapshot_of(Call(HOME, lang="de"))
    assert (
        shortcuts.from_snapshot(snapshot).lang == "de"
        and shortcuts.from_snapshot(snapshot.replace(b"de\x94", b"en\x94")) is None
    )
    foreign = pickle.dumps(os.getcwd)
    with pytest.raises(pickle.UnpicklingError):
        shortcuts.from_snapshot(hashlib.sha256(shortcuts._CODE + foreign).digest() + foreign)
