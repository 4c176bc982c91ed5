"""A call's state as bytes, so that loading it takes only the events since.

A snapshot is a cache. Its digest covers the code of the fold, so one that other code made is passed over, like one
that is damaged.
"""

import hashlib
import io
import pickle
from pathlib import Path
from typing import Any

from ...pipeline.voicebot.mind import Message
from .. import calls
from ..calls.call import Call

_PLAIN = {("builtins", "range"), ("collections", "deque"), (Message.__module__, Message.__name__)}
_FOLD = {f"{calls.__name__}.{name}" for name in ("call", "decisions", "events", "latency", "steering")}


class _StateOnly(pickle.Unpickler):
    """A database may come from anywhere, and must not be able to run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _PLAIN:
            return super().find_class(module, name)
        if module in _FOLD and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a call's state")


def _code() -> bytes:
    sources = b"".join(file.read_bytes() for file in sorted(Path(calls.__file__).parent.glob("*.py")))
    return hashlib.sha256(sources + repr(Message.__annotations__).encode()).digest()


# Now, while the files are those that were imported.
_CODE = _code()


def dump(call: Call) -> bytes:
    state = pickle.dumps(call)
    return hashlib.sha256(_CODE + state).digest() + state


def load(snapshot: bytes) -> Call | None:
    digest, state = snapshot[: len(_CODE)], snapshot[len(_CODE) :]
    return _StateOnly(io.BytesIO(state)).load() if hashlib.sha256(_CODE + state).digest() == digest else None
