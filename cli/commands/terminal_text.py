"""Text that was written for a terminal, without its control functions (ECMA-48)."""

import re

_CSI = r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+"
# These move the cursor, and so may be all that stands between two words.
_MOVE = re.compile(rf"{_CSI}[A-CE-IZ`adef]")
_OPENS_STRING = r"(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])"
_IN_STRING = r"^\x07\x1b\x90\x98\x9c-\x9f"
_CONTROL = re.compile(
    rf"{_CSI}[@-~]?"
    # A link's address, a title or a picture. Terminals also end one at a bell. One that was cut off takes its line.
    rf"|{_OPENS_STRING}(?:[{_IN_STRING}]*+(?:\x07|\x1b\\|\x9c)|[{_IN_STRING}\n]*+)"
    r"|\x1b[ -/]*+[0-~]"
    # Bold and underlined letters, as `man` writes them.
    r"|.\x08"
    # All but those that are white space.
    r"|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]"
)


def without_controls(text: str) -> str:
    return _CONTROL.sub("", _MOVE.sub(" ", text))
