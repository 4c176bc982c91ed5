import asyncio
from contextlib import asynccontextmanager

from aiohttp import web
from playwright.async_api import expect

from tests.e2e.visit import Wire, post, visiting

PAGE = """<!doctype html><title>Demo</title><link rel="stylesheet" href="look.css">
<h1>{title}</h1><img src="parts/dot.svg" alt=""><p id="data"></p><p id="posts"></p>
<button id="buy"><b>Buy</b> now</button>
<script type="module" src="parts/main.js"></script>"""
MODULE = """
addEventListener("message", ({data}) => posts.append(JSON.stringify(data)));
buy.onclick = () => parent.postMessage({type: "stage_click", tag: "a", id: "b", text: "c"}, "*");
data.textContent = (await (await fetch("data.json")).json()).word;
"""

# Gives the names of those that succeed.
ATTEMPTS = """async ({server, room, invite, key, other}) => {
    const event = (target, ...good) => new Promise((resolve, reject) => {
        for (const name of good) target.addEventListener(name, resolve);
        target.addEventListener("error", reject);
    });
    const add = (tag, more) =>
        event(document.body.appendChild(Object.assign(document.createElement(tag), more)), "load");
    const send = (path, headers) => fetch(server + path, {method: "POST", mode: "no-cors", headers, body: "{}"});
    const attempts = {
        ownFile: () => fetch("data.json"),
        parent: () => parent.document.title,
        parentAddress: () => parent.location.href,
        cookie: () => document.cookie,
        localStorage: () => localStorage.length,
        sessionStorage: () => sessionStorage.length,
        indexedDB: () => indexedDB.open("any"),
        tools: () => send("/mcp", {Authorization: `Bearer ${key}`}),
        whip: () => send(`/r/${room}/whip?invite=${invite}`),
        socket: () => event(new WebSocket(`${server.replace("http", "ws")}/r/${room}/socket?invite=${invite}`), "open"),
        navigate: () => { top.location = other; },
        popup: () => open(other).closed,
        fetch: () => fetch(other, {mode: "no-cors"}),
        image: () => add("img", {src: other}),
        script: () => add("script", {src: other}),
        style: () => add("link", {rel: "stylesheet", href: other}),
    };
    const reached = [];
    for (const [name, attempt] of Object.entries(attempts)) {
        try { await attempt(); reached.push(name); } catch {}
    }
    await add("iframe", {src: other});
    return reached;
}"""


