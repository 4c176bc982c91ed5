"""GET /r/ROOM/pushes, which is private: the steering events that a stdio front is to push to its client."""

from aiohttp import web

from ..access.guard import bearer
from ..calls import events as ev
from ..calls.inbox import Json
from ..calls.steering import watched
from ..line.switchboard import Switchboard
from .tool import MAX_WAIT_S, cursor_in
from .unread import BATCH_ENTRIES


class Pushes:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard

    async def get(self, request: web.Request) -> web.Response:
        """A front's share runs from its own `Steered` to the next client's, so each event has one pusher."""
        self._switchboard.access.require_owner(bearer(request))
        log = await self._switchboard.find(request.match_info["room"].lower())
        if log is None:
            return web.json_response({"events": [], "cursor": "", "over": True})
        call = log.call
        cursor = cursor_in(call, request.query.get("after", ""), call.seq)
        await log.until(lambda: call.seq > cursor or call.ended or not self._switchboard.ready, MAX_WAIT_S)
        self._switchboard.require_ready()
        # The key may have been rotated meanwhile.
        self._switchboard.access.require_owner(bearer(request))
        events: list[Json] = []
        for entry in await log.read(cursor, BATCH_ENTRIES):
            if isinstance(entry.event, ev.Steered) and entry.event.client:
                over = True
                break
            cursor = entry.seq
            if event := watched(entry.event):
                events.append(event | {"cursor": str(cursor)})
        else:
            over = call.ended is not None and cursor == call.seq
        return web.json_response({"events": events, "cursor": str(cursor), "over": over})
