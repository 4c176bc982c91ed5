"""What makes the page an app on a phone: its manifest and icon, and a sound for the lock screen to show."""

import io
import wave
from functools import cache
from urllib.parse import urlencode

import numpy as np
from aiohttp import web
from PIL import Image, ImageDraw

from ..access.credentials import Access
from ..access.guard import invite_of, require_person

ICON_PX, GREEN = 512, "#0b6e62"
# Phones give their media controls only to a sound of over five seconds.
QUIET_S, QUIET_RATE_HZ = 6, 8000


class AppFiles:
    def __init__(self, access: Access) -> None:
        self._access = access

    async def manifest(self, request: web.Request) -> web.Response:
        """An installed page may not share the browser's storage, so it starts with the home invite."""
        require_person(request, self._access, self._access.home_room)
        app = {
            "id": "/",
            "name": "sayline",
            "start_url": f"/?{urlencode({'invite': invite_of(request)})}",
            "scope": "/",
            "display": "standalone",
            "background_color": GREEN,
            "icons": [
                {"src": "/icon.png", "sizes": f"{ICON_PX}x{ICON_PX}", "type": "image/png", "purpose": "any maskable"}
            ],
        }
        return web.json_response(app, content_type="application/manifest+json")

    async def icon(self, request: web.Request) -> web.Response:
        return web.Response(body=_icon(), content_type="image/png")

    async def quiet(self, request: web.Request) -> web.Response:
        return web.Response(body=_quiet(), content_type="audio/wav")


@cache
def _icon() -> bytes:
    """Within the middle, since a phone cuts it to its own shape."""
    image, file = Image.new("RGB", (ICON_PX, ICON_PX), GREEN), io.BytesIO()
    along = np.linspace(0, 1, 400)
    heights = 0.5 - 0.2 * np.sin(np.pi * along) ** 2 * np.sin(3.4 * np.pi * (along - 0.17))
    for point in np.stack([0.22 + 0.56 * along, heights], axis=1) * ICON_PX:
        ImageDraw.Draw(image).circle((*point,), ICON_PX / 32, fill="white")
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


@cache
def _quiet() -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, QUIET_RATE_HZ, 0, "NONE", ""))
        sound.writeframes(b"\x80" * QUIET_S * QUIET_RATE_HZ)
    return file.getvalue()
