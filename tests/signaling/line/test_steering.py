"""The voicebot's own conversation, and the tools that steer it."""

import asyncio

import pytest

from sayline.pipeline.voicebot.mind import MindError
from sayline.signaling.line import conversing
from tests.pipeline.fakes import FakeMind
from tests.signaling.office import open_office, refused, waiting

REPLY = "Aa bb cc. Dd ee."
TOOLS = [
    ("conversation", {"action": "status"}),
    ("set", {"context": "a"}),
    ("inject", {"role": "user", "message": "a"}),
    ("html", {}),
    ("postMessageToHtml", {"payload": 1}),
    ("voice", {"paragraphs": ["a"]}),
    ("next", {}),
]


@pytest.fixture
def mind(monkeypatch):
    monkeypatch.setattr(conversing, "GREET_AFTER_S", 1000)
    return FakeMind()


async def heard(person, seconds=3.0):
    person.frames.clear()
    return await person.listen(seconds)


async def types(office, **arguments):
    return [event["type"] for event in await office.events(**arguments)]


async def status(office):
    return await office.tool("conversation", action="status")


@pytest.mark.parametrize(("tool", "arguments"), TOOLS)
async def test_steering_is_for_the_owner_alone(office, tool, arguments):
    with refused("401"):
        await office.tool(tool, key=None, **arguments)


async def test_a_turn_gets_a_reply_and_the_steering_agent_sees_it_all(office, mind):
    assert await office.tool("set", context="It is red.", topics="", personality=" Calm. ") == {
        "ok": True,
        "staged": True,
    }
    watching = await waiting(office.tool("next"))
    person = await office.person()
    assert (await watching)["events"][0] == {"type": "conversation.started"}

    person.speak("Which colour?")
    assert (await status(office))["responseInFlight"]

    assert await heard(person) == REPLY
    brief, history = mind.asked[0]
    assert (brief.context, brief.personality, history) == ("It is red.", "Calm.", [("user", "Which colour?")])
    assert (await office.events())[1:] == [
        {"type": "agent.activate"},
        {"type": "transcript.item", "role": "user", "text": "Which colour?"},
        {"type": "transcript.item", "role": "assistant", "text": REPLY},
    ]
    now = await status(office)
    assert (now["conversation"], now["realtimeConnected"], now["responseInFlight"]) == ("active", True, False)
    assert "colour" not in str(now) and now["page_url"] == office.board.access.link("n1-home", "person")
    assert mind.prepared[-1][1][-1].text == REPLY


@pytest.mark.parametrize(("small", "words"), [(True, "very small built in model"), (False, "Talk to me")])
async def test_it_greets_once_a_visit_and_the_model_never_sees_that(office, mind, monkeypatch, small, words):
    monkeypatch.setattr(conversing, "GREET_AFTER_S", 0)
    mind.small = small
    person = await office.person()
    greeting = (await heard(person, 8)).replace("-", " ")
    assert words in greeting and "tell your agent" in greeting
    person.speak("Hello."), await heard(person), person.go(), await person.come()
    assert (await heard(person), mind.asked[0][1]) == ("", [("user", "Hello.")])


async def test_the_model_is_warmed_when_the_home_page_opens_and_let_go_when_it_closes(office, mind):
    async with office.socket() as socket:
        await socket.receive_json()
        assert (mind.chats, len(mind.prepared)) == (1, 1)
    await (await office.board.line("n1-home")).log.until(lambda: mind.chats == 0)


async def test_an_interruption_cancels_the_reply_and_the_history_has_only_what_was_heard(office, mind):
    person = await office.person()
    mind.script = ["Aa bb cc dd ee.", asyncio.Event(), "Never."]
    person.speak("One.")
    while not (await person.listen(0.02)).endswith("cc"):
        pass
    mind.script = ["Ff."]

    person.speak("Two.")

    assert await heard(person) == "Ff."
    assert (mind.writing, mind.asked[1][1]) == (0, [("user", "One."), ("assistant", "Aa bb"), ("user", "Two.")])


