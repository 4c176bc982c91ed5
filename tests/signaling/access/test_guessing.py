"""Wrong keys, invites and sessions. The office's key is short, like one that a user chose."""

import logging
from ipaddress import ip_network
from types import SimpleNamespace

import pytest

from sayline.cli.process import FLOOD_WINDOW_S, MAX_ALIKE, WithoutFloods
from sayline.signaling.access import rate_limits
from sayline.signaling.access.rate_limits import MAX_CLIENTS, MAX_WRONG, WINDOW_S, Guesses, client_of
from tests.signaling.office import KEY, open_office, refused


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(rate_limits, "time", clock)
    return clock


async def hook(office, key, forwarded_for=None):
    headers = {"Authorization": f"Bearer {key}"} | ({"X-Forwarded-For": forwarded_for} if forwarded_for else {})
    async with office.http.post("/hooks/stop", json={"sessions": []}, headers=headers) as response:
        return response


async def guess_keys(office, forwarded_for=lambda number: None):
    return [(await hook(office, f"guess{n}", forwarded_for(n))).status for n in range(MAX_WRONG + 1)]


async def test_once_limited_a_right_guess_looks_like_a_wrong_one_until_the_minute_is_over(office, clock, caplog):
    caplog.set_level(logging.INFO, "sayline")
    call = await office.tool("create_call")
    assert await guess_keys(office) == [401] * MAX_WRONG + [429]
    clock.now, logged = 15, len(caplog.records)

    for key in (KEY, "another guess"):
        response = await hook(office, key)
        assert (response.status, response.headers["Retry-After"]) == (429, "45")
        with refused("429 Too many wrong keys.* 45 s"):
            await office.tool("create_call", key=key)
        assert "share_text" not in await office.tool("join", key, invite_url=call["operator_invite_url"], timeout=0)

    assert len(caplog.records) == logged and "guess1" not in caplog.text
    clock.now = WINDOW_S
    assert (await hook(office, KEY)).status == 200


async def test_a_key_is_not_guessed_for_free_beside_an_invite(office, clock):
    invite = (await office.tool("create_call"))["operator_invite_url"]
    for number in range(MAX_WRONG):
        await office.tool("join", f"guess{number}", invite_url=invite, timeout=0)
    assert (await hook(office, KEY)).status == 429


async def test_a_guesser_at_the_owners_address_disturbs_no_call_and_no_strong_key(office, clock):
    person, ada = await office.person(), await office.join()
    await guess_keys(office)
    for number in range(MAX_WRONG):
        await office.http.get(f"/r/n1-home?invite={number}")

    person.type("Still there?")
    assert (await office.tool("next", session=ada.session))["text"] == "Still there?"
    assert (await office.page())["agents"]
    assert await office.join("Bob", key=None, invite_url=office.board.access.link("n1-home", "operator"))
    assert await office.tool("create_call", key=office.board.access.strong_key)
    office.board.access.key = "0123456789abcdef" * 2
    assert (await hook(office, office.board.access.key)).status == 200


async def test_wrong_invites_and_sessions_get_429_and_leave_the_key_alone(office, clock):
    for number in range(MAX_WRONG // 2):
        assert (await office.http.get(f"/r/n1-home?invite={number}")).status == 403
        with refused("404"):
            await office.tool("next", key=None, session=f"n1-home_{number}")

    for method, path in (("GET", "/"), ("GET", "/r/n1-home/socket"), ("POST", "/r/n1-home/whip")):
        response = await office.http.request(method, f"{path}?invite=more")
        assert (response.status, response.headers["Retry-After"]) == (429, "60")
        assert "Too many wrong invites" in await response.text()
    with refused("429"):
        await office.tool("join", key=None, invite_url="/r/n1-home?invite=more")
    with refused("429"):
        await office.tool("say", session="more", text="Hello.")
    # A stale tab still learns that its link is void.
    assert (await office.http.get("/r/n1-home?invite=0")).status == 403
    assert await office.tool("create_call")


async def test_one_old_credential_may_be_retried_for_ever(office, clock):
    for _ in range(2 * MAX_WRONG):
        assert (await hook(office, "old")).status == 401
        assert (await office.http.get("/?invite=old")).status == 403
    assert (await hook(office, KEY)).status == 200


async def test_a_made_up_forwarding_header_gives_no_new_guesses(office, clock):
    assert (await guess_keys(office, lambda number: f"192.0.2.{number}"))[-1] == 429
    assert (await hook(office, KEY)).status == 200


async def test_a_trusted_proxy_tells_the_stranger_from_the_owner(tmp_path, clock):
    async with open_office(tmp_path, proxies=[ip_network("127.0.0.1")]) as office:
        assert (await guess_keys(office, lambda number: f"192.0.2.{number}, 2001:db8::{number}"))[-1] == 429
        assert (await hook(office, KEY, "2001:db8:0:1::1")).status == 200


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "client"),
    [
        ("192.0.2.1", [], "192.0.2.1"),
        ("::ffff:192.0.2.1", [], "192.0.2.1"),
        ("2001:db8::1:2:3:4", [], "2001:db8::/64"),
        ("192.0.2.1", ["198.51.100.1"], "behind 192.0.2.1"),
        ("10.0.0.1", ["198.51.100.9, 198.51.100.1"], "198.51.100.1"),
        ("10.0.0.1", ["198.51.100.9", "198.51.100.1:4711 ,10.0.0.2"], "198.51.100.1"),
        ("10.0.0.1", ["[2001:DB8::1]:443"], "2001:db8::/64"),
        ("10.0.0.1", ["198.51.100.9, unknown"], "10.0.0.1"),
    ],
)
def test_who_counts_as_one_client(peer, forwarded_for, client):
    assert client_of(peer, forwarded_for, [ip_network("10.0.0.0/8")]) == client


def test_many_addresses_neither_fill_the_memory_nor_push_a_guesser_out(clock):
    counted = Guesses("keys")
    for number in range(MAX_WRONG):
        counted.count("first", str(number))
    for number in range(3 * MAX_CLIENTS):
        counted.count(f"client {number}", str(number))

    assert len(counted._clients) == MAX_CLIENTS + 1
    assert counted.refusal("first", "more") and counted.refusal("newcomer", "more")
    clock.now = WINDOW_S
    assert not counted.refusal("first", "more") and len(counted._clients) == 0


def test_one_kind_of_line_cannot_flood_the_log_or_hide_another():
    def line(number, at):
        return logging.makeLogRecord({"msg": "Refused.", "lineno": number, "created": 1e9 + at})

    floods = WithoutFloods()
    kept = [record for _ in range(5 * MAX_ALIKE) if floods.filter(record := line(1, 0))]
    assert len(kept) == MAX_ALIKE and "left out" in kept[-1].getMessage()
    assert floods.filter(line(2, 1)) and floods.filter(line(1, FLOOD_WINDOW_S))
