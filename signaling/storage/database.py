"""Every call's log, in SQLite.

One thread does all the work, in order, so a read sees every earlier write and the event loop never
waits for the disk. What a read or `written` has waited for is on the disk itself, and outlasts a power cut.
"""

import asyncio
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from ..calls.events import Entry, Lost
from ..refusal import CANNOT_STORE, Refusal
from . import data_dir, rows, salvage
from .pictures import Picture

log = logging.getLogger(__name__)

T = TypeVar("T")
P = ParamSpec("P")

# By format, which the file has as its `user_version`: the script that makes it from the one before, or the first from
# an empty file. Only ever add to the end. The images are beside the log, which every reader goes through.
FORMATS = {
    4: """
    CREATE TABLE events (
        room TEXT NOT NULL,
        seq INTEGER NOT NULL,
        at REAL NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (room, seq)
    ) WITHOUT ROWID;
    CREATE INDEX lifetimes ON events (kind, room) WHERE kind IN ('Created', 'Ended');
    CREATE TABLE images (
        room TEXT NOT NULL,
        name TEXT NOT NULL,
        content_type TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (room, name)
    );
    CREATE TABLE notes (
        at_ms INTEGER PRIMARY KEY,
        session_id TEXT NOT NULL,
        text TEXT NOT NULL,
        to_copy INTEGER NOT NULL
    );
    CREATE INDEX notes_to_copy ON notes (at_ms) WHERE to_copy;
    """,
    5: """
    CREATE TABLE snapshots (room TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE INDEX sessions ON events (CASE WHEN json_valid(data) THEN json_extract(data, '$.session_hash') END)
        WHERE kind = 'AgentJoined';
    """,
}

_NEVER_ENDED = """
    SELECT room FROM events WHERE kind IN ('Created', 'Ended') AND kind = 'Created'
    EXCEPT SELECT room FROM events WHERE kind IN ('Created', 'Ended') AND kind = 'Ended' ORDER BY room
"""
_ENDED_BEFORE = """
    SELECT room FROM events WHERE kind IN ('Created', 'Ended') GROUP BY room HAVING count(*) > 1 AND max(at) < ?
"""
_DELETE_IMAGES_THROUGH = """
    DELETE FROM images WHERE room = ?1 AND name IN (
        SELECT json_extract(data, '$.image') FROM events
        WHERE room = ?1 AND seq <= ?2 AND kind = 'CardShown' AND json_valid(data)
    )
"""
# The last of each of these kinds is a setting that still holds.
_FORGETTABLE = """
    FROM events WHERE room = ?1 AND seq <= ?2 AND seq NOT IN (
        SELECT max(seq) FROM events
        WHERE room = ?1 AND seq <= ?2 AND kind IN ('Created', 'LanguageChanged', 'Steered', 'StageMounted')
            AND is_sound(seq, at, CAST(kind AS BLOB), CAST(data AS BLOB))
        GROUP BY kind
    )
"""


class Note(NamedTuple):
    at_ms: int
    session_id: str
    text: str


class StoreError(Exception):
    """The database cannot be opened."""


