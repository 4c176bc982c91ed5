"""On a full disk, each command names the cause and the folder."""

import asyncio
import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from sayline.cli import main
from sayline.cli.commands import say, stop
from sayline.cli.settings import Settings, UsageError
from sayline.signaling.storage import data_dir
from sayline.signaling.storage.database import Store, StoreError
from tests.signaling.office import KEY


@pytest.fixture
def named(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    return f"The disk of {tmp_path} is full"


async def test_say_fails_at_once(office, tmp_path, named, capsys):
    settings = Settings(data_dir=tmp_path, key=KEY)
    (tmp_path / "secret").write_text(office.board.access.signing_secret)
    await (await office.board.find("n1-home")).written()
    office.board._store._db.execute("PRAGMA max_page_count = 1")
    with data_dir.lock(settings):
        data_dir.claim(settings, office.url, office.url)
        with pytest.raises(UsageError, match=named):
            await asyncio.to_thread(say.run, settings, main.parser().parse_args(["say", "Word. " * 1000]))
    assert "Waiting" not in capsys.readouterr().err


def test_stop_says_what_it_has_cost(tmp_path, named, capsys, monkeypatch):
    settings = Settings(data_dir=tmp_path)
    with data_dir.lock(settings), subprocess.Popen([sys.executable, "-c", "input()", "serve"], stdin=-1) as server:
        with monkeypatch.context() as patch:
            patch.setattr(os, "getpid", lambda: server.pid)
            data_dir.claim(settings, "", "")
        stop.run(settings, None)
    assert f"{named}. Free some space there. Anything said since it filled up is lost." in capsys.readouterr().err


def test_a_start_that_cannot_leave_its_address(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_text", refuse)
    with pytest.raises(OSError) as raised:
        data_dir.claim(settings := Settings(data_dir=tmp_path), "", "")
    assert main._complaint(ExceptionGroup("", [raised.value]), settings).startswith(f"The disk of {tmp_path} is full")


def test_a_database_that_cannot_be_opened_is_not_blamed(tmp_path, named, monkeypatch):
    def refuse(*_, **__):
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(sqlite3, "connect", refuse)
    with pytest.raises(StoreError, match=rf"{named}\. Free some space there\.$"):
        Store(tmp_path / "calls.db")
