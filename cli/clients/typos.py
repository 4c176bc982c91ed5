"""Finds what looks mistyped in a client's file. It is only named: the user may have meant it."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..settings import Settings
from ..settings.loading import nearest
from ..settings.values import flag

SECTIONS = ("mcpServers", "mcp_servers", "servers")
ENTRY_KEYS = ("type", "command", "args", "env", "envFile", "env_vars", "cwd", "timeout", "enabled", "disabled")
CODEX_KEYS = ("tool_timeout_sec", "startup_timeout_sec", "startup_timeout_ms", "enabled_tools", "disabled_tools")
FLAGS = ("--config", *map(flag, Settings.model_fields))
ALIKE = 0.8


def slips(document: dict[str, Any], path: tuple[str, str], entry: dict[str, Any]) -> Iterator[str]:
    section, name = path
    for key in document:
        if key != section and nearest(key.lower(), [each.lower() for each in SECTIONS], cutoff=0.85):
            yield f"This client does not read {key!r}. Its servers go under {section!r}."
    for key, _ in _near_misses(document.get(section, {}), [name]):
        yield f"There is also a server {key!r}. If it is the same as {name!r}, remove it, or each tool comes twice."
    for key, meant in _near_misses(entry, [*ENTRY_KEYS, *CODEX_KEYS]):
        yield f"The entry has the unknown key {key!r}. The nearest is {meant!r}."
    for given in (arg.partition("=")[0] for arg in entry["args"] if arg.startswith("--")):
        if given not in FLAGS:
            yield f"The entry has the unknown flag {given}, and will not start. The nearest is {nearest(given, FLAGS)}."


def _near_misses(keys: Iterable[str], right: list[str]) -> Iterator[tuple[str, str]]:
    by_lower = {each.lower(): each for each in right}
    for key in keys:
        if key not in right and (near := nearest(key.lower(), by_lower, cutoff=ALIKE)):
            yield key, by_lower[near]
