"""Two ways to load a long call without reading all of its log.

A snapshot is a call's state as bytes, so only the events since are read. It is a cache. Its digest covers the code of
the fold, so one that other code made is passed over, like one that is damaged.

Without one, a few events stand for all of the home call's earlier visits. Little outlasts the end of a visit: settings,
the voicebot's brief, and announcements that were missed. The visits' agents are left out, and found by their sessions
when one asks.
"""

import hashlib
import io
import json
import pickle
import sqlite3
from pathlib import Path
from typing import Any

from ...pipeline.voicebot.mind import Message
from .. import calls
from ..calls import events as ev
from ..calls.call import Call
from . import rows

# The visits that ended within so many events are read whole, since their agents may yet ask for `ended`.
RECENT_EVENTS = 2000

# SQLite takes the index only for the very words of its condition.
_ENDS = """
    SELECT seq FROM events INDEXED BY lifetimes WHERE kind IN ('Created', 'Ended') AND kind = 'Ended' AND room = ?
"""
_LAST_OF_EACH = """
    SELECT kind, max(seq) FROM events WHERE room = ? AND seq < ? AND kind IN (
        'Created', 'LanguageChanged', 'StageMounted', 'Steered', 'ConversationMoved', 'VoicebotTook', 'Troubled',
        'StageSent', 'PersonCame', 'PersonWent', 'Forgot'
    ) GROUP BY kind
"""
_BETWEEN = "SELECT seq FROM events WHERE room = ? AND seq > ? AND seq < ?"

# What a snapshot may hold.
_PLAIN = {("collections", "deque"), (Message.__module__, Message.__name__)}
_FOLD = {f"{calls.__name__}.{name}" for name in ("call", "decisions", "events", "latency", "recap", "steering")}


def end_before(db: sqlite3.Connection, room: str, seq: int) -> int:
    """Of a visit, or 0."""
    (end,) = db.execute(f"{_ENDS} AND seq < ? ORDER BY seq DESC LIMIT 1", (room, seq)).fetchone() or (0,)
    return end


def to_a_recent_end(db: sqlite3.Connection, room: str) -> list[int]:
    """In order, and the last is that `Ended`. Empty if no visit has ended."""
    recent = rows.last_seq(db, room) - RECENT_EVENTS
    first_recent = db.execute(f"{_ENDS} AND seq >= ? ORDER BY seq LIMIT 1", (room, recent)).fetchone()
    end = first_recent[0] if first_recent else end_before(db, room, recent)
    if not end or not all(isinstance(entry.event, ev.Ended) for entry in rows.read(db, room, end - 1, 1)):
        return []

    def every(condition: str, after: int, *values: object) -> list[int]:
        return [seq for (seq,) in db.execute(f"{_BETWEEN} AND {condition}", (room, after, end, *values))]

    def last(condition: str, before: int = end) -> int:
        found = db.execute(f"{_BETWEEN} AND {condition} ORDER BY seq DESC LIMIT 1", (room, 0, before)).fetchone()
        return found[0] if found else 0

    latest: dict[str, int] = dict(db.execute(_LAST_OF_EACH, (room, end)).fetchall())
    seqs = {end, *latest.values(), last("kind = 'Turn'"), last("kind = 'AgentJoined'")}
    if "Steered" in latest:
        seqs.add(last(f"kind = 'Steered' AND {rows.field('client')} != ''", latest["Steered"] + 1))
    # The end of a visit ends the voicebot's conversation too, so only a brief for the next one can be left.
    seqs.update(every("kind IN ('Briefed', 'Remembered')", latest.get("ConversationMoved", 0)))

    # A hang-up clears the missed announcements, but for those that it cut short and those that play on for a listener.
    query = f"{_ENDS} AND seq <= ? AND {rows.field('detail')} = 'hung_up' ORDER BY seq DESC LIMIT 2"
    hang_ups = [seq for (seq,) in db.execute(query, (room, end))]
    since = min(hang_ups[1], end - RECENT_EVENTS) if len(hang_ups) == 2 else 0
    announcing = f"kind = 'SayQueued' AND instr(data, 'announcement') AND {rows.field('kind')} = 'announcement'"
    if announced := every(announcing, since):
        moved = f"kind = 'SayMoved' AND {rows.field('say')} IN (SELECT value FROM json_each(?))"
        seqs.update(hang_ups, announced, every(moved, announced[0], json.dumps(announced)))
    return sorted(seqs - {0})


def joined_at(db: sqlite3.Connection, room: str, session_hash: str) -> int:
    query = f"""
        SELECT seq FROM events INDEXED BY sessions
        WHERE kind = 'AgentJoined' AND {rows.field("session_hash")} = ? AND room = ?
    """
    (seq,) = db.execute(query, (session_hash, room)).fetchone() or (0,)
    return seq


def receipts(db: sqlite3.Connection, room: str, agent: str, after: int) -> list[ev.Entry]:
    query = f"""
        SELECT {rows.COLUMNS} FROM events
        WHERE room = ?1 AND seq > ?2 AND kind = 'Delivered' AND instr(data, ?3) AND {rows.field("agent")} = ?3
        ORDER BY seq
    """
    return rows.entries_of(db.execute(query, (room, after, agent)))


def picked(db: sqlite3.Connection, room: str, seqs: list[int]) -> list[ev.Entry]:
    query = f"SELECT {rows.COLUMNS} FROM events WHERE room = ? AND seq IN (SELECT value FROM json_each(?)) ORDER BY seq"
    return rows.entries_of(db.execute(query, (room, json.dumps(seqs))))


class _StateOnly(pickle.Unpickler):
    """A database may come from anywhere, and must not be able to run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _PLAIN:
            return super().find_class(module, name)
        if module in _FOLD and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a call's state")


def _code() -> bytes:
    sources = b"".join(file.read_bytes() for file in sorted(Path(calls.__file__).parent.glob("*.py")))
    return hashlib.sha256(sources + repr(Message.__annotations__).encode()).digest()


# Now, while the files are those that were imported.
_CODE = _code()


def snapshot_of(call: Call) -> bytes:
    state = pickle.dumps(call)
    return hashlib.sha256(_CODE + state).digest() + state


def from_snapshot(snapshot: bytes) -> Call | None:
    digest, state = snapshot[: len(_CODE)], snapshot[len(_CODE) :]
    return _StateOnly(io.BytesIO(state)).load() if hashlib.sha256(_CODE + state).digest() == digest else None
