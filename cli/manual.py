"""Writes docs/settings.md and docs/tools.md from the code. `make docs` runs it."""

import argparse
import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..signaling.agents.catalog import TOOLS, listing, schema_of
from .main import parser
from .settings import Settings

SETTINGS_HEAD = """# Commands and settings

`make docs` writes this page from the code.

## Settings

Each is a flag (`--max-calls 4`), a variable (`SAYLINE_MAX_CALLS=4`) and a key of the
[settings file](setup.md#change-a-setting), and they win in that order. A switch works bare (`--record`) or with a value
(`--llm false`). For a list, repeat the flag or use commas.

| setting | default | meaning |
|---|---|---|"""
COMMANDS_HEAD = """
## Commands

Each takes every setting, and `--config FILE`.
"""
TOOLS_HEAD = """# Tools

`make docs` writes this page from what agents are told. Lengths are in characters. [agents.md](agents.md) and
[voicebot.md](voicebot.md) have the results.
"""
# These depend on the machine, or are filled in later.
DEFAULTS = {
    "data_dir": "~/.local/share/sayline",
    "cache_dir": "~/.cache/sayline",
    "llm_threads": "2",
    "voice": ",".join(f"{lang}={name}" for lang, name in Settings().voices.items()),
    "more_voices": ",".join(f"{lang}={name}" for lang, names in Settings().all_voices.items() for name in names[1:]),
}


def settings_page() -> Iterator[str]:
    yield SETTINGS_HEAD
    declared = [name for model in Settings.__mro__ for name in inspect.get_annotations(model)]
    for name in sorted(Settings.model_fields, key=declared.index):
        field = Settings.model_fields[name]
        default: Any = DEFAULTS.get(name, field.default)
        shown = f"`{json.dumps(default)}` ".replace('"', "") if default or isinstance(default, int) else ""
        yield f"| `{name}` | {shown}| {field.description} |"
    yield COMMANDS_HEAD
    shared = {"help", "config", *Settings.model_fields}
    explained: set[str | None] = set()
    for command in _commands(parser()):
        arguments = [action for action in _actions(command) if action.dest not in shared]
        yield f"- `{' '.join([command.prog, *map(_usage, arguments)])}`: {command.description}"
        for action in arguments:
            if action.help and action.help not in explained:
                explained.add(action.help)
                yield f"  - `{_usage(action).strip('[]')}`: {action.help}"


def _actions(command: argparse.ArgumentParser) -> list[argparse.Action]:
    return command._actions  # pyright: ignore[reportPrivateUsage]


def _commands(command: argparse.ArgumentParser) -> list[argparse.ArgumentParser]:
    choices: list[Any] = [action.choices for action in _actions(command) if action.nargs == argparse.PARSER]
    return [leaf for each in choices[0].values() for leaf in _commands(each)] if choices else [command]


def _usage(action: argparse.Action) -> str:
    value = "|".join(action.choices) if action.choices else action.metavar or ""
    usage = " ".join([*action.option_strings, f"{value}{'…' * (action.nargs in ('+', '*'))}"]).strip()
    return usage if action.required and action.nargs != "*" else f"[{usage}]"


def tools_page() -> Iterator[str]:
    yield TOOLS_HEAD
    for name, tool in listing().items():
        schema = schema_of(TOOLS[name])
        yield f"## `{name}`\n\n{tool.description}\n"
        for argument, field in schema["properties"].items():
            kind, default = _kind(field), field.get("default")
            if argument in schema.get("required", ()):
                kind += "; required"
            elif default not in (None, "", []):
                kind += f"; default `{json.dumps(default)}`"
            yield f"- `{argument}` ({kind}) {field.get('description', '')}".rstrip()
        yield ""


def _kind(field: dict[str, Any]) -> str:
    match field:
        case {"enum": _}:
            return ", ".join(f"`{value}`" for value in field["enum"])
        case {"type": "array"}:
            return f"up to {field['maxItems']} of {_kind(field['items'])}"
        case {"properties": _}:
            return " and ".join(f"`{name}`: {_kind(each)}" for name, each in field["properties"].items())
        case {"type": "string"}:
            return f"text ≤{field['maxLength']}" if "maxLength" in field else "text"
        case {"type": "number"}:
            return f"{field['minimum']} to {field['maximum']}"
        case {"type": str(kind)}:
            return kind
        case _:
            return "any JSON" if "object" in field["type"] else " or ".join(field["type"])


def pages() -> dict[str, str]:
    made = {"settings.md": settings_page(), "tools.md": tools_page()}
    return {name: "\n".join(lines).rstrip() + "\n" for name, lines in made.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path("docs", name).write_text(text, "utf-8")