@pytest.mark.parametrize("heard_s", [0, 0.2])
async def test_stop_ends_the_reply_and_gets_none(office, mind, heard_s):
    person = await office.person()
    mind.script = [asyncio.Event()] if not heard_s else ["Aa bb cc dd.", asyncio.Event()]
    person.speak("One."), await person.listen(heard_s or 0.1), person.speak("Stop.")
    assert (await heard(person), mind.writing, len(mind.asked)) == ("", 0, 1)


async def test_a_continued_turn_replaces_the_last(office, mind):
    person = await office.person()
    person.speak("One."), await person.listen(0.2), person.speak("One and two.", continues=True), await heard(person)
    assert mind.asked[-1][1] == [("user", "One and two.")]


@pytest.mark.parametrize("end", ["reset", "stay away", "close", "hang up"])
async def test_each_end_clears_the_blocks_and_the_history(office, mind, end, monkeypatch):
    monkeypatch.setattr(conversing, "RETURN_WITHIN_S" if end == "stay away" else "RELOAD_WITHIN_S", 0.05)
    person = await office.person()
    assert not (await office.tool("set", context="It is red.", instructions="Be brief."))["staged"]
    person.speak("One."), await heard(person), await office.events()

    if end == "reset":
        await office.tool("conversation", action="reset")
        assert person.line.live.connection == person.connection
    else:
        if end == "close":
            await office.http.delete(f"/r/n1-home/whip/{person.connection}")
        else:
            person.go() if end == "stay away" else await person.line.hang_up()
        assert await person.line.log.until(lambda: person.line.call.steering.state == "idle", 4)
        await person.come()

    events = await office.events()
    assert [event["type"].split(".")[1] for event in events] == ["deactivate", "ended", "started", "activate"]
    assert events[0]["cleared"]
    person.speak("Repeat that."), await heard(person)
    brief, history = mind.asked[-1]
    assert (brief.context, brief.instructions, len(history), len(mind.asked)) == ("", "", 1, 2)
    assert (await office.tool("next", timeout=0))["events"][:2] == events[2:]


async def test_a_cut_in_the_network_keeps_the_brief_and_the_history(office, mind):
    person = await office.person()
    await office.tool("set", context="It is red.")
    person.speak("One."), await heard(person), await office.events()
    person.go(), await person.come()
    assert await office.events() == []
    person.speak("Two."), await heard(person)
    brief, history = mind.asked[-1]
    assert (brief.context, len(history)) == ("It is red.", 3)


async def test_no_absence_turns_a_paused_microphone_back_on(office, monkeypatch):
    monkeypatch.setattr(conversing, "RETURN_WITHIN_S", 0)
    person = await office.person()
    await office.tool("conversation", action="pause")
    person.go(), await asyncio.sleep(0.05), await person.come()
    assert (await office.page())["paused"]


async def test_what_is_set_while_they_are_away_is_for_the_next_conversation_if_they_stay_away(office, monkeypatch):
    monkeypatch.setattr(conversing, "RETURN_WITHIN_S", 0.3)
    person = await office.person()
    await office.tool("set", context="Old.")
    person.go()
    assert (await office.tool("set", personality="Calm."))["staged"]
    assert await person.line.log.until(lambda: person.line.call.steering.state == "idle", 20)
    assert person.line.call.steering.blocks == {"personality": "Calm."}


async def test_a_block_replaces_only_itself_and_topics_are_raised_aloud(office, mind):
    person = await office.person()
    await office.tool("set", context="Old.", personality="Calm.", instructions="A guide.")
    await office.tool("set", context="New.", personality="")
    assert await heard(person) == ""

    await office.tool("set", topics=["The trip", "The weather"])

    assert await heard(person) == REPLY
    brief, ((role, text),) = mind.asked[0]
    assert (brief.context, brief.personality, brief.instructions) == ("New.", "", "A guide.")
    assert role == "system" and text.endswith("The trip\nThe weather")


