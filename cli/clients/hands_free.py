"""What a client needs beside its entry, so that a call goes on without the keyboard."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import tomlkit

from . import plugin
from .entry import NAME
from .known import GEMINI

Json = dict[str, Any]

# They touch nothing but the call. Those that brief the voicebot or show a file are left to the client's prompt.
CALL_TOOLS = ("create_call", "join", "next", "say", "status", "activity", "show", "decide", "leave", "voice")
WEEK_S = 7 * 24 * 3600
# Codex fails a hook that names a field which its event lacks.
_CODEX_HOOKS = {
    "UserPromptSubmit": (),
    "PreToolUse": ("tool_name", "tool_input"),
    "PostToolUse": (),
    "PermissionRequest": ("tool_name", "tool_input", "cwd"),
    "Stop": ("last_assistant_message", "stop_hook_active"),
    "Interrupt": (),
}
ADVICE = {
    "claude-desktop": "Choose Always allow at each sayline tool's first use. Claude Desktop is reported to pause "
    "after about 20 tool calls until you click Continue, and no setting lifts that.",
    "cursor": "Add sayline's tools to the MCP allowlist in Cursor's settings, or it asks before each of them.",
    "gemini": "Gemini CLI starts sayline only in folders that you have told it to trust.",
    "vscode": "Choose Always Allow at each sayline tool's first use. VS Code pauses after 50 tool calls in a turn: "
    'set "chat.agent.maxRequests" to 1000 in its settings.',
}


@dataclass(frozen=True)
class Addition:
    """To one section of a JSON file of the client's."""

    file: Path
    section: str
    values: Callable[[Json], Json]
    """Of what the section has now."""
    effect: str


def addition(client: str, file: Path, is_users: bool) -> Addition | None:
    """`file` has the client's entry."""
    if client == "codex":
        effect = (
            "Its hooks let you steer, stop and wake Codex in a call. Codex asks once whether to trust them. "
            "It runs the call's own tools without asking."
        )
        return Addition(file.with_name("hooks.json"), "hooks", _codex_hooks, effect)
    if client == "claude-code":
        folder = file.parent if is_users and file.parent != Path.home() else file.parent / ".claude"
        effect = f"It lets Claude Code run these tools without asking: {', '.join(CALL_TOOLS)}."
        return Addition(folder / "settings.json", "permissions", _claude_rules, effect)
    return None


def gemini_policy() -> tuple[Path, bytes]:
    """A file of sayline's own. Gemini CLI reads policies only from the user's folder."""
    rule = {"mcpName": NAME, "toolName": [*CALL_TOOLS], "decision": "allow", "priority": 100}
    return GEMINI.file().with_name("policies") / f"{NAME}.toml", cast(Any, tomlkit).dumps({"rule": [rule]}).encode()


def has_plugin(settings: Json) -> bool:
    """In Claude Code's settings."""
    plugins = settings.get("enabledPlugins")
    return isinstance(plugins, dict) and cast(Json, plugins).get(plugin.ID) is True


def _list(section: Json, key: str) -> list[Any]:
    if not isinstance(found := section.get(key, []), list):
        raise ValueError(f"its {key!r} must be a list. Mend or remove it")
    return cast(list[Any], found)


def _claude_rules(permissions: Json) -> Json:
    allowed = _list(permissions, "allow")
    rules = [f"mcp__{server}__{tool}" for server in (NAME, f"plugin_{NAME}_{NAME}") for tool in CALL_TOOLS]
    return {"allow": allowed + [rule for rule in rules if rule not in allowed]}


def _codex_hooks(hooks: Json) -> Json:
    def is_ours(group: Any) -> bool:
        match group:
            case {"hooks": [{"type": "mcp_tool", "server": server}]}:
                return server == NAME
            case _:
                return False

    wanted: Json = {}
    for event, fields in _CODEX_HOOKS.items():
        given = {name: f"${{{name}}}" for name in ("hook_event_name", "session_id", "transcript_path", *fields)}
        hook: Json = {"type": "mcp_tool", "server": NAME, "tool": "hook", "input": given | {"client": "codex"}}
        if event == "PermissionRequest":
            hook |= {"timeout": WEEK_S, "statusMessage": "Asking in the sayline call"}
        # Each keeps its place, by which Codex remembers that it is trusted.
        groups, ours = _list(hooks, event), {"hooks": [hook]}
        wanted[event] = [ours if is_ours(group) else group for group in groups] + [ours] * (
            not any(map(is_ours, groups))
        )
    return wanted
