"""What a line keeps of its person, what it sets aside, and turns that are taken back."""

import asyncio

import pytest

from sayline.pipeline.news import Aside
from sayline.pipeline.turn import Voiceprint
from sayline.signaling.storage.preferences import Preferences
from tests.signaling.office import open_office

PRINT = Voiceprint(-20.0, 20.0, (0.0,) * 3, 2.0)
PLAIN = {"speed": 1, "voice": 0, "everyone": False}


async def tap(socket, key, value, **message):
    """Waits for the page's state to change to that."""
    await socket.send_json(message)
    async with asyncio.timeout(10):
        while (await socket.receive_json())["state"].get(key) != value:
            pass


def overhear(person, text):
    person.line._driver._heard(Aside(text, PRINT))
    person.line._dispatcher.drain()


async def test_faster_in_silence_is_no_turn_and_holds_in_the_next_call_after_a_restart(tmp_path):
    async with open_office(tmp_path) as office:
        person, ada = await office.person(), await office.join()
        person.speak("Faster.")
        assert await ada.types() == [] and "sounds" in await person.listen()
    async with open_office(tmp_path) as office:
        call = await office.tool("create_call")
        person, ada = await office.person(call["room"]), await office.join(invite_url=call["operator_invite_url"])
        await ada.say("Hello.")
        await person.listen()
        assert office.engines.speeds == [pytest.approx(1.15)]


async def test_a_chosen_voice_gives_a_sample_that_is_in_no_transcript(office):
    person, ada = await office.person(), await office.join()
    async with office.socket() as socket:
        await tap(socket, "preferred", PLAIN | {"voice": 2}, type="choose", voice=2, sample=True)
    await ada.say("Hello.")
    assert (await person.listen()).endswith("Hello.") and office.engines.seats["Hello."] == 2
    async with office.socket() as socket:
        assert "how it sounds" not in await socket.receive_str()


@pytest.mark.parametrize("stored", [b"", b"{", b'{"speed": "fast"}', b'{"voice": 9}', b"\xff\xfe"])
def test_preferences_that_cannot_be_read_are_named_and_start_anew(tmp_path, stored, caplog):
    (tmp_path / "preferences.json").write_bytes(stored)
    assert Preferences(tmp_path).now.speed == 1 and "preferences.json cannot be read" in caplog.text


async def test_what_was_set_aside_is_stored_nowhere_until_a_tap_sends_it_and_then_decides_nothing(office):
    person, ada = await office.person(), await office.join()
    await ada.decide("Drop the table?")
    await person.listen()
    stored = person.line.call.seq
    overhear(person, "Yes.")
    [aside] = (await office.page())["asides"]
    assert aside["text"] == "Yes." and person.line.call.seq == stored and await ada.types() == []
    async with office.socket() as socket:
        await tap(socket, "asides", [], type="send_aside", id=aside["id"])
    assert (await ada.next())["text"] == "Yes." and person.line.call.decisions.open


async def test_a_voice_is_kept_for_its_microphone_until_it_is_forgotten(tmp_path):
    async with open_office(tmp_path) as office, office.socket() as socket:
        person = await office.person()
        await socket.send_json({"type": "microphone", "name": "Headset"})
        await tap(socket, "preferred", PLAIN | {"voice": 1}, type="choose", voice=1)
        person.line._driver.know_voice([PRINT, PRINT], False)
        person.line._tuning.learned()
    assert Preferences(tmp_path).now.voiceprints == {"Headset": (PRINT, PRINT)}
    async with open_office(tmp_path) as office, office.socket() as socket:
        await office.person()
        await tap(socket, "knows_voice", True, type="microphone", name="Headset")
        await tap(socket, "knows_voice", False, type="microphone", name="Laptop")
        await tap(socket, "knows_voice", True, type="microphone", name="Headset")
        await tap(socket, "knows_voice", False, type="forget_voice")
    assert Preferences(tmp_path).now.voiceprints == {}


async def test_an_unread_turn_that_is_taken_back_is_never_delivered(office):
    person, ada = await office.person(), await office.join()
    for text in "Run the tests.", "Drop the table.", "Scratch that.":
        person.speak(text)
    assert "Drop" not in str(event := await ada.next()) and event["text"] == "Run the tests."
    assert await ada.types() == []


async def test_an_agent_that_has_read_it_is_told_once_and_its_answer_is_not_played(office):
    person, ada = await office.person(), await office.join()
    person.speak("Drop the table.")
    await ada.next()
    await ada.say("Dropping it now.")
    person.speak("Scratch that.")
    assert (await ada.next())["takes_back"] == "Drop the table." and await person.listen() == ""
    person.speak("Scratch that.")
    assert await ada.types() == []


async def test_a_yes_that_is_taken_back_opens_its_decision_again(office):
    person, ada = await office.person(), await office.join()
    await ada.decide("Drop the table?")
    await person.listen()
    person.speak("Yes.")
    assert not person.line.call.decisions.open
    person.speak("Scratch that.")
    assert person.line.call.decisions.open and await ada.types() == []


async def test_nothing_is_stored_while_it_does_not_listen_and_a_new_visit_listens(office):
    person, ada = await office.person(), await office.join()
    await ada.decide("Delete them all?")
    await person.listen()
    person.speak("Stop listening.")
    stored = person.line.call.seq
    person.speak("Yes, delete them all.")
    overhear(person, "Do it.")
    state = await office.page()
    assert state["attention"]["deaf"] and not state["asides"] and person.line.call.seq == stored
    assert await ada.types() == [] and person.line.call.decisions.open


async def test_controls_keep_their_agent(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    for text in "Ada, drop the table.", "Bob, run the tests.", "Ada, scratch that.":
        person.speak(text)
    assert (await ada.next())["text"] == "Ada, scratch that."
    assert (await bob.next())["text"] == "Bob, run the tests."
    for text in "Bob, well done.", "Ada, let me think.", "Keep the table.", "Go ahead.":
        person.speak(text)
    assert (await ada.next())["text"] == "Ada: Keep the table." and person.line.call.last_said[1].addressed_to == (
        "Ada",
    )


async def test_scratch_that_after_a_tap_goes_to_the_agent_and_spares_the_turn_before(office):
    person, ada = await office.person(), await office.join()
    person.speak("Run the tests.")
    await ada.next()
    person.tap(await ada.decide("Drop the table?"), 0)
    await ada.next()
    person.speak("Scratch that.")
    assert (event := await ada.next())["text"] == "Scratch that." and "takes_back" not in event
