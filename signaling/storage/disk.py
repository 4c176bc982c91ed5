"""Tells a full disk from the errors that it causes, which seldom say so and never say where."""

import shutil
from pathlib import Path

# SQLite needs about this much to open a database and write to it.
LEAST_FREE_BYTES = 128 * 1024


def is_full(folder: Path) -> bool:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    return shutil.disk_usage(existing).free < LEAST_FREE_BYTES


def no_room(folder: Path) -> str:
    return f"The disk of {folder.absolute()} is full. Free some space there."
