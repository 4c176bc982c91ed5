"""Several agents in one call, and the voicebot beside them."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from sayline.pipeline.voicebot import silences
from sayline.signaling.line import says
from sayline.signaling.line.limits import Voicebot
from tests.signaling.office import later, open_office, waiting

SOON_S = 0.3


@asynccontextmanager
async def bridged(folder):
    async with open_office(folder, voicebot=Voicebot(holding_s=SOON_S)) as office:
        yield office, await office.person()


async def heard_after_a_while(person):
    person.frames.clear()
    await asyncio.sleep(2 * SOON_S)
    return await person.listen(5)


@pytest.fixture
def quick_announcing(monkeypatch):
    monkeypatch.setattr(silences, "ANNOUNCE_AFTER_S", SOON_S)


async def test_a_name_addresses_an_agent_and_it_stays_addressed(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")

    async def to(text):
        person.speak(text)
        turns = [await agent.next() for agent in (ada, bob)]
        return turns[0]["addressed_to"], [turn["addressed_to_you"] for turn in turns]

    assert await to("Hello.") == ([], [True, False])
    assert await to("Bop, run the tests.") == (["Bob"], [False, True])
    assert await to("And tell Ada.") == ([], [False, True])
    assert await to("Delta, hello.") == (["Delta"], [False, True])
    assert await to("Go on with it.") == ([], [False, True])
    assert await to("Aida and Bob, hello.") == (["Ada", "Bob"], [True, True])
    assert await to("Everyone, hello.") == (["Ada", "Bob"], [True, True])


async def test_only_the_agent_addressed_has_its_say_held(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    person.speak("Bob, hello.")
    assert [(await agent.say("Hi."))["held"] for agent in (ada, bob)] == [False, True]


async def test_each_agent_has_a_seat_of_its_own_and_the_recogniser_expects_their_names(office):
    person, ada = await office.person(), await office.join()
    ear = person.line._driver._ear
    assert ear.expected.vocabulary == ("Ada",)
    delta = await office.join("delta")
    assert (delta.label, ear.expected.vocabulary) == ("delta 2", ("Ada", "delta 2"))
    await ada.say("Aa"), await delta.say("Bb"), await person.listen(), await ada.call("leave")
    await (await office.join("Cy")).say("Cc"), await person.listen()
    assert office.engines.seats == {"Aa": 0, "Bb": 1, "Cc": 0}


async def test_agents_learn_what_the_others_were_heard_to_say(office):
    person, ada, bob = await office.person(), await office.join(model="m1"), await office.join("Bob")
    listening = await waiting(bob.next(timeout=50))
    await ada.say("Never heard."), await ada.say("It is done.", mode="overwrite"), await person.listen()
    await ada.say("Bob, one two three."), await person.listen(0.24)
    assert not listening.done()

    person.speak("Leave that.")

    whole, cut = (await listening)["operators_said"]
    assert whole == {
        "speaker": "Ada",
        "op": person.line.call.holder_of("Ada").id,
        "model": "m1",
        "text": "It is done.",
        "addressed_to": [],
        "addressed_to_you": False,
        "to_human": True,
    }
    assert (cut["text"], cut["addressed_to"], cut["addressed_to_you"], cut["to_human"]) == (
        "Bob, one",
        ["Bob"],
        True,
        False,
    )
    assert "operators_said" not in await ada.next() and await bob.types() == []


async def test_a_label_wakes_its_agent_at_most_once_in_five_seconds(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    for seconds, text in ((0, "Bob, look."), (4, "Bob, again."), (6, "I asked Bob.")):
        with later(seconds):
            await ada.say(text), await person.listen()
    events = [await bob.next() for _ in range(3)]
    assert [(event["type"], event.get("text"), event.get("addressed_to_you")) for event in events] == [
        ("operator", "Bob, look.", True),
        ("operator", "I asked Bob.", False),
        ("timeout", None, None),
    ]


async def test_a_question_right_after_a_mention_wakes_its_agent_when_it_may(office, monkeypatch):
    monkeypatch.setattr(says, "WAKE_EVERY_S", 1.0)
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    await ada.say("I asked Bob."), await person.listen(), await bob.next()
    await ada.say("Bob, which port?"), await person.listen()
    event = await bob.next(timeout=20)
    assert (event["type"], event["text"], len(event["operators_said"])) == ("operator", "Bob, which port?", 1)


async def test_a_turn_passes_on_when_its_agent_leaves_without_reading_it(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    person.speak("Read."), await ada.next(), person.speak("Revert it."), await bob.next()
    await ada.call("leave")
    turn = await bob.next()
    assert (turn["text"], turn["addressed_to_you"], turn["passed_on_from"], "missed" in turn) == (
        "Revert it.",
        True,
        "Ada",
        False,
    )


async def test_a_holding_line_that_was_not_said_does_not_use_up_the_minute(tmp_path):
    async with bridged(tmp_path) as (office, person):
        ada, _ = await office.join(greet=True), await office.join("Bob", greet=True)
        await person.listen(), person.speak("Ada, bye."), await ada.next(), await ada.call("leave")
        assert await heard_after_a_while(person) == ""
        person.speak("Bob, run it.")
        assert (await heard_after_a_while(person)).startswith("Bob is busy.")


async def test_agents_that_always_answer_each_other_come_to_rest_until_the_person_speaks(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")

    async def rally(start_s):
        speaker, listener = ada, bob
        for count in range(20):
            with later(start_s + 10 * count):
                await speaker.say(f"{listener.label}, thanks."), await person.listen(0.6)
            if await listener.types() != ["operator"]:
                return count
            speaker, listener = listener, speaker
        return None

    assert [await rally(0), await rally(1000)] == [2, 0]
    person.speak("Go on with it."), await ada.next(), await bob.next()
    assert await rally(2000) == 2


async def test_the_context_and_the_skill_have_the_rules_for_sharing(office):
    await office.person(), await office.join()
    context = (await office.tool("join", label="Bob"))["context"]
    skill = await (await office.http.get("/skill.md")).text()
    assert [other["label"] for other in context["operators"]] == ["Ada"]
    assert "never another agent" in context["rules"][-1] and "`operators_said`" in skill


async def test_the_page_is_told_at_once_who_is_thinking_or_busy_and_where_the_time_went(office):
    person, ada = await office.person(), await office.join()

    async def shown():
        with later(1):
            (agent,) = (await office.page())["agents"]
        return agent["state"], agent["waiting"]

    person.speak("One"), person.speak("One more.", continues=True), person.speak("Two.")
    assert await shown() == ("busy", 2)
    await ada.next()
    assert await shown() == ("thinking", 0)
    with later(2):
        await ada.say("Done."), await person.listen()
    assert await shown() == ("listening", 0)
    stages = (await office.page())["latency"]["stages_ms"]
    assert (stages["pause"], stages["recognition"], stages["agent"] >= 2000) == (100, 200, True)


async def test_only_a_silent_agent_is_announced(tmp_path, quick_announcing):
    async with bridged(tmp_path) as (office, person):
        ada, bob = await office.join(), await office.join("Bob")
        await ada.say("Hello."), await person.listen()
        assert await heard_after_a_while(person) == "Bob has joined."
        assert office.engines.seats["joined."] == -1
        assert (await ada.next())["agent_said"] == (await bob.next())["agent_said"] == ["Bob has joined."]


@pytest.mark.parametrize(
    ("reads", "line"), [(True, "One moment, Ada is on it."), (False, "Ada is busy. Your message is waiting.")]
)
async def test_an_unanswered_turn_gets_a_true_holding_line_once_a_minute(tmp_path, reads, line):
    async with bridged(tmp_path) as (office, person):
        ada = await office.join(greet=True)
        await person.listen()
        for seconds, expected in ((0, line), (50, ""), (70, line)):
            with later(seconds):
                person.speak("Run the tests.")
                if reads:
                    await ada.next()
                assert await heard_after_a_while(person) == expected


async def test_the_voicebot_keeps_quiet_beside_a_say_after_an_answer_and_when_asked_to(tmp_path):
    async with bridged(tmp_path) as (office, person):
        ada = await office.join(greet=True)
        await ada.call("status", doing="Testing"), await person.listen()

        person.speak("Run the tests."), await ada.next(), await ada.say("Running.")
        assert [await heard_after_a_while(person) for _ in range(2)] == ["Running.", ""]
        person.speak("Be quiet.")
        assert await heard_after_a_while(person) == ""
        await ada.say("Fire!", mode="urgent"), person.speak("What is Ada doing?")
        assert await heard_after_a_while(person) == "Fire!"


async def test_the_voicebot_answers_from_the_board_and_the_agent_still_gets_the_turn(tmp_path):
    async with bridged(tmp_path) as (office, person):
        ada = await office.join(greet=True)
        await ada.call("status", doing="Testing", faq=[{"q": "When is it done?", "a": "At noon."}])
        await person.listen()
        for question, reply in (
            ("What is Ada doing?", "Ada's board says: Testing."),
            ("Ada, when is it done?", "From Ada's board: At noon."),
            ("Delta, is it raining?", "That is not on the boards. Please ask Ada."),
        ):
            person.speak(question)
            turn = await ada.next()
            assert (turn["text"], turn["voicebot_answer"]) == (question, reply)
            assert turn["addressed_to_you"] == ("Delta" not in question)
            assert [await heard_after_a_while(person) for _ in range(2)] == [reply, ""]


async def test_with_no_agent_the_voicebot_says_so_until_one_joins(tmp_path):
    async with open_office(tmp_path, voicebot=Voicebot()) as office:
        call = await office.tool("create_call")
        person = await office.person(call["room"])
        person.speak("Hello?")
        assert (await person.listen()).startswith("No agent is in this call yet.")
        person.frames.clear(), person.speak("Then take a note.")
        assert await person.listen() == ""

        person.speak("Delta, anyone?")
        ada = await office.join(invite_url=call["operator_invite_url"])

        assert await person.listen() == ""
        assert len((await ada.next())["missed"]) == 2
