import logging
from urllib.parse import urlsplit

import aiohttp
import pytest

from sayline.benchmarks.caller import dial, whip_url
from tests.signaling.office import KEY

SDP = {"Content-Type": "application/sdp"}


def local(link):
    return urlsplit(link)._replace(scheme="", netloc="").geturl()


async def test_health_skill_and_assets(office):
    assert (await office.http.get("/healthz")).status == 200
    assert "`next`" in await (await office.http.get("/skill.md")).text()
    assert (await office.http.get("/static/main.js")).content_type == "text/javascript"
    for name in ("__init__.py", "call.html", "..%2fpyproject.toml"):
        assert (await office.http.get(f"/static/{name}")).status == 404


async def test_only_the_persons_invite_opens_the_page_the_socket_and_the_audio(office, caplog):
    caplog.set_level(logging.INFO, "sayline"), caplog.set_level(logging.INFO, "aiohttp")
    call, other = await office.tool("create_call"), await office.tool("create_call")
    page, _, invite = local(call["human_url"]).partition("?")
    wrong = ["", invite[:-1], call["operator_invite_url"].partition("?")[2], other["human_url"].partition("?")[2]]

    for query in wrong:
        for method, path in (("GET", ""), ("GET", "/socket"), ("POST", "/whip")):
            response = await office.http.request(method, f"{page}{path}?{query}", headers=SDP)
            assert response.status == 403 and "invite" in await response.text()

    response = await office.http.get(f"{page}?{invite}).")
    assert (response.status, response.headers["Referrer-Policy"]) == (200, "no-referrer")
    assert "403" in caplog.text and not any(query[7:] in caplog.text for query in [invite, *wrong[1:]])


@pytest.mark.parametrize("path", ["/mcp", "/healthz", "/r/n1-home/whip"])
@pytest.mark.parametrize(
    "header",
    [
        {"Host": "evil.example"},
        {"Host": "[::1"},
        {"Origin": "http://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
async def test_a_foreign_host_or_origin_is_refused(office, path, header):
    response = await office.http.post(path, headers=header | {"Authorization": f"Bearer {KEY}"})
    assert response.status == 403
    assert ("Host header" if "Host" in header else "another site") in await response.text()


async def test_no_cookie_is_set_or_accepted_and_an_old_one_is_dropped(office):
    invite = office.board.access.invite("n1-home", "person")
    assert "Set-Cookie" not in (await office.http.get(f"/?invite={invite}")).headers
    old = {"Cookie": f"theme=dark; sayline_7295={invite}; my_sayline_1=x", "Origin": office.url} | SDP

    for method, path in ("GET", ""), ("GET", "/socket"), ("GET", "/audio"), ("POST", "/whip"), ("POST", "/phone"):
        assert (await office.http.request(method, f"/r/n1-home{path}", headers=old)).status == 403
    bare = await office.http.get("/", headers=old)
    assert (bare.status, invite in await bare.text()) == (200, False)
    assert bare.headers.getall("Set-Cookie") == ["sayline_7295=; Max-Age=0; Path=/"]


async def test_whip_alone_makes_the_person_present_and_bad_offers_do_not_disturb_it(office):
    call = await office.tool("create_call")
    whip = local(whip_url(call["human_url"]))
    async with dial(office.url + whip) as caller:
        ada = await office.join(invite_url=call["operator_invite_url"])

        for status, cause, body, headers in (
            (400, "not SDP", b"\xff\xfe", SDP),
            (400, "audio section", b"v=0\r\n", SDP),
            (413, "size", b"v" * 70_000, SDP),
            (415, "application/sdp", b"v=0", {}),
        ):
            response = await office.http.post(whip, data=body, headers=headers)
            assert response.status == status and cause in await response.text()
        assert (await ada.next())["humans_present"] == 1

        assert [(await office.http.delete(caller.location)).status for _ in range(2)] == [200, 404]
        assert await ada.types() == ["human_left"]


async def test_the_socket_replays_the_call_refuses_nonsense_and_hangs_up(office):
    call = await office.tool("create_call")
    person = await office.person(call["room"])
    ada = await office.join(invite_url=call["operator_invite_url"])
    person.type("Earlier.")

    async with office.http.ws_connect(local(call["human_url"]).replace("?", "/socket?")) as socket:
        first = await socket.receive_json()
        assert (first["state"]["agents"][0]["label"], first["events"][-1]["text"]) == ("Ada", "Earlier.")
        for nonsense in ("{", '{"type": "typed", "text": " "}', '{"type": "language", "lang": "xx"}'):
            await socket.send_str(nonsense)
        await socket.send_json({"type": "hang_up"})
        messages = [message.json() async for message in socket if message.type is aiohttp.WSMsgType.TEXT]

    assert sum("error" in message for message in messages) == 3
    assert "ended" in [event["type"] for event in messages[-1]["events"]]
    assert [(await ada.next())["type"] for _ in range(2)] == ["user", "ended"]
    assert (await office.http.get(local(call["human_url"]))).status == 410
