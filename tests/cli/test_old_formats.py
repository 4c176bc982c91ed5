"""A database from before format 4 is refused by every command, and left as it is."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.e2e.rig import SAYLINE, clean_environment


@pytest.mark.parametrize(
    ("command", "version"),
    [("serve --port=0", 3), ("transcript", 1), ("delete --all", 2), ("doctor --port=0 --llm=false", 3)],
)
def test_an_older_database_is_refused_untouched(tmp_path, command, version):
    with closing(sqlite3.connect(file := tmp_path / "calls.db")) as db:
        db.executescript(f"""
            PRAGMA journal_mode = WAL;
            CREATE TABLE events (room, seq, at, kind, data);
            INSERT INTO events VALUES ('n1-a', 1, 1.0, 'Created', '{{"lang": "en"}}');
            PRAGMA user_version = {version};
        """)
    before = file.read_bytes(), file.stat().st_mtime_ns
    folders = [f"--data-dir={tmp_path}", f"--cache-dir={tmp_path / 'no models'}", "--media-address=127.0.0.1"]

    done = subprocess.run(
        [*SAYLINE, *command.split(), *folders], capture_output=True, text=True, env=clean_environment(), timeout=50
    )

    assert done.returncode == 1
    assert f"{file} is from an older sayline (format {version}), and is left as it is" in done.stdout + done.stderr
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before
