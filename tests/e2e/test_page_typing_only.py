"""Joining with no microphone."""

import re

from playwright.async_api import expect

from tests.e2e.rig import RECORD, speech
from tests.e2e.test_page_devices import NO_AUTOPLAY
from tests.e2e.visit import NO_WEBRTC, PUPPET, next_of, until_live, visiting

LOUD = "() => recorded.some((sample) => Math.abs(sample) > 0.05)"
DENIED = """
const allowed = navigator.mediaDevices.getUserMedia;
navigator.mediaDevices.getUserMedia = (wish) =>
    window.allows ? allowed(wish) : Promise.reject(new DOMException("No", "NotAllowedError"));
"""
# What a browser takes away from a page that came over plain http.
PLAIN_HTTP = """
Object.defineProperty(window, "isSecureContext", {value: false});
delete Navigator.prototype.mediaDevices;
delete Crypto.prototype.randomUUID;
delete BaseAudioContext.prototype.audioWorklet;
"""


async def types_and_hears(visit, agent):
    await visit.page.keyboard.type("Run the tests\n")
    assert (await agent.hears("run the tests"))["humans_present"] == 1
    await visit.page.evaluate(RECORD)
    assert (await agent.receipt(await agent.say("They pass.")))["state"] == "spoken"
    await visit.page.wait_for_function(LOUD)


async def test_with_the_microphone_denied_one_types_listens_and_turns_it_on_later(server, tmp_path):
    async with visiting(server, tmp_path, PUPPET, DENIED, NO_AUTOPLAY) as visit:
        page = visit.page
        await visit.button("Start").click()
        await expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")
        await visit.assert_accessible()

        await visit.button("Join by typing").click()

        await expect(page.get_by_role("status")).to_have_text("Typing only · microphone off")
        await expect(page.locator("#problem")).to_be_hidden()
        ada = await visit.join()
        await types_and_hears(visit, ada)
        await page.reload()
        # With no microphone open, a browser may want a tap before it plays.
        await visit.button("turn the sound on").click()
        await until_live(page)
        await visit.button("Turn the microphone on").click()
        await expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")
        await page.evaluate("allows = true; navigator.mediaDevices.dispatchEvent(new Event('devicechange'))")
        await visit.assert_accessible()
        assert await page.evaluate("spied.tracks.length") == 0

        await visit.button("Turn the microphone on").click()

        await expect(visit.button("Mute")).to_be_visible()
        await expect(page.locator("#problem")).to_be_hidden()
        await next_of(ada, "human_rejoined")
        await visit.speak(speech("Can you start the server again?"))
        await ada.hears("start the server again")


async def test_typing_works_as_over_plain_http_with_no_webrtc(server, tmp_path):
    async with visiting(server, tmp_path, PLAIN_HTTP, NO_WEBRTC) as visit:
        await expect(visit.button("Start")).to_be_disabled()

        await visit.button("Join by typing").click()

        await until_live(visit.page)
        await types_and_hears(visit, await visit.join())
        await visit.button("Turn the microphone on").click()
        await expect(visit.page.get_by_role("alert")).to_have_text(re.compile("needs HTTPS"))
