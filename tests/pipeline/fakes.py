"""Models for unit tests. Sound carries its meaning in its level, so tests can tell what was heard or played."""

from functools import partial
from types import SimpleNamespace

import numpy as np

from sayline.pipeline.engines.clips.adapter import ClipAdapter
from sayline.pipeline.engines.protocols import SPOKEN_RATE_HZ, Chunk, ModelError, Transcript
from sayline.pipeline.engines.scheduling.scheduler import Scheduler, Urgency

WORD_SAMPLES = SPOKEN_RATE_HZ // 10


def is_tone(frame):
    """No word has a sample below zero."""
    return frame.min() < 0


class InlineScheduler(Scheduler):
    """No threads, so that time can be virtual."""

    def __init__(self):
        super().__init__(workers=1)

    async def run(self, step, urgency):
        return step()

    async def steps(self, steps, urgency):
        for item in steps:
            yield item

    def hurry(self, urgency: Urgency, deadline):
        urgency.deadline, urgency.spare_time = deadline, False


class FakeEngines:
    def __init__(self):
        self.scheduler = InlineScheduler()
        self.recogniser = self
        self.guesses_for_show = True
        self.upgrade = None
        self.words = []
        """Each word ever synthesised. Its sound has its place in this list as its level."""
        self.speeds = []
        self.seats = {}
        """By word."""
        self.transcript = ""

    def detector(self):
        return self

    def listen(self, tasks, hints, wake):
        return ClipAdapter(self.recogniser, self.scheduler, tasks, hints, wake)

    async def overhear(self, pcm, hints):
        return Transcript(self.transcript)

    async def voice(self, lang, seat=0):
        if lang not in ("en", "de"):
            raise ModelError(f"There is no voice for {lang}.")
        return SimpleNamespace(synthesise=partial(self.synthesise, seat=seat))

    def speech_probability(self, window):
        return float(np.abs(window).max() > 0.05)

    async def knows(self, lang):
        return True

    def recognise(self, pcm, hints):
        self.hints = hints
        if isinstance(self.transcript, Exception):
            raise self.transcript
        yield Transcript(self.transcript)

    def synthesise(self, words, speed, seat):
        self.speeds.append(speed)
        ends = [WORD_SAMPLES * (n + 1) for n in range(len(words))]
        for word in words:
            if word == "crash":
                raise RuntimeError("The model crashed")
            self.words.append(word)
            self.seats[word] = seat
            yield Chunk(np.full(WORD_SAMPLES, len(self.words) / 2**20, np.float32), ends)

    def words_in(self, frames):
        """Each word of which the frames have any sound, in order. Ramps are at the edges of a frame."""
        levels = [0 if is_tone(frame) else round(frame[len(frame) // 2] * 2**20) for frame in frames]
        changes = [level for level, before in zip(levels, [0, *levels], strict=False) if level and level != before]
        return [self.words[level - 1] for level in changes]


class FakeMind:
    """Replies with `script`. A sentence in it may be an error to raise, or an event to wait for."""

    small = False

    def __init__(self):
        self.script, self.asked, self.prepared, self.chats, self.writing = ["Aa bb cc.", "Dd ee."], [], [], 0, 0

    def too_long(self, brief):
        return "topics: too many" if len(brief.instructions + brief.personality + brief.topics) > 100 else None

    def chat(self):
        self.chats += 1
        return self

    def close(self):
        self.chats -= 1

    async def prepare(self, brief, history):
        self.prepared.append((brief, history))

    async def reply(self, brief, history):
        self.asked.append((brief, [(message.role, message.text) for message in history]))
        self.writing += 1
        try:
            for step in self.script:
                if isinstance(step, Exception):
                    raise step
                if isinstance(step, str):
                    yield step
                else:
                    await step.wait()
        finally:
            self.writing -= 1
