"""The VS Code extension, as it comes out of its .vsix, against a real server."""

import asyncio
import json
import subprocess
import time
import zipfile
from importlib.metadata import version
from pathlib import Path

import aiohttp
import numpy as np
import pytest
from playwright.async_api import expect

from sayline.benchmarks.caller import dial, whip_url
from tests.e2e.editor import Cable, chromium, link_command, until, window
from tests.e2e.rig import RECORD, transcribe

ROOT = Path(__file__).parents[2]
# What desktop VS Code sets, and what a browser does once the workbench has been clicked.
NEEDS_A_CLICK, PLAYS_AT_ONCE = "user-gesture-required", "no-user-gesture-required"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vsix")
    subprocess.run(["make", "--old-file=node_modules/.installed", "vsix", f"DIST={folder}"], cwd=ROOT, check=True)
    with zipfile.ZipFile(folder / "sayline.vsix") as vsix:
        vsix.extractall(folder)
    return folder / "extension"


@pytest.fixture(autouse=True)
async def tidy_home_call(server):
    """Other tests share it. Hanging up clears its announcements."""
    yield
    address = whip_url(server.home_link).replace("/whip", "/socket")
    async with aiohttp.ClientSession() as http, http.ws_connect(f"{address}&onlooker") as socket:
        while not (await socket.receive_json())["caught_up"]:
            pass
        await socket.send_json({"type": "hang_up"})
        while not any(event["type"] == "ended" for event in (await socket.receive_json())["events"]):
            pass


async def status(tools):
    return await tools.call("conversation", action="status")


async def until_listeners(tools, count):
    async with asyncio.timeout(60):
        while (await status(tools))["listeners"] != count:
            await asyncio.sleep(0.1)


async def announce(tools, *paragraphs):
    """How many listen."""
    return (await tools.call("voice", paragraphs=paragraphs))["listeners"]


async def shows(opened, text, state):
    await expect(opened.page.locator("li", has_text=text).last).to_have_attribute("data-state", state)


def test_the_vsix_has_the_extension_and_nothing_else(extension):
    def files(folder):
        return {str(file.relative_to(folder)).lower() for file in folder.rglob("*") if file.is_file()}

    manifest = json.loads((extension / "package.json").read_bytes())
    assert files(extension) == files(ROOT / "web" / "vscode") - {"tsconfig.json"}
    assert manifest["version"] == version("sayline")
    assert manifest["contributes"]["configuration"]["properties"]["sayline.linkCommand"]["scope"] == "machine"


async def test_it_opens_itself_shows_the_text_and_after_a_click_plays_in_order(server, extension, tmp_path):
    markup = 'Missed <img src="x" onerror="alert(1)"> & <b>more</b>.'
    async with server.tools() as tools:
        await until_listeners(tools, 0)
        await announce(tools, "From yesterday.")
        async with (
            chromium(NEEDS_A_CLICK) as browser,
            window(extension, tmp_path, link_command(server), browser) as opened,
        ):
            page = opened.page
            await opened.says("turn on sound")
            await opened.do("focus")
            assert opened.told["revealed"] == []

            assert await announce(tools, markup) == 0
            await until(lambda: opened.told["revealed"])
            assert opened.told["revealed"] == [{"preserveFocus": True}]
            assert opened.told["view"][0]["retainContextWhenHidden"]
            await expect(page.get_by_role("status")).to_contain_text("needs one click")
            await expect(page.locator("li p").last).to_have_text(markup)
            await expect(page.locator("li small").last).to_contain_text("not spoken")
            await shows(opened, "From yesterday.", "dropped")

            await page.get_by_role("button", name="Turn on sound").click()
            await expect(page.get_by_role("status")).to_have_text("Listening")
            await until_listeners(tools, 1)
            await page.evaluate(RECORD)
            await opened.do("hide")
            assert await announce(tools, "The build is finished.", "Everything looks good.", "You can go home.") == 1
            await shows(opened, "You can go home.", "spoken")
            end = await page.evaluate("recorded.length") + 16000
            await page.wait_for_function("(end) => recorded.length > end", arg=end)
            heard = transcribe(np.array(await page.evaluate("recorded"), np.float32))
            assert 0 <= heard.find("finished") < heard.find("looks good") < heard.find("home"), heard
            assert "missed" not in heard and "yesterday" not in heard
            assert await page.evaluate("[voice.paused, voice.volume]") == [False, 1]
            assert len(opened.told["revealed"]) == 2

            await page.get_by_role("button", name="Mute").click()
            await expect(page.get_by_role("status")).to_have_text("Muted")
            assert await announce(tools, "Unheard.") == 1
            await shows(opened, "Unheard.", "spoken")
            assert await page.evaluate("[voice.paused, voice.volume]") == [False, 0]

            now = await status(tools)
            assert (now["realtimeConnected"], now["browser"]["connected"]) == (False, False)
            assert server.home_link.rpartition("=")[2] not in json.dumps(opened.told)


