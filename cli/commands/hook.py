"""`sayline hook`: the hooks of Claude Code that need a process of their own. To print nothing is to decide nothing."""

import argparse
import json
import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from select import select
from urllib.parse import urlsplit

from ...signaling.agents.hooks import dialect
from ...signaling.agents.hooks.dialect import Json
from ...signaling.storage.data_dir import running_server
from ..settings import Settings
from .claude_log import Interruptions, ToolUse, rooms_created_in, sessions_in

ANSWER_WAIT_S = 5.0
LOOK_EVERY_S = 0.25
RETRY_S = 1.0
# With this status, Claude Code wakes its model with what the hook wrote to standard error.
WAKE = 2


def run(settings: Settings, flags: argparse.Namespace) -> None:
    if sys.stdin.isatty():
        print("sayline: Claude Code runs this command, with a hook's JSON on standard input.", file=sys.stderr)
        return
    try:
        hook = json.loads(sys.stdin.buffer.read())
        handler = _wake if flags.wake else {"Stop": _stop, "PermissionRequest": _request}.get(hook["hook_event_name"])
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
    return dialect.after_stop(_post(settings, "stop", asked | {"client": hook["session_id"]}))


def _request(settings: Settings, hook: Json, transcript: Path) -> Json | None:
    transcripts = [transcript]
    if subagent := hook.get("agent_id"):
        transcripts.append(transcript.with_suffix("") / "subagents" / f"agent-{subagent}.jsonl")
    use = ToolUse(transcripts[-1], hook["tool_name"], hook["tool_input"])
    if not (sessions := sessions_in(*transcripts)):
        return None
    who, (route, body) = {"sessions": sessions, "client": hook["session_id"]}, dialect.request_of(hook)
    answer = _post(settings, route, who | body, math.inf, use.has_result)
    if answer.get("refuse"):
        # Claude Code ends the turn with no Stop hook.
        _post(settings, "step", who | {"step": "rest"})
    return dialect.after_request(hook, answer, codex=False)


def _wake(settings: Settings, hook: Json, transcript: Path) -> None:
    """Waits for as long as Claude rests. Of several, the server keeps the newest."""
    # Without a terminal, Claude Code waits for this hook to end, which only suits the end of a turn.
    if hook["hook_event_name"] != "Stop" and os.environ.get("CLAUDE_CODE_ENTRYPOINT") != "cli":
        return
    who: Json = {"client": hook["session_id"], "sessions": []}
    if not (who := who | _post(settings, "wake", who))["sessions"]:
        return
    interruptions, parent = Interruptions(transcript), os.getppid()

    def look() -> bool:
        # No hook tells of the Escape key.
        if interruptions.has_new():
            _post(settings, "step", who | {"step": "rest"})
        return os.getppid() != parent

    while os.getppid() == parent:
        try:
            if session := _post(settings, "wake", who, math.inf, look).get("wake"):
                print(dialect.WAITS.format(session), file=sys.stderr)
                sys.exit(WAKE)
            return
        except (OSError, HTTPException):
            time.sleep(RETRY_S)


def _post(
    settings: Settings, route: str, body: Json, wait_s: float = ANSWER_WAIT_S, moot: Callable[[], bool] = lambda: False
) -> Json:
    """Empty if the answer stops being of use. Closing the connection tells the server so."""
    server, deadline = running_server(settings), time.monotonic() + wait_s
    headers = {"Authorization": f"Bearer {server.key}", "Content-Type": "application/json"}
    # Not httpx2, whose import would slow every hook.
    with closing(HTTPConnection(urlsplit(server.url).netloc, timeout=ANSWER_WAIT_S)) as connection:
        connection.request("POST", f"/hooks/{route}", json.dumps(body), headers)
        while not select([connection.sock], [], [], LOOK_EVERY_S)[0]:
            if moot() or time.monotonic() > deadline:
                return {}
        response = connection.getresponse()
        if response.status != 200:
            raise OSError(response.read().decode(errors="replace").strip())
        return json.load(response)
