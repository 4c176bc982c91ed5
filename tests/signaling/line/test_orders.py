"""An order reaches the agent that it is for, and nothing that was written without knowing of it is spoken."""

import asyncio

import pytest

from sayline.signaling.calls import events as ev
from sayline.signaling.line.limits import Voicebot
from sayline.signaling.refusal import Refusal
from tests.signaling.office import open_office, refused, waiting


def gist(turn):
    return turn["text"], turn["addressed_to_you"]


async def test_a_busy_agent_gets_its_own_order_first_and_the_others_as_not_for_it(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    person.speak("Ada, run the tests"), person.speak("Bob, delete the staging database")

    own, other, bobs = await ada.next(), await ada.next(), await bob.next()

    assert (gist(own), own["newer_turns"], "missed" in own) == (("Ada, run the tests", True), 1, False)
    assert gist(other) == ("Bob, delete the staging database", False)
    assert [gist(turn)[1] for turn in (*bobs["missed"], bobs)] == [False, True]


async def test_orders_to_two_agents_a_short_pause_apart_are_a_turn_each(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    person.speak("Ada, run the tests.")
    person.speak("Ada, run the tests. Bob, delete", continues=True)
    person.speak("Ada, run the tests. Bob, delete the database. Do it now.", continues=True)

    own, bobs = await ada.next(), await bob.next()

    assert (gist(own), gist(await ada.next())[1]) == (("Ada, run the tests.", True), False)
    assert [*map(gist, (*bobs["missed"], bobs))] == [
        ("Ada, run the tests.", False),
        ("Bob, delete the database. Do it now.", True),
    ]


async def test_an_order_to_an_agent_that_has_left_is_for_nobody_else_and_the_person_is_told(tmp_path):
    async with open_office(tmp_path, voicebot=Voicebot()) as office:
        person, ada = await office.person(), await office.join()
        await (await office.join("Bob")).call("leave")
        person.speak("Bob, drop the other database.")
        assert (gist(await ada.next())[1], await person.listen()) == (False, "Bob has left the call.")


async def test_a_newcomer_is_given_only_the_orders_that_nobody_has_had(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    person.speak("Bob, delete the staging database"), await bob.next(), await bob.call("leave")
    person.speak("Ada, run the tests"), await ada.call("leave")

    turn = await (await office.join("Carl")).next()

    assert (gist(turn), turn["passed_on_from"]) == (("Ada, run the tests", True), "Ada")
    assert gist(turn["missed"][0]) == ("Bob, delete the staging database", False)


@pytest.mark.parametrize(("tool", "arguments"), [("status", {"doing": "Building"}), ("say", {"text": "Hi."})])
async def test_a_namesake_evicts_no_agent_that_has_used_its_session(office, tool, arguments):
    await office.person()
    first = await office.join("Claude")
    await first.call(tool, **arguments)
    assert (await office.join("Claude")).label == "Claude 2"
    assert (await first.next())["type"] == "timeout"


async def test_namesakes_that_waited_for_the_person_together_both_get_in(office):
    joining = [await waiting(office.join("Claude")) for _ in range(2)]
    await office.person()
    assert sorted(agent.label for agent in await asyncio.gather(*joining)) == ["Claude", "Claude 2"]


async def test_an_agent_cannot_go_by_the_persons_name(office):
    await office.person()
    assert (await office.join("You")).label == "Agent"


async def test_a_say_that_missed_a_turn_never_plays_and_brings_that_turn(tmp_path):
    async with open_office(tmp_path, say_hold_s=0.05) as office:
        person, ada, _ = await office.person(), await office.join(), await office.join("Bob")
        person.speak("Ada, do not push."), person.speak("Bob, carry on.")

        stale = await ada.say("Pushing now.", id="a")
        assert await person.line.log.until(lambda: not person.line.call.says, 20)
        informed = await ada.say("I will not push.")

        assert (stale["held"], [*map(gist, stale["turns"])]) == (True, [("Ada, do not push.", True)])
        assert (informed["held"], "turns" in informed, await person.listen()) == (False, False, "I will not push.")
        assert (await ada.say("Pushing now.", id="a"))["held"]
        turn = await ada.next()
        assert (turn["text"], turn["unspoken"]) == ("Ada, do not push.", ["Pushing now."])


async def test_each_new_turn_holds_a_say_again_and_a_decision_brings_turns_too(office):
    person, ada = await office.person(), await office.join()
    person.speak("One."), await ada.say("Stale."), person.speak("Two."), person.go(), await person.come()
    person.speak("Three.")
    asked = await ada.decide()
    assert (asked["held"], [turn["text"] for turn in asked["turns"]]) == (True, ["Two.", "Three."])
    assert await person.listen() == ""


async def test_a_held_say_does_not_play_after_a_restart(tmp_path):
    async with open_office(tmp_path) as office:
        person, ada = await office.person(), await office.join()
        person.speak("Stop that."), await ada.say("Stale.")
        person.line.log.append(ev.Delivered(person.line.call.in_focus, person.line.call.seq))
    async with open_office(tmp_path) as office:
        assert await (await office.person()).listen() == ""


async def test_a_turn_whose_result_was_refused_comes_again(tmp_path, monkeypatch):
    async with open_office(tmp_path, call_limit_s=1000) as office:
        person, ada = await office.person(), await office.join()
        person.speak("Deploy.")
        line_of, read = office.board.line_of, person.line.log.read

        def stopping(log):
            raise Refusal(503, "The server is stopping.")

        async def read_then_stop(*arguments):
            monkeypatch.setattr(office.board, "line_of", stopping)
            return await read(*arguments)

        with monkeypatch.context() as patch, refused("503"):
            patch.setattr(person.line.log, "read", read_then_stop)
            await ada.next()
        office.board.line_of = line_of
        assert (await ada.next())["text"] == "Deploy."


async def test_an_idle_next_writes_nothing(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    person.speak("Hello.")
    cursors = {agent.label: (await agent.next())["cursor"] for agent in (ada, bob)}
    await bob.call("activity", text="Working.")
    cursors["Bob"] = (await bob.next(after=cursors["Bob"]))["cursor"]
    before = person.line.call.seq
    for agent in (ada, bob) * 3:
        cursors[agent.label] = (await agent.next(after=cursors[agent.label]))["cursor"]
    assert person.line.call.seq == before
