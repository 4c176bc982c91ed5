"""`sayline delete`: through the server if one is running, and else in its files."""

import argparse
import asyncio
import sys
from contextlib import closing

import httpx2

from ...signaling.storage import data_dir
from ...signaling.storage.archive import open_archive
from ...signaling.storage.database import Store, damaged_copies
from ...signaling.storage.log import CallLog
from ...signaling.storage.retention import delete_call, delete_recordings
from ..settings import Settings, UsageError
from .rooms import room_named

TIMEOUT_S = 60.0


def run(settings: Settings, flags: argparse.Namespace) -> None:
    named = [name for name in flags.rooms if name.strip(" .")]
    if bool(named) == flags.all:
        raise UsageError("Name the calls to delete, or give --all. `sayline transcript --list` shows them.")
    with open_archive(settings.data_dir / "calls.db") as archive:
        stored = [call.room for call in archive.calls()]
    rooms = stored if flags.all else [*dict.fromkeys(room_named(name, stored, home_by_link=False) for name in named)]
    if not data_dir.is_running(settings):
        with data_dir.lock(settings):
            asyncio.run(_in_files(settings, rooms))
    elif refused := [fault for room in rooms if (fault := _through_server(settings, room))]:
        raise UsageError(" ".join(refused))
    for copy in damaged_copies(settings.data_dir / "calls.db"):
        print(f"{copy}, kept from a damaged database, may still hold it. Delete that file too.", file=sys.stderr)


def _through_server(settings: Settings, room: str) -> str | None:
    server = data_dir.running_server(settings)
    headers = {"Authorization": f"Bearer {server.key}"}
    try:
        response = httpx2.delete(f"{server.url}/r/{room}", headers=headers, timeout=TIMEOUT_S, trust_env=False)
    except httpx2.HTTPError as error:
        raise UsageError(f"The server at {server.url} does not answer ({error}). Try again.") from None
    if not response.is_success:
        return f"{room} is not deleted: {response.text.strip()}"
    print(f"Deleted {room}.")
    return None


async def _in_files(settings: Settings, rooms: list[str]) -> None:
    with closing(Store(settings.data_dir / "calls.db")) as store:
        for room in rooms:
            await delete_recordings(store, room)
            if call_log := await CallLog.load(room, store):
                await delete_call(store, call_log, keep_room=room == f"{settings.node}-home")
            print(f"Deleted {room}.")
