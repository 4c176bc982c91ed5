"""Reads a request's JSON, and finds what no parser or text should be given."""

import json
import re
from typing import cast

from aiohttp import web

from ..refusal import Refusal

# The largest arguments are an SVG of 100 KB and a stage's payload of 64 KB, which may be 32 deep.
MAX_MARKS = 150_000
MAX_VALUES = 40_000
MAX_DEPTH = 64

_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"it is nested over {MAX_DEPTH} deep, the limit"


async def read_body(request: web.Request) -> bytes:
    """Parsing a great many small values would hold up every call, so they are counted first."""
    body = await request.read()
    if body.count(b",") > MAX_MARKS:
        raise Refusal(413, f"The request has over {MAX_MARKS} commas, more than any tool takes. Send less.")
    # Windows PowerShell and Notepad write one.
    return body.removeprefix(b"\xef\xbb\xbf")


def parsed(body: bytes) -> object:
    """None if it is not JSON."""
    try:
        return json.loads(body.decode(errors="surrogateescape"))
    except RecursionError:
        raise Refusal(422, f"The request cannot be used: {_TOO_DEEP}.") from None
    except ValueError:
        return None


def fault_in(value: object) -> str | None:
    level, values = [value], 0
    for _ in range(MAX_DEPTH + 1):
        if (values := values + len(level)) > MAX_VALUES:
            return f"it has over {MAX_VALUES} values, the limit"
        below: list[object] = []
        for item in level:
            if isinstance(item, str) and _SURROGATE.search(item):
                return "it has half of a surrogate pair, as from an emoji that was cut, or bytes that are not UTF-8"
            if isinstance(item, dict | list):
                below += cast(list[object], item)
            if isinstance(item, dict):
                below += cast(dict[str, object], item).values()
        if not (level := below):
            return None
    return _TOO_DEEP
