"""`sayline hook`: answers Claude Code's Stop and PermissionRequest hooks. To print nothing is to decide nothing."""

import argparse
import json
import sys
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from select import select
from typing import Any
from urllib.parse import urlsplit

from ...signaling.storage.data_dir import running_server
from ..settings import Settings
from .claude_log import ToolUse, rooms_created_in, sessions_in

Json = dict[str, Any]

# Both end before the timeouts in the plugin's hooks.json.
ANSWER_WAIT_S, PERMISSION_WAIT_S = 5.0, 590.0
LOOK_EVERY_S = 0.25
KEEP_LISTENING = (
    'You are still in a sayline voice call, and nobody is listening to the person. Call `next` with session "{}" '
    "and go on with the call. If the call is finished, call `leave`."
)
JOIN = (
    "You created the sayline voice call {} and have not joined it, so the person would find nobody there. "
    "See that they have the link, then call `join` with its `operator_invite_url`."
)
DENIED = "The person denied this in the voice call."
_DECISIONS = {"allowed": {"behavior": "allow"}, "denied": {"behavior": "deny", "message": DENIED}}
# Their prompts take an answer, not a permission.
_QUESTIONS = ("AskUserQuestion", "ExitPlanMode")


def run(settings: Settings, flags: argparse.Namespace) -> None:
    if sys.stdin.isatty():
        print("sayline: Claude Code runs this command, with a hook's JSON on standard input.", file=sys.stderr)
        return
    try:
        hook = json.loads(sys.stdin.buffer.read())
        handler = {"Stop": _stop, "PermissionRequest": _permission}.get(hook["hook_event_name"])
        answer = handler and handler(settings, hook, Path(hook["transcript_path"]).expanduser())
    except Exception as error:  # Whatever it is, Claude Code must go on as it would without the hook.
        print(f"sayline: the hook decides nothing. {type(error).__name__}: {error}", file=sys.stderr)
        return
    if answer:
        print(json.dumps(answer))


def _stop(settings: Settings, hook: Json, transcript: Path) -> Json | None:
    sessions, created = sessions_in(transcript), rooms_created_in(transcript)
    if not (sessions or created):
        return None
    asked = {"sessions": sessions, "created": created, "again": hook.get("stop_hook_active", True)}
    answer = _post(settings, "stop", asked, ANSWER_WAIT_S)
    if session := answer.get("hold"):
        return {"decision": "block", "reason": KEEP_LISTENING.format(session)}
    return {"decision": "block", "reason": JOIN.format(answer["join"])} if answer.get("join") else None


def _permission(settings: Settings, hook: Json, transcript: Path) -> Json | None:
    tool, tool_input, subagent = hook["tool_name"], hook["tool_input"], hook.get("agent_id")
    transcripts = [transcript]
    if subagent:
        transcripts.append(transcript.with_suffix("") / "subagents" / f"agent-{subagent}.jsonl")
    use = ToolUse(transcripts[-1], tool, tool_input)
    if tool in _QUESTIONS or not (sessions := sessions_in(*transcripts)):
        return None
    asked = {"sessions": sessions, "tool": tool, "input": tool_input, "folder": hook["cwd"]}
    outcome = _post(settings, "permission", asked, PERMISSION_WAIT_S, use.has_result).get("outcome", "")
    decision = _DECISIONS.get(outcome)
    return decision and {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


def _post(settings: Settings, route: str, body: Json, wait_s: float, moot: Callable[[], bool] = lambda: False) -> Json:
    """Empty if the answer stops being of use. Closing the connection tells the server so."""
    server, deadline = running_server(settings), time.monotonic() + wait_s
    headers = {"Authorization": f"Bearer {server.key}", "Content-Type": "application/json"}
    # Not httpx2, whose import would slow the end of every turn.
    with closing(HTTPConnection(urlsplit(server.url).netloc, timeout=ANSWER_WAIT_S)) as connection:
        connection.request("POST", f"/hooks/{route}", json.dumps(body), headers)
        while not select([connection.sock], [], [], LOOK_EVERY_S)[0]:
            if moot() or time.monotonic() > deadline:
                return {}
        response = connection.getresponse()
        if response.status != 200:
            raise OSError(response.read().decode(errors="replace").strip())
        return json.load(response)
