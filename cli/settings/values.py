"""Kinds of setting, each taken as people write it."""

import os
import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, SecretStr

_ENDPOINT = re.compile(r"/(?:audio(?:/speech|/transcriptions)?|chat/completions|text-to-speech(?:/.*)?)$")
_VARIABLE = re.compile(r"\$(?:env:)?([A-Za-z_]\w*)|\$\{(?:env:)?([A-Za-z_]\w*)\}|%([A-Za-z_]\w+)%", re.ASCII)
_SHELL_ONLY = re.compile(r"\$[({]|`")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def items(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def word(value: object) -> str:
    return str(value).strip().lower()


def matching(pattern: str, cure: str) -> AfterValidator:
    """Pydantic's own `pattern` would show the user the expression."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(cure)
        return text

    return AfterValidator(check)


def _base_url(url: str) -> str:
    """What the endpoints' paths are added to. No message quotes it, since it may hold a key."""
    if not url:
        return url
    try:
        parts = urlsplit(url)
        well_formed = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        raise ValueError("its host or its port is not valid") from None
    if not well_formed:
        raise ValueError("write it with http:// or https:// in front, as in http://HOST:PORT")
    if " " in url or not url.isprintable():
        raise ValueError("it has a space or an invisible character in it")
    if "@" in parts.netloc or parts.query:
        raise ValueError("write it with no user, password or ?query; the key is a setting of its own")
    path, is_endpoint = _ENDPOINT.subn("", parts.path.rstrip("/"))
    if not is_endpoint and not re.search(r"/v\d", path):
        path += "/v1"
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


def _key(key: SecretStr) -> SecretStr:
    text = re.sub(r"(?i)^bearer\s+", "", key.get_secret_value().strip())
    if not re.fullmatch("[!-~]*", text):
        raise ValueError("it has a space or a character that no key has; copy it again")
    return SecretStr(text)


def expanded(text: str) -> str:
    """A path that no shell has read, with `~` and variables filled in. What cannot be filled in is refused."""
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


def lang_of(tag: str) -> str:
    return re.split("[-_]", tag.strip().lower())[0]


def _folder(value: object) -> object:
    if isinstance(value, str) and not value.strip():
        raise ValueError("it is empty; give a folder, or leave the setting out")
    return expanded(value) if isinstance(value, str) else value


Lang = Annotated[str, AfterValidator(lang_of)]
Folder = Annotated[Path, BeforeValidator(_folder)]
BaseUrl = Annotated[str, AfterValidator(_base_url)]
Key = Annotated[SecretStr, AfterValidator(_key)]


File = Annotated[str, AfterValidator(expanded)]
"""Or a model's name, which has nothing to fill in."""
