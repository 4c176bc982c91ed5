"""Kinds of setting, each taken as people write it."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, SecretStr

_ENDPOINT = re.compile(r"/(?:audio(?:/speech|/transcriptions)?|chat/completions|text-to-speech(?:/.*)?)$")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def items(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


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


BaseUrl = Annotated[str, AfterValidator(_base_url)]
Key = Annotated[SecretStr, AfterValidator(_key)]
