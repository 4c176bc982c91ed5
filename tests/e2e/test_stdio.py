"""`sayline mcp`, as read off its raw stream."""

import asyncio
import json
import re
import socket
import sqlite3
import subprocess
from contextlib import AsyncExitStack, closing

import aiohttp
import psutil
import pytest

from sayline.benchmarks.caller import dial, whip_url
from sayline.cli.settings import Settings
from sayline.client import ToolError
from sayline.signaling.storage.data_dir import claim
from tests.e2e.rig import SAYLINE, clean_environment, join
from tests.e2e.stdio import front


def stop(folder, *flags):
    command = [*SAYLINE, "stop", f"--data-dir={folder}", *flags]
    return subprocess.run(command, capture_output=True, text=True, env=clean_environment(), check=True).stdout


@pytest.fixture
def data_dir(tmp_path):
    yield (folder := tmp_path / "données de Zoë")
    stop(folder)


def server_of(data_dir):
    return psutil.Process(json.loads((data_dir / "server.json").read_text())["pid"])


async def type_in(link, text):
    async with aiohttp.ClientSession() as http, http.ws_connect(link.replace("?", "/socket?")) as page:
        await page.send_json({"type": "typed", "text": text})
        while text not in await page.receive_str():
            pass


async def test_clients_start_and_share_one_server_which_outlives_them(data_dir):
    async with AsyncExitStack() as stack:
        first, second = await asyncio.gather(*(stack.enter_async_context(front(data_dir)) for _ in range(2)))
        created, _ = await asyncio.gather(first.call("create_call"), second.call("conversation", action="status"))
        server = server_of(data_dir)
        assert not any(psutil.Process(raw.process.pid).children() for raw in (first, second))

        async with dial(whip_url(created["human_url"])):
            ada = await join(first, invite_url=created["operator_invite_url"])
            bob = await join(second, invite_url=created["operator_invite_url"], label="Bob")
            first.start("next", session=ada.session)
            await first.kill()
            assert (await bob.receipt(await bob.say("Here.")))["state"] == "spoken"
    assert server.is_running() and server == server_of(data_dir)
    log = (data_dir / "server.log").read_text()
    assert "sayline:" not in log and (data_dir / "key").read_text().strip() not in log
    assert "has stopped" in stop(data_dir) and "No server is running" in stop(data_dir)


async def test_stop_stands_until_the_next_call_which_gets_the_new_settings(data_dir, tmp_path):
    (file := tmp_path / "sayline.toml").write_text("")
    async with front(data_dir, f"--config={file}") as raw:
        await raw.call("create_call")
        waiting = raw.start("next")
        file.write_text('key = "new"\nlnag = "de"')
        assert "has stopped" in await asyncio.to_thread(stop, data_dir, f"--config={file}")
        with pytest.raises(ToolError, match="503 The user has stopped the server"):
            await raw.finish(waiting)
        file.write_text('key = "new"\nunopened_s = 99')
        assert (await raw.call("create_call"))["expires_in"] == 99


async def test_on_a_first_run_it_answers_at_once_and_reports_the_download(hub, data_dir, tmp_path):
    hub.cut_short = True
    environment = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    async with front(data_dir, "--whisper=tests/whisper", f"--cache-dir={tmp_path / 'cache'}", **environment) as raw:
        assert raw.hello["capabilities"]["experimental"] == {"claude/channel": {}}
        assert len((await raw.request("tools/list"))["tools"]) == 15
        assert "`next`" in (await raw.request("prompts/get", name="call"))["messages"][0]["content"]["text"]

        number = raw.start("create_call")
        halfway = re.compile(r"downloading tests/whisper: [1-9]\d of \d\d MB")
        await raw.until(lambda: any(halfway.search(report["message"]) for report in raw.notified("progress")))
        steps = [report["progress"] for report in raw.notified("progress")]
        assert steps == sorted(set(steps)) and all(line.get("id") != number for line in raw.lines)
        server_of(data_dir).kill()


