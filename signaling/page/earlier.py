"""The home page's list of earlier calls, and their transcripts. Both routes are private."""

import asyncio
import re
import sqlite3
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from aiohttp import web

from ..access.guard import require_person
from ..calls.inbox import Json
from ..calls.transcript import PERSON, Item, visits
from ..line.switchboard import Switchboard
from ..refusal import Refusal
from ..storage import history
from ..storage.archive import open_archive
from ..storage.database import StoreError

T = TypeVar("T")

VISITS_A_PAGE, LINES_A_PAGE = 30, 500
MAX_QUERY_CHARS = 200
SHOWN_CHARS = 160


class Earlier:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard
        # One at a time, and never on the store's thread, for which every turn waits.
        self._reading = asyncio.Lock()

    async def find(self, request: web.Request) -> web.Response:
        self._require_home(request)
        query, start = unicodedata.normalize("NFC", request.query.get("q", "")), _number(request, "from")
        if len(query) > MAX_QUERY_CHARS:
            raise Refusal(422, f"A search has at most {MAX_QUERY_CHARS} characters.")
        found = await self._look(lambda db: history.find(db, query, VISITS_A_PAGE + 1, start))
        shown = [visit._asdict() | {"line": _around(visit.line, query)} for visit in found[:VISITS_A_PAGE]]
        return web.json_response({"visits": shown, "more": len(found) > VISITS_A_PAGE})

    async def read(self, request: web.Request) -> web.Response:
        self._require_home(request)
        room, after, start = request.match_info["call"], _number(request, "after"), _number(request, "from")
        voicebot = self._switchboard.voicebot.name
        found = await self._look(lambda db: visits(history.entries_of(db, room, after), voicebot))
        items = [item for visit in found for item in visit if item.text or item.unspoken or item.decision]
        lines = [_line(item) for item in items[start : start + LINES_A_PAGE]]
        return web.json_response({"lines": lines, "more": len(items) > start + LINES_A_PAGE})

    def _require_home(self, request: web.Request) -> None:
        access, room = self._switchboard.access, request.match_info["room"].lower()
        require_person(request, access, room)
        if room != access.home_room:
            raise Refusal(403, "Earlier calls are shown in the home call only.")

    async def _look(self, query: Callable[[sqlite3.Connection], T]) -> T:
        def look() -> T:
            with open_archive(self._switchboard.data_dir / "calls.db") as archive:
                return archive.look(query)

        try:
            async with self._reading:
                return await asyncio.to_thread(look)
        except StoreError:
            raise Refusal(503, "The stored calls cannot be read. Run `sayline doctor`.") from None


def _number(request: web.Request, name: str) -> int:
    if not re.fullmatch("[0-9]{0,15}", text := request.query.get(name, "")):
        raise Refusal(400, f"`{name}` is a whole number.")
    return int(text or 0)


def _around(line: str, query: str) -> str:
    found = re.search("|".join(re.findall(r"\w+", query)), line, re.IGNORECASE)
    start = line.rfind(" ", 0, max(0, found.start() - SHOWN_CHARS // 3)) + 1 if found else 0
    return "…" * bool(start) + line[start : start + SHOWN_CHARS] + "…" * (len(line) > start + SHOWN_CHARS)


def _line(item: Item) -> Json:
    who = "person" if item.speaker == PERSON else item.type
    return {"at": item.at, "who": who, "speaker": item.speaker, "text": item.text, "unspoken": item.unspoken} | {
        "decision": item.decision,
        "taken_back": item.state == "taken_back",
    }
