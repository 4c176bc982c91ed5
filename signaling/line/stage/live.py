"""The stage of one call: mounting it, when its files change, what it was refused, and messages both ways."""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from ...calls import events as ev
from ...refusal import Refusal
from ...storage.log import CallLog
from ..requests import Page
from .assets import PAGES, StageAssets, Stamp, Withheld, stamp_of
from .mounting import MAX_PAGE_BYTES
from .text import page_charset

LOOK_EVERY_S = 0.25
MAX_WATCHED_FILES = 200
# They wait here only until each page's socket has sent them on.
MAX_POSTS_KEPT = 100
# A stage that posts on every frame must not fill the disk.
MAX_MESSAGES_PER_S = 20
# Told to the agent, for each version of the stage.
MAX_REFUSALS = 20
MAX_NAME_CHARS = 200
# The browser blocks such an address, so no request would come that could be told why.
_FROM_THE_ROOT = re.compile(rb"""<(?:script|img|link)\b[^<>]{0,200}?\s(?:src|href)=["']?(/[\w.][^\s"'>]{0,200})""")


@dataclass(frozen=True)
class StageView:
    saves: int
    refused: str
    """Why the last file that this version of the stage did not get was refused."""
    posted: int
    posts: Sequence[JsonValue]
    """The last of them."""

    def posts_since(self, posted: int) -> list[JsonValue]:
        return [*self.posts][max(0, len(self.posts) - (self.posted - posted)) :]


class LiveStage:
    def __init__(self, log: CallLog, pages: list[Page], tasks: asyncio.TaskGroup) -> None:
        # Never as before a restart, so that an open page loads its files again and they are watched anew.
        self._saves = round(time.time() * 1000)
        self._posted = 0
        self._refused = ""
        self._log = log
        self._pages = pages
        self._posts: deque[JsonValue] = deque(maxlen=MAX_POSTS_KEPT)
        self._held: list[JsonValue] = []
        self._unread_posts: deque[str] = deque(maxlen=MAX_POSTS_KEPT)
        self._assets: StageAssets | None = None
        # So that the many requests of one page take one thread.
        self._finding = asyncio.Lock()
        self._refusals: set[str] = set()
        self._stamps: dict[Path, Stamp] = {}
        self._message_times: deque[float] = deque(maxlen=MAX_MESSAGES_PER_S)
        tasks.create_task(self._watch())

    @property
    def view(self) -> StageView:
        return StageView(self._saves, self._refused, self._posted, self._posts)

    def mount(self, file: Path | None) -> None:
        self._stamps, self._held, self._assets = {}, [], None
        self._posts.clear()
        self._unread_posts.clear()
        self._forget_refusals()
        self._log.append(ev.StageMounted(str(file) if file else None))

    async def file(self, name: str) -> Path | tuple[bytes, str]:
        """A file of the mounted stage, or a page and its encoding."""
        assert self._log.call.stage
        try:
            file = await self._own_file(Path(self._log.call.stage[1]), name)
            stamp = await asyncio.to_thread(lambda: stamp_of(file) if file.is_file() else None)
            # Also one that is missing: an agent often writes the page first, and what it uses afterwards.
            self._served(file, stamp)
            if stamp is None:
                raise Refusal(404, "The stage's folder has no such file.")
            if file.suffix.lower() not in PAGES or stamp[1] > MAX_PAGE_BYTES:
                return file
            page, charset = await asyncio.to_thread(lambda: (page := file.read_bytes(), page_charset(page)))
            if rooted := _FROM_THE_ROOT.search(page):
                address = rooted[1].decode(errors="replace")
                self._refuse(f"{address!r} is not served: a stage's addresses must be relative. Drop the first slash.")
            return page, charset
        except (Withheld, OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self._refuse(why := f"{name[:MAX_NAME_CHARS]!r} is not served: {cause}.")
            raise Refusal(404, why) from None

    async def _own_file(self, page: Path, name: str) -> Path:
        """Raises Withheld unless it is the stage's own. It may not be there yet."""
        async with self._finding:
            if not self._assets or self._assets.page != page:
                self._assets = StageAssets(page, self._log.data_dir)
            posts = [*self._unread_posts]
            self._unread_posts.clear()
            return await asyncio.to_thread(self._assets.file, name, posts)

    def _refuse(self, why: str) -> None:
        if why not in self._refusals and len(self._refusals) < MAX_REFUSALS:
            self._refusals.add(why)
            self._refused = why
            self._log.append(ev.Troubled("html", why))

    def _forget_refusals(self) -> None:
        self._refused, self._refusals = "", set()

    def _served(self, file: Path, stamp: Stamp) -> None:
        """Only what the stage has asked for is watched: its folder may be a whole repository."""
        if len(self._stamps) < MAX_WATCHED_FILES:
            self._stamps.setdefault(file, stamp)
            # One that has gone counts as changed when it is back, even as it was.
            self._stamps[file] = stamp and self._stamps[file]

    def post(self, payload: JsonValue) -> bool:
        if not (self._log.call.stage and self._pages):
            return False
        self._held.append(payload)
        self._unread_posts.append(json.dumps(payload, ensure_ascii=False))
        self._log.wake()
        return True

    def receive(self, event: ev.StageSent) -> None:
        now, times = time.monotonic(), self._message_times
        if len(times) == times.maxlen and now - times[0] < 1:
            raise Refusal(429, f"The stage sends over {MAX_MESSAGES_PER_S} messages a second. The rest are left out.")
        if self._log.call.stage:
            times.append(now)
            self._log.append(event)

    async def _watch(self) -> None:
        """A post waits for a look at the files, or it could go to a stage that is about to be replaced."""
        while True:
            await self._log.until(lambda: self._held or (self._log.call.stage and self._pages))
            await self._log.until(lambda: self._held, LOOK_EVERY_S)
            stamps, posts, self._held = self._stamps, self._held, []
            now = await asyncio.to_thread(dict[Path, Stamp], ((file, stamp_of(file)) for file in tuple(stamps)))
            if stamps is not self._stamps:
                continue
            # A file that is missing is in the middle of being saved.
            if changed := {file: stamp for file, stamp in now.items() if stamp and stamp != stamps[file]}:
                stamps |= changed
                self._saves += 1
                self._forget_refusals()
            self._posts += posts
            self._posted += len(posts)
            if changed or posts:
                self._log.wake()