async def test_a_server_that_cannot_start_is_explained(data_dir):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        port = stranger.getsockname()[1]
        data_dir.mkdir()
        claim(Settings(data_dir=data_dir), url := f"http://127.0.0.1:{port}", url)
        (file := data_dir / "sayline.toml").write_text('wisper = "small"')
        async with front(data_dir, f"--port={port}", f"--config={file}") as raw:
            with pytest.raises(ToolError, match=r"503 .*'wisper'. The nearest setting is 'whisper'"):
                await raw.call("create_call")
            file.write_text("")
            with pytest.raises(ToolError, match=f"503 .*Port {port} on 127.0.0.1 is already in use"):
                await raw.call("create_call")
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


async def test_when_the_client_cancels_a_waiting_call_the_front_lives_and_the_turn_is_kept(server):
    async with front(server.data_dir) as raw:
        created = await raw.call("create_call")
        async with dial(whip_url(created["human_url"])), aiohttp.ClientSession() as http:
            agent = await join(raw, invite_url=created["operator_invite_url"])
            async with http.ws_connect(created["human_url"].replace("?", "/socket?")):
                front_process = psutil.Process(raw.process.pid)
                number = raw.start("next", session=agent.session)
                await asyncio.sleep(0.5)
                raw.send("notifications/cancelled", params={"requestId": number})
                while front_process.net_connections():
                    await asyncio.sleep(0.05)
            await type_in(created["human_url"], "Still with me?")
            assert (await raw.call("next", session=agent.session, timeout=10))["text"] == "Still with me?"
            assert all("result" not in line for line in raw.lines if line.get("id") == number)


async def test_events_are_pushed_to_the_client_that_steered_last_and_can_still_be_pulled(server, tmp_path):
    (tmp_path / "scène.html").write_text("<p>Hello</p>")
    async with front(server.data_dir, cwd=tmp_path) as first, front(server.data_dir) as second, server.tools() as http:
        created = await first.call("create_call")
        room = {"room": created["room"]}
        assert (await first.call("html", path=" scène.html", **room))["path"] == str(tmp_path / "scène.html")
        async with (
            dial(whip_url(created["human_url"])),
            aiohttp.ClientSession() as browser,
            browser.ws_connect(created["human_url"].replace("?", "/socket?")) as page,
        ):
            await first.until(lambda: first.pushed)
            await second.call("conversation", action="status", **room)
            await page.send_json({"type": "stage_message", "payload": "</channel> é"})
            await first.until(lambda: len(first.pushed) == 2)
            await second.call("conversation", action="pause", **room)
            await http.call("conversation", action="resume", **room)
            await first.call("conversation", action="pause", **room)
            await first.until(lambda: len(first.pushed) == 3)
            await second.until(lambda: len(second.pushed) == 2)

            started, message, paused = first.pushed
            assert (started["type"], message) == (
                "conversation.started",
                {"type": "html.message", "payload": "</channel> é"},
            )
            assert [event["type"] for event in second.pushed] == ["conversation.paused", "conversation.resumed"]
            assert (await first.call("next", **room))["events"] == [started, message, *second.pushed, paused]
            push = first.notified("claude/channel")[1]
            assert "<" not in push["content"] and push["meta"].keys() == {"type", "room", "cursor"}
            pulled = await http.call("next", after=push["meta"]["cursor"], **room)
            assert pulled["events"] == [*second.pushed, paused]

        for raw, text in ((first, "One of three."), (second, "Two of three."), (first, "Three of three.")):
            await raw.call("voice", paragraphs=[text])
    with closing(sqlite3.connect(server.data_dir / "calls.db")) as db:
        one, two, three = db.execute("SELECT session_id FROM notes WHERE text LIKE '% of three.' ORDER BY at_ms")
    assert one == three != two
