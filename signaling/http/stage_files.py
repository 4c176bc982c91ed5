"""The stage's page and the files beside it."""

import asyncio
import hmac
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from ... import web as assets
from ..calls.access import Access
from ..calls.call import Call
from ..calls.refusal import Refusal
from ..stage import MAX_PAGE_BYTES, Stamp, servable, stamp_of
from ..switchboard import Switchboard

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
        self._board = switchboard
        self._clicks = (files(assets) / "stage-clicks.js").read_text("utf-8")

    async def get(self, request: web.Request) -> web.StreamResponse:
        """The token is all that it takes, since a sandboxed frame has no cookie, and the stage must get no invite."""
        access, room = self._board.access, request.match_info["room"]
        log = await self._board.find(room)
        stage = log.call.stage if log and not log.call.ended else None
        given = request.match_info["token"].encode(errors="replace")
        if not stage or not hmac.compare_digest(given, access.stage_token(room, stage[0]).encode()):
            raise Refusal(404, "No stage is mounted under this address.")
        mounted, folder_url = Path(stage[1]), _folder_url(access, room, stage[0])
        headers = _headers(request.host, folder_url)
        if request.match_info["name"] == _CLICKS_NAME:
            return web.Response(text=self._clicks, content_type="text/javascript", headers=headers)
        file, stamp, page = await asyncio.to_thread(self._find, mounted, request.match_info["name"])
        if file is None or stamp is None:
            wanted = Path(request.match_info["name"])
            # An agent often writes the page first, and what it uses afterwards.
            if not wanted.anchor and "\0" not in str(wanted) and not any(part.startswith(".") for part in wanted.parts):
                self._board.line_of(log).stage.served(mounted.parent / wanted, None)
            missing = "404 The stage's folder has no such file, or it is one that is not served.\n"
            return web.Response(status=404, text=missing, headers=headers)
        if request.headers.get("Sec-Fetch-Dest") == "document":
            return web.Response(
                text=_FRAME, content_type="text/html", headers={"Content-Security-Policy": _FRAME_POLICY}
            )
        self._board.line_of(log).stage.served(file, stamp)
        if page is None:
            return web.FileResponse(file, headers=headers)
        page += f'\n<script src="{folder_url}{_CLICKS_NAME}"></script>'.encode()
        return web.Response(body=page, content_type="text/html", charset="utf-8", headers=headers)

    def _find(self, mounted: Path, name: str) -> tuple[Path | None, Stamp, bytes | None]:
        file = servable(mounted, name, self._board.data_dir)
        stamp = file and stamp_of(file)
        with suppress(OSError):
            if file and stamp:
                is_page = file.suffix.lower() in (".html", ".htm") and stamp[1] <= MAX_PAGE_BYTES
                return file, stamp, file.read_bytes() if is_page else None
        return None, None, None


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
