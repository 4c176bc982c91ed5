import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import aiohttp
import numpy as np
import psutil
import pytest

from sayline.benchmarks.caller import RATE_HZ
from sayline.pipeline.speaking.tone import Tune
from tests.e2e.rig import SAYLINE, call, clean_environment, serving, speech, transcribe, whisper

FAULTY = [sys.executable, "-P", str(Path(__file__).with_name("faulty.py"))]
QUESTION = "Can you start the server again?"


async def test_real_models_that_hang_and_crash_are_heard_to_fail_and_recover(tmp_path):
    async def sound_since(began):
        assert await caller.first_sound(began, 60)
        await caller.quiet_for(0.8)
        return caller.recording(began)

    async def words_since(began):
        return await asyncio.to_thread(transcribe, await sound_since(began))

    # Models that ran on this loop during the call would stall the caller, whom the server then takes for gone.
    hello, question = speech("Hello there."), speech(QUESTION)
    whisper()
    with serving(tmp_path, "--llm=false", "--bridging=false", "--workers=1", command=FAULTY) as server:
        async with call(server) as (caller, agent), aiohttp.ClientSession() as http:
            (tmp_path / "recogniser-hangs").touch()
            began = time.monotonic()
            caller.speak(hello)
            assert await caller.first_sound(began, 60)
            while not (said := (await agent.next(timeout=0.2)).get("agent_said")):
                pass
            assert said == ["Sorry, I missed that. Please say it again."]
            await caller.quiet_for(0.8)

            (tmp_path / "detector-crashes").touch()
            caller.speak(question)
            await agent.hears("server again")

            (tmp_path / "espeak-hangs").touch()
            began = time.monotonic()
            assert (await agent.receipt(await agent.say("This one is lost.")))["state"] == "failed"
            tone = await sound_since(began)
            loudest_hz = np.argmax(np.abs(np.fft.rfft(tone))) * RATE_HZ / len(tone)
            assert min(abs(loudest_hz - note) for note in Tune.LOST.value[1]) < 10

            began = time.monotonic()
            assert (await agent.receipt(await agent.say("Everything looks good.")))["state"] == "spoken"
            assert "looks good" in await words_since(began)

            async with http.get(f"{server.url}/metrics", headers={"Authorization": f"Bearer {server.key}"}) as response:
                metrics = dict(line.rsplit(" ", 1) for line in (await response.text()).splitlines())
    for kind, model in ("hang", "recogniser"), ("hang", "synthesiser"), ("error", "detector"):
        assert metrics[f'sayline_model_failures_total{{kind="{kind}",model="{model}"}}'] == "1.0"
    assert metrics["sayline_steps_stuck"] == "2.0" and float(metrics["sayline_frames_sent_total"]) > 100
    assert server.process.returncode == 0, "It exits on SIGTERM with two threads hanging"


@pytest.mark.parametrize("doing", ["importing", "loading"])
def test_sigterm_during_the_start_is_a_clean_exit(tmp_path, doing):
    def has_got_there():
        if doing == "loading":
            return any(os.sched_getscheduler(thread.id) == os.SCHED_BATCH for thread in watched.threads())
        return any("numpy" in mapped.path for mapped in watched.memory_maps())

    flags = ["--port=0", "--media-address=127.0.0.1", "--llm=false", f"--data-dir={tmp_path}"]
    with subprocess.Popen([*SAYLINE, "serve", *flags], stderr=subprocess.PIPE, env=clean_environment()) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None and not has_got_there():
            time.sleep(0.02)
        process.terminate()
        assert (process.communicate()[1], process.returncode) == (b"", 0)


FREEZE = """
import asyncio, itertools, time
from sayline.cli import process

async def serve():
    process.WIND_UP_EVERY_S = 0.01
    with process.exit_if_frozen(0.2):
        await asyncio.sleep(0)
        time.sleep(0.4)
        while time.process_time() < began + 0.4:
            await asyncio.sleep(0)
        print("busy and suspended", flush=True)
        sum(itertools.repeat(0))

began = time.process_time()
asyncio.run(serve())
"""


def test_native_code_that_freezes_the_server_ends_it_with_a_stack_and_a_pause_does_not():
    run = subprocess.run([sys.executable, "-P", "-c", FREEZE], capture_output=True, text=True, timeout=120)
    assert (run.stdout, run.returncode) == ("busy and suspended\n", -signal.SIGVTALRM)
    assert "in serve" in run.stderr
