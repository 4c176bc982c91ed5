"""Paths as people write them where no shell reads them: in the settings file, a client's entry or a unit file."""

import os
import re
from typing import Annotated

from pydantic import AfterValidator

_VARIABLE = re.compile(r"\$(?:env:)?([A-Za-z_]\w*)|\$\{(?:env:)?([A-Za-z_]\w*)\}|%([A-Za-z_]\w+)%", re.ASCII)
_SHELL_ONLY = re.compile(r"\$[({]|`")


def expanded(text: str) -> str:
    """With `~` and variables filled in. What cannot be is refused, since it would name a folder that nobody meant."""
    text = text.strip()
    if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    path = os.path.expanduser(text)
    if os.path.isabs(path) and os.path.lexists(path):
        return path
    if path.startswith("~"):
        raise ValueError(f"there is no user {re.split(r'[/]', path)[0][1:]!r}; write your home folder as ~/")
    if _SHELL_ONLY.search(_VARIABLE.sub("", path)):
        raise ValueError("no shell reads it, so write the path itself, or a plain variable such as $HOME")
    meant = _VARIABLE.sub(_value, path)
    if meant != path and os.path.lexists(path):
        raise ValueError(
            f"it means {meant}, but there is also {os.path.abspath(path)}. Move that there, or write its whole path"
        )
    return meant


def _value(found: re.Match[str]) -> str:
    name = found[1] or found[2] or found[3]
    if not os.environ.get(name):
        raise ValueError(f"the variable {name} is not set; set it, or write the path itself")
    return os.environ[name]


File = Annotated[str, AfterValidator(expanded)]
"""Or a model's name, which has nothing to fill in."""