async def test_one_window_plays_one_opens_and_neither_takes_the_call(server, extension, tmp_path):
    place = (extension, tmp_path, link_command(server))
    async with server.tools() as tools, chromium(PLAYS_AT_ONCE) as browser, window(*place, browser) as second:
        await until_listeners(tools, 0)
        async with window(*place, browser) as first:
            for opened, text in (first, "Listening"), (second, "Another window plays the sound."):
                await opened.do("command", "sayline.announcements.focus")
                await expect(opened.page.get_by_role("status")).to_have_text(text)
                await opened.do("hide")
            await until_listeners(tools, 1)
            await second.do("focus")
            assert await announce(tools, "Once.") == 1
            await shows(first, "Once.", "spoken"), await shows(second, "Once.", "spoken")
            assert (len(first.told["revealed"]), len(second.told["revealed"])) == (1, 2)

            await second.do("command", "sayline.toggleMute")
            await expect(first.page.locator("audio")).to_have_js_property("volume", 0)
            await first.page.get_by_role("button", name="Unmute").click()
            await expect(first.page.locator("audio")).to_have_js_property("volume", 1)
        await expect(second.page.get_by_role("status")).to_have_text("Listening")
        await until_listeners(tools, 1)

        async with dial(whip_url(server.home_link)):
            await expect(second.page.get_by_role("status")).to_contain_text("You are in the call")
            await expect(second.page.locator("audio")).to_have_js_property("volume", 0)
            await second.do("message", {"type": "offer", "id": -1, "sdp": "v=0\r\na=sendrecv\r\n"})
            await until(
                lambda: {"type": "refused", "id": -1, "why": "The view may only listen."} in second.told["post"]
            )
            await until_listeners(tools, 2)
            assert (await status(tools))["realtimeConnected"]
        await expect(second.page.locator("audio")).to_have_js_property("volume", 1)


async def test_a_pasted_link_works_and_it_comes_back_with_the_server(server, extension, tmp_path):
    cable = Cable(server)
    await cable.plug()
    link = server.home_link.replace(f"localhost:{server.port}", f"127.0.0.1:{cable.port}")
    # Left by a window that crashed while it had the sound.
    (tmp_path / "windows").mkdir()
    crashed = {"id": "crashed", "seenAt": (time.time() - 60) * 1000, "focusedAt": 1, "ableSince": 1}
    (tmp_path / "windows" / "crashed.json").write_text(json.dumps(crashed))
    async with (
        server.tools() as tools,
        chromium(PLAYS_AT_ONCE) as browser,
        window(extension, tmp_path, {}, browser) as opened,
    ):
        said = opened.page.get_by_role("status")
        await opened.do("command", "sayline.announcements.focus")
        await expect(said).to_contain_text("“sayline” was not found")
        await opened.do("type", f" Here: <{link}>.\r\n")
        await opened.page.get_by_role("button", name="Paste the home link").click()
        await expect(said).to_have_text("Listening")

        cable.unplug()
        await expect(said).to_contain_text(f"No server answers at http://127.0.0.1:{cable.port}")
        await until_listeners(tools, 0)
        await announce(tools, "While it was away.")
        await cable.plug()
        await expect(said).to_have_text("Listening")
        await shows(opened, "While it was away.", "dropped")
        await until_listeners(tools, 1)
        await announce(tools, "Back.")
        await shows(opened, "Back.", "spoken")
        ids = [each["id"] for each in opened.scene["announcements"]]
        assert len(ids) == len(set(ids))

        await opened.do("command", "sayline.forgetLink")
        await expect(said).to_contain_text("was not found")
    cable.unplug()


async def test_it_says_what_is_wrong_with_a_link_or_a_command(server, extension, tmp_path):
    command = link_command(server)["sayline.linkCommand"]
    async with window(extension, tmp_path, {"sayline.linkCommand": "sayline open"}) as opened:
        await opened.says("must be a list")
        await opened.do("set", {"sayline.linkCommand": [*command[:-1], f"--data-dir={tmp_path / 'unused'}"]})
        await opened.says("No server has run with the data dir")
        assert "not a link" in await opened.paste("hello")
        assert "no invite" in await opened.paste(server.url)
        assert "home call only" in await opened.paste(f"{server.url}/r/other?invite=abc")
        assert await opened.paste(f"{server.url}/?invite=abc") is None
        await opened.says("does not accept the link's invite")


async def test_a_remote_cannot_choose_the_command_that_runs_here(server, extension, tmp_path):
    async with window(extension, tmp_path, link_command(server), remote="dev-container") as opened:
        await opened.says("“sayline” was not found")
