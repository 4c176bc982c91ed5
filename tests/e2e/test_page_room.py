import json

import numpy as np
from playwright.async_api import expect

from sayline.benchmarks.room import level_db, reverberated
from tests.e2e.rig import AGENT_VOICE, join, serving, silence, speech
from tests.e2e.visit import PUPPET, visiting

# No test can press a headset's button.
KEEP_ACTIONS = """
window.actions = {};
const setActionHandler = MediaSession.prototype.setActionHandler;
MediaSession.prototype.setActionHandler = function (action, handler) {
    setActionHandler.call(this, action, handler);
    actions[action] = handler;
};
"""


async def test_a_colleague_is_set_aside_and_the_line_is_steered_without_hands(tmp_path):
    with serving(tmp_path, "--llm=false", "--bridging=false") as server:
        async with visiting(server, tmp_path, PUPPET, KEEP_ACTIONS, home=True) as visit:
            page = visit.page
            await visit.start()
            ada = await join(visit.tools)
            for text, words in [
                ("Please look at the failing tests in the new branch.", "new branch"),
                ("Then tell me what you have found in the morning.", "the morning"),
            ]:
                await visit.speak(own := speech(text))
                await ada.hears(words)
                await page.wait_for_timeout(2500)

            far = reverberated(
                speech("Do you want some coffee from the kitchen?", AGENT_VOICE), np.random.default_rng(0)
            )
            await visit.speak(far * 10 ** ((level_db(own) - 18 - level_db(far)) / 20))
            await expect(aside := page.locator("li.aside")).to_contain_text("coffee")
            assert (await ada.next(timeout=0))["type"] == "timeout"
            await visit.assert_accessible()
            await page.screenshot(path=tmp_path / "aside.png")
            await aside.get_by_role("button").click()
            await ada.hears("coffee")
            await expect(aside).to_have_count(0)

            await visit.speak(speech("Stop listening."))
            await expect(page.get_by_text("Not listening")).to_be_visible()
            await page.screenshot(path=tmp_path / "deaf.png")
            await visit.button("Listen again").click()
            await expect(page.get_by_text("Not listening")).to_have_count(0)

            await page.evaluate("actions.pause()")
            await expect(page.locator("#mute")).to_have_attribute("aria-pressed", "true")
            assert await page.evaluate("navigator.mediaSession.metadata.title") == "Muted"
            await page.evaluate("actions.play()")
            await expect(page.locator("#mute")).to_have_attribute("aria-pressed", "false")

            await page.locator("#open-settings").click()
            await expect(page.locator("#voice-known")).to_have_text("Learned for this microphone")
            await page.locator("#speed").fill("2.5")
            await visit.assert_accessible()
            await page.screenshot(path=tmp_path / "settings.png")
            await visit.button("Forget").click()
            await expect(page.locator("#voice-known")).to_have_text("Learned from your first turns")
            await page.reload()
            await expect(page.locator("#speed")).to_have_value("2.5")

            browser = await page.context.new_cdp_session(page)
            manifest = await browser.send("Page.getAppManifest")
            assert not manifest["errors"] and server.home_link.endswith(json.loads(manifest["data"])["start_url"])
            errors = (await browser.send("Page.getInstallabilityErrors"))["installabilityErrors"]
            assert {error["errorId"] for error in errors} <= {"in-incognito"}


async def test_the_page_says_so_when_the_microphone_gives_only_zeros(server, tmp_path):
    async with visiting(server, tmp_path, microphone=silence(60), hiss=0) as visit:
        await visit.start()
        await expect(visit.page.get_by_text("The microphone gives no sound at all.")).to_be_visible()
        await visit.page.screenshot(path=tmp_path / "dead.png")
