"""The worker's routes and the call server's side of them, over loopback, with models that count their steps."""

import asyncio
import threading
import time
from contextlib import aclosing
from functools import partial
from types import SimpleNamespace

import aiohttp
import numpy as np
import pytest
from aiohttp import web

from sayline.benchmarks.caller import until
from sayline.cli.commands import worker as command
from sayline.cli.settings import Settings, UsageError
from sayline.pipeline.engines.protocols import Chunk, Hints, ModelError, Transcript
from sayline.pipeline.engines.scheduling.scheduler import Scheduler, Urgency
from sayline.pipeline.engines.services.http import Service, Timeout
from sayline.pipeline.engines.worker import wire as wire
from sayline.pipeline.engines.worker.client import Workers
from sayline.signaling.http.speech_worker import OPEN_PER_THREAD, SpeechWorker
from tests.programs import free_port

KEY = "k" * 16
CLIP = np.linspace(-1, 0.9, 1600, dtype=np.float32)


class Models:
    def __init__(self):
        self.scheduler, self.recogniser = Scheduler(1), self
        self.steps, self.crashes = [], 0
        self.allowed = threading.Semaphore(10**6)

    def step(self, name):
        self.steps.append(name)
        self.allowed.acquire()

    async def knows(self, lang):
        return lang != "xx"

    def recognise(self, pcm, hints):
        self.heard = pcm, hints
        for _ in range(2):
            self.step(*hints.vocabulary)
            yield None
        yield Transcript("Grüß dich.", 0.25, full_window=True)

    async def voice(self, lang, seat=0):
        if lang == "xx":
            raise ModelError("There is no voice for xx.")
        return SimpleNamespace(synthesise=partial(self.synthesise, lang, seat))

    def synthesise(self, lang, seat, words, speed):
        self.said = lang, seat, words, speed
        for count, word in enumerate(words, 1):
            self.step(word)
            if word == "crash" and self.crashes:
                self.crashes -= 1
                raise ModelError("It broke.")
            yield Chunk(np.full(2400, count / 8, np.float32), [2400 * n for n in range(1, len(words) + 1)])


class Rig:
    def __init__(self, url):
        self.url, self.worker, self.models, self.scheduler = url, SpeechWorker(KEY), Models(), Scheduler(1)
        self.worker.engines = self.models
        self.service = Service(f"{url}/v1", KEY, "--speech", Timeout(60, retry=False))
        self.workers = Workers(self.service, 60)

    def hold(self):
        self.models.allowed = threading.Semaphore(0)

    async def hear(self, name, urgency=None):
        steps = self.workers.recognise(CLIP, Hints("de", (name,)))
        return [step async for step in self.scheduler.steps(steps, urgency or Urgency(time.monotonic()))]

    async def say(self, text, urgency=None):
        steps = (await self.workers.voice("de", -1)).synthesise(text.split(), 1.3)
        return [step async for step in self.scheduler.steps(steps, urgency or Urgency(time.monotonic()))]

    async def queued(self, count):
        assert await until(lambda: self.models.scheduler.waiting + self.models.scheduler.running == count, 60)


@pytest.fixture
async def rig():
    made = Rig(f"http://127.0.0.1:{(port := free_port())}")
    runner = made.worker.runner()
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    yield made
    made.models.allowed.release(1000)
    await made.service.aclose()
    await runner.cleanup()
    made.models.scheduler.close()


async def test_all_that_the_local_engines_take_and_give_crosses_over(rig):
    assert await rig.hear("Grafana") == [Transcript("Grüß dich.", 0.25, full_window=True)]
    assert rig.models.heard[1] == Hints("de", ("Grafana",)) and np.allclose(rig.models.heard[0], CLIP, atol=1e-4)
    chunks = await rig.say("eins zwei")
    assert rig.models.said == ("de", -1, ["eins", "zwei"], 1.3) and chunks[-1].word_ends == [2400, 4800]
    assert np.array_equal(np.concatenate([chunk.pcm for chunk in chunks]), np.repeat([1 / 8, 2 / 8], 2400))
    with pytest.raises(ModelError, match="no voice for xx"):
        await rig.workers.voice("xx")


