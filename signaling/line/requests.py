"""What others bring to a line. The stdio front imports this too, so it must not need the models."""

from dataclasses import dataclass

from ..calls.call import Agent


@dataclass(frozen=True)
class Newcomer:
    label: str
    session_hash: str
    model: str
    greet: bool
    resume: bool
    guest_by: str | None
    asked_at: int
    """Where the log stood when its request came."""
    vocabulary: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


@dataclass(eq=False)
class Page:
    """An open page, and what it has reported of its microphone."""

    is_owners: bool = False
    """It may see and change the vocabulary of every call."""
    permission: str = "unknown"
    devices: int = 0
    microphone: str = ""


@dataclass(frozen=True, eq=False)
class Request:
    agent: Agent
    tool: str
    folder: str
    fields: tuple[tuple[str, str], ...]
    """The tool's whole input. It may hold secrets, so it is shown but never stored."""
    waits: bool = False
    """For a person who is away."""


@dataclass(frozen=True)
class Question:
    text: str
    options: tuple[str, ...] = ()
    """None means yes or no."""
    recommend: int | None = None


@dataclass(frozen=True)
class Reply:
    choice: int | None
    """None if their words make no clear one."""
    words: str
