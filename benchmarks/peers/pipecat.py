"""Installs Pipecat apart from sayline, and runs it under test with the same models."""

import asyncio
import json
import os
import subprocess
import sys
import time
import venv
from collections.abc import AsyncGenerator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ...cli.settings import Settings, UsageError
from ...pipeline.engines.store import ModelStore, voice_source
from ..caller import Caller, dial
from ..systems import Line, Reply, Turn, sentences, started

VERSION = "1.15"
REQUIREMENT = f"pipecat-ai[webrtc,whisper,piper,silero]=={VERSION}.*"


class _BotLine(Line):
    def __init__(self, caller: Caller, process: asyncio.subprocess.Process) -> None:
        super().__init__(caller)
        self._process = process

    async def say(self, text: str, mode: str = "append") -> Reply:
        assert self._process.stdin and mode == "append"
        self.replies.append(reply := Reply(time.monotonic()))
        self._process.stdin.write(json.dumps({"say": text}).encode() + b"\n")
        return reply

    async def _answer(self, text: str, after_s: float) -> None:
        await asyncio.sleep(after_s)
        await self.say(text)

    async def serve(self, answers: Iterator[str], tasks: asyncio.TaskGroup) -> None:
        """An interruption cancels an answer in the making, as it would in one of Pipecat's model services."""
        assert self._process.stdout
        thinking: asyncio.Task[None] | None = None
        latest = {"pause": 0.0, "recognised": 0.0}
        async for line in self._process.stdout:
            report = json.loads(line)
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
    process: asyncio.subprocess.Process
    pid: int
    port: int
    name: str = f"Pipecat {VERSION}"
    sentences: Iterator[str] = field(default_factory=sentences)

    @asynccontextmanager
    async def call(self, lang: str = "en") -> AsyncGenerator[Line]:
        async with (
            dial(f"http://127.0.0.1:{self.port}/whip?lang={lang}") as caller,
            asyncio.TaskGroup() as tasks,
        ):
            line = _BotLine(caller, self.process)
            serving = tasks.create_task(line.serve(self.sentences, tasks))
            # Its pipeline starts after the connection does.
            await asyncio.sleep(2)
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
async def start(settings: Settings) -> AsyncGenerator[Pipecat]:
    whisper, voice = (
        ModelStore(settings.cache_dir).whisper(settings.whisper),
        voice_source(settings.voices["en"]),
    )
    command = [_install(settings.cache_dir), "-P", Path(__file__).with_name("pipecat_bot.py"), whisper, voice]
    async with started([str(part) for part in command], os.environ) as process:
        assert process.stdout
        if not (line := await process.stdout.readline()):
            raise UsageError("Pipecat did not start. Its message is above.")
        yield Pipecat(process, process.pid, json.loads(line)["port"])