async def test_the_first_chunk_comes_while_the_next_is_made_and_closing_drops_the_rest(rig):
    rig.hold()
    rig.models.allowed.release()
    async with aclosing((await rig.workers.voice("en")).synthesise([*"abcdef"], 1.0)) as chunks:
        assert len((await anext(chunks)).pcm)
        assert await until(lambda: len(rig.models.steps) == 2, 60)
    assert await until(lambda: not rig.worker.open, 60)
    rig.models.allowed.release(100)
    await rig.hear("later")
    assert rig.models.steps == ["a", "b", "later", "later"]


async def test_a_cancelled_recognition_loses_its_remaining_steps(rig):
    rig.hold()
    tasks = []
    for name in ("running", "waiting"):
        tasks.append(asyncio.create_task(rig.hear(name)))
        await rig.queued(len(tasks))
    for task in tasks:
        task.cancel()
    assert await until(lambda: not rig.worker.open, 60)
    rig.models.allowed.release(100)
    await rig.hear("later")
    assert rig.models.steps == ["running", "later", "later"]


async def test_a_finished_turn_goes_before_a_guess_and_the_longest_wait_first(rig):
    rig.hold()
    tasks, now = [], time.monotonic()
    order = {
        "first": Urgency(now - 300),
        "guess": Urgency(now - 200, True),
        "new": Urgency(now),
        "old": Urgency(now - 99),
    }
    for name, urgency in order.items():
        tasks.append(asyncio.create_task(rig.hear(name, urgency)))
        await rig.queued(len(tasks))
    rig.models.allowed.release(100)
    await asyncio.gather(*tasks)
    assert [*dict.fromkeys(rig.models.steps)] == ["first", "old", "new", "guess"] and order["new"].waited_s > 0


async def test_a_phrase_for_later_overtakes_a_guess_once_someone_waits_for_it(rig):
    await rig.workers.voice("de", -1)
    rig.hold()
    tasks, later = [], Urgency(time.monotonic() + 99, True)
    for work in (rig.hear("first"), rig.hear("guess", Urgency(0, True)), rig.say("phrase", later)):
        tasks.append(asyncio.create_task(work))
        await rig.queued(len(tasks))
    rig.scheduler.hurry(later, time.monotonic())
    waiting = rig.models.scheduler
    assert await until(lambda: any(not job.urgency.spare_time for job in waiting._waiting), 60)
    await rig.queued(3)
    rig.models.allowed.release(100)
    await asyncio.gather(*tasks)
    assert [step for step in rig.models.steps if step != "first"] == ["phrase", "guess", "guess"]


