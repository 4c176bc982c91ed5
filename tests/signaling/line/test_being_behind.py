"""What the person learns when recognition keeps them waiting."""

import asyncio
from contextlib import asynccontextmanager

from sayline.pipeline.language import language_of
from sayline.pipeline.news import Behind, Hearing
from sayline.pipeline.voicebot import silences
from sayline.signaling.line.limits import Voicebot
from tests.pipeline.scene import Scene
from tests.signaling.office import open_office


def test_it_is_behind_from_two_seconds_after_the_last_word_until_the_turn_is_in():
    scene = Scene()

    async def slowly(lang):
        await asyncio.sleep(4)
        return True

    scene.engines.knows = slowly
    scene.person("Run the tests, please.")
    scene.wait(1.5)
    assert not scene.talk.is_behind
    scene.wait(1.5)
    assert scene.talk.is_behind and not scene.turns
    scene.wait(2)
    assert not scene.talk.is_behind and scene.turns == [("Run the tests, please.", False)]
    assert sum(isinstance(news, Behind) for news in scene.news) == 1
    scene.clock.close()


@asynccontextmanager
async def greeted(tmp_path, monkeypatch):
    monkeypatch.setattr(silences, "LAG_AFTER_S", 0.0)
    async with open_office(tmp_path, voicebot=Voicebot(bridging=True, holding_s=600)) as office:
        person, ada = await office.person(), await office.join()
        await ada.say("Hello.")
        await person.listen()
        yield person


async def test_the_voicebot_says_so_once(tmp_path, monkeypatch):
    async with greeted(tmp_path, monkeypatch) as person:
        for text in "Run the tests.", "And the linter.":
            person.line._driver._tell(Behind())
            person.speak(text)
            await asyncio.sleep(0.05)
            assert await person.listen() == f"Hello. {language_of('en').lines.behind}"


async def test_a_noise_that_took_long_is_not_blamed_on_a_later_turn(tmp_path, monkeypatch):
    async with greeted(tmp_path, monkeypatch) as person:
        person.line._driver._tell(Behind()), person.line._driver._tell(Hearing(None))
        person.speak("Run the tests.")
        await asyncio.sleep(0.05)
        assert await person.listen() == "Hello."
