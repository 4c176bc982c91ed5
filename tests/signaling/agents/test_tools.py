import asyncio
import re
import time

import pytest

from tests.signaling.office import KEY, open_office, refused, waiting


async def test_a_whole_call_on_the_official_client(office):
    async with office.client() as tools:
        created = await tools.call("create_call", lang=" de-DE ", vocabulary=["Zod"])
        assert created["share_text"].endswith("\n" + created["human_url"]) and "Browser" in created["share_text"]
        assert (created["reachable"], created["expires_in"], created["room"][:3]) == ("this machine", 1800, "n1-")

        joining = await waiting(tools.call("join", invite_url=created["operator_invite_url"], name="Ada"))
        person = await office.person(created["room"])
        joined = await joining
        session = joined["session"]
        assert (joined["label"], joined["lang"], joined["humans_present"], session[:3]) == ("Ada", "de", 1, "n1-")
        assert await person.listen() == "Hallo, hier ist Ada. Ich höre zu."

        listening = await waiting(tools.call("next", session=session))
        person.type("Wie geht es?")
        turn = await listening
        assert (turn["type"], turn["text"], turn["addressed_to_you"]) == ("user", "Wie geht es?", True)

        said = await tools.call("say", session=session, text="Sehr gut.")
        assert (await person.listen()).endswith("Sehr gut.")
        await person.line.hang_up()
        ended = await tools.call("next", session=session, after=turn["cursor"])
        assert (ended["type"], ended["detail"]) == ("ended", "hung_up")
        (receipt,) = ended["say_status"]
        assert (receipt["seq"], receipt["state"], receipt["spoken_chars"]) == (said["seq"], "spoken", 9)

    with refused("410"):
        async with office.client() as tools:
            await tools.call("next", session=session)
    with refused("410"):
        await office.join(invite_url=created["operator_invite_url"])


async def test_the_tool_descriptions_name_every_event_that_needs_an_action(office):
    async with office.http.post("/mcp", data='{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}') as response:
        tools = {tool["name"]: tool["description"] for tool in (await response.json())["result"]["tools"]}
    brain = ["create_call", "join", "next", "say", "status", "activity", "show", "decide", "leave"]
    assert list(tools) == [*brain, "conversation", "set", "inject", "html", "postMessageToHtml", "voice"]
    events = ("user", "revise", "superseded", "ended", "decision", "status_request", "operator")
    assert all(f"`{name}`" in tools["next"] for name in events)


@pytest.mark.parametrize("tool", ["create_call", "join"])
@pytest.mark.parametrize(("key", "cause"), [(None, "missing"), ("nope", "wrong"), ("nöpe", "wrong")])
async def test_owner_tools_need_the_key(office, tool, key, cause):
    with refused(f"401 The owner key is {cause}"):
        await office.tool(tool, key=key)


async def test_only_the_right_invite_joins_and_only_the_owner_sees_the_persons_link(office):
    call, other = await office.tool("create_call"), await office.tool("create_call")
    link = call["operator_invite_url"]
    for wrong in (
        link.partition("?")[0],
        link[:-1],
        link.replace(call["room"], other["room"]),
        call["human_url"],
        "hi",
    ):
        with refused("403"):
            await office.tool("join", key=None, invite_url=wrong)

    guest = await office.tool("join", key=None, invite_url=link, timeout=0)
    owner = await office.tool("join", invite_url=call["human_url"], timeout=0)

    assert guest.keys() == {"status", "message"} and guest["status"] == "waiting_for_human"
    assert call["human_url"] in owner["share_text"]
    await office.person(call["room"])
    assert call["human_url"] not in str(await office.tool("join", key=None, invite_url=link))


@pytest.mark.parametrize("pasted", ["{}.", " {}\r\n", "<{}>", "Join at [this]({}), please", "{}&utm=1", "upper"])
async def test_an_invite_works_as_people_paste_it(office, pasted):
    call = await office.tool("create_call")
    await office.person(call["room"])
    link = call["operator_invite_url"]
    joined = await office.tool("join", key=None, invite_url=link.upper() if pasted == "upper" else pasted.format(link))
    assert joined["status"] == "joined"


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("say", {"text": "a" * 2001}, "text: .*2000"),
        ("say", {"text": ""}, "text: .*nothing to say"),
        ("say", {"text": " 🎉👍 "}, "text: .*nothing to say"),
        ("say", {"text": "ℹ️"}, "text: .*nothing to say"),
        ("say", {}, "text: Field required"),
        ("say", {"text": "a", "mode": "shout"}, "mode: .*'urgent'"),
        ("say", {"txt": "a"}, ".*txt: no such argument, only session, text"),
        ("next", {"timeout": 51}, "timeout: .*50"),
        ("next", {"after": "999999"}, "after: "),
        ("next", {"after": "abc"}, "after: "),
        ("leave", {"say": "🎉"}, "say: "),
        ("dance", {}, "There is no tool 'dance'"),
    ],
)
async def test_a_wrong_argument_is_named_and_the_call_goes_on(office, tool, arguments, cause):
    person, ada = await office.person(), await office.join()
    with refused(f"422 {cause}"):
        await ada.call(tool, **arguments)
    await ada.say("Still here.", mode=" Append ", id=None)
    assert await person.listen() == "Still here."