class Store:
    """The open database. Each of its reads and changes waits for the events that were written before."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.parent
        self.fault: str | None = None
        """Why events wait to be stored."""
        self.deletions = 0
        """Whoever has read events before it last rose may hold deleted words."""
        self._salvaged = False
        self._thread = ThreadPoolExecutor(1, "store")
        self._batch: list[rows.Row] = []
        self._handed_over: deque[list[rows.Row]] = deque()
        # The thread's own. Rows stay here until they are written, so a full disk leaves no hole in a log.
        self._unwritten: list[rows.Row] = []
        try:
            self._db = _connect(path)
            self._mending(lambda: _make_ready(self._db, path))
        except (sqlite3.Error, OSError, UnicodeError) as error:
            cure = data_dir.no_room(self.folder) if data_dir.is_full(self.folder) else "Restore it, or move it away."
            raise StoreError(f"The database {path} cannot be opened ({error}). {cure}") from error

    def write(self, room: str, entry: Entry) -> None:
        """Entries of one turn of the event loop are written together or not at all.

        One that cannot be stored raises here, and so costs no other its place.
        """
        row = rows.row_of(room, entry)
        if not self._batch:
            asyncio.get_running_loop().call_soon(self._hand_over)
        self._batch.append(row)

    async def written(self) -> None:
        await self.look(lambda db: None)

    async def look(
        self, query: Callable[Concatenate[sqlite3.Connection, P], T], *values: P.args, **named: P.kwargs
    ) -> T:
        def run() -> T:
            try:
                self._commit()
                return self._mending(lambda: query(self._db, *values, **named))
            except (sqlite3.Error, OSError) as error:
                raise Refusal(
                    503,
                    f"{CANNOT_STORE}. {self._cause(error)} What is said meanwhile is kept in memory until then.",
                ) from error

        self._hand_over()
        return await asyncio.get_running_loop().run_in_executor(self._thread, run)

    async def read(self, room: str, after: int, limit: int = -1) -> list[Entry]:
        return await self.look(rows.read, room, after, limit)

    async def snapshot(self, room: str) -> bytes:
        found = await self._select("SELECT CAST(data AS BLOB) FROM snapshots WHERE room = ? AND data NOT NULL", room)
        return found[0][0] if found else b""

    async def put_snapshot(self, room: str, snapshot: bytes) -> None:
        await self._change(["INSERT OR REPLACE INTO snapshots VALUES (?, ?)"], (room, snapshot))

    async def put_picture(self, room: str, name: str, picture: Picture) -> None:
        await self._change(["INSERT INTO images VALUES (?, ?, ?, ?)"], (room, name, picture.content_type, picture.data))

    async def picture(self, room: str, name: str) -> Picture | None:
        found = await self._select("SELECT content_type, data FROM images WHERE room = ? AND name = ?", room, name)
        return Picture(*found[0]) if found else None

    async def add_notes(self, texts: Sequence[str], at_ms: int, session_id: str, to_copy: bool) -> None:
        """Each is at least a millisecond after the last, whatever the clock does."""
        insert = "INSERT INTO notes SELECT max(?, coalesce(max(at_ms) + 1, 0)), ?, ?, ? FROM notes"
        await self._change([insert], *((at_ms, session_id, text, to_copy) for text in texts))

    async def notes_to_copy(self, limit: int) -> list[Note]:
        query = "SELECT at_ms, session_id, text FROM notes WHERE to_copy ORDER BY at_ms LIMIT ?"
        return [Note(*row) for row in await self._select(query, limit)]

    async def notes_copied(self, through_ms: int) -> None:
        await self._change(["UPDATE notes SET to_copy = 0 WHERE to_copy AND at_ms <= ?"], (through_ms,))

    async def rooms_never_ended(self) -> list[str]:
        return [room for (room,) in await self._select(_NEVER_ENDED)]

    async def rooms_ended_before(self, moment: float) -> list[str]:
        return [room for (room,) in await self._select(_ENDED_BEFORE, moment)]

    async def has_talk_through(self, room: str, seq: int) -> bool:
        return bool(await self._select(f"SELECT 1 {_FORGETTABLE} LIMIT 1", room, seq))

    async def delete_rooms(self, rooms: Sequence[str]) -> None:
        self.deletions += bool(rooms)
        tables = "snapshots", "images", "events"
        await self._change([f"DELETE FROM {table} WHERE room = ?" for table in tables], *((room,) for room in rooms))

    async def delete_through(self, room: str, seq: int) -> None:
        self.deletions += 1
        snapshot = "DELETE FROM snapshots WHERE room = ?1 AND ?2"
        await self._change([snapshot, _DELETE_IMAGES_THROUGH, f"DELETE {_FORGETTABLE}"], (room, seq))

    async def delete_images(self, room: str) -> None:
        await self._change(["DELETE FROM images WHERE room = ?"], (room,))

    def keep_only_images(self, room: str, names: Collection[str]) -> None:
        """Nobody waits for it. If it fails, the next one deletes them."""

        def delete() -> None:
            others = f"DELETE FROM images WHERE room = ? AND name NOT IN ({', '.join('?' * len(names))})"
            with suppress(sqlite3.Error, OSError):
                self._commit()
                with self._db:
                    self._db.execute(others, (room, *names))

        # The store may have been closed meanwhile.
        with suppress(RuntimeError):
            self._thread.submit(delete)

    async def delete_notes(self, before: float = float("inf")) -> int:
        return await self._change(["DELETE FROM notes WHERE at_ms < ?"], (before * 1000,))

    async def wipe(self) -> None:
        """What was deleted is otherwise still in the write-ahead log."""
        await self._select("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._hand_over()
        self._thread.shutdown()
        try:
            self._commit()
        except (sqlite3.Error, OSError) as error:
            log.error("The last %d events are lost. %s", len(self._unwritten), self._cause(error))
        self._db.close()

    async def _select(self, query: str, *values: object) -> list[Any]:
        return await self.look(lambda db: db.execute(query, values).fetchall())

    async def _change(self, statements: Sequence[str], *values: tuple[object, ...]) -> int:
        """In one transaction. It gives the number of rows that changed."""

        def change(db: sqlite3.Connection) -> int:
            with db:
                return sum(db.executemany(statement, values).rowcount for statement in statements)

        return await self.look(change)

    def _hand_over(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            self._handed_over.append(batch)
            self._thread.submit(self._commit_unasked)

    def _cause(self, error: Exception) -> str:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL or data_dir.is_full(self.folder):
            return data_dir.no_room(self.folder)
        return f"The database {self.path.absolute()} fails ({error}). Run `sayline doctor`."

    def _commit_unasked(self) -> None:
        # The fault is logged, and whoever next waits for the store meets it again.
        with suppress(sqlite3.Error, OSError):
            self._commit()

    def _commit(self) -> None:
        def insert() -> None:
            try:
                with self._db:
                    self._db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", self._unwritten)
            except sqlite3.IntegrityError as error:
                raise rows.Disordered from error

        # All that has come during the last wait for the disk shares the next one.
        while self._handed_over:
            self._unwritten += self._handed_over.popleft()
        if not self._unwritten:
            return
        try:
            self._mending(insert)
        except (sqlite3.Error, OSError) as error:
            if not self.fault:
                log.error("Nothing can be stored. %s", self._cause(error))
            self.fault = str(error)
            raise
        if self.fault:
            log.info("Storing works again, and the %d events that waited are stored.", len(self._unwritten))
        self._unwritten, self.fault = [], None

    def _mending(self, work: Callable[[], T]) -> T:
        """A broken page would fail every later write or deletion near it, so the work moves to a sound file."""
        try:
            return work()
        except sqlite3.DatabaseError as error:
            # A disk that goes on breaking files must not be filled with them.
            if self._salvaged or not rows.is_broken(error):
                raise
            kept = self._salvage()
            log.error(
                "The database %s is damaged (%s). It is kept as %s, and what was intact is in use.",
                *(self.path, error, kept.name),
            )
        return work()

    def _salvage(self) -> Path:
        draft = self.path.with_name(f"{self.path.name}.new")
        kept = self.path.with_name(f"{self.path.name}.damaged-{time.strftime('%Y%m%dT%H%M%S')}")
        try:
            for file in _with_side_files(draft):
                file.unlink(missing_ok=True)
            with closing(_connect(draft)) as sound:
                _make_ready(sound, draft)
                salvage.copy(self._db, sound)
                sound.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self._db.close()
            for file, new_name in zip(_with_side_files(self.path), _with_side_files(kept), strict=True):
                if file.exists():
                    file.rename(new_name)
            draft.rename(self.path)
        finally:
            if self.path.exists():
                for file in _with_side_files(draft):
                    file.unlink(missing_ok=True)
        self._db, self._salvaged = _connect(self.path), True
        _make_ready(self._db, self.path)
        return kept


def damaged_copies(path: Path) -> list[Path]:
    """Of the database at this path."""
    return sorted(path.parent.glob(f"{path.name}.damaged-*[0-9]"))


def migrate(db: sqlite3.Connection, to: int = max(FORMATS)) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    for number, script in FORMATS.items():
        if version < number <= to:
            with db:
                db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")


def prepare(db: sqlite3.Connection, path: Path) -> None:
    """For any reader of a file that may be damaged."""
    db.text_factory = rows.as_text
    db.execute("PRAGMA cell_size_check = ON")
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version and version not in FORMATS:
        db.close()
        if version > max(FORMATS):
            raise StoreError(f"The database {path} is from a newer sayline (format {version}). Upgrade sayline.")
        raise StoreError(
            f"The database {path} is from an older sayline (format {version}), and is left as it is. Start a sayline "
            f"that writes format {min(FORMATS)} on it once, or move it away to start with no calls."
        )


def _is_sound(*row: Any) -> bool:
    return not isinstance(rows.entry_of(*row).event, Lost)


def _with_side_files(path: Path) -> list[Path]:
    return [path.with_name(path.name + ending) for ending in ("", "-wal", "-shm")]


def _connect(path: Path) -> sqlite3.Connection:
    # It holds what was said, so it is private. SQLite gives its side files the same mode.
    if not path.exists():
        path.touch(0o600)
    return sqlite3.connect(path, check_same_thread=False)


def _make_ready(db: sqlite3.Connection, path: Path) -> None:
    prepare(db, path)
    db.create_function("is_sound", 4, _is_sound)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = FULL")
    # On macOS a plain fsync leaves the data in the drive's cache.
    db.execute("PRAGMA fullfsync = ON")
    # In kB. The system caches the file anyway, and the default would let memory rise for half an hour.
    db.execute("PRAGMA cache_size = -256")
    db.execute("PRAGMA secure_delete = ON")
    migrate(db)
