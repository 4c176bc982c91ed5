"""Claude Code and Codex as their hooks show them: recorded JSON, put through our hooks, to the real front."""

import asyncio
import json
import re
from pathlib import Path
from types import SimpleNamespace

import httpx2
from mcp import types

from sayline.cli.clients import hands_free
from sayline.signaling.agents.hooks import dialect
from sayline.signaling.agents.stdio.hooks import Hooks
from sayline.signaling.agents.stdio.relay import Relay
from tests.signaling.office import KEY

RECORDED = json.loads(Path(__file__).with_name("recorded.json").read_text("utf-8"))
SHIPPED = {
    "claude": json.loads((Path(__file__).parents[4] / "plugin/hooks/hooks.json").read_text("utf-8"))["hooks"],
    "codex": hands_free.addition("codex", Path("config.toml"), True).values({}),
}


class Client:
    def __init__(self, office, kind, name="one"):
        self.office, self.kind, self.name, self.url, self.requests = office, kind, name, office.url, 0
        self.http, self.running = httpx2.AsyncClient(trust_env=False), []
        self.hooks = Hooks(self, self)
        self._relay = Relay(self, None, self.hooks)

    def create_task(self, work):
        self.running.append(asyncio.create_task(work))
        return self.running[-1]

    async def close(self):
        for task in self.running:
            task.cancel()
        await asyncio.gather(*self.running, return_exceptions=True)
        await self.http.aclose()

    async def request(self, method, path, **options):
        self.requests += 1
        return await self.http.request(method, self.url + path, headers={"Authorization": f"Bearer {KEY}"}, **options)

    async def call(self, tool, **arguments):
        params = types.CallToolRequestParams(name=tool, arguments=arguments)
        result = await self._relay.call_tool(SimpleNamespace(session=None), params)
        assert not result.is_error, result
        return json.loads(result.content[0].text or "{}")

    async def own(self, tool, **arguments):
        return await self.call(tool, session=self.session, **arguments)

    async def join(self, label="Ada"):
        await self.fire("UserPromptSubmit")
        joined = await self.call("join", label=label, greet=False)
        self.session = joined["session"]
        await self.after_tool()
        return joined

    async def fire(self, event, **fields):
        # The recordings have no subagent.
        recorded = RECORDED[self.kind]["Stop" if event == "SubagentStop" else event]
        given = recorded | {"hook_event_name": event} | {"session_id": self.name} | fields
        hook = SHIPPED[self.kind][event][0]["hooks"][0]
        if hook["type"] == "command":
            route, body = dialect.request_of(given)
            body |= {"sessions": [self.session], "client": self.name}
            answer = await self.request("POST", f"/hooks/{route}", json=body, timeout=None)
            return dialect.after_request(given, answer.json(), codex=False)
        return await self.call(hook["tool"], **{key: self._filled(text, given) for key, text in hook["input"].items()})

    def _filled(self, template, given):
        if not (name := re.fullmatch(r"\$\{(\w+)\}", template)):
            return template
        if self.kind == "codex":
            return given[name[1]]
        value = given.get(name[1], "")
        return value if isinstance(value, str) else json.dumps(value)

    async def before_tool(self, command="git push", **fields):
        """Its model has just answered."""
        self.hooks._stepped_at = float("-inf")
        return await self.same_answer(command, **fields)

    async def same_answer(self, command="git push", **fields):
        self.hooks._stepped_at += 3600
        return await self.fire("PreToolUse", **{"tool_name": "Bash", "tool_input": {"command": command}} | fields)

    async def after_tool(self, **fields):
        return await self.fire("PostToolUse" if self.kind == "codex" else "PostToolBatch", **fields)

    async def rest(self, text=""):
        return await self.fire("Stop", last_assistant_message=text)

    def woken(self):
        body = {"sessions": [self.session], "client": self.name}
        return self.create_task(self.request("POST", "/hooks/wake", json=body, timeout=None))
