"""How a browser keeps the home invite."""

import shutil
from contextlib import asynccontextmanager

from aiohttp import web
from playwright.async_api import async_playwright, expect

from sayline.benchmarks.chromium import LEAN
from tests.e2e.visit import visiting


@asynccontextmanager
async def profile_open(folder):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    async with async_playwright() as playwright:
        context = await playwright.chromium.launch_persistent_context(folder, executable_path=program, args=LEAN)
        try:
            yield context
        finally:
            await context.close()


@asynccontextmanager
async def development_server():
    """On another port of the same host. It notes the headers that it gets."""
    seen = []

    async def answer(request):
        seen.append(repr(request.raw_headers))
        return web.Response(text="<p>Mine", content_type="text/html")

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://localhost:{runner.addresses[0][1]}/", seen
    finally:
        await runner.cleanup()


async def is_let_in(page, address):
    # A page that is still loading would open a socket of its own, which then closes with no frame.
    await page.goto("about:blank")
    async with page.expect_websocket() as opening:
        await page.goto(address)
    await (await opening.value).wait_for_event("framereceived")
    await expect(page.locator("#start")).to_be_visible()


async def test_the_bare_address_outlasts_the_browser_and_another_port_gets_nothing(server, tmp_path):
    bare, _, invite = server.home_link.partition("?invite=")
    old = {"name": f"sayline_{server.port}", "value": invite, "url": bare, "httpOnly": True, "sameSite": "Lax"}
    async with profile_open(tmp_path) as context:
        await context.add_cookies([old])
        page = await context.new_page()
        await page.goto(bare)
        await expect(page.get_by_text("sayline open")).to_be_visible()
        assert await context.cookies() == []

        await is_let_in(page, server.home_link)
        assert page.url == bare
        await page.goto(server.home_link[:-4])
        await expect(page.get_by_role("heading")).to_have_text("This link is cut short.")
        await is_let_in(await context.new_page(), bare)

    async with profile_open(tmp_path) as context, development_server() as (other, seen):
        await is_let_in(page := await context.new_page(), bare)
        async with page.expect_navigation():
            await page.evaluate("(other) => { location = other }", other)
        known = await page.evaluate(
            "JSON.stringify([localStorage, sessionStorage, document.cookie, document.referrer])"
        )
        assert seen and invite not in known + "".join(seen)


async def test_where_storage_is_forbidden_the_invite_stays_in_the_address(server, tmp_path):
    forbid = "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('', 'SecurityError') }});"
    async with visiting(server, tmp_path, forbid, home=True) as visit:
        await is_let_in(visit.page, server.home_link)
        assert visit.page.url == server.home_link
