"""A conversation whose engines are services. Frames are pulled as fast as the test likes."""

import asyncio
import time
from contextlib import aclosing, suppress
from itertools import count

import pytest

from sayline.pipeline.driver import Driver
from sayline.pipeline.engines.scheduling.scheduler import Scheduler, Urgency
from sayline.pipeline.engines.services.http import Service, Timeout
from sayline.pipeline.engines.services.openai import OpenAiRecogniser, OpenAiVoice
from sayline.pipeline.engines.speech import ServiceVoices
from sayline.pipeline.floor.floor import Rules
from sayline.pipeline.news import Hearing, NotUnderstood
from sayline.pipeline.say import Mode, Say, State
from sayline.pipeline.turn import Turn
from tests.pipeline.fakes import FakeEngines
from tests.pipeline.mock_services import KEY, eventually, hang, midway, mock_services, refuse
from tests.pipeline.scene import SILENT, VOICED

QUESTION = "Can you start the server?"


class Call:
    def __init__(self, mock, service, tasks):
        self.mock, self.seqs = mock, count(1)
        self.engines = engines = FakeEngines()
        engines.scheduler, engines.guesses_for_show = Scheduler(1), False
        engines.recogniser = OpenAiRecogniser(service, "a-model")
        engines.voice = ServiceVoices(
            ["ada"], lambda name, _, pitch: OpenAiVoice(service, "a", name, pitch, {name: 24_000})
        ).voice
        self.talk = Driver(engines, "en", Rules(), tasks)
        self.news = self.talk.news
        self.talk.set_audience(True, False)

    def say(self, text):
        say = Say(next(self.seqs), "ada", text, Mode.APPEND)
        with self.talk.changing() as floor:
            floor.submit(say)
        return say

    def hear(self, frame, seconds):
        for _ in range(round(seconds / 0.02)):
            # Dated ahead, so that a slow machine's delays are not taken for silence.
            self.talk.hear(frame, time.monotonic() + 60)

    async def play_until(self, condition):
        await eventually(lambda: self.talk.pull(time.monotonic()) is None or condition())

    def told(self, kind):
        return [news for news in self.news if isinstance(news, kind)]

    @property
    def clips_s(self):
        return [len(asked.fields["samples"]) / 16_000 for asked in self.mock.asked if "samples" in asked.fields]


@pytest.fixture
async def call():
    async with mock_services() as mock, aclosing(Service(mock.url, KEY, "--stt", Timeout(60))) as service:
        made = asyncio.Future()

        async def hold():
            async with asyncio.TaskGroup() as tasks:
                made.set_result(Call(mock, service, tasks))

        task = asyncio.create_task(hold())
        yield await made
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def test_waiting_holds_no_worker_and_a_cancelled_say_closes_its_request(call):
    call.mock.faults = [midway(hang)]
    stuck = call.say("This one never comes to an end.")
    await call.play_until(lambda: stuck.started)
    assert await call.engines.scheduler.run(lambda: "free", Urgency(0)) == "free"
    assert call.mock.open == 1
    with call.talk.changing() as floor:
        floor.cancel(stuck.seq)
    await eventually(lambda: not call.mock.open)


async def test_a_recognition_is_closed_when_the_person_goes_on(call):
    call.mock.faults = [hang]
    call.hear(VOICED, 0.5), call.hear(SILENT, 0.2)
    await eventually(lambda: call.mock.open)
    call.hear(VOICED, 0.2)
    await eventually(lambda: not call.mock.open)
    call.hear(SILENT, 1)
    await eventually(lambda: call.told(Turn))
    assert not call.told(NotUnderstood)


async def test_a_failed_recognition_is_told_with_no_traceback_and_the_next_turn_is_heard(call, caplog):
    call.mock.faults = [refuse(401)]
    call.hear(VOICED, 0.5), call.hear(SILENT, 1)
    await eventually(lambda: call.told(NotUnderstood))
    call.hear(VOICED, 0.5), call.hear(SILENT, 1)
    await eventually(lambda: call.told(Turn))
    assert [turn.text for turn in call.told(Turn)] == [QUESTION]
    assert "Check that --stt-key" in caplog.text and "Traceback" not in caplog.text


async def test_a_say_plays_what_it_has_and_then_fails_alone(call, caplog):
    async def once_started(request, pieces):
        await eventually(lambda: broken.started)
        return await refuse(404)(request, pieces)

    call.mock.faults = [None, once_started]
    broken = call.say("This sentence is there in full. This is not.")
    await call.play_until(lambda: broken.state is State.FAILED)
    assert broken.unspoken == "This is not."
    after = call.say("Fine.")
    await call.play_until(lambda: after.state is State.SPOKEN)
    assert "answered 404" in caplog.text and "Traceback" not in caplog.text


async def test_says_for_later_wait_for_the_request_in_front(call):
    go_on = asyncio.Event()
    call.mock.faults = [midway(lambda *_: go_on.wait())]
    says = [call.say(text) for text in ("The first of the three says.", "Two.", "Three.")]
    await call.play_until(lambda: says[0].started)
    assert len(call.mock.asked) == 1
    go_on.set()
    await call.play_until(lambda: says[2].state is State.SPOKEN)


async def test_a_phrase_is_read_to_its_end_although_nobody_listens_yet(call):
    call.talk.set_audience(False, False)
    call.say("One.")
    say = call.say("Word " * 30 + "end.")
    await eventually(lambda: (tape := call.talk._voice.tape(say)) and tape.ahead_s > 3)


async def test_no_guess_is_paid_for_only_to_be_shown(call):
    call.talk.watched = True
    call.talk.pull(time.monotonic())
    for _ in range(3):
        call.hear(VOICED, 1)
        await asyncio.sleep(0.05)
    call.hear(SILENT, 1)
    await eventually(lambda: call.told(Turn))
    assert len(call.clips_s) == 1


async def test_a_say_that_no_longer_pauses_for_sound_pauses_for_a_guess_and_then_the_guesses_end(call):
    say = call.say("A long story that goes on and on and on.")
    await call.play_until(lambda: say.started)
    say.false_pauses = 2
    call.hear(VOICED, 1)
    assert say.state is State.SPEAKING
    await eventually(lambda: Hearing(QUESTION) in call.news)
    assert say.state is State.PAUSED
    call.hear(VOICED, 2)
    await asyncio.sleep(0.05)
    call.hear(SILENT, 1)
    await eventually(lambda: call.told(Turn))
    assert len(call.clips_s) == 2


async def test_a_failed_guess_loses_none_of_the_turn(call, caplog):
    call.hear(VOICED, 2.5)
    call.mock.faults, call.engines.guesses_for_show, call.talk.watched = [refuse(404)], True, True
    call.talk.pull(time.monotonic())
    await eventually(lambda: "Recognition failed" in caplog.text)
    call.hear(VOICED, 0.5), call.hear(SILENT, 1)
    await eventually(lambda: call.told(Turn))
    assert call.clips_s[-1] > 3 and not call.told(NotUnderstood)
