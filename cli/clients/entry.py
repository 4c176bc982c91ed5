"""What a client is told to run, and how that joins an entry that is already there."""

import argparse
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from pydantic import SecretStr

from ..settings import Settings
from ..settings.loading import named_file, nearest, overrides
from ..settings.paths import anchored
from ..settings.places import settings_file
from ..settings.values import flag
from .known import Client

NAME = "sayline"
AS_MODULE = ["-P", "-m", "sayline.cli"]
# A tool waits for up to 50 s.
LEAST_TOOL_TIMEOUT_S = 60
TOOL_TIMEOUT_S = 120
SECTIONS = ("mcpServers", "mcp_servers", "servers")
ENTRY_KEYS = ("type", "command", "args", "env", "envFile", "env_vars", "cwd", "timeout", "enabled", "disabled")
CODEX_KEYS = ("tool_timeout_sec", "startup_timeout_sec", "startup_timeout_ms", "enabled_tools", "disabled_tools")
OTHER_KEYS = ("environment", "trust")
FLAGS = ("--config", *map(flag, Settings.model_fields))
ALIKE = 0.8


@dataclass(frozen=True)
class Command:
    program: list[str]
    flags: dict[str, str]


def command(settings: Settings, flags: argparse.Namespace, environment: Mapping[str, str]) -> tuple[Command, list[str]]:
    """It gives these settings in any folder and with no variables. Beside it: where secrets were given."""
    passed: dict[str, str] = {}
    secrets: list[str] = []
    # A client does not have the shell's variables, so neither the places that XDG ones have moved.
    if file := named_file(flags, environment):
        passed["config"] = os.path.abspath(file)
    elif environment.get("XDG_CONFIG_HOME") and settings_file().exists():
        passed["config"] = str(settings_file())
    given = overrides(flags, environment)
    for name, (text, place) in given.items():
        if _is_secret(settings, name):
            secrets.append(place)
        else:
            passed[name] = anchored(settings, name, text)
    for name, moved_by in (("data_dir", "XDG_DATA_HOME"), ("cache_dir", "XDG_CACHE_HOME")):
        folder = getattr(settings, name)
        moved = environment.get(moved_by) and name not in settings.model_fields_set
        if name in given or moved or not folder.is_absolute():
            passed[name] = os.path.abspath(folder)
    return Command(program(), {flag(name): text for name, text in passed.items()}), secrets


def program() -> list[str]:
    script = shutil.which("sayline", path=sysconfig.get_path("scripts"))
    return [os.path.abspath(script)] if script else [sys.executable, *AS_MODULE]


def _is_secret(settings: Settings, name: str) -> bool:
    hidden = not Settings.model_fields[name].repr or isinstance(getattr(settings, name), SecretStr)
    return hidden or name == "key"


def existing(document: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    found = document
    for key in path:
        inner = found.get(key, {})
        if not isinstance(inner, dict):
            raise ValueError(f"its {key!r} must hold names and values, not a list or a single value. Mend or remove it")
        found = cast(dict[str, Any], inner)
    return found


def updated(found: dict[str, Any], command: Command, client: Client) -> dict[str, Any]:
    if "url" in found or "httpUrl" in found or found.get("type", "stdio") not in ("stdio", client.type):
        raise ValueError(f"its server {NAME!r} connects by URL. Keep that, or remove it and run this again")
    key, before = ("command", [NAME]) if client.has_one_list else ("args", [])
    args = found.get(key, [*before, "mcp"])
    if not isinstance(args, list) or not all(isinstance(arg, str) for arg in cast(list[object], args)):
        raise ValueError(f"the {key!r} of its server {NAME!r} must be a list of strings. Mend or remove them")
    args = cast(list[str], args)[len(before) :]
    args = args[len(AS_MODULE) :] if args[: len(AS_MODULE)] == AS_MODULE else args
    if args[:1] != ["mcp"]:
        raise ValueError(f"its server {NAME!r} runs another command. Keep that, or remove it and run this again")
    words = [*command.program, "mcp", *_with_flags(args[1:], command.flags)]
    entry: dict[str, Any] = ({"type": client.type} if client.type else {}) | found
    entry |= {"command": words} if client.has_one_list else {"command": words[0], "args": words[1:]}
    if client.timeout:
        key, per_s = client.timeout
        if not (isinstance(found.get(key), int | float) and found[key] >= LEAST_TOOL_TIMEOUT_S * per_s):
            entry[key] = TOOL_TIMEOUT_S * per_s
    return entry


def words_of(entry: dict[str, Any]) -> list[str]:
    """Of one that `updated` gave."""
    return [entry["command"], *entry["args"]] if isinstance(entry["command"], str) else entry["command"]


def _with_flags(args: list[str], flags: dict[str, str]) -> list[str]:
    """Flags that are there stay in their places, with the new value if there is one."""
    # argparse would take a value that starts with a dash for a flag.
    waiting = {name: [f"{name}={text}"] if text.startswith("-") else [name, text] for name, text in flags.items()}
    merged: list[str] = []
    replaced = False
    for arg in args:
        if arg.startswith("--"):
            name = arg.partition("=")[0]
            replaced = name in flags
            merged += waiting.pop(name, [])
        if not replaced:
            merged.append(arg)
    return merged + [arg for pair in waiting.values() for arg in pair]


def slips(document: dict[str, Any], path: tuple[str, str], entry: dict[str, Any]) -> Iterator[str]:
    """What looks mistyped in a client's file. It is only named: the user may have meant it."""
    section, name = path
    for key in document:
        if key != section and nearest(key.lower(), [each.lower() for each in SECTIONS], cutoff=0.85):
            yield f"This client does not read {key!r}. Its servers go under {section!r}."
    for key, _ in _near_misses(document.get(section, {}), [name]):
        yield f"There is also a server {key!r}. If it is the same as {name!r}, remove it, or each tool comes twice."
    for key, meant in _near_misses(entry, [*ENTRY_KEYS, *CODEX_KEYS, *OTHER_KEYS]):
        yield f"The entry has the unknown key {key!r}. The nearest is {meant!r}."
    for given in (arg.partition("=")[0] for arg in words_of(entry) if arg.startswith("--")):
        if given not in FLAGS:
            yield f"The entry has the unknown flag {given}, and will not start. The nearest is {nearest(given, FLAGS)}."


def _near_misses(keys: Iterable[str], right: list[str]) -> Iterator[tuple[str, str]]:
    by_lower = {each.lower(): each for each in right}
    for key in keys:
        if key not in right and (near := nearest(key.lower(), by_lower, cutoff=ALIKE)):
            yield key, by_lower[near]
