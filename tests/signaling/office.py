"""The real HTTP application and store, on fake models, with a person whose audio a test moves by hand."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass, replace
from unittest.mock import patch

import aiohttp
import numpy as np
import pytest
from aiohttp import web

from sayline.client import ToolError, connect
from sayline.pipeline.listening.turns import SoundStarted
from sayline.pipeline.turn import Timing, Turn
from sayline.signaling.access.credentials import Access
from sayline.signaling.http.app import make_runner
from sayline.signaling.line.limits import Limits, Voicebot
from sayline.signaling.line.switchboard import Switchboard
from sayline.signaling.storage.database import Store
from tests.pipeline.fakes import FakeEngines

KEY = "owner-key"
QUIET = Voicebot(bridging=False)
LIMITS = Limits(
    max_calls=3, max_agents=2, max_says=4, unopened_s=1800, grace_s=900, idle_s=600, say_expiry_s=60, say_hold_s=10
)


def refused(pattern):
    return pytest.raises(ToolError, match=f"^{pattern}")


async def waiting(coroutine):
    task = asyncio.ensure_future(coroutine)
    await asyncio.sleep(0.2)
    assert not task.done()
    return task


@contextmanager
def later(seconds):
    """Moves the wall clock, by which the log goes."""
    real = time.time
    with patch("time.time", lambda: real() + seconds):
        yield


class Person:
    """A transport."""

    def __init__(self, line, engines):
        self.line, self.engines, self.frames = line, engines, []

    async def run(self, audio, on_connected):
        self.audio = audio
        on_connected(), self.connected.set()
        await asyncio.Future()

    async def come(self, only_listens=False):
        self.connected = asyncio.Event()
        self.connection = self.line.connect(self, only_listens)
        await self.connected.wait()

    def go(self):
        self.line.disconnect(self.connection)

    def type(self, text):
        self.line.typed(text)

    def queue(self, text, **more):
        """Hands the driver what its ear would report."""
        self.line._driver._heard(SoundStarted())
        self.line._driver._heard(Turn(text, timing=Timing(0.1, 0.2, 0.0), **more))

    def speak(self, text, **more):
        self.queue(text, **more)
        self.line._dispatcher.drain()

    def make_noise(self):
        self.audio.hear(np.random.default_rng(0).uniform(-0.5, 0.5, 3200).astype(np.float32), time.monotonic())

    def tap(self, decision, choice):
        self.line.tap(decision["id"], choice)

    async def listen(self, seconds=3.0):
        """All that has been played so far."""
        for _ in range(round(seconds / 0.02)):
            await asyncio.sleep(0)
            self.frames.append(self.audio.pull(time.monotonic()))
        return " ".join(self.engines.words_in(self.frames))


@dataclass
class Office:
    board: Switchboard
    engines: FakeEngines
    url: str
    http: aiohttp.ClientSession
    cursor: str = ""

    async def tool(self, tool, key=KEY, **arguments):
        """As curl would, with no handshake."""
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        async with self.http.post("/mcp", json=request, headers=headers) as response:
            result = (await response.json())["result"]
        if result.get("isError"):
            raise ToolError(result["content"][0]["text"])
        return result["structuredContent"]

    def client(self):
        return connect(f"{self.url}/mcp", KEY)

    async def person(self, room="n1-home", only_listens=False):
        person = Person(await self.board.line(room), self.engines)
        await person.come(only_listens)
        return person

    def socket(self, room="n1-home"):
        return self.http.ws_connect(f"/r/{room}/socket?invite={self.board.access.invite(room, 'person')}")

    async def events(self, **arguments):
        """Those that the steering agent has not seen yet."""
        result = await self.tool("next", timeout=0, after=self.cursor, **arguments)
        self.cursor = result["cursor"]
        return result.get("events", [])

    async def page(self, room="n1-home"):
        """The state that a page gets when it opens."""
        async with self.socket(room) as socket:
            return (await socket.receive_json())["state"]

    async def join(self, label="Ada", **arguments):
        joined = await self.tool("join", **{"label": label, "greet": False} | arguments)
        return Agent(self, joined["session"], joined["label"])


@dataclass
class Agent:
    office: Office
    session: str
    label: str

    async def call(self, tool, **arguments):
        return await self.office.tool(tool, key=None, session=self.session, **arguments)

    async def next(self, timeout=0, **more):
        return await self.call("next", timeout=timeout, **more)

    async def say(self, text, **more):
        return await self.call("say", text=text, **more)

    async def decide(self, question="Deploy now?", **more):
        return await self.call("decide", question=question, **more)

    async def types(self):
        """Of all unread events."""
        return [] if (event := await self.next())["type"] == "timeout" else [event["type"], *await self.types()]


@asynccontextmanager
async def open_office(folder, ready=True, voicebot=QUIET, mind=None, notes_url="", access=None, proxies=(), **limits):
    async with AsyncExitStack() as stack:
        store = stack.enter_context(closing(Store(folder / "calls.db")))
        access = access or Access("n1", "http://localhost:7295", KEY, "signing-secret")
        board = Switchboard(store, access, replace(LIMITS, **limits), "en", ["en", "de"], 1.0, voicebot, notes_url)
        runner = make_runner(board, ["127.0.0.1"], proxies=proxies)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        url, engines = f"http://127.0.0.1:{runner.addresses[0][1]}", FakeEngines()
        if ready:
            await stack.enter_async_context(board.running(engines, mind))
        yield Office(board, engines, url, await stack.enter_async_context(aiohttp.ClientSession(url)))
