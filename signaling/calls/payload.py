"""What may pass between a stage and its agent."""

import json
from typing import Annotated

from pydantic import AfterValidator, JsonValue

MAX_BYTES = 64 * 1024
# It is wrapped in several more levels on its way, and every parser has its limit.
MAX_DEPTH = 32


def _within_limits(payload: JsonValue) -> JsonValue:
    size = len(json.dumps(payload, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode())
    if size > MAX_BYTES:
        raise ValueError(f"as JSON it has {size} bytes, and the limit is {MAX_BYTES}")
    if _depth(payload) > MAX_DEPTH:
        raise ValueError(f"it is nested over {MAX_DEPTH} deep, the limit")
    return payload


def _depth(value: JsonValue) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


Payload = Annotated[JsonValue, AfterValidator(_within_limits)]
