"""The data dir and the database in it."""

import os
import shlex
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from ...signaling.calls.call import Call
from ...signaling.calls.events import Forgot, Lost
from ...signaling.storage import rows
from ...signaling.storage.archive import Archive, open_archive
from ...signaling.storage.database import StoreError, damaged_copies
from ..settings import Settings
from .finding import Finding, failure, note, ok

# A few days of calls with images.
LEAST_FREE_MB = 50


def check_folder(settings: Settings) -> Iterator[Finding]:
    folder = settings.data_dir.absolute()
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        yield failure(f"{existing} is not a folder that this user can write to. Make it one, or set --data-dir.")
        return
    if (free_mb := shutil.disk_usage(existing).free // 2**20) < LEAST_FREE_MB:
        yield failure(f"The disk of {folder} has {free_mb} MB free. Make room, or set --data-dir.")
    else:
        yield ok(f"{folder}" if existing == folder else f"{folder} will be made at the first start.")
    for file in (folder / name for name in ("key", "secret") if (folder / name).exists()):
        try:
            secret = file.read_text("utf-8-sig").strip()
        except UnicodeDecodeError:
            secret = ""
        if not secret:
            yield failure(f"{file} is empty or not UTF-8. Delete it, and the next start makes a new one.")
        elif os.name == "posix" and file.stat().st_mode & 0o077:
            yield note(f"{file} is not private. Run `chmod 600 {shlex.quote(str(file))}`.")


def check_database(settings: Settings) -> Iterator[Finding]:
    file = settings.data_dir.absolute() / "calls.db"
    if not file.exists():
        return
    try:
        with open_archive(file, still=True) as archive:
            faults = [*_faults(file, archive)]
    except StoreError as error:
        faults = [str(error)]
    if not os.access(file, os.W_OK):
        faults.append(f"This user cannot write to {file}. Change its owner or its mode.")
    yield from map(failure, faults) if faults else [ok(f"{file} is sound.")]
    for copy in damaged_copies(file):
        yield note(
            f"{copy} is a damaged database, of which the intact part is in use. Delete it once you can spare it."
        )


def _faults(file: Path, archive: Archive) -> Iterator[str]:
    health = archive.look(_health)
    damage = [(call.room, _damage(archive, call.room)) for call in archive.calls()]
    if cause := archive.broken or health:
        yield (
            f"{file} is damaged ({cause}). A server that meets the damage keeps the file under another name, "
            "and goes on with what is intact. To have it all again, stop the server and restore the file."
        )
    for room, faults in damage:
        if faults:
            yield (
                f"In {file}, {rows.damage_in(room, faults)}. The server uses the rest. "
                f"Restore the file, or run `sayline delete {room}`."
            )


def _health(db: sqlite3.Connection) -> str:
    """Not the quick check, which does not compare the indexes with the events."""
    (health,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    return "" if health == "ok" else " ".join(health.split())


def _damage(archive: Archive, room: str) -> dict[int, str]:
    call, faults, missing = Call(room), dict[int, str](), list[int]()
    for entry in archive.entries(room):
        if entry.seq > call.seq + 1 and not isinstance(entry.event, Lost) and call.seq not in faults:
            missing.append(call.seq + 1)
        if isinstance(entry.event, Forgot):
            missing = [seq for seq in missing if seq > entry.event.through]
        if fault := rows.apply(call, entry):
            faults[entry.seq] = fault
    return dict(sorted((dict.fromkeys(missing, "it is missing") | faults).items()))
