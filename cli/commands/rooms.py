"""Finds a stored call by what a person types for it."""

import re

from ...signaling.access.credentials import unwrapped
from ..settings import UsageError


def room_named(given: str, rooms: list[str], home_by_link: bool = True) -> str:
    """With nothing given, the first."""
    name = unwrapped(given)
    if link := re.search(r"/r/([a-z0-9-]+)", name):
        name = link[1]
    elif "://" in name or "invite=" in name:
        if not home_by_link:
            raise UsageError("That link names no room. Copy all of it again, or for the home call write `home`.")
        name = "home"
    for room in rooms:
        if not given.strip() or name in (room, room.partition("-")[2]):
            return room
    which = f"call {name[:40]!r}" if name else "call"
    raise UsageError(f"No {which} is stored. `sayline transcript --list` shows those that are.")
