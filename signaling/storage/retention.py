"""Deletes calls: any on request, and old ones if `keep_days` is set."""

import asyncio
import logging
import re
import shutil
import time
from collections.abc import MutableMapping, Sequence
from pathlib import Path

from ..calls import events as ev
from ..refusal import Refusal
from .database import Store
from .log import CallLog

log = logging.getLogger(__name__)

DAY_S = 24 * 3600
LOOK_EVERY_S = 600.0
# A name from a request must not be taken for a path.
_ROOM = re.compile(r"[a-z0-9-]{1,64}")

Logs = MutableMapping[str, CallLog]
"""Those that are in memory, by room."""


def recordings_of(data_dir: Path, room: str = "") -> Path:
    return data_dir / "recordings" / room


async def delete_recordings(store: Store, room: str) -> None:
    """Do it first: on a full disk, the database needs the space even to find the call."""
    if _ROOM.fullmatch(room) and (folder := recordings_of(store.folder, room)).exists():
        await asyncio.to_thread(shutil.rmtree, folder)


async def empty_home(store: Store, home: CallLog) -> None:
    """It must be at rest. It keeps its room and its settings, and loses all that was said."""
    await _forget(store, home, home.call.seq)
    # Also those of cards that are damaged.
    await store.delete_images(home.call.room)
    await store.delete_notes()
    await store.wipe()


async def delete_calls(store: Store, rooms: Sequence[str]) -> None:
    """With their recordings, and one wait for the disk. They must be at rest, and none the home call."""
    for room in rooms:
        await delete_recordings(store, room)
    await store.delete_rooms(rooms)
    await store.wipe()


async def keep_deleting(store: Store, logs: Logs, home: CallLog, keep_days: float) -> None:
    while keep_days:
        try:
            await delete_old(store, logs, home, time.time() - keep_days * DAY_S)
        except (Refusal, OSError) as error:
            log.error("Old calls could not be deleted. %s", error)
        await asyncio.sleep(LOOK_EVERY_S)


async def delete_old(store: Store, logs: Logs, home: CallLog, before: float) -> None:
    await asyncio.to_thread(_delete_old_recordings, recordings_of(store.folder), before)
    rooms = [room for room in await store.rooms_ended_before(before) if room != home.call.room]
    await store.delete_rooms(rooms)
    for room in rooms:
        logs.pop(room, None)
    # The home call's log never ends, so it is cut where nothing was under way.
    through = await home.rest_before(before)
    if forgets := await store.has_talk_through(home.call.room, through):
        await _forget(store, home, through)
    if await store.delete_notes(before) or rooms or forgets:
        await store.wipe()
    if rooms:
        log.info("Deleted %d calls that were older than --keep-days.", len(rooms))


async def _forget(store: Store, home: CallLog, through: int) -> None:
    home.append(ev.Forgot(through))
    await store.delete_through(home.call.room, through)


def _delete_old_recordings(folder: Path, before: float) -> None:
    for file in folder.glob("*/*.opus"):
        if file.stat().st_mtime < before:
            file.unlink()
            if not any(file.parent.iterdir()):
                file.parent.rmdir()