async def test_a_brief_past_its_limit_leaves_the_last_one(office):
    await office.tool("set", instructions="a" * 60, personality="b" * 40, context="c" * 20_000)
    for cause, blocks in (
        ("topics: too many", {"topics": "c"}),
        ("context: .*20000", {"context": "c" * 20_001}),
        ("context: give it", {}),
        ("room: ", {"context": "a", "room": "n1-none"}),
    ):
        with refused(f"422 (?:{cause})"):
            await office.tool("set", **blocks)
    assert (await office.board.line("n1-home")).call.steering.blocks.keys() == {
        "instructions",
        "personality",
        "context",
    }


@pytest.mark.parametrize(
    ("role", "trigger", "replies"),
    [
        ("user", None, True),
        ("user", False, False),
        ("system", None, False),
        ("system", True, True),
        ("assistant", True, False),
    ],
)
async def test_an_injected_line_is_history_and_never_a_turn(office, mind, role, trigger, replies):
    person = await office.person()
    result = await office.tool("inject", role=role, message="Ping.", source="ci", triggerResponse=trigger)
    assert (result["responding"], await heard(person)) == (replies, REPLY * replies)
    person.speak("Hello."), await heard(person)
    assert mind.asked[-1][1][0] == (role, "Ping.")
    turn = await (await office.join()).next()
    assert (turn["text"], "missed" in turn, "Ping." in str(await office.events())) == ("Hello.", False, False)


async def test_an_injected_line_waits_for_the_running_reply_and_decides_nothing(office, mind):
    person = await office.person()
    person.speak("One."), await person.listen(0.1)
    await office.tool("inject", role="user", message="Two.")
    assert await person.listen(4) == f"{REPLY} {REPLY}"
    assert mind.asked[1][1] == [("user", "One."), ("assistant", REPLY), ("user", "Two.")]

    ada = await office.join()
    await ada.next(), await ada.decide(), await person.listen()
    assert not (await office.tool("inject", role="user", message="Yes."))["responding"]
    assert await ada.types() == []


async def test_pause_stops_the_microphone_and_the_voice(office, mind):
    for tool, arguments in (("conversation", {"action": "pause"}), TOOLS[2]):
        with refused("409"):
            await office.tool(tool, **arguments)
    person = await office.person()
    person.speak("One."), await person.listen(0.14), await office.events()

    await office.tool("conversation", action="pause"), await office.tool("conversation", action="pause")

    person.make_noise()
    assert (await heard(person), person.line.live.hearing) == ("", None)
    assert ((await status(office))["conversation"], (await office.page())["paused"]) == ("paused", True)
    await office.tool("conversation", action="resume")
    assert await heard(person) == REPLY
    assert (await types(office))[:2] == ["conversation.paused", "conversation.resumed"]
    person.make_noise()
    assert person.line.live.hearing == ""


async def test_an_agent_takes_over_with_what_was_said_and_hands_back_when_it_leaves(office, mind):
    person = await office.person()
    person.speak("One."), await heard(person), person.speak("Two."), await office.events()

    ada = await office.join()

    turn = await ada.next()
    assert (turn["text"], turn["agent_said"], await heard(person)) == ("Two.", ["Aa bb cc.", "Dd ee."], "")
    assert await office.events() == [{"type": "agent.deactivate", "cleared": False}]
    person.speak("Three.")
    assert (await heard(person), turn["missed"][0]["voicebot_answer"]) == ("", REPLY)
    await ada.call("leave")
    assert (await heard(person), mind.asked[-1][1][-1]) == (REPLY, ("user", "Three."))


async def test_what_was_reset_or_raised_does_not_come_back_around_an_agent(office, mind):
    person = await office.person()
    person.speak("One."), await heard(person), await office.tool("conversation", action="reset")
    await office.tool("set", topics="Lunch"), await heard(person)
    ada = await office.join()
    assert await ada.types() == []
    await ada.call("leave")
    assert await heard(person) == ""


async def test_a_created_call_is_the_voicebots_only_once_it_is_steered(office, mind):
    room = (await office.tool("create_call"))["room"]
    person = await office.person(room)
    await office.tool("conversation", action="status", room=room), person.speak("One.")
    assert await heard(person) == ""
    await office.tool("set", context="A fact.", room=f" {room.upper()}."), person.speak("Two.")
    assert await heard(person) == REPLY
    await person.line.hang_up()
    office.cursor = "0"
    assert (await types(office, room=room))[-1] == "conversation.ended"
    with refused("410"):
        await office.events(room=room)


