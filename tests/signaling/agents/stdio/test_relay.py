"""The stdio front's rules for a server that is slow or goes away, in virtual time."""

import asyncio
import json
import time
from contextlib import closing
from types import SimpleNamespace

import httpx2
import pytest
from mcp import types

from sayline.cli.settings import Settings
from sayline.signaling.agents.stdio.hooks import Hooks
from sayline.signaling.agents.stdio.launcher import Launcher
from sayline.signaling.agents.stdio.relay import Relay
from sayline.signaling.refusal import Refusal
from tests.virtual_time import VirtualTime


@pytest.fixture(autouse=True)
def no_threads(monkeypatch):
    async def at_once(function, *arguments):
        return []

    monkeypatch.setattr(asyncio, "to_thread", at_once)


def run(scene):
    with closing(VirtualTime()) as clock:
        clock.run(scene())


class Server(Launcher):
    def __init__(self, ready_after_s=0.0, drops=0, refusal=None):
        super().__init__(Settings(data_dir="/nonexistent"), None, [], {}, None)
        self.ready_at, self.drops, self.refusal, self.got = time.monotonic() + ready_after_s, drops, refusal, []

    async def request(self, method, path, **options):
        ready = time.monotonic() >= self.ready_at
        if path == "/healthz":
            return httpx2.Response(200 if ready else 503, json={"doing": "downloading base: 5 of 290 MB"})
        refusal = self.refusal if ready else "503 The server is starting."
        if not refusal:
            self.got.append(arguments := options["json"]["params"]["arguments"])
            if len(self.got) <= self.drops:
                raise httpx2.ReadError("gone")
            await asyncio.sleep(arguments.get("timeout", 0))
        result = {"content": [{"type": "text", "text": refusal or json.dumps({})}], "isError": bool(refusal)}
        result["structuredContent"] = {}
        return httpx2.Response(200, json={"result": result})

    async def call(self, tool, **arguments):
        async def report_progress(progress, message):
            pass

        context = SimpleNamespace(session=SimpleNamespace(report_progress=report_progress))
        return await Relay(self, None, Hooks(self, None)).call_tool(
            context, types.CallToolRequestParams(name=tool, arguments=arguments)
        )


@pytest.mark.parametrize(("arguments", "took_s"), [({}, 50), ({"timeout": 50}, 50), ({"timeout": 5}, 35)])
def test_no_tool_waits_longer_than_fifty_seconds_with_the_start_counted_in(arguments, took_s):
    async def scene():
        began = time.monotonic()
        await Server(ready_after_s=30).call("join", **arguments)
        assert time.monotonic() - began == pytest.approx(took_s, abs=0.3)

    run(scene)


def test_a_long_download_is_reported_before_the_client_gives_up():
    async def scene():
        began = time.monotonic()
        with pytest.raises(Refusal, match="503 The server is still downloading base: 5 of 290 MB"):
            await Server(ready_after_s=600).call("create_call")
        assert time.monotonic() - began < 50

    run(scene)


def test_only_what_cannot_be_doubled_is_sent_again():
    async def scene():
        await (server := Server(drops=1)).call("say", text="Done.")
        assert server.got[0] == server.got[1] and server.got[0]["id"]
        with pytest.raises(Refusal, match="may or may not"):
            await (server := Server(drops=1)).call("decide", question="Ship it?")
        assert len(server.got) == 1

    run(scene)


def test_a_503_from_a_server_that_is_ready_reaches_the_agent():
    async def scene():
        result = await Server(refusal="503 The disk is full.").call("say", text="Done.")
        assert result.is_error and result.content[0].text == "503 The disk is full."

    run(scene)
