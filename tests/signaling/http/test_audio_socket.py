from contextlib import asynccontextmanager

import aiohttp
import pytest

from sayline.signaling.line.connections import MAX_LISTENERS


def address(office, role="person"):
    return f"/r/n1-home/audio?invite={office.board.access.invite('n1-home', role)}"


@asynccontextmanager
async def named(office, query=""):
    async with office.http.ws_connect(address(office) + query) as socket:
        yield socket, (await socket.receive_json())["connection"]


async def connect(socket):
    await socket.send_str("0")
    await socket.receive_bytes()


async def last_words(socket):
    return [message.json() async for message in socket if message.type is aiohttp.WSMsgType.TEXT]


async def test_it_takes_over_and_is_taken_over_unnoticed_and_a_close_is_noticed(office):
    await office.person()
    agent = await office.join()
    async with named(office) as (socket, name):
        await connect(socket)
        assert (await office.page())["connection"] == name
        await office.person()
        assert await last_words(socket) == []
    async with named(office) as (socket, name):
        await connect(socket)
        assert await agent.types() == []

    assert (await agent.next(timeout=30))["type"] == "human_left"


async def test_it_gives_way_to_a_connection_that_was_quicker(office):
    async with named(office) as (socket, _):
        person = await office.person()
        await socket.send_str("0")
        assert await last_words(socket) == []
    assert (await office.page())["connection"] == person.connection


async def test_a_listener_is_not_the_person_and_one_too_many_is_told_why(office):
    for _ in range(MAX_LISTENERS - 1):
        await office.person(only_listens=True)
    async with named(office, "&listen") as (socket, _):
        await connect(socket)
        assert (await office.page())["connection"] is None
        async with office.http.ws_connect(address(office) + "&listen") as refused:
            assert "listeners, the limit" in (await refused.receive_json())["error"]


@pytest.mark.parametrize(("role", "origin"), [("operator", None), ("person", "http://other.test"), ("person", "null")])
async def test_it_needs_the_persons_invite_and_our_own_origin(office, role, origin):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await office.http.ws_connect(address(office, role), origin=origin)


@pytest.mark.parametrize(("size", "code"), [(100, 1008), (5000, 1009)])
async def test_a_frame_of_the_wrong_size_closes_it(office, size, code):
    async with named(office) as (socket, _):
        await connect(socket)
        await socket.send_bytes(bytes(size))
        await last_words(socket)
        assert socket.close_code == code
    assert (await office.page())["connection"] is None
