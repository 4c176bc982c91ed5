"""The stage of one call: which of its folder's files may be served, when they change, and messages both ways."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from pydantic import JsonValue

from .calls import events as ev
from .calls.log import CallLog
from .calls.refusal import Refusal
from .pages_open import PagesOpen

LOOK_EVERY_S = 0.25
MAX_WATCHED_FILES = 200
MAX_PAGE_BYTES = 8 * 1024 * 1024
# They wait here only until each page's socket has sent them on.
MAX_POSTS_KEPT = 100
# A stage that posts on every frame must not fill the disk.
MAX_MESSAGES_PER_S = 20

Stamp = tuple[int, int] | None
"""A file's time and size, or None if it is not there."""


def mountable(path: str, data_dir: Path) -> Path:
    """Refuses with the cause. It reads the disk, as `servable` does."""
    try:
        file = Path(path).expanduser()
        if not file.is_absolute():
            raise ValueError("give an absolute path, since the server does not know your working directory")
        file = file.resolve()
        if not file.is_file():
            raise ValueError(f"there is no file {file} on the server's machine")
        if file.suffix.lower() not in (".html", ".htm"):
            raise ValueError("give a file that ends in .html")
        if not servable(file, file.name, data_dir):
            raise ValueError("dotfiles, and files in sayline's data dir, are never served")
        if file.stat().st_size > MAX_PAGE_BYTES:
            raise ValueError(f"it has over {MAX_PAGE_BYTES} bytes, the limit; move what is large into files beside it")
        file.read_text("utf-8")
        str(file).encode()
    except UnicodeError:
        raise Refusal(422, "path: the file, or its name, is not UTF-8. Save it as that.") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise Refusal(422, f"path: {error}.") from None
    return file


def servable(mounted: Path, name: str, data_dir: Path) -> Path | None:
    """Both the name asked for and the place that it leads to must be plainly inside the folder."""
    folder = mounted.parent
    with suppress(OSError, ValueError, RuntimeError):
        file = (folder / name).resolve()
        parts = (*(folder / name).relative_to(folder).parts, *file.relative_to(folder).parts)
        is_private = any(parent.samefile(data_dir) for parent in file.parents)
        if file.is_file() and not is_private and not any(part.startswith(".") for part in parts):
            return file
    return None


def stamp_of(file: Path) -> Stamp:
    with suppress(OSError):
        status = file.stat()
        return status.st_mtime_ns, status.st_size
    return None


class LiveStage:
    def __init__(self, log: CallLog, pages: PagesOpen, tasks: asyncio.TaskGroup) -> None:
        # Never as before a restart, so that an open page loads its files again and they are watched anew.
        self.saves = round(time.time() * 1000)
        self.posted = 0
        self._log = log
        self._pages = pages
        self._posts: deque[JsonValue] = deque(maxlen=MAX_POSTS_KEPT)
        self._stamps: dict[Path, Stamp] = {}
        self._message_times: deque[float] = deque(maxlen=MAX_MESSAGES_PER_S)
        tasks.create_task(self._watch())

    def mount(self, file: Path | None) -> None:
        self._stamps = {}
        self._posts.clear()
        self._log.append(ev.StageMounted(str(file) if file else None))

    def served(self, file: Path, stamp: Stamp) -> None:
        """Only what the stage has asked for is watched: its folder may be a whole repository."""
        if len(self._stamps) < MAX_WATCHED_FILES:
            self._stamps.setdefault(file, stamp)
            # One that has gone counts as changed when it is back, even as it was.
            self._stamps[file] = stamp and self._stamps[file]

    def post(self, payload: JsonValue) -> bool:
        if not (self._log.call.stage and self._pages):
            return False
        self._posts.append(payload)
        self.posted += 1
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
        while True:
            await self._log.until(lambda: self._log.call.stage and self._pages)
            await asyncio.sleep(LOOK_EVERY_S)
            stamps = self._stamps
            now = await asyncio.to_thread(dict[Path, Stamp], ((file, stamp_of(file)) for file in tuple(stamps)))
            # A file that is missing is in the middle of being saved.
            if changed := {file: stamp for file, stamp in now.items() if stamp and stamp != stamps[file]}:
                stamps |= changed
                self.saves += 1
                self._log.wake()
