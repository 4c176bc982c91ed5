"""Whatever an agent sends can be read, and can do nothing."""

from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import RawTestServer
from playwright.async_api import expect

from tests.e2e.visit import Wire, post, visiting

PANELS = ("talk", "boards", "feed", "cards", "decisions")
MARKUP = "<u>x</u><img src=x>"

# What reaches past the window or out of its box sideways, and controls that are too small for a finger.
MISFITS = """() => {
    const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
    const wide = shown("html, body, header, nav, #dock, #scroller, #pinned, .panel, .sheet")
        .filter((box) => box.scrollWidth > box.clientWidth + 1);
    const lost = shown("#hang-up, #mute, #open-settings, nav button").filter((button) => {
        const {left, right, top, bottom} = button.getBoundingClientRect();
        return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight;
    });
    const small = shown("button, a, #typed").filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44);
    return [...wide, ...lost, ...small].map((each) => each.cloneNode().outerHTML);
}"""


@asynccontextmanager
async def other_site():
    """Its address, and the requests that it gets."""
    requests = []

    async def answer(request):
        if request.path != "/favicon.ico":
            requests.append(request)
        return web.Response(text="Another site")

    async with RawTestServer(answer) as site:
        yield f"http://127.0.0.1:{site.port}", requests


async def test_markup_stays_text_and_the_longest_words_fit_every_screen(server, tmp_path):
    def longest(chars):
        return MARKUP.ljust(chars, "W")

    async with visiting(server, tmp_path) as visit:
        page = visit.page
        await visit.start()
        agent = await visit.join(longest(22))
        for letter in "MWQ":
            await visit.join(letter * 22)
        await visit.type(longest(300))
        await agent.next()
        faq = [{"q": longest(80), "a": longest(80)}]
        await post(agent, "status", doing=longest(400), open=[longest(200)], done=[longest(200)], faq=faq, emoji="<u>")
        await post(agent, "activity", text=longest(120))
        await post(agent, "show", kind="image", title=longest(80), text=longest(200), image="<svg width='4000'/>")
        await post(agent, "show", kind="link", text=f"https://{'w' * 60}.example.org/{'w' * 300}")
        for kind in "code", "text":
            await post(agent, "show", kind=kind, title=longest(80), text=longest(4000))
        await agent.say(MARKUP)
        await post(agent, "decide", question=longest(160), options=[longest(39) + letter for letter in "ABC"])
        await post(agent, "decide", question=longest(150), options=[MARKUP, "Other"])
        await expect(page.locator("li.agent").first).to_contain_text(MARKUP)
        await (await visit.open("decisions")).get_by_role("button", name=MARKUP, exact=True).click()

        for place in (
            *(".chip b", "li.note", "li.agent b", "li.person .words", "li.tapped .words", "li.tapped small"),
            *(".board h3", ".doing", ".open li", ".done li", "dt", "dd", "#feed b", "#feed .words"),
            *(".card h3", ".card b", ".card > .words", "pre", "figcaption", "#pinned-card b", "#pinned-card small"),
            *("#decisions .question", "#decisions .option", "#pinned .question", "#pinned .option", "#caption"),
        ):
            await expect(page.locator(place).first).to_contain_text(MARKUP)
        await expect(page.locator("u, img[src=x]")).to_have_count(0)

        for width, height in (320, 568), (390, 844), (667, 375), (900, 600), (1440, 900):
            await page.set_viewport_size({"width": width, "height": height})
            for panel in PANELS:
                await visit.open(panel)
                assert await page.evaluate(MISFITS) == [], (width, panel)


async def test_an_svg_runs_no_script_and_loads_nothing_in_the_page_or_by_itself(server, tmp_path):
    async with other_site() as (site, requests), visiting(server, tmp_path) as visit:
        svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30" onload="window.ran = true">
            <style>@import url({site}/style);</style>
            <script>window.ran = true; fetch("{site}/script")</script>
            <image href="{site}/image" width="9" height="9"/>
            <foreignObject width="9" height="9">
                <iframe xmlns="http://www.w3.org/1999/xhtml" src="{site}/frame"/>
            </foreignObject>
        </svg>"""
        await visit.start()
        await post(await visit.join(), "show", kind="image", image=svg, panel="cards")
        await visit.page.wait_for_function("() => document.querySelector('#cards img')?.naturalWidth === 90")
        alone = await visit.page.context.new_page()
        await alone.goto(await visit.page.locator("#cards img").evaluate("(image) => image.src"))
        await expect(alone.locator("svg image")).to_have_count(1)

        assert [await each.evaluate("'ran' in window") for each in (visit.page, alone)] == [False, False]
        assert requests == []

        # Unguarded, the same file does all of it.
        await alone.route(site + "/", lambda route: route.fulfill(body=svg, content_type="image/svg+xml"))
        await alone.goto(site)
        assert await alone.evaluate("ran")
        assert {"/style", "/image", "/frame"} <= {request.path for request in requests}


async def test_only_web_links_open_and_they_carry_no_referer(server, tmp_path):
    # The server refuses such a link, so it is put in on the way.
    wire = Wire(lambda message: message.replace("https://example.org/swapped", "javascript:alert(1)"))
    async with other_site() as (site, requests), visiting(server, tmp_path, wire=wire) as visit:
        await visit.start()
        agent = await visit.join()
        await post(agent, "show", kind="link", text="https://example.org/swapped")
        await post(agent, "show", kind="link", text=f"{site}/pull/7")
        cards = await visit.open("cards")
        await expect(cards.locator(".words")).to_have_text("javascript:alert(1)")
        await expect(cards.locator("a b")).to_have_text([site.removeprefix("http://")])

        async with visit.page.context.expect_page() as opening:
            await cards.get_by_role("link").click()

        opened = await opening.value
        await expect(opened.locator("body")).to_have_text("Another site")
        assert [(request.path, request.headers.get("Referer")) for request in requests] == [("/pull/7", None)]
        assert await opened.evaluate("[opener, document.referrer]") == [None, ""]
