"""What this operating system and this installation hold against a call."""

import sys
from collections.abc import Iterator

from .. import extras
from ..clients import entry
from ..clients.known import CLIENTS
from ..settings import Settings, UsageError
from .finding import Finding, failure, note


def check(settings: Settings) -> Iterator[Finding]:
    if sys.platform == "win32" and sys.version_info < (3, 13):
        yield note(
            "Before 3.13, Python's clock on Windows ticks every 15.6 ms, which makes the voice's pace uneven. "
            "Install sayline again with `uv tool install --python 3.14`."
        )
    for client in CLIENTS:
        if client.is_installed() and (obstacle := client.obstacle(entry.program()[0])):
            yield note(obstacle)
    if settings.notes_url:
        try:
            extras.require("redis", "--notes-url")
        except UsageError as error:
            yield failure(str(error))
