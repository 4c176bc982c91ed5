"""The clients: where each keeps its servers, and in what shape."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..settings import UsageError
from ..settings.loading import nearest
from . import jsonc, toml


class Syntax(Protocol):
    def parse(self, text: str) -> dict[str, Any]:
        """Raises ValueError, with the cause."""
        ...

    def merge(self, text: str, path: tuple[str, str], values: dict[str, Any]) -> str:
        """Sets these keys of the table at `path`, and keeps the rest of the text."""
        ...


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    file: Callable[[], Path]
    section: str = "mcpServers"
    syntax: Syntax = jsonc
    plain_json: bool = False
    type: str = "stdio"
    """Empty if its entries name none."""
    has_one_list: bool = False
    """Of the program and its arguments."""
    timeout: tuple[str, int] | None = None
    """The key of a limit that is too short for `next`, and how many of its unit make a second."""
    program: str = ""

    def is_installed(self) -> bool:
        if self.program and shutil.which(self.program):
            return True
        try:
            file = self.file()
        except UsageError:
            return True
        return file.exists() or (file.parent != Path.home() and file.parent.is_dir())

    def obstacle(self, program: str) -> str:
        """Why it could not run this program, with the cure."""
        if sys.platform != "darwin" or self.name != "claude-desktop":
            return ""
        guarded = [Path.home() / name for name in ("Documents", "Desktop", "Downloads")]
        folder = next(filter(Path(program).resolve().is_relative_to, map(Path.resolve, guarded)), None)
        if folder:
            return (
                f"macOS does not let {self.title} run a program in {folder}. "
                "Install sayline with `uv tool install`, and run `sayline setup` from there."
            )
        return ""

    def section_of(self, file: Path) -> str:
        # VS Code also reads these two, which it shares with other programs, and which have their shape.
        return "mcpServers" if self.syntax is jsonc and file.name in (".mcp.json", "mcp-config.json") else self.section


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or Path.home() / in_home))


def _app_data() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return _folder("APPDATA", "AppData/Roaming") if sys.platform == "win32" else _folder("XDG_CONFIG_HOME", ".config")


def _claude_desktop() -> Path:
    # Windows gives an app that was installed as an MSIX package an APPDATA of its own.
    packaged = sorted(_folder("LOCALAPPDATA", "AppData/Local").glob("Packages/Claude_*/LocalCache/Roaming/Claude"))
    if len(packaged) > 1:
        raise UsageError(f"Claude Desktop is in {' and '.join(map(str, packaged))}. Choose its file with --file.")
    return (packaged[0] if packaged else _app_data() / "Claude") / "claude_desktop_config.json"


def _opencode() -> Path:
    with_comments = _folder("XDG_CONFIG_HOME", ".config") / "opencode/opencode.jsonc"
    plain = with_comments.with_suffix(".json")
    has_entry = plain.is_file() and b'"sayline"' in plain.read_bytes()
    return with_comments if with_comments.exists() and not has_entry else plain


CLAUDE_CODE = Client(
    "claude-code",
    "Claude Code",
    lambda: _folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",
    plain_json=True,
    program="claude",
)
GEMINI = Client(
    "gemini", "Gemini CLI", lambda: _folder("GEMINI_CLI_HOME", "") / ".gemini/settings.json", type="", program="gemini"
)
CLIENTS = (
    CLAUDE_CODE,
    Client("claude-desktop", "Claude Desktop", _claude_desktop, plain_json=True, type=""),
    Client(
        "codex",
        "Codex",
        lambda: _folder("CODEX_HOME", ".codex") / "config.toml",
        "mcp_servers",
        toml,
        type="",
        timeout=("tool_timeout_sec", 1),
        program="codex",
    ),
    Client("cursor", "Cursor", lambda: Path.home() / ".cursor/mcp.json", program="cursor"),
    GEMINI,
    Client(
        "opencode",
        "opencode",
        _opencode,
        "mcp",
        type="local",
        has_one_list=True,
        timeout=("timeout", 1000),
        program="opencode",
    ),
    Client("vscode", "VS Code", lambda: _app_data() / "Code/User/mcp.json", "servers", program="code"),
)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def named(words: Sequence[str]) -> list[Client]:
    """One name may be several words, as in `Claude Code`, and there may be several names."""
    by_letters = {_letters(client.name): client for client in CLIENTS}
    by_letters |= {"visualstudiocode": by_letters["vscode"], "codexcli": by_letters["codex"]}
    by_letters["geminicli"] = by_letters["gemini"]
    name = "|".join(sorted(by_letters, key=len, reverse=True))
    typed = _letters("".join(words))
    if re.fullmatch(f"(?:{name})+", typed):
        return [*dict.fromkeys(by_letters[each] for each in re.findall(name, typed))]
    wrong = " ".join(word for word in words if _letters(word) not in by_letters)
    near = by_letters[nearest(_letters(wrong), by_letters)].name
    if _letters(wrong) == "claude":
        near = "claude-code or claude-desktop"
    names = ", ".join(client.name for client in CLIENTS)
    raise UsageError(f"There is no client {wrong!r}. The nearest is {near}. There are: {names}.")
