import json
import os
import random
import socket
import subprocess

import pytest

from sayline.benchmarks import soak
from sayline.cli.settings import UsageError
from tests.e2e.rig import SAYLINE, clean_environment

STEADY = {"memory (MB)": 450.0, "threads": 12, "sockets": 4, "files": 9}


def run_with(name, extra, calls=300):
    return [soak.Sample(n, STEADY | {name: STEADY[name] + extra(n)}) for n in range(1, calls + 1)]


@pytest.mark.parametrize(
    ("name", "extra", "verdict"),
    [
        ("memory (MB)", lambda n: random.Random(n).uniform(-15, 15), "flat"),
        ("memory (MB)", lambda n: min(n, 25) * 3, "flat"),
        ("memory (MB)", lambda n: 200 * (n == 300), "flat"),
        ("memory (MB)", lambda n: n / 10, "GROWS"),
        ("memory (MB)", lambda n: 60 * (n > 270), "GROWS"),
        ("threads", lambda n: n // 50, "GROWS"),
        ("sockets", lambda n: n // 100, "GROWS"),
    ],
    ids=["noise", "warm-up", "one peak", "100 KB a call", "a late jump", "a few threads", "a few sockets"],
)
def test_the_verdict_tells_a_leak_from_noise_and_warming_up(name, extra, verdict):
    assert soak.trend(run_with(name, extra), name).verdict == verdict


@pytest.mark.parametrize(("mb_a_minute", "verdict"), [(0.01, "flat"), (0.03, "GROWS"), (0.35, "GROWS")])
def test_a_slow_rise_in_an_hours_call_is_caught(mb_a_minute, verdict):
    samples = run_with("memory (MB)", lambda n: n * mb_a_minute + random.Random(n).uniform(-0.3, 0.3), 60)
    assert soak.trend(samples, "memory (MB)", in_minutes=True).verdict == verdict


def test_a_leak_fails_the_run_and_is_still_saved(tmp_path):
    with pytest.raises(UsageError, match="not stay flat: files over 300 calls"):
        soak.conclude({"call": run_with("files", lambda n: n)}, {}, tmp_path)
    assert json.loads((tmp_path / "soak.json").read_text())["calls"]["trends"]["files"]["slope"] == 1


def test_sockets_and_files_are_counted_apart():
    before = soak.sample(os.getpid(), 0).held
    with socket.create_server(("127.0.0.1", 0)), open(__file__), open(__file__):
        during = soak.sample(os.getpid(), 0).held
    assert (during["sockets"] - before["sockets"], during["files"] - before["files"]) == (1, 2)


def test_a_short_soak_holds_real_calls_and_claims_nothing(tmp_path):
    command = [*SAYLINE, "bench", "soak", "--limit=1", "--minutes=0.01", "--out", tmp_path]
    run = subprocess.run(command, capture_output=True, text=True, env=clean_environment())
    assert run.returncode == 0 and "Traceback" not in run.stderr, run.stderr
    assert run.stdout.count("too short to tell") == 8
    saved = json.loads((tmp_path / "soak.json").read_text())
    after_a_call, in_a_call = saved["calls"]["samples"][0], saved["minutes"]["samples"][0]
    assert in_a_call["sockets"] > after_a_call["sockets"] > 0
    assert (tmp_path / "soak.png").read_bytes().startswith(b"\x89PNG")
