"""What the WHIP routes do with a port range, STUN and TURN."""

import asyncio
import base64
import hashlib
import hmac
import re
import socket
import time
from functools import partial

import pytest
from aioice.stun import parse_message

from sayline.benchmarks.caller import Caller, dial, until, whip_url
from sayline.cli.settings import Settings
from sayline.media.webrtc import candidates
from sayline.media.webrtc.udp_ports import free_ports
from sayline.signaling.http.app import make_runner
from tests.media.webrtc.test_candidates import LOOPBACK, free_range
from tests.signaling import office as offices

SECRET = "never-sent"
FRAGMENT = {"Content-Type": "application/trickle-ice-sdpfrag"}


@pytest.fixture
def office_with(tmp_path, monkeypatch):
    def open_with(**settings):
        monkeypatch.setattr(offices, "make_runner", partial(make_runner, reach=Settings(**settings).reach))
        return offices.open_office(tmp_path)

    return open_with


@pytest.fixture
def dead_server():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{udp.getsockname()[1]}"


def route(link):
    return re.sub("http://[^/]+", "", whip_url(link))


async def offer(office, address):
    caller = Caller()
    response = await office.http.post(address, data=await caller.offer(), headers={"Content-Type": "application/sdp"})
    await response.read(), await caller.peer.close()
    return response


async def test_a_full_range_refuses_another_call_but_lets_a_running_one_be_taken_over(office_with):
    ports = free_range(2)
    async with office_with(udp_ports=f"{ports[0]}-{ports[-1]}") as office:
        first, second = [await office.tool("create_call") for _ in range(2)]
        line = await office.board.line(first["room"])
        async with dial(office.url + route(first["human_url"])):
            assert await until(lambda: line.live.connection, 20)
            refused = await offer(office, route(second["human_url"]))
            assert refused.status == 503 and "used up" in await refused.text() and "--udp-ports" in await refused.text()
            async with dial(office.url + route(first["human_url"])) as moved:
                assert await until(lambda: moved.location.endswith(f"/{line.live.connection}"), 20)
        assert await until(lambda: [*free_ports(LOOPBACK, ports)] == [*ports], 20)
        assert (await offer(office, route(second["human_url"]))).status == 201


async def test_with_nothing_set_no_server_is_named(office_with):
    async with office_with() as office:
        response = await offer(office, route((await office.tool("create_call"))["human_url"]))
        assert response.status == 201 and "Link" not in response.headers


async def test_only_the_person_gets_credentials_and_they_are_new_and_short_lived(office_with, dead_server):
    async with office_with(stun_url=dead_server, turn_url=dead_server, turn_secret=SECRET) as office:
        created, other = [await office.tool("create_call") for _ in range(2)]
        address, before, names = route(created["human_url"]), time.time(), set()
        for response in await offer(office, address), await office.http.options(address):
            stun, turn = response.headers.getall("Link")
            assert stun == f'<stun:{dead_server}>; rel="ice-server"'
            link = f'<turn:{dead_server}\\?transport=udp>; rel="ice-server"; username="(.*)"; credential="(.*)"'
            name, password = re.fullmatch(link, turn).groups()
            assert base64.b64decode(password) == hmac.new(SECRET.encode(), name.encode(), hashlib.sha1).digest()
            assert before + 599 <= int(name.partition(":")[0]) <= time.time() + 600
            assert SECRET not in f"{response.headers}{await response.text()}"
            names.add(name)
        assert len(names) == 2

        bare = address.partition("?")[0]
        for link in "?", created["operator_invite_url"], other["human_url"]:
            wrong = f"{bare}?{link.partition('?')[2]}"
            for response in await offer(office, wrong), await office.http.options(wrong):
                is_preflight = (link, response.method) == ("?", "OPTIONS")
                assert response.status == (200 if is_preflight else 403) and "Link" not in response.headers


async def test_later_candidates_go_both_ways_until_the_connection_closes(office_with, dead_server, monkeypatch):
    monkeypatch.setattr(candidates, "GATHER_S", 0.3)
    async with office_with(stun_url=dead_server, public_address="198.51.100.2") as office:
        location = (await offer(office, route((await office.tool("create_call"))["human_url"]))).headers["Location"]
        assert "198.51.100.2" in await (await office.http.get(f"{location}/candidates")).text()
        assert await (await office.http.get(f"{location}/candidates?known=1")).text() == "a=end-of-candidates\r\n"
        assert (await office.http.get(f"{location}/candidates?known=-1")).status == 400

        with socket.socket(type=socket.SOCK_DGRAM) as phone:
            phone.bind(("127.0.0.1", 0)), phone.setblocking(False)
            good = f"a=candidate:1 1 udp 1 127.0.0.1 {phone.getsockname()[1]} typ relay\r\n"
            for fragment, status in (
                (good, 204),
                (good.replace("127.0.0.1", "0b1f6a7e.local") + "a=end-of-candidates", 204),
                ("a=candidate:1 1 udp", 400),
                ("a=candidate:1 1 udp 1 127.0.0.1 70000 typ host", 400),
                (good * 64, 400),
                ("a=ice-ufrag:anew\r\n" + good, 422),
                (good * 2000, 413),
            ):
                assert (await office.http.patch(location, data=fragment, headers=FRAGMENT)).status == status, fragment[
                    :80
                ]
            assert (await office.http.patch(location, data=good)).status == 415
            check = await asyncio.wait_for(asyncio.get_running_loop().sock_recv(phone, 1500), 20)
            assert "USERNAME" in parse_message(check).attributes

        await office.http.delete(location)
        async with asyncio.timeout(20):
            while (await office.http.patch(location, data=good, headers=FRAGMENT)).status != 404:
                await asyncio.sleep(0.02)
        assert (await office.http.get(f"{location}/candidates")).status == 404


async def test_each_method_has_the_status_that_rfc_9725_gives_it(office):
    endpoint = route((await office.tool("create_call"))["human_url"])

    async def ask(method, address, **options):
        async with office.http.request(method, address, **options) as response:
            return response.status, await response.read(), response.headers

    status, _, headers = await ask("OPTIONS", endpoint.partition("?")[0])
    assert (status, headers["Accept-Post"]) == (200, "application/sdp")
    assert (await ask("GET", endpoint))[:2] == (204, b"")
    assert [(await ask(method, endpoint))[0] for method in ("PUT", "PATCH", "DELETE", "POST")] == [405, 405, 405, 415]
    assert (await ask("POST", endpoint, data="v=0", headers={"Content-Type": "application/sdp"}))[0] == 400
    async with dial(office.url + endpoint) as caller:
        session = caller.location
        assert (await ask("GET", session))[:2] == (204, b"")
        assert (await ask("OPTIONS", session))[2]["Accept-Patch"] == FRAGMENT["Content-Type"]
        assert [(await ask(method, session))[0] for method in ("POST", "PUT", "PATCH")] == [405, 405, 415]
        status, _, headers = await ask("PATCH", session, data="a=end-of-candidates\r\n", headers=FRAGMENT)
        assert status == 204 and "ETag" not in headers
        restart = "a=ice-ufrag:else\r\na=ice-pwd:" + "x" * 24
        assert (await ask("PATCH", session, data=restart, headers=FRAGMENT | {"If-Match": "*"}))[0] == 422
        assert (await ask("DELETE", session, headers={"If-Match": '"any"'}))[0] == 200
        assert (await ask("DELETE", session))[0] == 404