async def test_a_full_worker_turns_guesses_away_first_and_the_caller_asks_again(rig):
    async def status(**headers):
        async with http.post(f"{rig.url}/v1/prepare", data=body, headers=headers) as response:
            return response.status

    rig.hold()
    body, tasks = wire.frame(wire.ToPrepare(lang="en")), []
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {KEY}"}) as http:
        for expected in (200, 503):
            tasks += [asyncio.create_task(rig.hear("turn")) for _ in range(OPEN_PER_THREAD // 2)]
            await rig.queued(len(tasks))
            assert (await status(**{wire.SPARE_TIME_HEADER: "1"}), await status()) == (503, expected)
    tasks.append(asyncio.create_task(rig.hear("one more")))
    await asyncio.sleep(0.6)
    assert "one more" not in rig.models.steps
    rig.models.allowed.release(100)
    assert all(await asyncio.gather(*tasks))


async def test_a_phrase_for_later_outlasts_the_time_limit(rig, caplog):
    caplog.set_level("INFO")
    rig.workers, rig.worker.engines = Workers(rig.service, 0), None
    saying = asyncio.create_task(rig.say("later", Urgency(0, True)))
    assert await until(lambda: caplog.text.count("Asking a speech worker again") == 2, 60)
    rig.worker.engines = rig.models
    assert await saying


async def test_a_phrase_that_breaks_off_goes_on_at_the_same_place(rig):
    rig.models.crashes = 2
    chunks = await rig.say("one two crash four")
    pcm = np.concatenate([chunk.pcm for chunk in chunks])
    assert rig.models.steps.count("crash") == 3 and abs(len(pcm) - 4 * 2400) <= 240
    assert [pcm[end - 1200] * 8 for end in chunks[-1].word_ends] == [1, 2, 3, 4]


async def test_a_model_that_always_fails_is_not_asked_for_ever(rig):
    rig.models.crashes = 99
    with pytest.raises(ModelError, match="500"):
        await rig.say("crash")
    assert rig.models.steps == ["crash"] * 2


async def test_with_no_worker_a_call_can_start_and_its_turn_fails_with_the_cause():
    async with aclosing(Service(f"http://127.0.0.1:{free_port()}/v1", KEY, "--speech", Timeout(60))) as service:
        workers = Workers(service, 0)
        assert await workers.voice("en")
        with pytest.raises(ModelError, match=r"cannot be reached.*--speech-url"):
            await anext(workers.recognise(CLIP, Hints("en")))


async def test_a_wrong_key_is_refused_at_the_start_and_not_quoted(rig):
    async with aclosing(Service(f"{rig.url}/v1", "wrong-key", "--speech", Timeout(60))) as service:
        with pytest.raises(ModelError, match=r"401.*--speech-key") as refusal:
            await Workers(service, 60).voice("en")
    assert "wrong-key" not in str(refusal.value)


async def test_bad_requests_are_refused_and_reach_no_model(rig):
    hints, phrase = wire.ToRecognise(hints=Hints("en")), partial(wire.ToSynthesise.model_construct, lang="en")
    async with aiohttp.ClientSession(rig.url) as http:
        for path, key, body, status in (
            *((path, key, b"", 401) for path in ("prepare", "recognise", "synthesise") for key in ("", "ü", KEY[1:])),
            ("recognise", KEY, b"", 400),
            ("recognise", KEY, b'{"hints": {"lang": "en"}}', 400),
            ("recognise", KEY, wire.frame(hints, CLIP)[:-1], 400),
            ("recognise", KEY, wire.frame(hints), 422),
            ("recognise", KEY, wire.frame(hints, np.zeros(wire.MAX_CLIP_SAMPLES + 1)), 422),
            ("recognise", KEY, wire.frame(wire.ToRecognise(hints=Hints("xx")), CLIP), 422),
            ("recognise", KEY, bytes(wire.MAX_FRAME_BYTES + 1), 413),
            ("synthesise", KEY, wire.frame(phrase(words=["a"], speed=0.0)), 422),
            ("synthesise", KEY, wire.frame(phrase(words=["a"] * wire.MAX_PHRASE_CHARS)), 422),
        ):
            async with http.post(f"/v1/{path}", data=body, headers={"Authorization": f"Bearer {key}"}) as response:
                assert response.status == status, (path, key, body[:60])
        assert not rig.models.steps and (await http.get("/healthz")).status == 200
        rig.models.scheduler.health["recogniser"].stuck = 3
        assert (await http.get("/healthz")).status == 503
        rig.worker.engines = None
        assert (await http.get("/healthz")).status == 503


def test_settings_that_cannot_work_are_refused_with_the_cure():
    for key in ("", "short"):
        with pytest.raises(UsageError, match="SAYLINE_SPEECH_KEY"):
            command.run(Settings(speech_key=key), None)
    with pytest.raises(ValueError, match="also needs --speech-key"):
        Settings(speech_url="http://127.0.0.1:1")
    with pytest.raises(ValueError, match="--speech-url and --stt-url"):
        Settings(speech_url="http://127.0.0.1:1", speech_key=KEY, stt_url="http://127.0.0.1:1")
