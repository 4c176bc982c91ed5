from itertools import groupby

import pytest

from sayline.pipeline.engines.scheduling import failures
from sayline.pipeline.say import State
from sayline.pipeline.turn import Turn
from tests.pipeline.fakes import is_tone
from tests.pipeline.scene import Scene


@pytest.fixture
def scene():
    scene = Scene()
    yield scene
    scene.clock.close()


def sounds(scene):
    kinds = ("tone" if is_tone(frame) else "words" if frame[240] else "" for frame in scene.frames)
    return [kind for kind, _ in groupby(kinds) if kind]


def test_a_lost_say_is_a_tone_between_the_others_and_cuts_no_word(scene):
    scene.say("One two three four"), scene.say("crash"), scene.say("Five")
    scene.wait(3)
    assert (sounds(scene), scene.played()) == (["words", "tone", "words"], "One two three four Five")


def test_a_voice_that_always_fails_gives_one_tone_for_a_burst_and_one_traceback(scene, caplog, monkeypatch):
    monkeypatch.setattr(failures, "_traced_at", {})
    says = []
    for _ in range(10):
        says.append(scene.say("crash"))
        scene.wait(0.2)
    scene.wait(10)
    assert sounds(scene) == ["tone"] and {say.state for say in says} == {State.FAILED}
    assert caplog.text.count("Traceback") == 1
    scene.say("crash")
    scene.wait(1)
    assert sounds(scene) == ["tone", "tone"]


def test_no_tone_is_played_for_a_filler_or_kept_for_someone_who_comes_later(scene):
    scene.say("crash", kind="bridging")
    scene.wait(1)
    scene.do(lambda: scene.talk.set_audience(False, False))
    lost = scene.say("crash")
    scene.do(lambda: None)
    scene.do(lambda: scene.talk.set_audience(True, False))
    scene.wait(1)
    assert (lost.state, sounds(scene)) == (State.FAILED, [])


@pytest.mark.parametrize("fault", [lambda window: 1 / 0, lambda window: float("nan")], ids=["crash", "no number"])
def test_a_detector_that_fails_loses_no_turn_is_reported_once_and_is_used_again(scene, fault):
    before, asked = failures.counts["detector", "error"], []
    scene.engines.speech_probability = fault
    for text in ("Are you there?", "Can you hear me?"):
        scene.person(text)
        scene.wait(3)
    assert [text for text, _ in scene.turns] == ["Are you there?", "Can you hear me?"]
    assert failures.counts["detector", "error"] == before + 1
    scene.engines.speech_probability = lambda window: asked.append(window) or 0.0
    scene.wait(2)
    assert len(asked) > 25


@pytest.mark.parametrize(("gap_s", "doubtful"), [(0.6, True), (4, False)])
def test_words_that_follow_lost_ones_closely_decide_nothing(scene, gap_s, doubtful):
    scene.person(RuntimeError("The model crashed"))
    scene.wait(gap_s)
    scene.person("Allow.")
    scene.wait(3)
    assert [not news.may_decide for news in scene.news if isinstance(news, Turn)] == [doubtful]
