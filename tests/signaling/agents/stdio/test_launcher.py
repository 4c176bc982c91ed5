"""`sayline mcp` says why a server did not start."""

import subprocess
import sys
import time
from pathlib import Path

import httpx2
import pytest

from sayline.cli.commands.mcp import new_launcher
from sayline.cli.main import parser
from sayline.cli.settings import Settings
from sayline.cli.settings.loading import load
from sayline.signaling.refusal import Refusal
from sayline.signaling.storage import data_dir

IN_A_GROUP = """
import asyncio
async def main():
    async with asyncio.TaskGroup():
        raise KeyError("d7")
asyncio.run(main())
"""


@pytest.mark.parametrize(
    ("server", "full", "cause"),
    [
        ("raise SystemExit('sayline: The port is taken.\\nChoose another.')", False, "is taken. Choose another."),
        ("import json; json.loads('')", False, "JSONDecodeError: Expecting value"),
        (IN_A_GROUP, False, "KeyError: 'd7'"),
        ("import os; os._exit(9)", False, "It ended 3 times without a word"),
        ("import os; os._exit(1)", True, "The disk of {} is full"),
    ],
)
async def test_the_cause_is_named(tmp_path, monkeypatch, server, full, cause):
    def run_in_its_place(command, stderr, **options):
        with subprocess.Popen([sys.executable, "-c", server], stderr=stderr) as process:
            return process.pid

    async def report(message):
        pass

    (tmp_path / "server.log").write_text("sayline: An earlier server's complaint.\n")
    monkeypatch.setattr(subprocess, "check_output", run_in_its_place)
    monkeypatch.setattr(data_dir, "is_full", lambda folder: full)
    async with httpx2.AsyncClient() as http:
        front = new_launcher(Settings(data_dir=tmp_path), parser().parse_args(["mcp"]), http)
        with pytest.raises(Refusal, match="does not start") as refusal:
            await front.until_ready(time.monotonic() + 60, report)
    assert cause.format(tmp_path) in refusal.value.message


async def test_the_server_runs_in_its_data_dir_and_finds_what_was_named_from_the_clients(tmp_path, monkeypatch):
    (tmp_path / "voice.onnx").touch()
    (tmp_path / "own.toml").write_text('data_dir = "calls"\nwhisper = "small"\n[voice]\nfr = "voice.onnx"')
    (tmp_path / "calls").mkdir()
    monkeypatch.chdir(tmp_path)
    started = {}
    monkeypatch.setattr(subprocess, "check_output", lambda command, **options: started.update(options) or 1)
    flags = parser().parse_args(["mcp", "--config", "own.toml", "--cache-dir", "models"])
    async with httpx2.AsyncClient() as http:
        new_launcher(load(flags), flags, http)._spawn()
    monkeypatch.chdir(started["cwd"])
    there = load(parser().parse_args(["serve"]), started["env"])
    assert (Path.cwd(), there.data_dir, there.cache_dir) == (tmp_path / "calls",) * 2 + (tmp_path / "models",)
    assert (there.voice, there.whisper) == ({"fr": str(tmp_path / "voice.onnx")}, "small")
