"""The call page, and the page that says why a link does not work."""

from html import escape
from importlib.resources import files
from string import Template

from aiohttp import web

from ... import web as assets
from ..calls.refusal import Refusal
from ..switchboard import Switchboard
from .guard import cookie_name, require_person

CONTENT_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
COOKIE_AGE_S = 365 * 24 * 3600


class Pages:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard
        self._access = switchboard.access
        self._files = {
            file.name: file.read_text("utf-8")
            for file in files(assets).iterdir()
            if file.name.rpartition(".")[2] in ("html", *CONTENT_TYPES)
        }

    async def home(self, request: web.Request) -> web.Response:
        room = self._access.home_room
        try:
            require_person(request, self._access, room, navigation=True)
        except Refusal:
            return self._notice(403, "This browser has no valid invite. Run `sayline open` on the server's machine.")
        response = self._page("call.html", room=room)
        response.set_cookie(
            cookie_name(self._access),
            self._access.invite(room, "person"),
            max_age=COOKIE_AGE_S,
            httponly=True,
            samesite="Lax",
            secure=request.secure,
        )
        return response

    async def room(self, request: web.Request) -> web.Response:
        room = request.match_info["room"].lower()
        try:
            require_person(request, self._access, room, navigation=True)
            # While the server starts, the page itself waits.
            if self._board.ready:
                await self._board.line(room)
        except Refusal as refusal:
            return self._notice(refusal.code, refusal.message)
        return self._page("call.html", room=room)

    async def asset(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        content_type = CONTENT_TYPES.get(name.rpartition(".")[2])
        if name not in self._files or not content_type:
            raise web.HTTPNotFound
        return web.Response(text=self._files[name], content_type=content_type)

    def _notice(self, status: int, message: str) -> web.Response:
        return self._page("notice.html", status, message=message)

    def _page(self, name: str, status: int = 200, **texts: str) -> web.Response:
        html = Template(self._files[name]).substitute({key: escape(text) for key, text in texts.items()})
        return web.Response(text=html, status=status, content_type="text/html")
