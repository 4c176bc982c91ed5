"""Copies what can be read of a database with broken pages or keys into a sound one.

A scan ends at a broken page, but a search for a later key goes round it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

from ..calls import events as ev
from . import rows

Key = tuple[str, int]

# More events than a page holds.
PROBES = 500

_SELECT = f"SELECT room, {rows.COLUMNS} FROM events"
_FROM = f"{_SELECT} WHERE (room, seq) > (?, ?) ORDER BY room, seq"
_BEFORE = f"{_SELECT} WHERE (room, seq) < (?, ?) ORDER BY room DESC, seq DESC LIMIT 1"
_INSERT = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, CAST(? AS TEXT), CAST(? AS TEXT))"
_LOST = ev.Lost("it was in a broken part of the file")


def copy(broken: sqlite3.Connection, sound: sqlite3.Connection) -> None:
    """`sound` has the tables, and nothing in them."""
    # Or SQLite reads nothing of a file that was cut short.
    broken.execute("PRAGMA writable_schema = ON")
    # A file of which not even the tables can be found is not to be replaced by an empty one.
    broken.execute("SELECT room, seq, at, kind, data FROM events LIMIT 0")
    lifetimes = [
        (room, seq, kind)
        for room, seq, kind in _from_both_ends(
            broken,
            "SELECT room, seq, kind FROM events WHERE kind IN ('Created', 'Ended') ORDER BY kind {0}, room {0}",
        )
        if isinstance(room, str) and isinstance(seq, int) and kind in ("Created", "Ended")
    ]
    with sound:
        sound.executemany(_INSERT, _with_losses(broken, _in_order(_scan(broken, sorted({r for r, _, _ in lifetimes})))))
        # The index still knows these, and without them a call that is over would open again.
        for room, seq, kind in lifetimes:
            event = rows.stand_in(room) if kind == "Created" else ev.Ended("abandoned")
            near = "SELECT at FROM events WHERE room = ? AND seq <= ? ORDER BY seq DESC LIMIT 1"
            (at,) = sound.execute(near, (room, seq)).fetchone() or (0.0,)
            sound.execute(_INSERT, rows.row_of(room, ev.Entry(seq, at, event)))
        for table in ("images", "notes"):
            for (rowid,) in _from_both_ends(broken, f"SELECT rowid FROM {table} ORDER BY rowid {{0}}"):
                for row in _readable(broken, f"SELECT * FROM {table} WHERE rowid = ? LIMIT 1", rowid):
                    sound.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _readable(db: sqlite3.Connection, query: str, *values: object) -> Iterator[Any]:
    """The rows before the first that is broken."""
    with suppress(sqlite3.DatabaseError):
        yield from db.execute(query, values)


def _from_both_ends(db: sqlite3.Connection, query: str) -> list[Any]:
    return sorted({*_readable(db, query.format("ASC")), *_readable(db, query.format("DESC"))}, key=str)


def _has_key(row: Any) -> bool:
    return isinstance(row[0], str) and isinstance(row[1], int)


def _scan(db: sqlite3.Connection, rooms: list[str]) -> Iterator[Any]:
    """In the file's order, with None for each broken stretch."""
    key: Key = ("", 0)
    query, values = _SELECT, ()
    while True:
        try:
            start = key
            for row in db.execute(query, values):
                key = max(start, row[:2]) if _has_key(row) else key
                yield row
            return
        except sqlite3.DatabaseError:
            yield None
        found = (row for probe in _probes(db, key, rooms) for row in _readable(db, f"{_FROM} LIMIT 1", *probe))
        if (row := next((row for row in found if _has_key(row) and row[:2] > key), None)) is None:
            return
        yield from reversed([*_back_from(db, row, key)])
        query, values = _FROM, (key := row[:2])


def _back_from(db: sqlite3.Connection, row: Any, key: Key) -> Iterator[Any]:
    """The rows next to a broken page are found only from their sound side."""
    while row and _has_key(row) and row[:2] > key:
        yield row
        row = next((each for each in _readable(db, _BEFORE, *row[:2]) if _has_key(each) and each[:2] < row[:2]), None)


def _last_seq(db: sqlite3.Connection, room: str) -> int | None:
    with suppress(sqlite3.DatabaseError):
        return rows.last_seq(db, room)
    return None


def _probes(db: sqlite3.Connection, key: Key, rooms: list[str]) -> Iterator[Key]:
    for room, start in (key, *((room, 0) for room in rooms if room > key[0])):
        seq, last = start, _last_seq(db, room)
        while seq <= (start + PROBES if last is None else last):
            yield room, seq
            seq += 1 + (seq - start) // PROBES


def _in_order(scanned: Iterator[Any]) -> Iterator[Any]:
    """A row whose key has changed must not be taken for an event at that place."""
    key: Key = ("", 0)
    for row, following in pairwise(chain(scanned, [None])):
        is_later = row and _has_key(row) and row[:2] > key
        if is_later and not (following and _has_key(following) and key < following[:2] <= row[:2]):
            key = row[:2]
            yield row
        else:
            yield None


def _with_losses(db: sqlite3.Connection, scanned: Iterator[Any]) -> Iterator[Any]:
    """Puts a `Lost` where rows are missing."""
    room, seq, at, broke = "", 0, 0.0, False
    for row in chain(scanned, [("", 0, 0.0)]):
        if row is None:
            broke = True
            continue
        if broke and row[0] != room and room and _last_seq(db, room) != seq:
            yield rows.row_of(room, ev.Entry(seq + 1, at, _LOST))
        # The first place is left for the `Created`.
        if broke and row[1] > (seq if row[0] == room else 1) + 1:
            yield rows.row_of(row[0], ev.Entry(row[1] - 1, row[2], _LOST))
        room, seq, at, broke = *row[:3], False
        if room:
            yield row
