"""The stage of one call: mounting it, when its files change, what it was refused, and messages both ways."""

import asyncio
import json
import time
from collections import deque
from pathlib import Path

from pydantic import JsonValue

from ...calls import events as ev
from ...refusal import Refusal
from ...storage.log import CallLog
from ..people import PagesOpen
from .assets import PAGES, StageAssets, Stamp, Withheld, located, stamp_of
from .text import page_charset

LOOK_EVERY_S = 0.25
MAX_WATCHED_FILES = 200
MAX_PAGE_BYTES = 8 * 1024 * 1024
# They wait here only until each page's socket has sent them on.
MAX_POSTS_KEPT = 100
# A stage that posts on every frame must not fill the disk.
MAX_MESSAGES_PER_S = 20
# Told to the agent, for each version of the stage.
MAX_REFUSALS = 20


def mountable(path: str, data_dir: Path) -> Path:
    """Refuses with the cause. It reads the disk."""
    try:
        file = Path(path).expanduser()
        if not file.is_absolute():
            raise ValueError("give an absolute path, since the server does not know your working directory")
        file = file.resolve()
        if not file.is_file():
            raise ValueError(f"there is no file {file} on the server's machine")
        if file.suffix.lower() not in PAGES:
            raise ValueError("give a file that ends in .html")
        located(file.parent, file.name, data_dir)
        if file.stat().st_size > MAX_PAGE_BYTES:
            raise ValueError(f"it has over {MAX_PAGE_BYTES} bytes, the limit; move what is large into files beside it")
        page_charset(file.read_bytes())
        str(file).encode()
    except UnicodeError:
        raise Refusal(422, "path: the file's name is not UTF-8. Rename it.") from None
    except (OSError, ValueError, RuntimeError, Withheld) as error:
        raise Refusal(422, f"path: {error}.") from None
    return file


class LiveStage:
    def __init__(self, log: CallLog, pages: PagesOpen, tasks: asyncio.TaskGroup) -> None:
        # Never as before a restart, so that an open page loads its files again and they are watched anew.
        self.saves = round(time.time() * 1000)
        self.posted = 0
        self.refused = ""
        """Why the last file that this version of the stage did not get was refused."""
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

    def mount(self, file: Path | None) -> None:
        self._stamps, self._held, self._assets = {}, [], None
        self._posts.clear()
        self._unread_posts.clear()
        self._forget_refusals()
        self._log.append(ev.StageMounted(str(file) if file else None))

    async def file(self, page: Path, name: str, data_dir: Path) -> Path:
        """Raises Withheld unless it is the stage's own. It may not be there yet."""
        async with self._finding:
            if not self._assets or self._assets.page != page:
                self._assets = StageAssets(page, data_dir)
            posts = [*self._unread_posts]
            self._unread_posts.clear()
            return await asyncio.to_thread(self._assets.file, name, posts)

    def refuse(self, why: str) -> None:
        if why not in self._refusals and len(self._refusals) < MAX_REFUSALS:
            self._refusals.add(why)
            self.refused = why
            self._log.append(ev.Troubled("html", why))

    def _forget_refusals(self) -> None:
        self.refused, self._refusals = "", set()

    def served(self, file: Path, stamp: Stamp) -> None:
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

    def posts_since(self, posted: int) -> list[JsonValue]:
        return [*self._posts][max(0, len(self._posts) - (self.posted - posted)) :]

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
                self.saves += 1
                self._forget_refusals()
            self._posts += posts
            self.posted += len(posts)
            if changed or posts:
                self._log.wake()
