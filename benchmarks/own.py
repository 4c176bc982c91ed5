"""sayline under test: a server in a process of its own, and an agent on the official MCP client."""

import asyncio
import os
import re
import secrets
import sys
import tempfile
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from ..cli.settings import Settings, UsageError
from ..client import Tools, connect
from ..media.audio import Pcm
from ..pipeline.engines.cache import ModelStore
from ..pipeline.language import LANGUAGES
from . import chromium
from .caller import Caller, dial, whip_url
from .systems import Line, Reply, Turn, sentences, started

POLL_S, AGENT_WAIT_S = 1, 25
SAYLINE = [sys.executable, "-P", "-m", "sayline.cli"]
_LOCAL_ONLY = ["recogniser", "whisper", "voice", "threads"]


class _AgentLine(Line):
    def __init__(self, caller: Caller, tools: Tools, session: str) -> None:
        super().__init__(caller, can_overwrite=True)
        self._tools = tools
        self._session = session
        self._by_seq: dict[int, Reply] = {}

    async def say(self, text: str, mode: str = "append") -> Reply:
        reply = Reply(time.monotonic())
        self.replies.append(reply)
        self._by_seq[(await self._tools.call("say", session=self._session, text=text, mode=mode))["seq"]] = reply
        return reply

    async def serve(self, answers: Iterator[str], wait_s: float) -> None:
        """Like a real agent, it does not listen while it thinks."""
        cursor = ""
        while True:
            # Receipts wake no `next`, so a short wait keeps them fresh.
            timeout = POLL_S if self.replies and self.replies[-1].state == "queued" else wait_s
            event = await self._tools.call("next", session=self._session, after=cursor, timeout=timeout)
            at, cursor = time.monotonic(), event["cursor"]
            for receipt in event.get("say_status", ()):
                if reply := self._by_seq.get(receipt["seq"]):
                    reply.state = receipt["state"]
                    if "synthesis_ms" in receipt:
                        reply.synthesis_s = receipt["synthesis_ms"] / 1000
            if event["type"] != "user":
                continue
            for turn in (*event.get("missed", ()), event):
                recognised = at - turn["timing_ms"]["patience"] / 1000
                began = recognised - turn["timing_ms"]["recognition"] / 1000
                self.turns.append(Turn(turn["text"], at, began, recognised, turn["continues"]))
            if self.answer_after_s is not None:
                await asyncio.sleep(self.answer_after_s)
                await self.say(next(answers))


@asynccontextmanager
async def open_page(human_url: str) -> AsyncGenerator[aiohttp.ClientWebSocketResponse]:
    """The page's socket, with all that comes on it read and dropped."""
    link = urlsplit(human_url)
    async with (
        aiohttp.ClientSession() as http,
        http.ws_connect(link._replace(path=f"{link.path}/socket").geturl()) as page,
    ):

        async def read() -> None:
            async for _ in page:
                pass

        reading = asyncio.create_task(read())
        try:
            yield page
        finally:
            reading.cancel()


async def _let_all_speak(human_url: str) -> None:
    """For clips of many speakers in any order, of which a faint one would be set aside as someone else in the room."""
    async with open_page(human_url) as page:
        await page.send_json({"type": "choose", "everyone": True})


@dataclass
class Sayline:
    pid: int
    mcp_url: str
    key: str
    name: str = "sayline"
    sentences: Iterator[str] = field(default_factory=sentences)

    def call(self, lang: str = "en", watched: bool = True) -> AbstractAsyncContextManager[Line]:
        """With no page that watches, no captions are made, and anyone may speak."""
        return self._call(lang, Caller(), lifelike=False, watched=watched)

    def lifelike_call(self, caller: Caller) -> AbstractAsyncContextManager[Line]:
        return self._call("en", caller, lifelike=True)

    @asynccontextmanager
    async def browser_call(self, microphone: Pcm) -> AsyncGenerator[tuple[Line, chromium.Tab]]:
        """The line's `caller` is not connected."""
        async with connect(self.mcp_url, self.key) as tools:
            created = await tools.call("create_call")
            async with (
                chromium.calling(created["human_url"], microphone) as tab,
                self._agent(tools, created["operator_invite_url"], Caller(), POLL_S) as line,
            ):
                yield line, tab

    async def metrics(self) -> dict[str, int]:
        url, headers = self.mcp_url.removesuffix("mcp") + "metrics", {"Authorization": f"Bearer {self.key}"}
        async with aiohttp.ClientSession(raise_for_status=True) as http, http.get(url, headers=headers) as response:
            families = text_string_to_metric_families(await response.text())
        return {sample.name: round(sample.value) for family in families for sample in family.samples}

    async def frames(self) -> tuple[int, int]:
        totals = await self.metrics()
        sent, late, skipped = (totals[f"sayline_frames_{kind}_total"] for kind in ("sent", "late", "skipped"))
        return sent + skipped, late + skipped

    @asynccontextmanager
    async def _call(self, lang: str, caller: Caller, lifelike: bool, watched: bool = True) -> AsyncGenerator[Line]:
        async with connect(self.mcp_url, self.key) as tools:
            created = await tools.call("create_call", lang=lang)
            if lifelike or not watched:
                await _let_all_speak(created["human_url"])
            async with (
                open_page(created["human_url"]) if watched else nullcontext(),
                dial(whip_url(created["human_url"]), caller=caller),
                self._agent(
                    tools, created["operator_invite_url"], caller, AGENT_WAIT_S if lifelike else POLL_S
                ) as line,
            ):
                yield line

    @asynccontextmanager
    async def _agent(self, tools: Tools, invite_url: str, caller: Caller, wait_s: float) -> AsyncGenerator[Line]:
        joined = await tools.call("join", invite_url=invite_url, greet=False)
        line = _AgentLine(caller, tools, joined["session"])
        async with asyncio.TaskGroup() as tasks:
            serving = tasks.create_task(line.serve(self.sentences, wait_s))
            yield line
            serving.cancel()


