"""A full server, floods from inside a call, and requests that are too large."""

import asyncio
import json
import time
from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import aiohttp
import pytest
from mcp import MCPError

from sayline.signaling.access import rate_limits
from sayline.signaling.access.rate_limits import Allowance
from sayline.signaling.agents import joining
from sayline.signaling.http.app import MAX_BODY_BYTES
from sayline.signaling.line.connections import MAX_OFFERS
from sayline.signaling.line.people import MAX_PAGES
from sayline.signaling.line.switchboard import MAX_WAITING_JOINS
from sayline.signaling.refusal import Refusal
from tests.signaling.office import KEY, LIMITS, refused, waiting
from tests.virtual_time import VirtualTime


@pytest.fixture
def frozen(monkeypatch):
    """No allowance grows back."""
    monkeypatch.setattr(rate_limits, "time", SimpleNamespace(monotonic=lambda: 0.0))


async def new_call(office):
    call = await office.tool("create_call")
    person = await office.person(call["room"])
    return call, person, await office.join(key=None, invite_url=call["operator_invite_url"])


async def goes_on(person, agent):
    person.type("Still there?")
    assert (await agent.next())["text"] == "Still there?"
    await agent.next()
    await agent.say("Still here.")
    return await person.listen() == "Still here."


async def test_a_full_server_refuses_new_calls_and_serves_the_running_ones(office):
    _, person, ada = await new_call(office)
    tries = await asyncio.gather(*(office.tool("create_call") for _ in range(20)), return_exceptions=True)

    assert sorted(getattr(each, "code", 0) for each in tries) == [0] * (LIMITS.max_calls - 1) + [429] * 18
    assert await goes_on(person, ada)
    assert await goes_on(await office.person(), await office.join())
    await person.line.hang_up()
    assert await office.tool("create_call")


async def test_only_so_many_joins_wait_for_one_call(office):
    call = await office.tool("create_call")
    invite = call["operator_invite_url"]
    joins = [asyncio.ensure_future(office.tool("join", invite_url=invite)) for _ in range(MAX_WAITING_JOINS + 1)]
    (first,), rest = await asyncio.wait(joins, return_when=asyncio.FIRST_COMPLETED)
    with refused("429 16 joins"):
        first.result()
    assert (await office.tool("join", timeout=0))["status"] == "waiting_for_human"

    office.board.expire(await office.board.line(call["room"]), time.time() + LIMITS.unopened_s + 1)
    assert {error.code for error in await asyncio.gather(*rest, return_exceptions=True)} == {410}


async def test_only_so_many_pages_have_one_call_open(office):
    async with AsyncExitStack() as stack:
        for _ in range(MAX_PAGES):
            await stack.enter_async_context(office.socket())
        with pytest.raises(aiohttp.WSServerHandshakeError, match="429"):
            await office.socket()


async def test_offers_that_never_connect_give_way_to_newer_ones_and_leave_the_person(office):
    person = await office.person()
    connections, silent = person.line._people.connections, SimpleNamespace(run=lambda *_: asyncio.Future())
    names = [connections.connect(silent) for _ in range(10)]
    assert connections.person == person.connection
    assert [name for name in names if connections.disconnect(name)] == names[-MAX_OFFERS:]


async def test_leave_does_not_wait_for_ever_on_a_goodbye(office, monkeypatch):
    person, ada = await office.person(), await office.join()
    monkeypatch.setattr(joining, "MAX_WAIT_S", 1.05)
    assert (await ada.call("leave", say="Nobody plays this."))["ok"] and not person.line.call.agents


def test_an_allowance_slows_a_flood_to_its_rate_and_refuses_what_would_wait_too_long():
    async def scene():
        calls, began = Allowance("tool calls", burst=10, per_s=2), time.monotonic()
        for _ in range(30):
            await calls.pace("flooded")
        assert time.monotonic() - began == pytest.approx(10, abs=0.1)
        assert calls.take("another") == 0
        at_once = await asyncio.gather(*(calls.pace("flooded") for _ in range(30)), return_exceptions=True)
        assert [isinstance(each, Refusal) for each in at_once] == [False] * 10 + [True] * 20
        await asyncio.sleep(60)
        assert calls.take("a third") == 0 and [*calls._whole_at] == ["a third"]

    with closing(VirtualTime()) as clock:
        clock.run(scene())


async def test_a_flood_of_tool_calls_is_refused_in_its_own_call_only(office, frozen):
    (_, _, flooder), (_, person, ada) = await new_call(office), await new_call(office)
    for _ in range(3):
        with refused("422"):
            await flooder.call("activity", text="x" * 2_000_000)
    with refused("429 This call gets too many tool calls"):
        await flooder.call("activity", text="x" * 2_000_000)
    assert await goes_on(person, ada)
    assert await office.tool("activity", session=flooder.session, text="The owner's agent is not held up.")


