"""An agent of the Agent Client Protocol that does what its prompt's last words say, and notes what it gets."""

import asyncio
import json
import os
from pathlib import Path

import acp
from acp import schema

OPTIONS = [
    schema.PermissionOption(option_id=kind, name=kind, kind=kind)
    for kind in ("allow_always", "allow_once", "reject_once")
]


def chunk(text):
    content = schema.TextContentBlock(type="text", text=text)
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)


def note(**fields):
    with Path("notes").open("a") as file:
        print(json.dumps(fields), file=file)


class Agent:
    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        about = schema.Implementation(name="@tests/ada-acp", version="1")
        return acp.InitializeResponse(protocol_version=protocol_version, agent_info=about)

    async def new_session(self, cwd, **_):
        return acp.NewSessionResponse(session_id="s")

    async def cancel(self, session_id, **_):
        note(cancelled=True)
        self.work.cancel()

    async def prompt(self, prompt, session_id, **_):
        note(prompt=prompt[0].text, variables=[name for name in os.environ if name.startswith("SAYLINE")])
        self.work = asyncio.create_task(self.do(prompt[0].text.splitlines()[-1]))
        await asyncio.wait([self.work])
        return acp.PromptResponse(
            stop_reason="cancelled" if self.work.cancelled() else self.work.result() or "end_turn"
        )

    async def tell(self, *updates):
        for update in updates:
            await self.client.session_update("s", chunk(update) if isinstance(update, str) else update)

    async def until(self, name):
        while not Path(name).exists():
            await asyncio.sleep(0.02)

    async def do(self, order):
        match order:
            case "Explain.":
                await self.tell("It is ", "simple. Look")
                await self.until("go")
                await self.tell(":\n``", "`sh\nls -l\n```\nThat is all")
            case "Build.":
                plan = [
                    schema.PlanEntry(content=text, priority="low", status=text)
                    for text in ("completed", "in_progress", "pending")
                ]
                given = {"title": "KEY=hunter2 make", "kind": "execute", "raw_input": {"command": "KEY=hunter2 make"}}
                running = schema.ToolCallStart(session_update="tool_call", tool_call_id="1", **given)
                await self.tell(schema.AgentPlanUpdate(session_update="plan", entries=plan), running)
                await self.until("go")
                await self.tell(
                    schema.ToolCallProgress(session_update="tool_call_update", tool_call_id="1", status="completed")
                )
                # Its model never answers.
                await asyncio.Future()
            case "Clean.":
                tool = schema.ToolCallUpdate(tool_call_id="2", kind="execute", raw_input={"command": "rm -r build"})
                note(
                    outcome=(await self.client.request_permission("s", tool, OPTIONS)).outcome.model_dump(
                        exclude_none=True
                    )
                )
            case "Die.":
                os._exit(3)
            case _:
                await self.tell("Fine.")


asyncio.run(acp.run_agent(Agent()))
