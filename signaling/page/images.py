"""The images of cards."""

from base64 import b64encode
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from aiohttp import web

from ..line.switchboard import Switchboard
from ..refusal import Refusal
from ..storage.pictures import SVG

HEADERS = {
    # In an <img> an SVG can do nothing. This makes it so when it is opened by itself, too.
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, max-age=3600",
}


class Images:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard

    async def get(self, request: web.Request) -> web.Response:
        """The name cannot be guessed, and stands in for the invite, so an image's address gives away only the image."""
        log, name = await self._switchboard.find(request.match_info["room"]), request.match_info["name"]
        is_shown = log and any(card.shown.image == name for card in log.call.cards)
        picture = await log.picture(name) if log and is_shown else None
        if picture is None:
            raise Refusal(404, "There is no such image. Only those of a call's newest cards are served.")
        data, headers = picture.data, HEADERS
        if "save" in request.query:
            suffix = picture.content_type.removeprefix("image/").removesuffix("+xml")
            headers = HEADERS | {"Content-Disposition": f'attachment; filename="picture.{suffix}"'}
            data = _as_image_only(data) if picture.content_type == SVG else data
        return web.Response(body=data, content_type=picture.content_type, headers=headers)


def _as_image_only(svg: bytes) -> bytes:
    """A saved file has no headers to hold it. As the image of another SVG, it runs no script and loads nothing."""
    elements: list[dict[str, str]] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda _, attributes: elements.append(attributes)
    parser.Parse(svg, True)
    size = "".join(f" {name}={quoteattr(elements[0][name])}" for name in ("width", "height") if name in elements[0])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"{size}>'
        f'<image width="100%" height="100%" xlink:href="data:{SVG};base64,{b64encode(svg).decode()}"/></svg>'
    ).encode()
