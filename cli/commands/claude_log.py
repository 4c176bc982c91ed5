"""What a hook needs from the transcripts that Claude Code keeps, as JSON lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...signaling.line.limits import MAX_HOOK_SESSIONS

# A tool's result is JSON within JSON, so its quotes come escaped.
_SESSION = re.compile(rb'session\\{0,7}" ?: ?\\{0,7}"([a-z0-9]{1,16}-[a-z0-9]{1,16}_[0-9a-f]{32})')
_CREATED = re.compile(
    rb'operator_invite_url\\{0,7}" ?: ?\\{0,7}"https?://[^/"\s]{1,300}/r/([a-z0-9]{1,16}-[0-9a-f]{12})'
)
_INTERRUPTED = "[Request interrupted by user"
# The use of a tool that is being asked about is among the last lines.
TAIL_BYTES = 1024 * 1024


def sessions_in(*transcripts: Path) -> list[str]:
    return _last_first(_SESSION, transcripts)


def rooms_created_in(*transcripts: Path) -> list[str]:
    return _last_first(_CREATED, transcripts)


def _last_first(pattern: re.Pattern[bytes], transcripts: tuple[Path, ...]) -> list[str]:
    found: dict[bytes, None] = {}
    for transcript in filter(Path.is_file, transcripts):
        with transcript.open("rb") as lines:
            for name in (each for line in lines for each in pattern.findall(line)):
                found.pop(name, None)
                found[name] = None
    return [name.decode() for name in reversed(found)][:MAX_HOOK_SESSIONS]


class _Tail:
    def __init__(self, transcript: Path, back_bytes: int = 0) -> None:
        self._transcript = transcript
        self.began_at = transcript.stat().st_size if transcript.is_file() else 0
        self.read_to = max(0, self.began_at - back_bytes)

    def blocks(self) -> Iterator[dict[str, Any]]:
        """Of the messages that have been added since it last looked."""
        with suppress(OSError), self._transcript.open("rb") as lines:
            lines.seek(self.read_to)
            while (line := lines.readline()).endswith(b"\n"):
                self.read_to += len(line)
                # Most lines have another shape.
                with suppress(ValueError, LookupError, TypeError):
                    entry = json.loads(line)
                    yield from ({**block, "in": entry.get("type")} for block in entry["message"]["content"])


class ToolUse:
    """Claude Code leaves a hook running when its own prompt is answered first. Only the tool's result shows that."""

    def __init__(self, transcript: Path, tool: str, tool_input: dict[str, Any]) -> None:
        self._tail, self._tool, self._input = _Tail(transcript, TAIL_BYTES), tool, tool_input
        self._ids: set[str] = set()

    def has_result(self) -> bool:
        return any(map(self._ends_it, self._tail.blocks()))

    def _ends_it(self, block: dict[str, Any]) -> bool:
        # The hook's input also has the defaults.
        if block.get("name") == self._tool and block["input"].items() <= self._input.items():
            self._ids.add(block["id"])
        return block.get("tool_use_id") in self._ids and self._tail.read_to > self._tail.began_at


class Interruptions:
    def __init__(self, transcript: Path) -> None:
        self._tail = _Tail(transcript)

    def has_new(self) -> bool:
        """The user has ended Claude's turn at the keyboard, and it has not gone on since."""
        last = [*self._tail.blocks()][-1:]
        return any(block["in"] == "user" and str(block.get("text")).startswith(_INTERRUPTED) for block in last)
