"""What a tool call is for, in a few words that give nothing away: no command, no content, and no path."""

import re
from collections.abc import Mapping
from typing import Literal

from ...pipeline.language import language_of
from .consent import word_in

Kind = Literal[
    "read", "edit", "search", "web", "subagent", "tool", "command", "tests", "build", "install", "git", "push", "delete"
]

# Of a longer command, only that it is one.
MAX_COMMAND_CHARS = 2000

# Claude Code's and Codex's tools, and the kinds of the Agent Client Protocol.
_TOOLS: dict[Kind, str] = {
    "read": "read|view_image",
    "edit": "edit|write|multiedit|notebookedit|apply_patch|move",
    "search": "grep|glob|search",
    "web": "webfetch|websearch|web_search|fetch",
    "subagent": "agent|task|spawn_agent",
    "command": "bash|powershell|execute",
    "delete": "delete",
}
_RUNNER = r"(?:(?:uv|poetry|pdm) run |npx |python[\d.]* -m )*"
_JS = "(?:npm|pnpm|yarn|bun)"
# The first that fits counts.
_COMMANDS: dict[Kind, str] = {
    "delete": r"(?:sudo |xargs )?(?:rm|rmdir|shred)|git (?:clean|rm)|find .*-delete",
    "push": "git push",
    "git": "git [a-z][a-z-]*",
    "tests": rf"{_RUNNER}(?:pytest|unittest|jest|vitest|tox)|(?:cargo|go|dotnet) test|(?:make|{_JS}(?: run)?) test$",
    "install": rf"(?:uv )?{_RUNNER}pip3? install|{_JS} (?:install|ci|add)|uv (?:add|sync)|cargo add",
    "build": rf"(?:cargo|go|dotnet) build|{_JS}(?: run)? build$|make(?: build| all)?$|{_RUNNER}tsc",
    "web": "curl|wget",
}
# These only choose the folder, or cut the output short.
_ASIDE = re.compile(r"cd [^ ]+|(?:head|tail)(?: -n)?(?: -?\d+)?")


def feed_line(tool: str, given: Mapping[str, object], lang: str) -> str:
    kind, name = _deed(tool, given, lang)
    return language_of(lang).work.deeds[kind][0].format(name=name)


def purpose(label: str, tool: str, given: Mapping[str, object], lang: str) -> str:
    """To be spoken with a permission request. Empty if its echo could answer that."""
    (kind, name), lines = _deed(tool, given, lang), language_of(lang).work
    text = lines.wants.format(label=label, deed=lines.deeds[kind][1].format(name=name))
    return "" if any(word_in(word, lang) for word in re.findall(r"[^\W\d_]+", text)) else text


def _deed(tool: str, given: Mapping[str, object], lang: str) -> tuple[Kind, str]:
    lines = language_of(lang).work
    kind = _first(_TOOLS, "{}$", tool.lower(), "tool")
    if kind == "command":
        return _command_kind(given.get("command")), ""
    if tool in ("other", "think", "switch_mode"):
        return kind, lines.a_tool
    if kind == "tool":
        return kind, _plain_name(tool.rpartition("__")[2]).replace("_", " ") or lines.a_tool
    path = given.get("file_path")
    return kind, (isinstance(path, str) and _plain_name(re.split(r"[/\\]", path[-200:])[-1])) or lines.a_file


def _plain_name(name: str) -> str:
    """Not one that may be a key or an id."""
    return name if re.fullmatch(r"[\w.-]{1,40}", name) and not re.search(r"[^\W_]{20}|(?:\d.*){6}", name) else ""


def _command_kind(command: object) -> Kind:
    """Someone may allow it on these words alone, so it is given a harmless name only if that fits all of it."""
    if not isinstance(command, str) or len(command) > MAX_COMMAND_CHARS:
        return "command"
    command = command.replace("2>&1", "")
    parts = [" ".join(part.split()) for part in re.split(r"[;&|\n()`]", command)]
    kinds: set[Kind] = {
        _first(_COMMANDS, r"{}(?!\S)", part, "command") for part in parts if part and not _ASIDE.fullmatch(part)
    }
    if "delete" in kinds or "push" in kinds:
        return "delete" if "delete" in kinds else "push"
    return kinds.pop() if len(kinds) == 1 and not re.search(r"[<>$`]", command) else "command"


def _first(patterns: dict[Kind, str], form: str, text: str, otherwise: Kind) -> Kind:
    for kind, pattern in patterns.items():
        if re.match(form.format(f"(?:{pattern})"), text):
            return kind
    return otherwise
