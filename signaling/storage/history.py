"""Finds earlier calls, and the home call's visits, by what was said in them."""

import re
import sqlite3
from typing import NamedTuple

from ..calls.events import Entry
from . import rows

MAX_WORDS = 10

_TEXT = rows.field("text")
# The end before it. SQLite takes the index only for the very words of its condition.
_AFTER = """coalesce((
    SELECT max(seq) FROM events AS ends INDEXED BY lifetimes
    WHERE kind IN ('Created', 'Ended') AND kind = 'Ended' AND ends.room = events.room AND ends.seq < events.seq
), 0)"""
_VISITS = f"""
    WITH said AS (
        SELECT room, seq, at, kind, {_AFTER} AS after, {{matches}} AS matches, {rows.field("continues")} AS continues
        FROM events WHERE kind IN ('Turn', 'SayQueued') AND NOT coalesce({rows.field("held")}, 0)
            AND typeof(room) = 'text' AND at BETWEEN 0 AND {rows.LATEST_AT}
    ), visits AS (
        SELECT room, after, min(at) AS began, count(CASE WHEN kind = 'Turn' AND NOT continues THEN 1 END) AS turns,
            coalesce(min(CASE WHEN matches AND kind = 'Turn' THEN seq END), min(CASE WHEN matches THEN seq END)) AS line
        FROM said GROUP BY room, after HAVING line NOT NULL ORDER BY began DESC LIMIT ? OFFSET ?
    )
    SELECT visits.room, after, began, turns, coalesce({_TEXT}, '')
    FROM visits JOIN events ON events.room = visits.room AND seq = line ORDER BY began DESC
"""
_END = """
    SELECT min(seq) FROM events INDEXED BY lifetimes
    WHERE kind IN ('Created', 'Ended') AND kind = 'Ended' AND room = ? AND seq > ?
"""


class Visit(NamedTuple):
    room: str
    after: int
    """Where in its room's log the visit before it ended."""
    began_at: float
    turns: int
    line: str
    """The first that matches, the person's before any other."""


def find(db: sqlite3.Connection, query: str, limit: int, offset: int) -> list[Visit]:
    """The newest first. A visit matches if one of its lines has all the words, in any case and order."""
    # LIKE and lower() know only ASCII.
    patterns = ["*{}*".format("".join(map(_either_case, word))) for word in re.findall(r"\w+", query)[:MAX_WORDS]]
    matches = " AND ".join(["1", *[f"{_TEXT} GLOB ?"] * len(patterns)])
    return [Visit(*row) for row in db.execute(_VISITS.replace("{matches}", matches), (*patterns, limit, offset))]


def entries_of(db: sqlite3.Connection, room: str, after: int) -> list[Entry]:
    (end,) = db.execute(_END, (room, after)).fetchone()
    entries = rows.read(db, room, after, end - after if end else -1)
    return [entry for entry in entries if not end or entry.seq <= end]


def _either_case(letter: str) -> str:
    return f"[{''.join(each for each in {letter, letter.lower(), letter.upper()} if len(each) == 1)}]"