async def test_long_texts_use_up_an_allowance_sooner(office, frozen):
    call, _, flooder = await new_call(office)
    async with office.socket(call["room"]) as page:
        for _ in range(8):
            await page.send_json({"type": "typed", "text": "word " * 799 + "words"})
        while "error" not in await page.receive_json():
            pass
    assert len((await flooder.next())["missed"]) == 5
    for _ in range(28):
        with refused("422"):
            await flooder.say("x" * 2001)
    with refused("422"):
        await (await waiting(flooder.say("x" * 2001)))


async def test_a_flood_of_joins_is_slowed_in_its_own_call_only(office, frozen):
    call, _, _ = await new_call(office)
    for _ in range(49):
        await office.join(key=None, invite_url=call["operator_invite_url"])
    slowed = await waiting(office.join(key=None, invite_url=call["operator_invite_url"]))
    assert await goes_on(*(await new_call(office))[1:]) and await slowed


async def test_a_flood_of_offers_is_refused_in_its_own_call_only(office, frozen):
    async def offer(room):
        whip = f"/r/{room}/whip?invite={office.board.access.invite(room, 'person')}"
        return await office.http.post(whip, data="v=0", headers={"Content-Type": "application/sdp"})

    call, person, ada = await new_call(office)
    answers = [await offer(call["room"]) for _ in range(31)]
    assert [answer.status for answer in answers] == [400] * 30 + [429] and answers[-1].headers["Retry-After"] == "1"
    assert (await offer("n1-home")).status == 400
    assert await goes_on(person, ada)


async def test_a_flood_of_typing_is_refused_and_hanging_up_still_works(office, frozen):
    (call, _, flooded), (_, person, ada) = await new_call(office), await new_call(office)
    async with office.socket(call["room"]) as page:
        for number in range(100):
            await page.send_json({"type": "typed", "text": f"Line {number}."})
        await page.send_json({"type": "hang_up"})
        errors = [message for message in [each.json() async for each in page] if "error" in message]
    assert len(errors) == 40 and "too many messages" in errors[0]["error"]
    assert (await flooded.next())["text"] == "Line 59."
    assert await goes_on(person, ada)


def say(text_as_json):
    request = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "say", "arguments": {"text": 0}}}
    return json.dumps(request).encode().replace(b" 0}", b" " + text_as_json + b"}")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (say(b'"cut \\ud83d"'), 200, "422 text: it has half of a surrogate pair"),
        (say(b'"caf\xe9"'), 200, "not UTF-8"),
        (say(b"[" * 300 + b"]" * 300), 200, "422 text: it is nested over 64 deep"),
        (say(b"[" + b"0," * 50_000 + b"0]"), 200, "422 text: it has over 40000 values"),
        (say(b"[" * 500_000 + b"]" * 500_000), 422, "nested over 64 deep"),
        (say(b"[" + b"[]," * 500_000 + b"0]"), 413, "commas"),
        (say(b'"' + b"x" * MAX_BODY_BYTES + b'"'), 413, "413 The request's size is over 2097152 bytes"),
        (b"\xef\xbb\xbf" + say(b'"A byte order mark does no harm."'), 200, "422 session: Field required"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore:Sending a large body")
async def test_a_body_past_a_limit_is_refused_with_its_cause(office, body, status, cause):
    response = await office.http.post("/mcp", data=body)
    assert response.status == status and cause in await response.text()


@pytest.mark.filterwarnings("ignore:Sending a large body")
async def test_the_hooks_and_the_socket_refuse_deep_and_large_input_too(office):
    deep, owner = "[" * 30_000 + "]" * 30_000, {"Authorization": f"Bearer {KEY}"}
    for body, status in ((f'{{"sessions": [], "tool": "x", "input": {{"a": {deep}}}}}', 422), (deep * 40, 413)):
        assert (await office.http.post("/hooks/permission", data=body, headers=owner)).status == status
    async with office.socket() as page:
        await page.send_str(f'{{"type": "stage_message", "payload": {deep}}}')
        while "error" not in await page.receive_json():
            pass
        await page.send_str(deep * 2)
        async for _ in page:
            pass
        assert page.close_code == aiohttp.WSCloseCode.MESSAGE_TOO_BIG


async def test_the_official_client_is_told_why_its_request_is_too_large(office):
    async with office.client() as tools:
        with pytest.raises(MCPError, match="413 The request's size is over"):
            await tools.call("show", session="any", image="x" * MAX_BODY_BYTES)
        assert await tools.call("create_call")


async def test_a_body_is_refused_by_its_stated_length_before_it_comes_and_by_its_real_one(office):
    reader, writer = await asyncio.open_connection("127.0.0.1", office.url.rpartition(":")[2])
    with closing(writer):
        writer.write(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
        assert b" 413 " in await reader.readline()

    async def chunks():
        for _ in range(3):
            yield b" " * 1_000_000

    response = await office.http.post("/mcp", data=chunks())
    assert response.status == 413 and "2097152" in await response.text()
