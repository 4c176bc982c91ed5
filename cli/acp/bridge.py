"""Between one call and one session of an agent: turns become prompts, and its requests go to the person.

The protocol has no way to add to a prompt. So a turn in mid-work cancels the prompt, as soon as no tool is running, and
the next one says so. Only "stop" cancels at once.
"""

import asyncio
import logging
import os
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import acp
from acp import schema

from ...client import Call, ToolError, Turn
from ...pipeline.language import language_of
from .output import Output

log = logging.getLogger(__name__)

PREAMBLE = (
    "(You are in a voice call. My words come from speech recognition, and yours are read aloud: keep them short and "
    "plain. Code blocks and tables are shown to me instead.)"
)
INTERRUPTED = "(I said this while you were working. Heed it, and go on with whatever still holds.)"
STOPPED = "(I had told you to stop.)"
CONTINUED = "(I had not finished. This is the whole of what I said, and replaces it.)"
INCOMPLETE = "(Some of my words were not recognised. Ask before you act on this.)"
UNHEARD = "(I did not hear you say: {})"
UNHEARD_CHARS = 500


@dataclass
class _Tool:
    kind: str = "other"
    title: str = ""
    given: dict[str, Any] = field(default_factory=dict[str, Any])
    paths: list[str] = field(default_factory=list[str])
    content: list[Any] = field(default_factory=list[Any])
    in_feed: bool = False

    @property
    def shown(self) -> dict[str, Any]:
        """An agent need not give the input itself. Then all that it does give stands in."""
        described = {"title": self.title, "paths": "\n".join(self.paths), "content": self.content}
        return self.given or {name: value for name, value in described.items() if value}


