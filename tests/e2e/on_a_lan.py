"""Run by a test in a new network namespace, in which it builds the network of a developer's laptop."""

import asyncio
import re
import socket
import ssl
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import aiohttp
import psutil
from playwright.async_api import Error, expect

from sayline.client import connect
from sayline.client.address import url_behind
from tests.e2e.phone import converse, scan_page
from tests.e2e.rig import DESKTOP, SAYLINE, browser, clean_environment, join, silence
from tests.e2e.stdio import front
from tests.e2e.visit import PUPPET, Visit
from tests.qr_reading import scan_terminal, terminal

FOLDER = Path(sys.argv[1])
DATA = FOLDER / "data"
ADDRESS, PLAIN, SECURE = "10.1.2.3", "http://localhost:7400", "https://10.1.2.3:7401"


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def sayline(*words, stdout=subprocess.PIPE):
    command, environment = [*SAYLINE, *words, f"--data-dir={DATA}"], clean_environment(TERM="xterm")
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment)


async def main():
    assert not any(stats.isup for stats in psutil.net_if_stats().values())
    ip("link set lo up", "link add docker0 type veth peer name wlan0", "link set docker0 up", "link set wlan0 up")
    ip("address add 172.17.0.1/16 dev docker0", f"address add {ADDRESS}/24 dev wlan0")
    try:
        async with front(DATA, "--lan", "--port=7400", "--bridging=false", media_address="") as tools:
            created = await tools.call("create_call")
            assert created["reachable"] == "lan" and created["hint"].endswith(
                created["human_url"].replace(SECURE, PLAIN)
            )
            assert created["human_url"].startswith(f"{SECURE}/r/")
            assert created["operator_invite_url"].startswith(f"{PLAIN}/r/")
            home_links = the_terminal_shows_the_phones_link()
            await https_is_guarded_and_can_be_trusted(created)
            await a_call_moves_to_the_phone(tools, *home_links)
    finally:
        sayline("stop")
    log = (DATA / "server.log").read_text()
    assert not re.search("Traceback|ERROR|invite=|\x1b", log), log


def the_terminal_shows_the_phones_link():
    with terminal() as (out, shown):
        sayline("open", "--no-browser", stdout=out)
    here, there = re.findall(r"http\S+", shown[0])
    assert here.startswith(f"{PLAIN}/?invite=") and there == here.replace(PLAIN, SECURE)
    assert scan_terminal(shown[0], background=0) == [there]
    return here, there


async def https_is_guarded_and_can_be_trusted(created):
    for place in (ADDRESS, 7400), ("172.17.0.1", 7401):
        with socket.socket() as probe:
            assert probe.connect_ex(place), place
    async with aiohttp.ClientSession() as http:
        for mistake in SECURE.replace("https", "http"), PLAIN.replace("http", "https"), SECURE:
            with suppress(aiohttp.ClientError):
                raise AssertionError(await http.get(mistake))
        authority = await (await http.get(f"{PLAIN}/sayline.crt")).read()
        trust = ssl.create_default_context(cadata=authority)
        trust.verify_flags |= ssl.VERIFY_X509_STRICT
        foreign = {"Host": "other.test"}, {"Origin": "https://other.test"}, {"Origin": f"http://{ADDRESS}:7401"}
        for headers in {}, *foreign:
            answer = await http.get(created["human_url"], ssl=trust, headers=headers)
            assert answer.status == (403 if headers else 200), headers
    async with connect(url_behind(invite := created["operator_invite_url"])) as tools:
        assert (await tools.call("join", invite_url=invite, timeout=0))["status"] == "waiting_for_human"


async def a_call_moves_to_the_phone(tools, here, there):
    async with browser(FOLDER, silence(1), viewport=DESKTOP) as context:
        await context.add_init_script(PUPPET)
        desk = Visit(await context.new_page(), tools, {}, [])
        await desk.page.goto(here)
        # With the invite that the browser has kept.
        await desk.page.goto(PLAIN)
        await desk.button("Continue on your phone").click()
        await desk.page.emulate_media(color_scheme="dark")
        assert await scan_page(desk.page) == [there]
        await expect(desk.page.get_by_role("dialog")).to_contain_text("warns once")
        await desk.assert_accessible()

        phone = Visit(await context.new_page(), tools, {}, [])
        with suppress(Error):
            raise AssertionError(await phone.page.goto(there))
        await phone.page.locator("#details-button").click()
        await phone.page.locator("#proceed-link").click()
        await phone.page.wait_for_url(f"{SECURE}/")
        await phone.page.reload()
        assert await context.cookies() == []
        await phone.start()
        agent = await join(tools)
        await converse(
            phone,
            agent,
        )

        # What iOS does under a certificate that was only accepted.
        await phone.page.add_init_script(
            "window.WebSocket = class { constructor() { setTimeout(() => this.onclose()); } close() {} }"
        )
        await phone.page.reload()
        await expect(phone.page.get_by_role("alert")).to_contain_text("Certificate Trust Settings")
        async with phone.page.expect_download() as download:
            await phone.button("Get the certificate").click()
        assert (await download.value).url == f"{SECURE}/sayline.crt"


asyncio.run(main())
