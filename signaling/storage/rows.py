"""Between events and the rows that store them. A row that makes no sense is read as `Lost`."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from ..calls import events as ev
from ..calls.call import Call

COLUMNS = "seq, at, CAST(kind AS BLOB), CAST(data AS BLOB)"
"""As bytes, since a damaged text need not be UTF-8."""
# In the year 5138. A later time is damage, and a far later one is no date at all.
LATEST_AT = 1e11

_ADAPTERS: dict[bytes, TypeAdapter[Any]] = {kind.__name__.encode(): TypeAdapter(kind) for kind in get_args(ev.Event)}


class Row(NamedTuple):
    room: str
    seq: int
    at: float
    kind: str
    data: str


class Disordered(sqlite3.DatabaseError):
    """A row's key has changed. SQLite does not notice, and its searches go astray."""

    def __init__(self) -> None:
        super().__init__("its events are out of order")


def is_broken(error: Exception) -> bool:
    """The file's own structure is, and not just an event in it."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, Disordered) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_TOOBIG)


def field(name: str) -> str:
    """SQL for a field of an event's data, which is NULL where that is damaged."""
    return f"CASE WHEN json_valid(data) THEN json_extract(data, '$.{name}') END"


def as_text(data: bytes) -> str:
    return data.decode(errors="replace")


def row_of(room: str, entry: ev.Entry) -> Row:
    kind = type(entry.event).__name__
    adapter = _ADAPTERS[kind.encode()]
    try:
        data = adapter.dump_json(entry.event).decode()
    except PydanticSerializationError:
        # Half of a surrogate pair can come from a service's JSON or a file's name, and UTF-8 has no place for it.
        data = json.dumps(adapter.dump_python(entry.event), ensure_ascii=False)
        data = data.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Row(room, entry.seq, entry.at, kind, data)


def entry_of(seq: int, at: object, kind: bytes | None, data: bytes | None) -> ev.Entry:
    moment = at if isinstance(at, float) and 0 <= at < LATEST_AT else None
    event = ev.Lost("its time is no date") if moment is None else _event_of(seq, kind, data or b"")
    if isinstance(event, ev.Lost) and (kind == b"Ended" or (data or b"").startswith(b'{"detail":')):
        event = ev.LOST_END
    return ev.Entry(seq, moment or 0.0, event)


def _event_of(seq: int, kind: bytes | None, data: bytes) -> ev.Event:
    if kind not in _ADAPTERS:
        return ev.Lost("its kind is unknown")
    try:
        event = _ADAPTERS[kind].validate_json(data)
    except ValidationError as error:
        is_json = error.errors()[0]["type"] != "json_invalid"
        return ev.Lost("its data does not fit its kind" if is_json else "its data is not JSON in UTF-8")
    # It would make a reader pass over turns that are yet to come.
    if isinstance(event, ev.Delivered | ev.Forgot) and event.through >= seq:
        return ev.Lost("it refers to a later event")
    return event


def entries_of(rows: Iterable[Any], after: int = 0) -> list[ev.Entry]:
    entries: list[ev.Entry] = []
    for seq, at, kind, data in rows:
        if not isinstance(seq, int) or seq <= after:
            raise Disordered
        entries.append(entry_of(after := seq, at, kind, data))
    return entries


def last_seq(db: sqlite3.Connection, room: str) -> int:
    (seq,) = db.execute("SELECT coalesce(max(seq), 0) FROM events WHERE room = ?", (room,)).fetchone()
    if not isinstance(seq, int):
        raise Disordered
    return seq


def read(db: sqlite3.Connection, room: str, after: int, limit: int) -> list[ev.Entry]:
    # First, since a server may add to the log while another process reads it.
    last = last_seq(db, room)
    # One more than is wanted, which shows whether the last one is in its place.
    query = f"SELECT {COLUMNS} FROM events WHERE room = ? AND seq > ? ORDER BY seq LIMIT ?"
    entries = entries_of(db.execute(query, (room, after, limit + 1 if limit >= 0 else -1)), after)
    if 0 <= limit < len(entries):
        return entries[:limit]
    if (entries[-1].seq if entries else after) < last:
        raise Disordered
    return entries


def stand_in(room: str) -> ev.Created:
    """For one that is lost. It has no language, so the call gets the server's."""
    return ev.Created("", home=room.endswith("-home"))


def apply(call: Call, entry: ev.Entry) -> str | None:
    """Takes as much of a stored entry as makes sense, and says what is wrong with it, if anything is."""
    if not call.seq and not isinstance(entry.event, ev.Created):
        call.apply(ev.Entry(entry.seq, entry.at, stand_in(call.room)))
    if isinstance(entry.event, ev.Lost):
        if entry.event == ev.LOST_END:
            call.apply(ev.Entry(entry.seq, entry.at, ev.Ended("abandoned")))
        call.seq = entry.seq
        return entry.event.cause
    try:
        call.apply(entry)
    except (LookupError, ValueError):
        return f"its {type(entry.event).__name__} refers to an event that is lost or changed"
    return None


def damage_in(room: str, faults: dict[int, str]) -> str:
    """One lost event can spoil thousands, so only the first is named."""
    seq, cause = next(iter(faults.items()))
    more = f" and {len(faults) - 1} more are" if len(faults) > 1 else " is"
    return f"event {seq} of {room} ({cause}){more} damaged"
