"""`sayline delete`: through the server if one is running, and else in its files."""

import argparse
import asyncio
import sys
from collections.abc import Iterable
from contextlib import closing

import httpx2

from ...signaling.storage import data_dir
from ...signaling.storage.archive import open_archive
from ...signaling.storage.database import Store, damaged_copies
from ...signaling.storage.log import CallLog
from ...signaling.storage.retention import delete_calls, delete_recordings, empty_home
from ..settings import Settings, UsageError
from .rooms import room_named

TIMEOUT_S = 60.0
BATCH_ROOMS = 500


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
    else:
        _through_server(settings, rooms)
    for copy in damaged_copies(settings.data_dir / "calls.db"):
        print(f"{copy}, kept from a damaged database, may still hold it. Delete that file too.", file=sys.stderr)


def _through_server(settings: Settings, rooms: list[str]) -> None:
    server, refused = data_dir.running_server(settings), dict[str, str]()
    headers = {"Authorization": f"Bearer {server.key}"}
    for batch in (rooms[first : first + BATCH_ROOMS] for first in range(0, len(rooms), BATCH_ROOMS)):
        try:
            answer = httpx2.post(
                f"{server.url}/delete", json=batch, headers=headers, timeout=TIMEOUT_S, trust_env=False
            )
        except httpx2.HTTPError as error:
            raise UsageError(f"The server at {server.url} does not answer ({error}). Try again.") from None
        if not answer.is_success:
            cure = " It is from before an upgrade: run `sayline stop`." * (answer.status_code == 404)
            raise UsageError(f"The server has not deleted {batch[0]}: {answer.text.strip()}{cure}")
        refused |= answer.json()["refused"]
        _report(room for room in batch if room not in refused)
    if refused:
        raise UsageError(" ".join(f"{room} is not deleted: {why}" for room, why in refused.items()))


async def _in_files(settings: Settings, rooms: list[str]) -> None:
    home = f"{settings.node}-home"
    with closing(Store(settings.data_dir / "calls.db")) as store:
        if home in rooms:
            await delete_recordings(store, home)
        await delete_calls(store, [room for room in rooms if room != home])
        if home in rooms and (call_log := await CallLog.load(home, store)):
            await empty_home(store, call_log)
    _report(rooms)


def _report(rooms: Iterable[str]) -> None:
    for room in rooms:
        print(f"Deleted {room}.")
