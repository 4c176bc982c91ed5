from playwright.async_api import expect

from tests.e2e.rig import join, serving
from tests.e2e.visit import next_of, post, visiting

# Headless Chromium has no background, and shows no notification.
IN_THE_BACKGROUND = """
document.hasFocus = () => false;
Object.defineProperty(Notification, "permission", {get: () => "granted"});
window.rung = [];
ServiceWorkerRegistration.prototype.showNotification = async function (title, {body}) {
    rung.push([Boolean(this.active), body]);
};
"""


async def test_stepping_away_is_rung_hears_the_news_on_return_and_finds_it_later(tmp_path):
    with serving(tmp_path, "--llm=false", "--bridging=false") as server:
        async with visiting(server, tmp_path, IN_THE_BACKGROUND, home=True) as visit:
            page = visit.page
            await visit.start()
            ada = await join(visit.tools)
            await visit.type("Deploy the <b>blue</b> build.")
            await next_of(ada, "user")
            await page.locator("#open-settings").click()
            await visit.button("Step away").click()
            await next_of(ada, "human_left")

            seq = await ada.say("The deployment is finished.")
            await post(
                ada, "decide", question="Which colour next?", options=["red", "green", "blue", "black", "white", "pink"]
            )
            await expect(page.locator("#pinned .option")).to_have_count(6)
            while not (rung := await page.evaluate("rung")):
                await page.wait_for_timeout(100)
            assert rung == [[True, "Ada needs you."]]
            await visit.start()
            assert (await ada.receipt(seq))["state"] == "spoken"
            await page.screenshot(path=tmp_path / "six.png")
            await visit.button("Hang up").click()
            await next_of(ada, "ended")

            await page.reload()
            await page.screenshot(path=tmp_path / "welcome.png")
            await visit.button("Earlier calls").click()
            found = page.locator("#earlier-list li")
            await page.locator("#earlier-search").fill("nowhere")
            await expect(page.locator("#earlier-note")).to_have_text("No line has all of these words.")
            await page.locator("#earlier-search").fill("FINISHED")
            await expect(found.locator("mark")).to_have_text("finished")
            await visit.assert_accessible()
            await page.screenshot(path=tmp_path / "list.png")
            await found.get_by_role("button").click()
            await expect(found.first).to_contain_text("Deploy the <b>blue</b> build.")
            await expect(found.first).to_be_in_viewport(ratio=1)
            await visit.assert_accessible()
            await page.screenshot(path=tmp_path / "read.png")
