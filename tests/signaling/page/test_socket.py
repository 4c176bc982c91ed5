"""Where a page's socket starts, and which visit its taps count for."""

import pytest
from aiohttp import WSServerHandshakeError


def socket_with(office, query):
    return office.http.ws_connect(f"/r/n1-home/socket?invite={office.board.access.invite('n1-home', 'person')}&{query}")


async def replay(socket):
    messages = [await socket.receive_json()]
    while not messages[-1]["caught_up"]:
        messages.append(await socket.receive_json())
    return messages


def told(messages, part="events"):
    return [event.get("text", event["type"]) for message in messages for event in message.get(part, ())]


async def settled(socket):
    """The errors for the taps so far. They are taken in order, so one that must fail marks their end."""
    await socket.send_json({"type": "talk_key"})
    errors = []
    while (message := await socket.receive_json()).get("tap") != "talk_key":
        errors += [message] if "error" in message else []
    return errors


async def test_a_socket_goes_on_where_the_last_stopped_also_across_the_end_of_a_visit(office):
    person = await office.person()
    person.type("Seen")
    async with office.socket() as socket:
        through = (await replay(socket))[-1]["through"]
    person.type("Last words")
    await person.line.hang_up()

    async with socket_with(office, f"after={through}") as socket:
        messages = await replay(socket)

    assert (messages[0]["resumed"], told(messages)) == (True, ["Last words", "ended"])
    async with socket_with(office, f"after={through + 1000}") as socket:
        assert (await socket.receive_json())["resumed"] is False
    with pytest.raises(WSServerHandshakeError, match="400"):
        await socket_with(office, "after=-1")


async def test_a_page_gets_the_end_of_a_long_visit_first_and_an_onlooker_only_the_replay(office):
    person = await office.person()
    turns = [f"Turn {number}" for number in range(2500)]
    for turn in turns:
        person.type(turn)

    async with office.socket() as page, socket_with(office, "onlooker") as onlooker:
        for_page, for_onlooker = await replay(page), await replay(onlooker)

    assert told(for_page[:1], "preview") == told(for_page, "preview") == turns[-500:]
    assert told(for_page) == told(for_onlooker) == turns
    assert told(for_onlooker, "preview") == []


async def test_taps_of_one_visit_do_nothing_in_the_next(office):
    old = (await office.page())["visit"]
    await (await office.person()).line.hang_up()
    person, ada = await office.person(), await office.join()

    async with office.socket() as socket:
        await socket.send_json({"type": "hang_up", "visit": old})
        await socket.send_json({"type": "typed", "text": "Drop it", "visit": old, "id": "1"})
        errors = await settled(socket)

    assert errors == [{"error": "The call that this was typed in has ended.", "tap": "typed", "id": "1"}]
    assert (person.line.call.present, await ada.types()) == (True, [])


async def test_a_message_that_comes_by_two_sockets_is_one_turn(office):
    await office.person()
    for name in "first", "first", "second":
        async with office.socket() as socket:
            await socket.send_json({"type": "typed", "text": "Again", "id": name})
            assert await settled(socket) == []

    async with office.socket() as socket:
        assert told(await replay(socket)) == ["Again", "Again"]