async def test_limits_on_labels_languages_calls_agents_and_says(office):
    person = await office.person()
    with refused("422 label: .*22"):
        await office.join("x" * 23)
    with refused("422 lang: .*no voice for xx"):
        await office.tool("create_call", lang="xx")
    with refused("422 lang: .*code"):
        await office.tool("create_call", lang="English")
    with refused("422 vocabulary: .*200"):
        await office.tool("create_call", vocabulary=["x"] * 201)
    for _ in range(3):
        await office.tool("create_call", vocabulary=["x" * 60] * 200)
    with refused("429 There are 3 open calls"):
        await office.tool("create_call")
    ada, _ = await office.join("x" * 22), await office.join("Bob")
    with refused("429 The call has 2 agents"):
        await office.join("Cy")
    for _ in range(4):
        await ada.say("a " * 1000)
    with refused("429 4 says wait"):
        await ada.say("One more.")
    await ada.say("Instead.", mode="overwrite")
    assert await person.listen() == "Instead."


async def test_a_label_in_use_gets_a_number_unless_its_place_is_taken_over(office):
    person, silent = await office.person(), await office.join()
    ada = await office.join("ada")
    with refused("404"):
        await silent.next()
    await ada.next()
    assert (await office.join("Ada")).label == "Ada 2"

    person.type("Unread.")
    resumed = await office.join("Ada", resume=True)

    assert (await resumed.next())["text"] == "Unread."
    with refused("404"):
        await ada.next()


async def test_an_agent_that_joins_twice_greets_once(office):
    person = await office.person()
    await office.join(greet=True), await office.join(greet=True)
    assert await person.listen() == "Hi, this is Ada. I'm listening."


async def test_the_first_agent_gets_the_turns_that_waited_for_it_and_a_second_does_not(office):
    person = await office.person()
    person.type("One."), person.go(), await person.come(), person.type("Two.")
    ada, bob = await office.join(), await office.join("Bob")

    turn = await ada.next()

    assert (turn["text"], [missed["text"] for missed in turn["missed"]]) == ("Two.", ["One."])
    assert turn["addressed_to_you"] and turn["away_s"] >= 0
    assert await bob.types() == []


async def test_turns_that_a_leaving_agent_never_read_go_to_the_next(office):
    person, ada = await office.person(), await office.join()
    person.type("Read."), await ada.next(), person.type("Unread.")
    await ada.call("leave")
    turn = await (await office.join("Bob")).next()
    assert (turn["text"], turn["addressed_to_you"], "missed" in turn) == ("Unread.", True, False)