@pytest.mark.parametrize(
    ("script", "said"), [([MindError("It is down.")], ""), (["Aa.", MindError("It is down.")], "Aa. "), ([], "")]
)
async def test_a_failed_reply_is_an_event_and_a_spoken_apology(office, mind, script, said):
    person, mind.script = await office.person(), script
    person.speak("One.")
    assert (await heard(person)).startswith(f"{said}Sorry, my language model did not answer.")
    assert "conversation.error" in await types(office)
    mind.script = ["Bb."]
    person.speak("Two.")
    assert await heard(person) == "Bb." and "Sorry" not in str(mind.asked)


async def test_a_restart_keeps_the_conversation_its_pause_and_what_was_staged(tmp_path, mind):
    async with open_office(tmp_path, mind=mind) as office:
        room = (await office.tool("create_call"))["room"]
        (
            await office.person(),
            await office.tool("set", context="Home."),
            await office.tool("set", context="Kept.", room=room),
            await office.tool("conversation", action="pause"),
        )
    async with open_office(tmp_path, mind=mind) as office:
        people = await office.person(), await office.person(room)
        await office.tool("voice", paragraphs=["Hush."])
        assert await people[0].listen(0.5) == ""
        await office.tool("conversation", action="resume")
        assert await people[0].listen(0.5) == "Hush."
        for person in people:
            person.speak("One."), await heard(person)
    assert [brief.context for brief, _ in mind.asked] == ["Home.", "Kept."]


async def test_with_no_model_the_tools_that_need_one_say_so(tmp_path):
    async with open_office(tmp_path) as office:
        for tool, arguments in (*TOOLS[1:3], ("create_call", {"mode": "live_paraphrase"})):
            with refused("422 .*--llm false"):
                await office.tool(tool, **arguments)


@pytest.fixture
async def reworded(office):
    call = await office.tool("create_call", mode=" Live_Paraphrase")
    return await office.person(call["room"]), await office.join(invite_url=call["operator_invite_url"])


async def test_live_paraphrase_rewords_each_say_in_its_place(reworded, mind):
    person, ada = reworded
    mind.script = [written := asyncio.Event(), "Well, the build has finished."]
    said = await ada.say("Build finished.")
    await ada.decide("Go?")
    assert (said["mode"], said["verbatim"], await heard(person, 0.5)) == ("live_paraphrase", False, "")

    written.set()

    assert await heard(person) == "Well, the build has finished. Decision one: Go?"
    assert (await ada.next())["say_status"][0]["spoken_chars"] == len("Build finished.")


@pytest.mark.parametrize(
    "script", [["4 tests failed."], ["3 tests did not fail."], ["Did 3 tests fail?"], [MindError("Down.")], []]
)
async def test_a_rewording_that_may_change_the_meaning_is_not_used(reworded, mind, script):
    (person, ada), mind.script = reworded, script
    await ada.say("3 tests failed.")
    assert await heard(person) == "three tests failed."


async def test_a_reworded_say_comes_back_in_the_agents_own_words(reworded, mind):
    person, ada = reworded
    mind.script = ["So now alpha and bravo and charlie and delta."]
    await ada.say("alpha bravo charlie delta"), await person.listen(0.6)
    mind.script = [asyncio.Event()]
    await ada.say("Later."), person.speak("Never mind.")
    assert ((await ada.next())["unspoken"], mind.writing) == (["charlie delta", "Later."], 0)


async def test_a_model_that_is_not_ready_is_excused_and_its_answer_still_comes(office, mind, monkeypatch):
    monkeypatch.setattr(conversing, "NOT_READY_AFTER_S", 0.05)
    mind.script = [loaded := asyncio.Event(), "Aa bb cc."]
    person = await office.person()
    person.type("Hello?")
    await asyncio.sleep(0.2)
    assert (await heard(person, 12)).startswith("One moment.")
    loaded.set()
    assert await heard(person) == "Aa bb cc."
