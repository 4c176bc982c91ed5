import re

import numpy as np
from playwright.async_api import expect

from tests.e2e.rig import browser, join, plain, silence, speech, talk_in_a_browser
from tests.e2e.visit import start


async def test_speech_comes_out_of_next_and_a_say_arrives_as_audio(server, tmp_path):
    await talk_in_a_browser(server, tmp_path)


async def test_the_bare_address_works_once_the_home_link_was_opened(server, tmp_path):
    bare = server.home_link.partition("?")[0]
    async with browser(tmp_path, silence(1)) as context:
        page = await context.new_page()
        await page.goto(bare)
        await expect(page.get_by_text("sayline open")).to_be_visible()
        await page.goto(server.home_link)
        assert page.url == bare

        page = await start(context, bare)

        await page.get_by_role("button", name="Hang up").click()
        await expect(page.get_by_role("status")).to_have_text("Call ended")
        await page.get_by_role("button", name="Start").click()
        await expect(page.get_by_role("status")).to_have_text("Listening")
        await page.get_by_role("button", name="Hang up").click()
        await expect(page.get_by_role("status")).to_have_text("Call ended")


async def test_the_page_shows_level_and_words_so_far_and_mute_ends_the_turn(server, tmp_path):
    words = "First I want you to look at the logs and then tell me what you think about all of them " * 3
    async with browser(tmp_path, np.concatenate([silence(1), speech(words)])) as context, server.tools() as tools:
        created = await tools.call("create_call")
        page = await start(context, created["human_url"])
        agent = await join(tools, invite_url=created["operator_invite_url"])

        await expect(page.get_by_role("status")).to_have_text("You are speaking")
        await page.wait_for_function("() => document.querySelector('meter').value > 0.3")
        await expect(page.locator("#partial")).to_contain_text("look at")
        await page.get_by_role("button", name="Mute").click()

        assert plain((await agent.next())["text"]).count("first") < 3
        await expect(page.get_by_role("status")).to_contain_text("Muted")
        await page.wait_for_function("() => document.querySelector('meter').value === 0")


async def test_push_to_talk_keeps_the_turn_open_until_the_key_is_let_go(server, tmp_path):
    microphone = np.concatenate(
        [silence(3), speech("Are you still there?"), silence(2.5), speech("Then start the server.")]
    )
    async with browser(tmp_path, microphone) as context, server.tools() as tools:
        created = await tools.call("create_call")
        page = await context.new_page()
        await page.goto(created["human_url"])
        await page.get_by_role("button", name="Settings").click()
        await page.get_by_label("Push to talk").check()
        await page.keyboard.press("Escape")
        await page.get_by_role("button", name="Start").click()
        agent = await join(tools, invite_url=created["operator_invite_url"])

        await page.get_by_role("button", name="Talk", exact=True).click()
        await page.keyboard.down("Space")
        await expect(page.locator("#partial")).to_contain_text("the server")
        assert (await agent.next(timeout=1))["type"] == "timeout"
        await page.keyboard.up("Space")

        assert re.search("still there .* the server$", plain((await agent.next())["text"]))


async def test_the_language_changes_mid_call_and_a_broken_voice_is_refused(server, tmp_path):
    async with browser(tmp_path, silence(1)) as context, server.tools() as tools:
        created = await tools.call("create_call")
        page = await start(context, created["human_url"])
        agent = await join(tools, invite_url=created["operator_invite_url"])
        await page.get_by_role("button", name="Settings").click()

        await page.get_by_label("Language").select_option("fr")
        await expect(page.get_by_role("alert")).to_contain_text("broken.onnx")
        await page.get_by_role("button", name="Settings").click()
        await expect(page.get_by_label("Language")).to_have_value("en")
        await page.get_by_label("Language").select_option("de")

        assert (await agent.next())["context"]["lang"] == "de"
        assert (await agent.receipt(await agent.say("Das kostet 3,50 €.")))["state"] == "spoken"


async def test_a_second_tab_takes_the_call_and_a_closed_tab_is_noticed(server, tmp_path):
    async with browser(tmp_path, silence(1)) as context, server.tools() as tools:
        created = await tools.call("create_call")
        first = await start(context, created["human_url"])
        agent = await join(tools, invite_url=created["operator_invite_url"])

        second = await start(context, created["human_url"])

        await expect(first.get_by_role("alert")).to_contain_text("another tab")
        await first.reload()
        await expect(first.get_by_role("button", name="Start here instead")).to_be_visible()
        assert (await agent.next(timeout=2))["type"] == "timeout"
        await expect(second.locator("body")).to_have_attribute("data-phase", "live")
        await second.close()
        assert (await agent.next())["type"] == "human_left"