class Bridge:
    """The protocol's `Client`. It offers the agent neither files nor terminals."""

    def __init__(self) -> None:
        self._output: Output | None = None
        self._turns: list[Turn] = []
        self._notes: list[str] = [PREAMBLE]
        self._running: dict[str, _Tool] = {}
        self._asking: set[asyncio.Task[str]] = set()
        self._must_stop = False
        self._changed = asyncio.Event()

    async def talk(self, call: Call, agent: acp.Agent, session: str) -> None:
        """Until the call has ended, and the agent has dealt with the person's last words."""
        self._call, self._agent, self._session = call, agent, session
        output = self._output = Output(call)
        output.post(partial(call.report, "rest"))
        async with asyncio.TaskGroup() as tasks:
            writing = tasks.create_task(output.run())
            listening = tasks.create_task(self._listen(output))
            while self._turns or not listening.done():
                if self._turns:
                    await self._prompt(output)
                else:
                    await self._change()
            writing.cancel()

    async def _change(self) -> None:
        await self._changed.wait()
        self._changed.clear()

    async def _listen(self, output: Output) -> None:
        async for event in self._call.events():
            if not isinstance(event, Turn):
                if event.type == "revise" and event.fields["reason"] == "user_stop":
                    output.hush()
            elif event.addressed_to_you and not event.voicebot_answer:
                self._take(event)
                output.hush()
        self._changed.set()

    def _take(self, turn: Turn) -> None:
        if turn.continues and self._turns:
            turn = replace(turn, continues=self._turns.pop().continues)
        if unheard := " ".join(turn.unspoken):
            self._notes.append(UNHEARD.format(unheard[:UNHEARD_CHARS]))
        self._must_stop |= turn.stop is not None
        if turn.stop == "only":
            # What was said before it must not start the work again.
            self._notes += [*(earlier.text for earlier in (*self._turns, turn)), STOPPED]
            self._turns = []
        else:
            self._turns.append(turn)
        self._changed.set()

    async def _prompt(self, output: Output) -> None:
        parts = [*self._notes]
        for turn in self._turns:
            parts += [CONTINUED] * turn.continues + [INCOMPLETE] * turn.incomplete + [turn.text]
        self._turns, self._notes, self._must_stop = [], [], False
        output.begin_answer()
        output.post(partial(self._report, "prompt"))
        prompting = asyncio.create_task(
            self._agent.prompt(self._session, [schema.TextContentBlock(type="text", text="\n\n".join(parts))])
        )
        prompting.add_done_callback(lambda _: self._changed.set())
        try:
            while not (prompting.done() or self._must_stop or (self._turns and not self._running)):
                await self._change()
            if not prompting.done():
                if not self._must_stop:
                    self._notes.append(INTERRUPTED)
                await self._agent.cancel(self._session)
                for asking in self._asking:
                    asking.cancel()
            failed = (await prompting).stop_reason not in ("end_turn", "cancelled")
        except acp.RequestError as error:
            log.error("The agent answered with an error: %s", error)
            failed = True
        finally:
            prompting.cancel()
        self._running.clear()
        output.end_text()
        if failed:
            output.post(
                partial(self._call.say, language_of(self._call.lang).work.failed.format(label=self._call.label))
            )
        if self._must_stop or not self._turns:
            output.post(partial(self._report, "rest"))
        await output.flushed()

    async def _report(self, step: Any, tool: str = "", **given: str) -> None:
        if not self._call.ended:
            await self._call.report(step, tool, **given)

    # What the agent calls

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        if (output := self._output) is None or session_id != self._session:
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                output.write(text)
            case schema.AgentPlanUpdate(entries=entries):
                output.set_plan(entries)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._follow_tool(update, output)
            case _:
                pass

    def _follow_tool(self, update: schema.ToolCallStart | schema.ToolCallProgress, output: Output) -> None:
        if isinstance(update, schema.ToolCallStart):
            output.end_text()
            self._running[update.tool_call_id] = _Tool()
        if (tool := self._running.get(update.tool_call_id)) is None:
            return
        _update(tool, update)
        is_over = update.status in ("completed", "failed")
        # Its input may come later than its start.
        if not tool.in_feed and (tool.given or tool.paths or is_over or update.status == "in_progress"):
            tool.in_feed = True
            given = {"command": str(tool.given.get("command", "")), "file_path": "".join(tool.paths[:1])}
            output.post(partial(self._report, "tool", tool.kind, **given))
        if is_over:
            del self._running[update.tool_call_id]
            if not (self._running or self._must_stop):
                output.post(partial(self._report, "tool_done"))
            self._changed.set()

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """Only the person's "allow" grants it, and only this once."""
        by_kind = {option.kind: option.option_id for option in reversed(options)}
        outcome = "cancelled"
        if self._turns or self._must_stop:
            # The agent chose this tool without knowing of them.
            self._running.pop(tool_call.tool_call_id, None)
            self._changed.set()
        elif self._output and "allow_once" in by_kind:
            tool = _update(self._running.get(tool_call.tool_call_id, _Tool()), tool_call)
            self._asking.add(asking := asyncio.create_task(self._ask(tool, self._output)))
            await asyncio.wait([asking])
            self._asking.remove(asking)
            outcome = "cancelled" if asking.cancelled() else asking.result()
        else:
            outcome = "denied"
        chosen = {"allowed": by_kind.get("allow_once"), "cancelled": None}.get(outcome, by_kind.get("reject_once"))
        if chosen is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen))

    async def _ask(self, tool: _Tool, output: Output) -> str:
        await output.flushed()
        try:
            outcome = await self._call.permit(tool.kind, tool.shown, os.getcwd())
        except (ToolError, ConnectionError) as error:
            log.warning("A permission request is refused, since it cannot be asked: %s", error)
            outcome = "withdrawn"
        if outcome in ("expired", "withdrawn") and not (self._must_stop or self._call.ended):
            output.post(partial(self._call.say, language_of(self._call.lang).work.not_granted))
        return outcome


def _update(tool: _Tool, update: schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate) -> _Tool:
    tool.kind, tool.title = update.kind or tool.kind, update.title or tool.title
    if isinstance(update.raw_input, dict):
        tool.given |= cast(dict[str, Any], cast(Any, update).raw_input)
    elif update.raw_input is not None:
        tool.given["input"] = update.raw_input
    tool.paths = [location.path for location in update.locations or ()] or tool.paths
    tool.content = [part.model_dump(mode="json", exclude_none=True) for part in update.content or ()] or tool.content
    return tool
