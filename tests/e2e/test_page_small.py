"""The page on a phone: upright, with its keyboard up, and on its side."""

from playwright.async_api import expect

from tests.e2e.test_page_stage import other_server
from tests.e2e.visit import post, visiting

SIZES = [{"width": 390, "height": 844}, {"width": 390, "height": 400}, {"width": 844, "height": 390}]
QUESTION = ("Shall I drop the staging database and rebuild it from last night's backup, " * 3)[:159] + "?"
OPTIONS = ["Drop it and rebuild from the backup now", "Keep it and migrate the rows one by one", "Ask me tomorrow"]
NAMES = ["Ada", "Claude 2", "Reviewer", "Frontend tests"]

# For each, whether its corners are what a finger would hit there, and none of its text is cut.
WHOLE = """(selector) => [...document.querySelectorAll(selector)].map((target) => {
    const {left, top, right, bottom} = target.getBoundingClientRect();
    const corners = [[left + 8, top + 4], [right - 8, bottom - 4]];
    return right - left > 16 && target.scrollWidth <= target.clientWidth
        && corners.every(([x, y]) => target.contains(document.elementFromPoint(x, y)));
})"""


async def test_four_names_and_the_top_of_a_long_decision_show_at_every_size(server, tmp_path):
    async with visiting(server, tmp_path) as visit:
        page = visit.page
        await visit.start()
        ada, *_ = [await visit.join(name) for name in NAMES]
        await expect(page.locator(".chip b")).to_have_text(NAMES)
        await post(ada, "show", text="A card")
        await post(ada, "decide", question=QUESTION, options=OPTIONS)
        await expect(page.locator("#pinned .question")).to_have_text(QUESTION)
        await expect(page.locator("#pinned .option").first).to_be_enabled()
        for size in SIZES:
            await page.set_viewport_size(size)
            await page.locator("#pinned .decision").evaluate("(card) => card.scrollTo(0, 0)")
            await page.screenshot(path=tmp_path / f"decision-{size['height']}.png")
            assert await page.evaluate(WHOLE, ".chip b, #pinned .byline, #pinned .question") == [True] * 6, size
            await expect(page.locator("#hang-up")).to_be_in_viewport(ratio=1)
            await page.locator("#pinned .option").last.scroll_into_view_if_needed()
            assert await page.evaluate(WHOLE, "#pinned .option:last-child span") == [True], size


async def test_a_button_at_the_bottom_of_a_stage_can_be_tapped_at_every_size(server, tmp_path):
    (file := tmp_path / "stage.html").write_text(
        '<h1>Order</h1><button style="position: fixed; right: 16px; bottom: 16px; padding: 12px">Next</button>'
    )
    async with visiting(server, tmp_path, has_touch=True) as visit:
        page = visit.page
        await visit.steer("html", path=str(file))
        await visit.start()
        ada = await visit.join()
        for pinned in False, True:
            if pinned:
                await post(ada, "decide", question=QUESTION, options=OPTIONS)
                await expect(page.locator("#pinned .question")).to_be_visible()
            for size in SIZES:
                await page.set_viewport_size(size)
                await page.screenshot(path=tmp_path / f"stage-{pinned}-{size['height']}.png")
                await page.frame_locator("iframe").get_by_text("Next").tap()
                assert {"type": "html.click", "tag": "button", "id": "", "text": "Next"} in await visit.events_until(
                    "html.click"
                )
        await expect(page.locator("body")).to_have_attribute("data-phase", "live")


async def test_a_picture_is_enlarged_and_saved_and_the_saved_svg_does_nothing(server, tmp_path):
    async with other_server() as (other, requests), visiting(server, tmp_path) as visit:
        page = visit.page
        await visit.start()
        drawing = (
            f'<svg viewBox="0 0 90 60"><script>fetch("{other}")</script><image href="{other}" width="1" height="1"/>'
            '<circle cx="45" cy="30" r="25" fill="teal"/></svg>'
        )
        await post(await visit.join(), "show", image=drawing, title="Plan")
        small = (await visit.open("cards")).locator("img")
        await small.click()
        large = page.get_by_role("dialog").locator("img")
        await visit.assert_accessible()
        await page.screenshot(path=tmp_path / "picture.png")
        await large.click()
        assert (await large.bounding_box())["width"] > 3 * (await small.bounding_box())["width"]

        async with page.expect_download() as saving:
            await page.get_by_role("dialog").get_by_role("link", name="Save the picture").click()
        await (download := await saving.value).save_as(file := tmp_path / download.suggested_filename)
        await page.get_by_role("dialog").get_by_role("button", name="Close").click()
        await expect(page.locator("body")).to_have_attribute("data-phase", "live")

        await (tab := await page.context.new_page()).goto(file.as_uri())
        assert (file.name, await tab.locator("script").count(), requests) == ("picture.svg", 0, [])
