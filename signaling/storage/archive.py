"""Reads the stored calls, beside a running server or without one, and changes nothing."""

import os
import sqlite3
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..calls.events import Entry
from . import data_dir, rows, salvage
from .database import StoreError, migrate, prepare

T = TypeVar("T")

BATCH_ENTRIES = 5000


class StoredCall(NamedTuple):
    room: str
    created_at: float
    talked_at: float | None
    """When the person last took a turn, or a voice last began."""
    turns: int
    ended: bool


_CALLS = f"""
    SELECT room, min(at),
        max(CASE WHEN kind IN ('Turn', 'Tapped') OR kind = 'SayMoved' AND {rows.field("state")} = 'speaking'
            THEN at END) AS talked,
        count(CASE WHEN kind IN ('Turn', 'Tapped') AND NOT coalesce({rows.field("continues")}, 0) THEN 1 END),
        max(kind = 'Ended') AND room NOT LIKE '%-home'
    FROM events WHERE kind != 'Delivered' AND typeof(room) = 'text' AND at BETWEEN 0 AND {rows.LATEST_AT}
    GROUP BY room ORDER BY talked DESC, max(at) DESC
"""


class Archive:
    def __init__(self, path: Path, db: sqlite3.Connection, stack: ExitStack) -> None:
        self.broken = ""
        """What is wrong with the file's structure, once that has shown. The rest is read from a copy in memory."""
        self._db = db
        self._stack = stack
        self.look(partial(prepare, path=path))

    def calls(self) -> list[StoredCall]:
        """The one most recently talked in comes first."""
        found = self.look(lambda db: db.execute(_CALLS).fetchall())
        return [StoredCall(*row)._replace(ended=bool(row[-1])) for row in found]

    def entries(self, room: str) -> Iterator[Entry]:
        after = 0
        while entries := self.look(partial(rows.read, room=room, after=after, limit=BATCH_ENTRIES)):
            yield from entries
            after = entries[-1].seq

    def look(self, query: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return query(self._db)
        except sqlite3.DatabaseError as error:
            if self.broken or not rows.is_broken(error):
                raise
            sound = self._stack.enter_context(closing(sqlite3.connect(":memory:")))
            migrate(sound)
            salvage.copy(self._db, sound)
            sound.text_factory = rows.as_text
            self._db, self.broken = sound, str(error)
        return query(self._db)


@contextmanager
def open_archive(path: Path, still: bool = False) -> Generator[Archive]:
    """With `still`, not even side files are made, unless a server has them already."""
    if not path.exists():
        raise StoreError(f"No calls are stored in {path.parent}. Give the --data-dir that the server uses.")
    # SQLite makes side files even to read. A backup or a full disk may not allow that, but then nothing writes either.
    still = still or not os.access(path.parent, os.W_OK) or data_dir.is_full(path.parent)
    frozen = still and not path.with_name(f"{path.name}-wal").exists()
    try:
        with ExitStack() as stack:
            db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable={frozen:d}", uri=True)
            yield Archive(path, stack.enter_context(closing(db)), stack)
    except (sqlite3.Error, UnicodeError) as error:
        cure = "Stop the server, then restore the file, or move it away to start with no calls."
        cure = data_dir.no_room(path.parent) if data_dir.is_full(path.parent) else cure
        raise StoreError(f"The database {path} cannot be read ({error}). {cure}") from error
