"""`sayline rotate`, on the data dir of an office."""

import argparse
import asyncio
import os
from contextlib import asynccontextmanager

import aiohttp
import httpx2
import pytest
from mcp import types

from sayline.cli.commands import rotate
from sayline.cli.commands.mcp import new_launcher
from sayline.cli.main import parser
from sayline.cli.settings import Settings, UsageError
from sayline.signaling.access.credentials import Access
from sayline.signaling.agents.stdio.hooks import Hooks
from sayline.signaling.agents.stdio.relay import Relay
from sayline.signaling.storage import data_dir
from tests.signaling.office import open_office, refused, waiting

URL = "http://localhost:7295"


@asynccontextmanager
async def running(folder, **settings):
    settings = Settings(data_dir=folder, **settings)
    with data_dir.lock(settings):
        async with open_office(folder, access=data_dir.claim(settings, URL, "")) as office:
            data_dir.claim(settings, URL, office.url)
            yield office


async def run(what, folder, **settings):
    await asyncio.to_thread(rotate.run, Settings(data_dir=folder, **settings), argparse.Namespace(what=what))


async def status(office, link, **options):
    async with office.http.get(link.removeprefix(URL), **options) as response:
        return response.status


async def test_the_old_key_stops_at_once_also_for_a_request_that_waits(tmp_path, capsys):
    async with running(tmp_path) as office:
        old = office.board.access.key
        person, ada = await office.person(), await office.join(key=old)
        watching = await waiting(office.tool("next", old, after=str(person.line.call.seq)))

        await run("key", tmp_path)

        new = (tmp_path / "key").read_text().strip()
        assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600 and new not in capsys.readouterr().out
        with refused("401"):
            await office.tool("create_call", old)
        assert await office.tool("create_call", new)
        person.type("Not for the old key.")
        with refused("401"):
            await watching
        assert (await ada.next())["text"] == "Not for the old key."


async def test_a_stdio_front_that_waits_goes_on_with_the_new_key(tmp_path):
    async with running(tmp_path) as office, httpx2.AsyncClient(trust_env=False, timeout=60) as http:
        person = await office.person()
        flags = parser().parse_args(["mcp", f"--config={os.devnull}"])
        launcher = new_launcher(Settings(data_dir=tmp_path), flags, http)
        relay = Relay(launcher, None, Hooks(launcher, None))
        request = types.CallToolRequestParams(name="next", arguments={"after": str(person.line.call.seq)})
        watching = await waiting(relay.call_tool(None, request))
        await run("key", tmp_path)
        person.line.set_paused(True)
        await office.tool("conversation", office.board.access.key, action="reset")
        assert (await watching).structured_content["type"] == "events"


async def test_a_key_from_the_settings_is_not_rotated_and_says_so(tmp_path):
    async with running(tmp_path, key="mine") as office:
        with pytest.raises(UsageError, match=r"SAYLINE_KEY.*nothing was rotated"):
            await run("key", tmp_path)
        await run("home", tmp_path)
        front_key = data_dir.running_server(Settings(data_dir=tmp_path, key="mine")).key
        assert len(front_key) == 32 and await office.tool("create_call", front_key)
    with pytest.raises(UsageError, match="SAYLINE_KEY"):
        await run("key", tmp_path, key="mine")


async def test_a_new_home_invite_throws_out_all_that_came_by_the_old_and_nothing_else(tmp_path):
    async with running(tmp_path) as office:
        access = office.board.access
        link, operator = access.link("n1-home", "person"), access.link("n1-home", "operator")
        other = await office.tool("create_call", access.key)
        bystander, its_page = await office.person(other["room"]), await office.socket(other["room"])
        cleo = await office.join("Cleo", key=None, invite_url=other["operator_invite_url"])
        person, page = await office.person(), await office.socket()
        await office.person(only_listens=True)
        own, guest = await office.join(key=access.key), await office.join("Bob", key=None, invite_url=operator)
        listening = await waiting(guest.next(timeout=30))
        assert await status(office, link) == 200

        await run("home", tmp_path)

        assert (person.line.live.connection, person.line.live.listeners) == (None, 0)
        assert {message.type async for message in page} <= {aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.ERROR}
        assert await status(office, link) == 403
        with refused("403"):
            await office.join(key=None, invite_url=operator)
        with refused("404"):
            await listening
        assert await own.types() == ["human_left"]
        assert await status(office, data_dir.known_server(Settings(data_dir=tmp_path)).home_link) == 200

        await its_page.send_json({"type": "typed", "text": "Still here."})
        assert (await cleo.next(timeout=30))["text"] == "Still here." and bystander.line.call.present
        assert await status(office, other["human_url"]) == 200
        await its_page.close()


async def test_a_join_that_waits_with_the_old_invite_does_not_get_in(tmp_path):
    async with running(tmp_path) as office:
        joining = await waiting(office.join(key=None, invite_url=office.board.access.link("n1-home", "operator")))
        await run("home", tmp_path)
        await office.person()
        with refused("403"):
            await joining


async def test_rotating_while_no_server_runs_holds_from_its_next_start(tmp_path):
    async with running(tmp_path) as office:
        key, link = office.board.access.key, office.board.access.link("n1-home", "person")
        await office.person()
        guest = await office.join(key=None, invite_url=office.board.access.link("n1-home", "operator"))
    await run("key", tmp_path), await run("home", tmp_path)
    async with running(tmp_path) as guest.office:
        with refused("404"):
            await guest.next()
        with refused("401"):
            await guest.office.tool("create_call", key)
        assert await status(guest.office, link) == 403


def test_until_a_rotation_invites_are_signed_as_they_always_were():
    assert Access("n1", URL, "key", "secret").invite("n1-home", "person") == "a5ad89c2a0641c26267c501d5af9b28e"


async def test_a_file_that_is_emptied_or_deleted_opens_nothing(tmp_path):
    async with running(tmp_path) as office:
        key, first_link = office.board.access.key, office.board.access.link("n1-home", "person")
        await run("home", tmp_path)
        (tmp_path / "key").write_text(""), (tmp_path / "home-salt").unlink()
        assert await status(office, first_link) == 403
        with refused("401"):
            await office.tool("create_call", " ")
        assert await office.tool("create_call", key)
