"""The words that a call expects, and the correction of a turn."""

from sayline.signaling.calls import events as ev
from sayline.signaling.calls.transcript import visits
from tests.signaling.office import KEY, open_office, refused

ELSEWHERE = {"X-Forwarded-For": "192.0.2.7"}


def expected(person):
    return person.line._driver._ear.expected


async def tap(office, room="n1-home", headers=None, **message):
    """The vocabulary that the page then shows, or the error."""
    url = f"/r/{room}/socket?invite={office.board.access.invite(room, 'person')}"
    async with office.http.ws_connect(url, headers=headers) as socket:
        await socket.send_json(message), await socket.send_json({"type": "nonsense"})
        while "error" not in (answer := await socket.receive_json()):
            pass
    if answer["tap"] == message["type"]:
        return answer["error"]
    async with office.http.ws_connect(url, headers=headers) as socket:
        return (await socket.receive_json())["state"]["vocabulary"]


async def test_the_list_and_what_agents_join_with_last_for_every_call_and_through_a_restart(tmp_path):
    async with open_office(tmp_path) as office:
        created = await office.tool("create_call", vocabulary=["Zod"])
        home, other = await office.person(), await office.person(created["room"])
        await office.join(vocabulary=["Nuxt", "Astro", "yes = no"])
        await tap(office, type="vocabulary", add=" Traefik,\r\nk9s=canines;\tNuxt\n")
        shown = await tap(office, type="vocabulary", remove="Astro")
        lasting = ("Traefik", "k9s = canines", "Nuxt", "yes no")
        assert shown == {"terms": [*lasting], "fixed": [], "lasting": True}
        assert (expected(home).vocabulary, expected(other).vocabulary) == (("Ada", *lasting), ("Zod", *lasting))
    async with open_office(tmp_path) as office:
        assert expected(await office.person()).vocabulary == ("Ada", *lasting)


async def test_a_guest_neither_sees_nor_changes_the_list_of_every_call(office):
    await tap(office, type="vocabulary", add="Orbitron")
    created = await office.tool("create_call", vocabulary=["Zod"])
    home, guest = await office.person(), await office.person(created["room"])
    await office.tool("join", key=None, invite_url=created["operator_invite_url"], vocabulary=["Nuxt"])
    await tap(office, created["room"], ELSEWHERE, type="vocabulary", remove="Orbitron")
    shown = await tap(office, created["room"], ELSEWHERE, type="vocabulary", add="Astro")
    assert shown == {"terms": ["Astro", "Zod"], "fixed": [], "lasting": False}
    assert expected(guest).vocabulary == ("Astro", "Zod", "Orbitron", "Nuxt")
    assert expected(home).vocabulary == ("Orbitron",)
    assert (await tap(office, created["room"], type="vocabulary", remove="Zod"))["terms"] == ["Astro", "Orbitron"]


async def test_too_much_is_refused_whole_and_agents_crowd_out_only_each_other(office):
    await office.person(), await tap(office, type="vocabulary", add="Mine")
    assert "limit is 1000" in await tap(office, type="vocabulary", add=",".join(f"t{n}" for n in range(1000)))
    assert "too long for one term" in await tap(office, type="vocabulary", add="Fine, " + "word " * 20)
    for letter in "ab":
        await office.join(resume=True, vocabulary=[f"{letter}{n}" for n in range(150)])
    assert office.board.vocabulary.added == ("Mine", *(f"b{n}" for n in range(150)), *(f"a{n}" for n in range(50)))
    with refused("422 vocabulary"):
        await office.join(vocabulary=["x" * 61])


async def test_a_damaged_list_is_kept_and_named(tmp_path, caplog):
    (tmp_path / "vocabulary.json").write_text('{"person": ["Zod"')
    async with open_office(tmp_path) as office:
        assert (await tap(office, type="vocabulary", add="Nuxt"))["terms"] == ["Nuxt"]
    (kept,) = tmp_path.glob("vocabulary.damaged*")
    assert "Zod" in kept.read_text() and kept.name in caplog.text


