"""Answers the hooks that a client runs as a tool of this front, which starts no process and needs no key of theirs.

The tool is not listed, so no model sees it. Whatever goes wrong, the client goes on as it would without the hook.
"""

import asyncio
import json
import logging
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

import httpx2
import psutil

from ...line.limits import MAX_HOOK_SESSIONS
from ..hooks import dialect
from ..hooks.dialect import Json
from ..protocol import HOOKED, OF_SESSION
from .launcher import Launcher

log = logging.getLogger(__name__)

TOOL = "hook"
ANSWER_WAIT_S, HEAR_OUT_WAIT_S = 2.0, 7.0
# After a server has not answered, it gets less time for a while, so that one that hangs slows the client little.
BACK_OFF_S, BACK_OFF_WAIT_S = 10.0, 0.2
RETRY_S = 1.0
# Codex does not say when it asks its model. Tools of one answer follow each other sooner than any model answers.
MODEL_TAKES_S = 0.3


class Hooks:
    def __init__(self, launcher: Launcher, tasks: asyncio.TaskGroup) -> None:
        self._launcher = launcher
        self._tasks = tasks
        self._client = ""
        """The id of the client's session, as its last hook gave it."""
        self._sessions: dict[str, list[str]] = {}
        """By that id, those that its own tool calls have used, the last first."""
        self._created: list[str] = []
        self._stepped_at = self._hung_at = float("-inf")
        self._waking: asyncio.Task[None] | None = None
        self._waking_for: set[str] = set()
        self._resting: asyncio.Task[None] | None = None
        self._own = WeakSet[asyncio.Task[None]]()

    def meta(self) -> Json:
        """For a tool call that is passed on."""
        sessions = self._sessions.get(self._client, [])
        return ({HOOKED: self._client} if self._client else {}) | (
            {OF_SESSION: sessions[0]} if len(sessions) == 1 else {}
        )

    def note(self, tool: str, arguments: Json, result: Json) -> None:
        """Of a tool call that has succeeded."""
        if tool == "create_call":
            self._created = [result["room"], *self._created][:MAX_HOOK_SESSIONS]
        if session := result.get("session") or arguments.get("session"):
            others = [other for other in self._sessions.get(self._client, []) if other != session]
            is_over = tool == "leave" or result.get("type") == "ended"
            self._sessions[self._client] = others if is_over else [session, *others][:MAX_HOOK_SESSIONS]

    def close(self) -> None:
        for task in filter(None, [*self._own, self._resting]):
            task.cancel()

    async def answer(self, hook: Json) -> str:
        try:
            output = await self._answer(hook)
        except httpx2.TimeoutException:
            self._hung_at, output = time.monotonic(), {}
        except (httpx2.HTTPError, LookupError, TypeError, ValueError) as error:
            if not isinstance(error, httpx2.ConnectError):
                log.warning("The hook decides nothing. %s: %s", type(error).__name__, error)
            output = {}
        return json.dumps(output) if output else ""

    async def _answer(self, hook: Json) -> Json:
        self._client, event, codex = str(hook["session_id"]), hook["hook_event_name"], hook.get("client") == "codex"
        who: Json = {"client": self._client, "sessions": self._sessions.get(self._client, [])}
        if event == "Stop" and self._created:
            again = str(hook.get("stop_hook_active")).lower() != "false"
            if output := dialect.after_stop(await self._post("stop", who | {"created": self._created, "again": again})):
                return output
        if not who["sessions"]:
            return {}
        # Claude Code gives every value as text.
        if isinstance(given := hook.get("tool_input"), str) and not codex:
            hook = hook | {"tool_input": json.loads(given or "{}")}
        if event == "PermissionRequest":
            route, body = dialect.request_of(hook)
            return dialect.after_request(hook, await self._post(route, who | body, None), codex)
        step = who | dialect.step_of(hook, codex)
        step["asked_since"] = codex and time.monotonic() - self._stepped_at > MODEL_TAKES_S
        if self._resting and not step["subagent"]:
            self._resting.cancel()
        try:
            has_hung = time.monotonic() - self._hung_at < BACK_OFF_S
            answer = await self._post("step", step, BACK_OFF_WAIT_S if has_hung else ANSWER_WAIT_S)
        except httpx2.HTTPError:
            if step["step"] in ("rest", "failed"):
                self._resting = self._tasks.create_task(self._tell_later(step))
            raise
        if answer.get("speaking"):
            answer = await self._post("step", step | {"waited": True}, HEAR_OUT_WAIT_S)
        self._stepped_at = time.monotonic()
        if not answer["sessions"] or event == "SessionEnd":
            self._sessions.pop(who["client"], None)
        elif codex and (self._waking is None or self._waking.done() or {*answer["sessions"]} - self._waking_for):
            # The server ends the request of the one before.
            self._waking_for = {*answer["sessions"]}
            self._waking = self._tasks.create_task(self._wake_codex(who | {"sessions": answer["sessions"]}, hook))
            self._own.add(self._waking)
        return dialect.after_step(hook, answer, codex)

    async def _post(self, route: str, body: Json, wait_s: float | None = ANSWER_WAIT_S) -> Json:
        response = await self._launcher.request("POST", f"/hooks/{route}", json=body, timeout=wait_s)
        return response.raise_for_status().json()

    async def _tell_later(self, step: Json) -> None:
        """A server that missed the end of a turn would never wake the agent."""
        while True:
            await asyncio.sleep(RETRY_S)
            with suppress(httpx2.HTTPError):
                await self._post("step", step)
                return

    async def _wake_codex(self, who: Json, hook: Json) -> None:
        while True:
            try:
                if not (await self._post("wake", who, None))["wake"]:
                    return
            except httpx2.HTTPError:
                await asyncio.sleep(RETRY_S)
                continue
            try:
                await _queue(who["client"], dialect.WAITS_UNNAMED, hook.get("transcript_path"))
            except (OSError, psutil.Error) as error:
                log.warning("Codex cannot be woken: %s", error)
                with suppress(httpx2.HTTPError):
                    await self._post("step", who | {"step": "stopped"})


async def _queue(thread: str, message: str, transcript: str | None) -> None:
    """Codex gives its servers few of its variables, so its program and its folder are found another way."""
    parents = (parent for parent in psutil.Process().parents() if parent.name().startswith("codex"))
    program = next((parent.exe() for parent in parents), None) or shutil.which("codex") or "codex"
    homes = (folder.parent for folder in Path(transcript or "").parents if folder.name == "sessions")
    environment = dict(os.environ) | ({"CODEX_HOME": str(home)} if (home := next(homes, None)) else {})
    quiet = asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        program, "queue", "--thread", thread, "--message", message, stdin=quiet, stdout=quiet, env=environment
    )
    if await process.wait():
        raise OSError(f"`codex queue` ended with status {process.returncode}")
