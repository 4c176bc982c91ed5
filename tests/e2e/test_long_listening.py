"""Minutes of audio through the real detector and recogniser, in virtual time."""

from functools import cache

import numpy as np
import pytest

from sayline.benchmarks.caller import RATE_HZ
from sayline.benchmarks.scoring import word_errors
from sayline.benchmarks.systems import sentences
from sayline.pipeline.engines.silero import Silero
from tests.e2e.rig import AGENT_VOICE, plain, silence, speech, whisper
from tests.pipeline.fakes import FakeEngines
from tests.pipeline.scene import Scene


class RealEars(FakeEngines):
    silero = staticmethod(cache(Silero))

    def detector(self):
        return self.silero().detector()

    def recognise(self, pcm, hints):
        self.last_clip_s = len(pcm) / RATE_HZ
        return whisper().recognise(pcm, hints)


@pytest.fixture
def scene():
    scene = Scene(engines=RealEars())
    yield scene
    scene.clock.close()


def play(scene, *parts):
    pcm = np.concatenate(parts)
    pcm += np.random.default_rng(0).normal(0, 0.001, len(pcm)).astype(np.float32)
    for frame in pcm[: len(pcm) // 320 * 320].reshape(-1, 320):
        scene.wait(0.02, frame)


def test_speech_after_a_minute_of_silence_is_heard_like_the_first(scene):
    question = speech("Can you start the server again?", AGENT_VOICE) * 0.2
    play(scene, silence(1), question, silence(65), question, silence(2))
    assert [plain(text) for text, _ in scene.turns] == ["can you start the server again"] * 2


def test_a_quiet_word_after_a_loud_voice_is_heard(scene):
    loud = speech("Can you start the server again?", AGENT_VOICE)
    play(scene, silence(1), loud, silence(2.5), speech("Yes.") * 0.1, silence(2))
    assert plain(scene.turns[-1][0]) == "yes"


def test_a_three_minute_monologue_is_whole_and_leaves_only_a_short_tail_to_recognise(scene):
    # Eight sentences, over and over: synthesis would take longer than the rest of the test.
    texts = [text for text, _ in zip(sentences(), range(8), strict=False)] * 11
    parts = [np.concatenate([speech(text, AGENT_VOICE), silence(0.25)]) for text in texts]
    assert sum(map(len, parts)) > 180 * RATE_HZ

    play(scene, *parts, silence(3))

    assert all(continues for _, continues in scene.turns[1:])
    assert word_errors([(" ".join(texts), scene.turns[-1][0])], "en") < 8
    assert scene.engines.last_clip_s < 8
