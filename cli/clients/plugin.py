"""Installs the Claude Code plugin from this installation's own files, with the command of this installation in it."""

import hashlib
import json
import shutil
import subprocess
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..settings import UsageError
from ..settings.places import settings_file
from . import entry
from .entry import NAME
from .known import CLAUDE_CODE

ID = f"{NAME}@{NAME}"
MANIFEST, HOOKS, SKILL = ".claude-plugin/plugin.json", "hooks/hooks.json", "skills/sayline/SKILL.md"
TIMEOUT_S = 120


def folder() -> Path:
    """Not the installation's own, whose path changes with the Python."""
    return settings_file().with_name("claude-plugin")


def install(command: entry.Command, old_entry: dict[str, Any]) -> list[str]:
    """It takes the place of `old_entry`, if there is one, and keeps its flags. Gives the command that it runs."""
    if old_entry.get("env"):
        raise ValueError("its sayline entry has `env`, which hooks do not get. Move that into the settings file")
    folder().mkdir(0o700, parents=True, exist_ok=True)
    server = entry.updated(old_entry or _installed_server(), command, CLAUDE_CODE)
    for name, text in _files(server).items():
        (file := folder() / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    _claude("plugin", "marketplace", "add", str(folder()))
    _claude("plugin", "install", ID)
    _claude("plugin", "update", ID)
    if old_entry:
        _claude("mcp", "remove", NAME, "--scope", "user")
    return entry.words_of(server)


def _installed_server() -> dict[str, Any]:
    manifest = folder() / NAME / MANIFEST
    return json.loads(manifest.read_bytes())["mcpServers"][NAME] if manifest.exists() else {}


def _files(server: dict[str, Any]) -> dict[str, str]:
    shipped = {name: (files("sayline.plugin") / name).read_text("utf-8") for name in (MANIFEST, HOOKS, SKILL)}
    manifest, hooks = json.loads(shipped[MANIFEST]), json.loads(shipped[HOOKS])
    at = server["args"].index("mcp")
    for hook in (hook for groups in hooks["hooks"].values() for group in groups for hook in group["hooks"]):
        if hook["type"] == "command":
            hook["command"] = server["command"]
            hook["args"] = [*server["args"][:at], *hook["args"], *server["args"][at + 1 :]]
    del manifest["userConfig"]
    manifest["mcpServers"][NAME] = server
    # Claude Code keeps its copy until the version changes.
    content = hashlib.sha256(json.dumps([shipped, server]).encode()).hexdigest()[:12]
    manifest["version"] = f"{version('sayline')}-h{content}"
    market = {"name": NAME, "owner": {"name": NAME}, "plugins": [{"name": NAME, "source": f"./{NAME}"}]}
    documents = {".claude-plugin/marketplace.json": market, f"{NAME}/{MANIFEST}": manifest, f"{NAME}/{HOOKS}": hooks}
    return {name: json.dumps(each, indent=2) for name, each in documents.items()} | {f"{NAME}/{SKILL}": shipped[SKILL]}


def _claude(*words: str) -> None:
    if not (program := shutil.which(CLAUDE_CODE.program)):
        raise UsageError("The plugin is installed by the program `claude`, which is not on PATH.")
    options: dict[str, Any] = {"encoding": "utf-8", "errors": "replace", "timeout": TIMEOUT_S}
    try:
        subprocess.run([program, *words], stdin=subprocess.DEVNULL, capture_output=True, check=True, **options)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        said = " ".join(str(error.stderr or error.stdout or error).split())
        raise UsageError(
            f"`claude {' '.join(words[:3])}` failed: {said} Update Claude Code, or do without the plugin: "
            "`sayline setup claude-code --write`."
        ) from None
