"""The images of cards."""

from aiohttp import web

from ..calls.refusal import Refusal
from ..switchboard import Switchboard

HEADERS = {
    # In an <img> an SVG can do nothing. This makes it so when it is opened by itself, too.
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, max-age=3600",
}


class Images:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard

    async def get(self, request: web.Request) -> web.Response:
        """The name cannot be guessed, and stands in for the invite, so an image's address gives away only the image."""
        log, name = await self._board.find(request.match_info["room"]), request.match_info["name"]
        is_shown = log and any(card.shown.image == name for card in log.call.cards)
        picture = await log.picture(name) if log and is_shown else None
        if picture is None:
            raise Refusal(404, "There is no such image. Only those of a call's newest cards are served.")
        return web.Response(body=picture.data, content_type=picture.content_type, headers=HEADERS)
