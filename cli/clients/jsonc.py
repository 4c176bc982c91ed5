"""Edits JSON, which may have comments and trailing commas, by changing only the characters that must change.

Comments and trailing commas are overwritten with spaces in a copy. The standard parser reads that, and its
offsets hold for the original.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, cast

from ..settings.user_text import FENCE_CURE

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key_at: int
    start: int
    end: int


def parse(text: str) -> dict[str, Any]:
    plain = _plain(text)
    try:
        document = json.loads(plain) if plain.strip() else cast(object, {})
    except json.JSONDecodeError as error:
        cure = r". Write each backslash of a Windows path twice: C:\\Users" if "escape" in error.msg else ""
        cure = f". {FENCE_CURE}" if plain.startswith("```", error.pos) else cure
        raise ValueError(
            f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}){cure}"
        ) from None
    if not isinstance(document, dict):
        raise ValueError("it must hold one JSON object, in { and }")
    return cast(dict[str, Any], document)


def is_plain(text: str) -> bool:
    return _plain(text) == text


def merge(text: str, path: tuple[str, ...], values: dict[str, Any]) -> str:
    line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    if not _plain(text).strip():
        text += line_end * (text[-1:] not in "\r\n") + "{}" + line_end
    indented = re.search(r'[\r\n]([ \t]+)"', _blanked(text, _COMMENT))
    step = indented[1] if indented else "  "
    for key, value in values.items():
        text = _set(text, [*path, key], value, step, line_end)
    return text


def _blanked(text: str, pattern: re.Pattern[str]) -> str:
    return pattern.sub(lambda match: re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0], text)


def _plain(text: str) -> str:
    return _blanked(_blanked(text, _COMMENT), _TRAILING_COMMA)


def _members(plain: str, opening: int) -> tuple[dict[str, _Member], int]:
    """An object's members, and where it closes. Of two with one name the last counts, as it does for the clients."""

    def next_after(at: int) -> int:
        return cast(re.Match[str], _BETWEEN.match(plain, at)).end()

    members: dict[str, _Member] = {}
    at = next_after(opening + 1)
    while plain[at] != "}":
        key, key_end = _DECODER.raw_decode(plain, at)
        start = next_after(key_end)
        members[key] = _Member(at, start, _DECODER.raw_decode(plain, start)[1])
        at = next_after(members[key].end)
    return members, at


def _indent_at(text: str, at: int) -> str:
    line = text[max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _set(text: str, path: list[str], value: Any, step: str, line_end: str) -> str:
    plain = _plain(text)
    opening = plain.index("{")
    members, closing = _members(plain, opening)
    key, *rest = path
    while rest and key in members:
        opening = members[key].start
        members, closing = _members(plain, opening)
        key, *rest = rest

    written = json.dumps(value, ensure_ascii=False)
    if old := members.get(key):
        indent = _indent_at(text, old.key_at) + step
        comments = (match[1] for match in _COMMENT.finditer(text, old.start, old.end) if match[1])
        kept = "".join(comment + line_end + indent for comment in comments)
        return text[: old.start] + kept + written + text[old.end :]

    if rest:
        return _set(_set(text, path[: -len(rest)], {}, step, line_end), path, value, step, line_end)

    last = max(members.values(), key=lambda member: member.end, default=None)
    outer = _indent_at(text, opening)
    on_own_line = last and re.search(r"[\r\n]", text[opening : last.key_at])
    indent = _indent_at(text, last.key_at) if last and on_own_line else outer + step
    # After the comments that follow the last member, so that they stay beside it.
    at = len(text[:closing].rstrip(" \t\r\n"))
    if ending := re.match(r"[ \t]*(?=[\r\n])", text[at:closing]):
        at += ending.end()
    added = f"{line_end}{indent}{json.dumps(key)}: {written}"
    closer = "" if ending else line_end + outer
    head = text[:at]
    if last and "," in _blanked(text[last.end : closing], _COMMENT):
        added += ","
    elif last:
        head = text[: last.end] + "," + text[last.end : at]
    return head + added + closer + text[at:]
