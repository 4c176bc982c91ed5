"""A model that truly streams, straight behind the port: it reads each window once, and no adapter is in between."""

import asyncio

import numpy as np
import pytest

from sayline.pipeline.engines.protocols import WINDOW_S, Result, Word
from sayline.pipeline.news import Hearing
from sayline.pipeline.say import State
from tests.pipeline.fakes import FakeEngines
from tests.pipeline.scene import Scene

# Each is spoken as a steady level. The first is a cough.
WORDS = ["Hah", "Delete", "it.", "No,", "rename"]


def level(word):
    return (WORDS.index(word) + 1) / 10


class Streaming:
    """Knows a word when its sound has ended, and takes `final_s` to be sure that no more is coming."""

    wants_partials = False
    final_s = 0.05

    def __init__(self, tasks, wake):
        self.tasks, self.wake = tasks, wake
        self.words, self.results, self.heard_s, self.level, self.level_from_s = [], [], 0.0, 0.0, 0.0

    def hear(self, window, now):
        if (heard := round(float(window.pcm[0]), 1)) != self.level:
            if self.level:
                text = WORDS[round(self.level * 10) - 1]
                self.words.append(Word(text, self.level_from_s, self.heard_s, -1.0 if text == "Hah" else 1.0))
                self.results.append(self.result(final=False))
            self.level, self.level_from_s = heard, self.heard_s
        self.heard_s += WINDOW_S

    def result(self, final):
        return Result(self.text_so_far(), words=tuple(self.words), final=final, end_s=self.heard_s)

    def finalise(self, now):
        async def tell(result):
            await asyncio.sleep(self.final_s)
            self.results.append(result)
            self.wake()

        self.tasks.create_task(tell(self.result(final=True)))

    def poll(self, now):
        return self.results.pop(0) if self.results else None

    def text_so_far(self):
        return " ".join(word.text for word in self.words)

    def start_sound(self, start_s):
        pass

    def end_sound(self, delivered):
        self.words = [word for word in self.words if delivered or word.confidence > 0]

    def end_utterance(self):
        self.words, self.results = [], []


class StreamingEngines(FakeEngines):
    def listen(self, tasks, hints, wake):
        self.recogniser = Streaming(tasks, wake)
        return self.recogniser


@pytest.fixture
def scene():
    scene = Scene(engines=StreamingEngines())
    yield scene
    scene.clock.close()


def speak(scene, text):
    for word in text.split():
        scene.wait(0.3, np.full(320, level(word), np.float32))


def test_its_partial_results_are_shown_and_its_final_one_is_a_turn_that_gets_an_answer(scene):
    speak(scene, "Delete it.")
    assert (scene.news[-1], scene.turns) == (Hearing("Delete"), [])

    scene.wait(1)
    assert scene.turns == [("Delete it.", False)]
    answer = scene.say("It is gone.")
    scene.wait(2)
    assert (scene.played(), answer.state) == ("It is gone.", State.SPOKEN)


def test_a_turn_is_continued_and_a_later_one_stands_alone(scene):
    speak(scene, "Delete it."), scene.wait(1), speak(scene, "No, rename it."), scene.wait(3)
    speak(scene, "Delete it."), scene.wait(1)
    assert scene.turns == [("Delete it.", False), ("Delete it. No, rename it.", True), ("Delete it.", False)]


def test_the_times_and_confidence_of_its_words_tell_a_cough_from_a_continuation(scene):
    speak(scene, "Delete it."), scene.wait(0.6), speak(scene, "Hah"), scene.wait(3)
    assert scene.turns == [("Delete it.", False)]


def test_a_final_result_that_the_person_has_overtaken_ends_no_turn(scene):
    scene.engines.recogniser.final_s = 1.5
    speak(scene, "Delete it."), scene.wait(0.3), speak(scene, "No,"), scene.wait(4)
    assert scene.turns == [("Delete it. No,", False)]