async def test_a_turn_is_addressed_to_the_agent_last_heard(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    await bob.say("Hello."), await person.listen(), person.type("Hi.")
    assert [(await agent.next())["addressed_to_you"] for agent in (ada, bob)] == [False, True]


async def test_after_gives_a_lost_result_again(office):
    person, ada = await office.person(), await office.join()
    before = (await ada.next())["cursor"]
    person.type("Hello.")
    first = await ada.next(after=before)
    assert await ada.types() == []
    assert (await ada.next(after=before))["text"] == first["text"] == "Hello."


async def test_a_cancelled_next_keeps_the_turn(office):
    person, ada = await office.person(), await office.join()
    async with office.client() as tools:
        for listen in (lambda: ada.next(timeout=50), lambda: tools.call("next", session=ada.session)):
            (await waiting(listen())).cancel()
            await asyncio.sleep(0.3)
            person.type("Kept.")
            await asyncio.sleep(0.1)
            assert (await ada.next())["text"] == "Kept."


async def test_a_newer_next_supersedes_the_older(office):
    person, ada = await office.person(), await office.join()
    older = await waiting(ada.next(timeout=50))
    newer = await waiting(ada.next(timeout=50))
    person.type("Hello.")
    assert [(await task)["type"] for task in (older, newer)] == ["superseded", "user"]


async def test_an_answer_to_a_turn_that_was_corrected_is_never_heard(office):
    person, ada = await office.person(), await office.join()
    person.type("Delete it."), await ada.next(), person.type("No, rename it.")

    assert (await ada.say("Deleting it."))["held"]
    assert await person.listen() == ""
    turn = await ada.next()

    assert (turn["text"], turn["unspoken"]) == ("No, rename it.", ["Deleting it."])
    assert not (await ada.say("Renaming it."))["held"]
    assert await person.listen() == "Renaming it."


async def test_each_agent_gets_its_own_unspoken_text_and_nobody_a_greeting(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob", greet=True)
    await ada.say("Aa bb cc.", mode="append"), await bob.say("Dd.")
    await person.listen(0.1)
    person.type("Hang on a bit.")
    assert [(await agent.next())["unspoken"] for agent in (ada, bob)] == [["Aa bb cc."], ["Dd."]]


async def test_revise_tells_the_agent_what_was_replaced(office):
    await office.person()
    ada = await office.join()
    await ada.say("Old."), await ada.say("New.", mode="revise")
    event = await ada.next()
    assert (event["type"], event["reason"], event["unspoken"], event["new"]) == ("revise", "revised", ["Old."], "New.")


async def test_a_retried_say_is_not_queued_twice(office):
    person, ada = await office.person(), await office.join()
    first = await ada.say("Once.", id=7)
    await person.listen()
    assert await ada.say("Once.", id="7") == first
    assert await person.listen() == "Once."


@pytest.mark.parametrize("goodbye", [{}, {"say": "Bye now."}])
async def test_a_goodbye_is_heard_to_its_end_before_leave_returns(office, goodbye):
    person, ada = await office.person(), await office.join()
    await ada.say("That was all.")
    leaving = await waiting(ada.call("leave", **goodbye))
    assert await person.listen() == "That was all." + " Bye now." * bool(goodbye)
    assert await leaving == {"ok": True}
    with refused("404"):
        await ada.next()


async def test_a_person_who_drops_out_is_greeted_on_return_and_no_say_expires_meanwhile(tmp_path):
    async with open_office(tmp_path, say_expiry_s=0.1) as office:
        person, ada = await office.person(), await office.join()
        await ada.say("News."), person.go()
        bob = await office.join("Bob", greet=True)
        assert (await ada.next())["grace_s"] == 900
        assert (await ada.next(timeout=0.4))["human_away"]
        await ada.say("More.")

        await person.come()

        back = [await agent.next() for agent in (ada, bob)]
        assert [(event["greeted"], event["unspoken"]) for event in back] == [(False, []), (True, [])]
        assert await person.listen() == "News. More. Hi, this is Bob. I'm listening."


async def test_hanging_up_the_home_call_ends_its_sessions_but_not_its_room(office):
    person, old = await office.person(), await office.join()
    person.type("Last words."), await person.line.hang_up()
    assert (await office.tool("join", timeout=0))["status"] == "waiting_for_human"
    await person.come()
    new = await office.join()
    person.type("Hello again.")

    with refused("410"):
        await old.say("Hello?")
    assert [(await old.next())["type"] for _ in range(2)] == ["user", "ended"]
    with refused("410"):
        await old.next()
    assert "missed" not in await new.next()


async def test_links_sessions_and_calls_expire(office):
    unopened, left = await office.tool("create_call"), await office.tool("create_call")
    person = await office.person(left["room"])
    idle = await office.join(invite_url=left["operator_invite_url"])
    line = await office.board.line(unopened["room"])
    office.board.expire(line, time.time() + 1790), office.board.expire(person.line, time.time() + 9999)
    assert not line.call.ended and await idle.types() == []

    person.go()
    office.board.expire(line, time.time() + 1801), office.board.expire(person.line, time.time() + 601)

    with refused("410 .*expired"):
        await office.join(invite_url=unopened["operator_invite_url"])
    with refused("404"):
        await idle.next()
    patient = await office.join(invite_url=left["operator_invite_url"])
    office.board.expire(person.line, time.time() + 901)
    assert (await patient.next())["detail"] == "abandoned"


async def test_while_the_models_load_everything_says_503(tmp_path):
    async with open_office(tmp_path, ready=False) as office:
        assert (await office.http.get("/healthz")).status == 503
        for tool, arguments in (("create_call", {}), ("join", {}), ("next", {"session": "x"})):
            with refused("503"):
                await office.tool(tool, **arguments)


async def test_no_handle_is_stored(office, tmp_path):
    call = await office.tool("create_call")
    await office.person(call["room"])
    ada = await office.join(invite_url=call["operator_invite_url"])
    await ada.say("A stored say.")

    stored = b"".join(file.read_bytes() for file in tmp_path.glob("calls.db*"))

    handles = [KEY, *re.findall(r"[0-9a-f]{32}", f"{call} {ada.session}")]
    assert b"A stored say." in stored and len(set(handles)) == 4
    assert not any(handle.encode() in stored for handle in handles)
