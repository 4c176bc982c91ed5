from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "FAIL"]
    text: str
    """Unless all is well, it gives the cause and the cure."""


def ok(text: str) -> Finding:
    return Finding("ok", text)


def note(text: str) -> Finding:
    """Calls work, but something is missing or will break."""
    return Finding("note", text)


def failure(text: str) -> Finding:
    return Finding("FAIL", text)