@asynccontextmanager
async def start(
    settings: Settings, llm: bool = False, more_flags: Mapping[str, object] | None = None, program: Path | None = None
) -> AsyncGenerator[Sayline]:
    """`program` is another release, which keeps its own choice of recogniser."""
    key = secrets.token_hex(16)
    if settings.uses_parakeet:
        # Or Whisper would be measured in its place.
        await asyncio.to_thread(ModelStore(settings.cache_dir).parakeet)
    # A voice is only needed for a call in another language to be accepted: its agent never speaks.
    voices = dict.fromkeys(LANGUAGES, settings.voices["en"]) | settings.voice
    with tempfile.TemporaryDirectory() as data_dir:
        flags = {
            "host": "127.0.0.1",
            "port": 0,
            "public-url": "",
            "lan": False,
            "media-address": "127.0.0.1",
            "data-dir": data_dir,
            "cache-dir": settings.cache_dir,
            "device": settings.device,
            "lang": "en",
            "recogniser": "parakeet" if settings.uses_parakeet else "whisper",
            "whisper": settings.whisper,
            "voice": ",".join(f"{lang}={name}" for lang, name in voices.items()),
            "workers": settings.workers,
            **({"threads": settings.threads} if "threads" in settings.model_fields_set else {}),
            "llm-threads": settings.llm_threads,
            "patience": settings.patience,
            "max-calls": 1000,
            # Only the agent's own answer may count as one.
            "bridging": False,
            "llm": llm,
            "llm-model": settings.local_llm or "",
            **(more_flags or {}),
        }
        left_out = ["recogniser"] if program else _LOCAL_ONLY if "speech-url" in flags else []
        given = [f"--{name}={value}" for name, value in flags.items() if name not in left_out]
        async with started([*([str(program)] if program else SAYLINE), "serve", *given], _environment(key)) as process:
            assert process.stdout
            async for line in process.stdout:
                if url := re.search(r"http://\S+/mcp", line.decode()):
                    yield Sayline(process.pid, url[0], key, "the other release" if program else "sayline")
                    return
            raise UsageError("The server under test did not start. Its message is above.")


@asynccontextmanager
async def start_with_worker(settings: Settings) -> AsyncGenerator[Sayline]:
    key = secrets.token_hex(16)
    flags = {
        "port": 0,
        "cache-dir": settings.cache_dir,
        "device": settings.device,
        "recogniser": "parakeet" if settings.uses_parakeet else "whisper",
        "whisper": settings.whisper,
        "voice": f"en={settings.voices['en']}",
        "speech-key": key,
    }
    command = [*SAYLINE, "worker", *(f"--{name}={value}" for name, value in flags.items())]
    async with started(command, _environment(key)) as process:
        assert process.stdout
        if not (said := (await process.stdout.readline()).decode().split()):
            raise UsageError("The worker under test did not start. Its message is above.")
        async with start(settings, more_flags={"speech-url": said[-1], "speech-key": key}) as server:
            yield replace(server, name="with a worker")


def _environment(key: str) -> dict[str, str]:
    """The flags are all of its settings, so that it measures the local engines even where a service is set up."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("SAYLINE_")}
    return kept | {"SAYLINE_KEY": key, "SAYLINE_CONFIG": os.devnull}
