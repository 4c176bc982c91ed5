"""A whole conversation on fake models, driven frame by frame in virtual time."""

import asyncio
import time
from itertools import count

import numpy as np

from sayline.pipeline.driver import Driver
from sayline.pipeline.engines.protocols import Hints
from sayline.pipeline.floor.floor import Rules
from sayline.pipeline.say import Mode, Say
from sayline.pipeline.turn import Turn
from tests.pipeline.fakes import FakeEngines
from tests.virtual_time import VirtualTime

VOICED = np.random.default_rng(0).uniform(-0.5, 0.5, 320).astype(np.float32)
SILENT = np.zeros(320, np.float32)


class Scene:
    def __init__(self, rules=None, vocabulary=(), engines=None):
        self.clock, self.engines = VirtualTime(), engines or FakeEngines()
        self.frames, self.seqs = [], count(1)

        async def hold():
            async with asyncio.TaskGroup() as tasks:
                self.talk = Driver(self.engines, "en", rules or Rules(), tasks)
                self.talk.expect(Hints("en", vocabulary))
                self.talk.set_audience(True, False)

        self.task = self.clock.loop.create_task(hold())
        self.do(lambda: None)

    def do(self, action):
        async def step():
            await asyncio.sleep(0)
            result = action()
            await asyncio.sleep(0)
            assert not self.task.done(), self.task.exception()
            return result

        return self.clock.run(step())

    def floor(self, change, *arguments):
        def act():
            with self.talk.changing() as floor:
                getattr(floor, change)(*arguments)

        self.do(act)

    @property
    def news(self):
        return [*self.talk.news]

    def say(self, text, mode=Mode.APPEND, agent="ada", unread_turn=False, **more):
        say = Say(next(self.seqs), agent, text, mode, **more)
        self.floor("submit", say, unread_turn)
        return say

    def wait(self, seconds, microphone=SILENT):
        async def frames():
            for _ in range(round(seconds / 0.02)):
                await asyncio.sleep(0.02)
                if microphone is not None:
                    self.talk.hear(microphone, time.monotonic())
                self.frames.append(self.talk.pull(time.monotonic()))

        self.clock.run(frames())
        assert not self.task.done(), self.task.exception()

    def person(self, text, seconds=0.5):
        self.engines.transcript = text
        self.wait(seconds, VOICED)

    def played(self, since=0):
        return " ".join(self.engines.words_in(self.frames[since:]))

    @property
    def turns(self):
        return [(news.text, news.continues) for news in self.news if isinstance(news, Turn)]
