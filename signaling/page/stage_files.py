"""The stage's page and the files beside it."""

import hmac
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from ... import web as assets
from ..access.credentials import Access
from ..calls.call import Call
from ..line.switchboard import Switchboard
from ..refusal import Refusal

# Clicks inside a frame never reach the page around it, so the stage is given a script that reports them.
# It comes from the stage's own address, the only one open to it, under a name that no file is served by.
_CLICKS_NAME = ".clicks.js"
# No policy keeps a page that has a tab to itself from leaving for any address, so there too it goes into a frame.
_FRAME = (
    '<!doctype html><title>sayline</title><body style="margin:0">'
    '<iframe src="?framed" title="Stage" style="position:fixed;width:100%;height:100%;border:0"></iframe>'
)
_FRAME_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-src 'self'; frame-ancestors 'none'"


def stage_url(access: Access, call: Call) -> str | None:
    return call.stage and _folder_url(access, call.room, call.stage[0]) + quote(
        Path(call.stage[1]).name, errors="replace"
    )


def _folder_url(access: Access, room: str, mount: int) -> str:
    return f"/r/{room}/stage/{access.stage_token(room, mount)}/"


class StageFiles:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard
        self._clicks = (files(assets) / "stage" / "clicks.js").read_text("utf-8")

    async def get(self, request: web.Request) -> web.StreamResponse:
        """The token is all that it takes, since the stage must get no invite."""
        access, room = self._switchboard.access, request.match_info["room"]
        log = await self._switchboard.find(room)
        stage = log.call.stage if log and not log.call.ended else None
        given = request.match_info["token"].encode(errors="replace")
        if not stage or not hmac.compare_digest(given, access.stage_token(room, stage[0]).encode()):
            raise Refusal(404, "No stage is mounted under this address.")
        folder_url, name = _folder_url(access, room, stage[0]), request.match_info["name"]
        headers = _headers(request.host, folder_url)
        if name == _CLICKS_NAME:
            return web.Response(text=self._clicks, content_type="text/javascript", headers=headers)
        line = self._switchboard.line_of(log)
        try:
            found = await line.stage_file(name)
        except Refusal as refusal:
            return web.Response(status=404, text=f"{refusal}\n", headers=headers)
        if request.headers.get("Sec-Fetch-Dest") == "document":
            return web.Response(
                text=_FRAME, content_type="text/html", headers={"Content-Security-Policy": _FRAME_POLICY}
            )
        if isinstance(found, Path):
            return web.FileResponse(found, headers=headers)
        page, charset = found
        page += f'\n<script src="{folder_url}{_CLICKS_NAME}"></script>'.encode()
        return web.Response(body=page, content_type="text/html", charset=charset, headers=headers)


def _headers(host: str, folder_url: str) -> dict[str, str]:
    # A policy cannot name an IPv6 address.
    own = "'self'" if host.startswith("[") else f"{host}{folder_url}"
    return {
        "Content-Security-Policy": "sandbox allow-scripts allow-forms allow-pointer-lock; "
        f"default-src {own} data: blob: 'unsafe-inline' 'unsafe-eval'; "
        "form-action 'none'; frame-ancestors 'self'",
        # To itself the sandboxed stage is a foreign origin, so its modules, fonts and fetches need this.
        "Access-Control-Allow-Origin": "*",
    }
