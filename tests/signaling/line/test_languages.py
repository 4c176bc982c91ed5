"""A call in a third language, and in one that has a voice but no file."""

from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from sayline.pipeline import language
from tests.signaling.office import open_office

DUTCH = Path(__file__).parents[2] / "pipeline" / "language" / "dutch"


@pytest.fixture(autouse=True)
def dutch(monkeypatch):
    monkeypatch.setattr(language, "__path__", [*language.__path__, str(DUTCH)])
    monkeypatch.setitem(language.LANGUAGES, "nl", language._load("nl"))


@asynccontextmanager
async def call_in(lang, folder):
    async with open_office(folder) as office:
        voice = await office.engines.voice("en")
        office.engines.voice = AsyncMock(return_value=voice)
        created = await office.tool("create_call", lang=lang)
        yield await office.person(created["room"]), await office.join(invite_url=created["operator_invite_url"])


@pytest.mark.parametrize(
    ("lang", "reading", "answer", "verdict"),
    [
        ("nl", "Besluit één: Nu uitrollen. Jazeker of Neen?", "Jazeker.", "yes"),
        ("nl", "Besluit één: Nu uitrollen. Jazeker of Neen?", "Besluit één, neen.", "no"),
        ("nl", "Besluit één: Nu uitrollen. Jazeker of Neen?", "Yes, please.", "yes"),
        ("nl", "Besluit één: Nu uitrollen. Jazeker of Neen?", "Jawohl.", "other"),
        ("en", "Decision one: Nu uitrollen. Yes or No?", "Jazeker.", "other"),
        ("fr", "1: Nu uitrollen.", "Yes.", "yes"),
    ],
)
async def test_a_decision_is_read_and_answered_in_the_calls_language_or_in_english(
    tmp_path, lang, reading, answer, verdict
):
    async with call_in(lang, tmp_path) as (person, ada):
        await ada.decide("Nu uitrollen")
        assert await person.listen() == reading

        person.speak(answer)

        assert (await ada.next())["verdict"] == verdict


@pytest.mark.parametrize(("lang", "reaches_the_agent"), [("nl", False), ("en", True)])
async def test_a_stop_word_stops_the_voice_and_is_no_turn(tmp_path, lang, reaches_the_agent):
    async with call_in(lang, tmp_path) as (person, ada):
        await ada.say("Dit is een lange zin die maar door en door blijft gaan tot het einde.")
        await person.listen(0.3)

        person.speak("Hou op!")

        assert "einde" not in await person.listen()
        assert ((await ada.next()).get("text") == "Hou op!") is reaches_the_agent


@pytest.mark.parametrize(("lang", "spoken"), [("nl", "tweeënveertig"), ("en", "forty-two"), ("fr", "42")])
async def test_a_number_is_spelled_or_left_to_the_voice(tmp_path, lang, spoken):
    async with call_in(lang, tmp_path) as (person, ada):
        await ada.say("42 tests.")
        assert await person.listen() == f"{spoken} tests."
