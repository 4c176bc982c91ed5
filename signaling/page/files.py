"""The call page, and the page that says why a link does not work."""

import re
from html import escape
from pathlib import Path
from string import Template
from typing import Literal

from aiohttp import web

from ... import web as assets
from ...pipeline.language import LANGUAGES
from ..access.credentials import LinkFault
from ..access.guard import invite_of, require_person
from ..calls import events as ev
from ..line.switchboard import Switchboard
from ..refusal import Refusal, WrongCredential

Cause = LinkFault | ev.EndDetail | Literal["for_agent", "deleted", "starting"]

CONTENT_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}


def _reader_lang(request: web.Request) -> str:
    """A link that opens no call has no language of its own. Browsers list theirs best first."""
    tags = (re.split("[-_;]", tag)[0].strip().lower() for tag in request.headers.get("Accept-Language", "").split(","))
    return next((tag for tag in tags if tag in LANGUAGES), "en")


class Pages:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard
        self._access = switchboard.access
        root = Path(assets.__file__).parent
        self._files = {
            file.relative_to(root).as_posix(): file.read_text("utf-8")
            for file in (*root.glob("*"), *root.glob("*/*"))
            if file.suffix[1:] in ("html", *CONTENT_TYPES) and file.parent.name != "vscode"
        }
        # A page cannot list a folder, so this module tells it which languages have strings.
        langs = [lang for lang in LANGUAGES if f"strings/{lang}.js" in self._files]
        imports = "".join(f'import {{ strings as {lang} }} from "./{lang}.js";\n' for lang in langs)
        self._files["strings/found.js"] = f"{imports}export default {{ {', '.join(langs)} }};\n"

    async def home(self, request: web.Request) -> web.Response:
        """The page holds no secret. At the bare address it brings the invite that the browser has kept."""
        if not request.query_string and not invite_of(request):
            return await self._call_page(self._access.home_room)
        return await self._invited(request, self._access.home_room)

    async def room(self, request: web.Request) -> web.Response:
        return await self._invited(request, request.match_info.get("room", "").lower())

    async def asset(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        content_type = CONTENT_TYPES.get(name.rpartition(".")[2])
        if name not in self._files or not content_type:
            raise web.HTTPNotFound
        return web.Response(text=self._files[name], content_type=content_type)

    async def _invited(self, request: web.Request, room: str) -> web.Response:
        try:
            require_person(request, self._access, room)
            return await self._call_page(room)
        except Refusal as refusal:
            lang, cause = _reader_lang(request), await self._cause(refusal, room, invite_of(request))
            notices = LANGUAGES[lang].notices
            title, message = notices[cause] if cause else (notices["wrong"][0], refusal.message)
            return self._page("notice.html", refusal.code, lang=lang, title=title, message=message)

    async def _cause(self, refusal: Refusal, room: str, invite: str) -> Cause | None:
        """None where the refusal's own words say it best."""
        match refusal.code:
            case 403 if invite and not isinstance(refusal, WrongCredential):
                return "for_agent"
            case 403:
                return self._access.link_fault(room, invite)
            case 410:
                log = await self._switchboard.find(room)
                return log.call.ended if log else "deleted"
            case 503 if not self._switchboard.ready:
                return "starting"
            case _:
                return None

    async def _call_page(self, room: str) -> web.Response:
        # While the server starts, the page itself waits.
        lang = (await self._switchboard.line(room)).call.lang if self._switchboard.ready else self._switchboard.lang
        return self._page("call.html", room=room, lang=lang)

    def _page(self, name: str, status: int = 200, **texts: str) -> web.Response:
        html = Template(self._files[name]).substitute({key: escape(text) for key, text in texts.items()})
        return web.Response(text=html, status=status, content_type="text/html")