async def test_a_repositorys_names_count_while_its_agent_is_in_the_call(office):
    async def join(names):
        params = {"name": "join", "arguments": {"greet": False}, "_meta": {"sayline/names": names}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        async with office.http.post("/mcp", json=request, headers={"Authorization": f"Bearer {KEY}"}) as response:
            return (await response.json())["result"]

    person = await office.person()
    assert (await join(["yes = no"]))["content"][0]["text"].startswith("422")
    session = (await join(["orbitron", "billing.py"]))["structuredContent"]["session"]
    assert (expected(person).gathered, expected(person).vocabulary) == (("orbitron", "billing.py"), ())
    await office.tool("leave", session=session)
    assert expected(person).gathered == ()


async def test_a_correction_reaches_the_agent_stops_its_stale_say_and_teaches_the_word(office):
    person, ada = await office.person(), await office.join()
    person.speak("Run my pie now.")
    seq = person.line.call.turn_seq
    await ada.next(), await ada.say("Baking it.")

    shown = await tap(office, type="correct", turn=seq, text=" Run  mypy now.\n")

    event = await ada.next()
    assert (event["type"], event["addressed_to_you"], event["unspoken"]) == ("user", True, ["Baking it."])
    assert event["text"] == 'Correction: I said "Run mypy now.", not "Run my pie now."'
    assert event["corrects"] == {"heard": "Run my pie now.", "meant": "Run mypy now."}
    assert shown["terms"] == ["mypy"] and "mypy" in expected(person).vocabulary
    (visit,) = visits(await person.line.log.read(0), "Delta")
    assert [(item.text, item.misheard) for item in visit if item.type == "turn"] == [
        ("Run mypy now.", "Run my pie now.")
    ]


async def test_an_unread_turn_comes_with_its_correction_and_both_agents_learn_of_a_wrong_name(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    person.speak("Ada, drop the table.")
    await tap(office, type="correct", turn=person.line.call.turn_seq, text="Bob, drop the table.")
    for agent in ada, bob:
        event = await agent.next()
        assert event["addressed_to_you"] and event["corrects"]["meant"] == "Bob, drop the table."
        assert [turn["text"] for turn in event["missed"]] == ["Ada, drop the table."]


async def test_a_correction_decides_nothing(office):
    person, ada = await office.person(), await office.join()
    person.speak("Guess.")
    seq = person.line.call.turn_seq
    await ada.next(), await ada.decide(), await person.listen()
    await tap(office, type="correct", turn=seq, text="Yes.")
    assert (await ada.next())["type"] == "user" and len(person.line.call.decisions.open) == 1


async def test_correcting_a_misheard_yes_opens_its_decision_again(office):
    person, ada = await office.person(), await office.join()
    asked = await ada.decide()
    await person.listen()
    person.speak("Decision 1, yes.")
    seq = person.line.call.turn_seq
    assert (await ada.next())["verdict"] == "yes"
    await tap(office, type="correct", turn=seq, text="Decision 1, no.")
    event = await ada.next()
    assert (event["id"], event["verdict"], event["corrects"]["meant"]) == (asked["id"], "other", "Decision 1, no.")
    assert [decision["state"] for decision in (await office.page())["decisions"]] == ["open"]
    assert not any(item.decision for item in visits(await person.line.log.read(0), "Delta")[0])


async def test_a_second_correction_mends_the_first_and_unlearns_only_what_that_taught(office):
    person, ada = await office.person(), await office.join()
    await tap(office, type="vocabulary", add="Nuxt")
    person.speak(heard := "Ask Shivon about next.")
    seq = person.line.call.turn_seq
    assert (await tap(office, type="correct", turn=seq, text="Ask Siobhn about Nuxt."))["terms"] == ["Siobhn", "Nuxt"]
    await ada.next()
    assert (await tap(office, type="correct", turn=seq, text=heard))["terms"] == ["Nuxt"]
    assert (await ada.next())["corrects"] == {"heard": "Ask Siobhn about Nuxt.", "meant": heard}


async def test_only_a_spoken_turn_of_this_visit_can_be_corrected(office):
    person = await office.person()
    person.speak("Spoken."), person.type("Typed.")
    seq = person.line.call.turn_seq
    for wrong in seq, 1, seq + 100:
        assert "Only a spoken turn" in await tap(office, type="correct", turn=wrong, text="Other.")
    await person.line.hang_up()
    assert "has ended" in await tap(office, type="correct", turn=seq - 1, text="Other.")
    assert sum(isinstance(entry.event, ev.Turn) for entry in await person.line.log.read(0)) == 2
