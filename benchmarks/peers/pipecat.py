"""Installs Pipecat apart from sayline, and runs it under test with the same models."""

import asyncio
import json
import os
import subprocess
import sys
import sysconfig
import time
import venv
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from ...cli.settings import Settings, UsageError
from ...pipeline.engines.cache import ModelStore, voice_source
from ..caller import Caller, dial
from ..systems import Line, Reply, Turn, sentences, started

VERSION = "1.15"
REQUIREMENT = f"pipecat-ai[webrtc,whisper,piper,silero]=={VERSION}.*"
COUNT_TIMEOUT_S = 60.0


class _Bot:
    """The process, whose reports are sorted by the number of their call. Number 0 is the process itself."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.reports: defaultdict[int, asyncio.Queue[dict[str, Any]]] = defaultdict(asyncio.Queue)
        self.numbers = count(1)
        self._process = process

    def tell(self, **command: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(command).encode() + b"\n")

    async def read(self) -> None:
        assert self._process.stdout
        async for line in self._process.stdout:
            report = json.loads(line)
            self.reports[report["call"]].put_nowait(report)


class _BotLine(Line):
    def __init__(self, caller: Caller, bot: _Bot, number: int) -> None:
        super().__init__(caller)
        self._bot = bot
        self._number = number

    async def say(self, text: str, mode: str = "append") -> Reply:
        assert mode == "append"
        self.replies.append(reply := Reply(time.monotonic()))
        self._bot.tell(call=self._number, say=text)
        return reply

    async def _answer(self, text: str, after_s: float) -> None:
        await asyncio.sleep(after_s)
        await self.say(text)

    async def serve(self, answers: Iterator[str], tasks: asyncio.TaskGroup) -> None:
        """An interruption cancels an answer in the making, as it would in one of Pipecat's model services."""
        thinking: asyncio.Task[None] | None = None
        latest = {"pause": 0.0, "recognised": 0.0}
        while True:
            report = await self._bot.reports[self._number].get()
            latest[report["kind"]] = report["at"]
            if report["kind"] == "audio" and self.replies and self.replies[-1].synthesis_s is None:
                self.replies[-1].synthesis_s = report["at"] - self.replies[-1].at
            if report["kind"] == "turn":
                self.turns.append(Turn(report["text"], report["at"], latest["pause"], latest["recognised"]))
                if self.answer_after_s is not None:
                    thinking = tasks.create_task(self._answer(next(answers), self.answer_after_s))
            if report["kind"] == "interrupted" and thinking:
                thinking.cancel()


@dataclass
class Pipecat:
    bot: _Bot
    pid: int
    port: int
    name: str
    sentences: Iterator[str] = field(default_factory=sentences)

    def call(self, lang: str = "en") -> AbstractAsyncContextManager[Line]:
        return self._call(lang, Caller(), wait_s=2)

    def lifelike_call(self, caller: Caller) -> AbstractAsyncContextManager[Line]:
        return self._call("en", caller, wait_s=0)

    async def frames(self) -> tuple[int, int]:
        self.bot.tell(count="frames")
        report = await asyncio.wait_for(self.bot.reports[0].get(), COUNT_TIMEOUT_S)
        return report["due"], report["late"]

    @asynccontextmanager
    async def _call(self, lang: str, caller: Caller, wait_s: float) -> AsyncGenerator[Line]:
        number = next(self.bot.numbers)
        async with (
            dial(f"http://127.0.0.1:{self.port}/whip?lang={lang}&call={number}", caller=caller),
            asyncio.TaskGroup() as tasks,
        ):
            line = _BotLine(caller, self.bot, number)
            serving = tasks.create_task(line.serve(self.sentences, tasks))
            # Its pipeline starts after the connection does.
            await asyncio.sleep(wait_s)
            yield line
            serving.cancel()


def _install(cache_dir: Path) -> Path:
    folder = cache_dir / f"pipecat-{VERSION}"
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not (folder / "installed").exists():
        print(f"Installing {REQUIREMENT} into {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        if subprocess.run([python, "-m", "pip", "install", "--quiet", REQUIREMENT], stdout=sys.stderr).returncode:
            raise UsageError("Pipecat could not be installed. pip's message is above.")
        (folder / "installed").touch()
    return python


@asynccontextmanager
async def start(settings: Settings, with_parakeet: bool = False) -> AsyncGenerator[Pipecat]:
    whisper, voice = (
        ModelStore(settings.cache_dir).whisper(settings.whisper),
        voice_source(settings.voices["en"]),
    )
    command = [_install(settings.cache_dir), "-P", Path(__file__).with_name("pipecat_bot.py"), whisper, voice]
    if with_parakeet:
        ours = str(Path(__file__).parents[3]), sysconfig.get_path("purelib")
        command += [ModelStore(settings.cache_dir).parakeet(), str(settings.parakeet_threads), *ours]
    async with started([str(part) for part in command], os.environ) as process:
        assert process.stdout
        if not (line := await process.stdout.readline()):
            raise UsageError("Pipecat did not start. Its message is above.")
        bot = _Bot(process)
        reading = asyncio.create_task(bot.read())
        try:
            yield Pipecat(
                bot, process.pid, json.loads(line)["port"], f"Pipecat {VERSION}" + ", Parakeet" * with_parakeet
            )
        finally:
            reading.cancel()