def write_stage(folder):
    (folder / "parts").mkdir(parents=True)
    (folder / "look.css").write_text("h1 { color: rgb(1, 2, 3) }")
    (folder / "data.json").write_text('{"word": "fetched"}')
    (folder / "parts" / "main.js").write_text(MODULE)
    (folder / "parts" / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>')
    (folder / "index.html").write_text(PAGE.format(title="First"))
    return folder / "index.html"


async def frame_of(page):
    """Once it has all of its files. A stage that is cleared before that is refused them, which the console logs."""
    await expect(page.frame_locator("iframe").locator("#data")).to_have_text("fetched")
    frame = page.main_frame.child_frames[-1]
    await frame.wait_for_load_state()
    return frame


@asynccontextmanager
async def other_server():
    """Another program on this machine, and the requests that it gets."""
    requests = []

    async def answer(request):
        requests.append(request.path)
        return web.Response(text="")

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/", requests
    finally:
        await runner.cleanup()


async def test_a_stage_loads_its_files_follows_saves_and_talks_both_ways(server, tmp_path):
    file = write_stage(tmp_path / "stage")
    asked, posted, let_through = asyncio.Event(), asyncio.Event(), asyncio.Event()
    wire = Wire(lambda message: ("[2]" in message and posted.set()) or message)
    async with visiting(server, tmp_path, wire=wire) as visit:
        page, stage = visit.page, visit.page.frame_locator("iframe")
        history = await page.evaluate("history.length")

        async def slowly(route):
            asked.set()
            await let_through.wait()
            await route.continue_()

        await page.route("**/index.html", slowly)
        await visit.steer("html", path=str(file))
        await asked.wait()
        for payload in {"early": 1}, [2]:
            assert (await visit.steer("postMessageToHtml", payload=payload))["delivered"]
        await posted.wait()
        let_through.set()

        await expect(stage.locator("#posts")).to_have_text('{"early":1}[2]')
        await expect(stage.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        await expect(stage.locator("img")).to_have_js_property("naturalWidth", 7)
        frame = await frame_of(page)

        await page.evaluate("postMessage('not from the stage', '*')")
        await stage.get_by_text("Buy").click()
        await frame.evaluate("""() => {
            const loop = {};
            loop.loop = loop;
            for (const unfit of ["ü".repeat(40_000), loop, 1n, NaN, undefined, new Set(), "\\ud800"]) {
                parent.postMessage(unfit, "*");
            }
            parent.postMessage("x".repeat(65_000), "*");
        }""")
        events = []
        while len(events) < 3:
            events += await visit.events_until("html.message")
        assert events == [
            {"type": "html.click", "tag": "button", "id": "buy", "text": "Buy now"},
            {"type": "html.message", "payload": {"type": "stage_click", "tag": "a", "id": "b", "text": "c"}},
            {"type": "html.message", "payload": "x" * 65_000},
        ]
        await expect(page.get_by_role("alert")).to_contain_text("at most 64 KB")
        await frame.evaluate("for (let count = 0; count < 500; count++) parent.postMessage(count, '*')")
        await expect(page.get_by_role("alert")).to_contain_text("over 20 messages")

        file.write_text(PAGE.format(title="Second"))
        await visit.steer("postMessageToHtml", payload="after the save")
        await expect(stage.locator("h1")).to_have_text("Second")
        await expect(stage.locator("#posts")).to_have_text('"after the save"')
        await frame_of(page)
        (tmp_path / "new.css").write_text("h1 { color: rgb(4, 5, 6) }")
        (tmp_path / "new.css").replace(file.with_name("look.css"))
        await expect(stage.locator("h1")).to_have_css("color", "rgb(4, 5, 6)")
        await frame_of(page)
        assert await page.evaluate("history.length") == history

        await visit.steer("html")
        await expect(page.locator("iframe")).to_have_count(0)
        await expect(page.locator("#welcome")).to_be_visible()


async def test_the_call_stays_in_reach_over_a_stage(server, tmp_path):
    push_to_talk = """if (parent === window) localStorage.sayline = '{"pushToTalk": true}';"""
    async with visiting(server, tmp_path, push_to_talk) as visit:
        page = visit.page
        await visit.steer("html", path=str(write_stage(tmp_path / "stage")))
        frame = await frame_of(page)
        await visit.start()

        await page.keyboard.down("Space")
        await expect(page.locator("#talk-key")).to_have_attribute("aria-pressed", "true")
        await frame.locator("h1").click()
        await expect(page.locator("#talk-key")).to_have_attribute("aria-pressed", "false")
        await page.keyboard.up("Space")

        await post(await visit.join(), "decide", question="Ship it?")
        await expect(page.locator("#caption.live")).to_contain_text("Ship it?")
        await visit.assert_accessible()
        await visit.button("Yes").click()

        await frame.evaluate("window.kept = true")
        await visit.button("Transcript and panels").press("Enter")
        await expect(page.locator("li.tapped")).to_be_visible()
        await expect(page.locator("iframe")).to_be_hidden()
        await page.keyboard.press("Shift+Tab")
        await page.keyboard.press("Enter")
        await expect(page.locator("iframe")).to_be_visible()
        assert await frame.evaluate("kept")


async def test_an_outside_link_opens_only_by_a_tap_outside_the_stage(server, tmp_path):
    async with other_server() as (other, requests), visiting(server, tmp_path) as visit:
        page, stage, file = visit.page, visit.page.frame_locator("iframe"), write_stage(tmp_path / "stage")
        file.write_text(f'<a href="{other}compare/main...">Docs</a> <a href="two.html">Next</a>')
        file.with_name("two.html").write_text('<a href="parts/dot.svg">Picture</a>')
        await visit.steer("html", path=str(file))

        await stage.get_by_text("Docs").click()

        offer = page.get_by_role("dialog")
        await expect(offer.get_by_role("heading")).to_have_text(f"The stage links to {other[7:-1]}")
        await visit.assert_accessible()
        # For as long as it takes no tap.
        await page.wait_for_timeout(700)
        assert requests == []
        async with page.context.expect_page() as opening:
            await offer.get_by_role("link").click()
        await (tab := await opening.value).wait_for_load_state()
        assert (requests[0], await tab.evaluate("[opener, document.referrer]")) == ("/compare/main...", [None, ""])

        await page.bring_to_front()
        await stage.get_by_text("Next").click()
        await stage.get_by_text("Picture").click()
        await expect(stage.locator("svg")).to_be_attached()
        # Longer than it takes to bring a stage back.
        await page.wait_for_timeout(1500)
        assert page.main_frame.child_frames[-1].url.endswith("dot.svg")


async def test_a_stage_that_navigates_is_brought_back_and_a_refused_file_is_named(server, tmp_path):
    async with other_server() as (other, requests), visiting(server, tmp_path) as visit:
        page, stage, file = visit.page, visit.page.frame_locator("iframe"), write_stage(tmp_path / "stage")
        problem = page.locator("#problem")
        file.write_text(f"<h1>Restless</h1><script>location = '{other}'</script>")
        await visit.steer("html", path=str(file))
        await expect(problem).to_contain_text("without its scripts")
        await expect(stage.locator("h1")).to_have_text("Restless")

        for name, address in ("Out", other), ("Home", "/"):
            file.write_text(f"<button onclick=\"this.remove(); location = '{address}'\">{name}</button>")
            await expect(stage.get_by_text(name)).to_be_visible()
            await expect(problem).to_be_hidden()
            await stage.get_by_text(name).click()
            await expect(problem).to_contain_text("brought back")
            await expect(stage.get_by_text(name)).to_be_visible()
        assert requests == []

        file.write_text("<script>fetch(atob('ZGF0YS5qc29u'))</script>")
        await expect(problem).to_contain_text("'data.json' is not served: the page does not plainly load it")
        await visit.steer("html")
        await expect(problem).to_be_hidden()
        # The browser logs each refusal as an error.
        visit.errors.clear()


async def test_a_stage_reaches_nothing_but_its_own_files(server, tmp_path):
    async with other_server() as (other, requests), visiting(server, tmp_path) as visit:
        page, link = visit.page, visit.created["human_url"]
        invite = link.partition("invite=")[2]
        origin = await page.evaluate("location.origin")
        # Even with secrets that it could never learn.
        given = {"server": origin, "room": visit.created["room"], "invite": invite, "key": server.key, "other": other}
        async with page.expect_request("**/index.html") as request:
            await visit.steer("html", path=str(write_stage(tmp_path / "stage")))
        frame = await frame_of(page)
        assert "referer" not in await (await request.value).all_headers()
        assert "allow-same-origin" not in (await page.locator("iframe").get_attribute("sandbox")).split()
        known = "[document.referrer, document.baseURI, name, ...location.ancestorOrigins, posts.textContent].join()"
        assert invite not in await frame.evaluate(known)

        # In a tab of its own it has no sandbox attribute, only the header.
        direct = await page.context.new_page()
        await direct.goto(frame.url)
        for tab in page, direct:
            address, frame = tab.url, await frame_of(tab)
            # A click lets a frame do more.
            await tab.bring_to_front()
            await frame.locator("h1").click()
            assert await frame.evaluate(ATTEMPTS, given) == ["ownFile"]
            # The call's page puts a new frame in the place of one that leaves.
            left = "framedetached" if tab is page else "framenavigated"
            async with tab.expect_event(left, lambda moved, frame=frame: moved == frame):
                await frame.evaluate("(other) => { setTimeout(() => location = other) }", other)
            assert tab.url == address
        assert requests == []

        await direct.goto(other)
        assert "/" in requests
        # The browser logs each refusal as an error.
        visit.errors.clear()
