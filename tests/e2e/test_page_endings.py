"""Hanging up: nothing vanishes from the page, and nothing of one visit acts in the next."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from sayline.benchmarks.caller import RATE_HZ, dial, whip_url
from tests.e2e.cable import visiting_by_cable
from tests.e2e.rig import DESKTOP, PHONE, join, serving, speech
from tests.e2e.visit import PUPPET, Wire, next_of, post, until_live, visiting


@pytest.fixture
def home(tmp_path):
    """A server for each test, since announcements and kept words stay for the next visit."""
    with serving(tmp_path, "--bridging=false", "--llm=false") as running:
        yield running
    assert "Traceback" not in running.log


async def hang_up(visit):
    await visit.button("Hang up").click()
    await expect(visit.page.locator("#transcript > li").last).to_contain_text("Call ended")


async def test_a_message_and_a_hang_up_with_the_server_out_of_reach(home, tmp_path):
    async with visiting_by_cable(home, tmp_path, home=True) as (visit, cable):
        page, unsent = visit.page, visit.page.locator(".unsent")
        await visit.start()
        ada = await join(visit.tools)
        await visit.open("boards")
        cable.cut()
        await expect(page.get_by_role("status")).to_have_text("Reconnecting…")
        await visit.type("Drop the staging database")

        await visit.button("Hang up").click()

        await expect(page.get_by_role("status")).to_have_text("Call ended here · waiting to tell the server")
        await expect(unsent).to_be_visible()
        await expect(unsent).to_contain_text("Drop the staging databaseNot sent")
        await visit.assert_accessible()
        await visit.button("Start").click()
        await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        cable.mend()
        assert (await next_of(ada, "ended"))["detail"] == "hung_up"
        await until_live(page)
        await expect(page.locator("#problem")).to_be_hidden()
        await page.reload()
        await until_live(page)
        bob = await join(visit.tools, label="Bob")
        await visit.type("Good morning")
        await bob.hears("good morning")
        assert "staging" not in str(ada.events + bob.events)
        assert "--:--:--  You: Drop the staging database [Not sent]" in await visit.download()

        await visit.button("Edit").click()
        await page.keyboard.press("Enter")

        await bob.hears("drop the staging database")
        await expect(unsent).to_have_count(0)
        await hang_up(visit)


async def test_a_hang_up_into_a_dead_socket_outlasts_a_reload_and_doubt_is_settled(server, tmp_path):
    wire = Wire()
    async with visiting(server, tmp_path, wire=wire) as visit:
        page = visit.page
        await visit.start()
        ada = await visit.join()
        wire.lose("down")
        await visit.type("This one arrives")
        await ada.hears("this one arrives")
        wire.lose("up")
        await visit.type("This one does not")
        await visit.button("Hang up").click()
        await expect(page.get_by_role("status")).to_have_text("Call ended")
        await expect(visit.button("Start")).to_be_hidden()

        await page.reload()

        assert (await next_of(ada, "ended"))["detail"] == "hung_up"
        assert "does not" not in str(ada.events)
        await expect(page.locator("li.person .words")).to_have_text(["This one arrives"])
        await expect(page.locator(".unsent")).to_have_text(re.compile("^This one does notNot sent"))
        await page.locator(".unsent").get_by_role("button", name="Copy").click()
        assert await visit.clipboard() == "This one does not"
        await visit.button("Discard").click()
        await expect(page.locator(".unsent")).to_have_count(0)


async def test_a_late_hang_up_does_not_end_a_call_that_went_on_elsewhere(server, tmp_path):
    async with visiting_by_cable(server, tmp_path) as (visit, cable):
        await visit.start()
        ada = await visit.join()
        cable.cut()
        await expect(visit.page.get_by_role("status")).to_have_text("Reconnecting…")
        await visit.button("Hang up").click()

        async with dial(whip_url(visit.created["human_url"])):
            cable.mend()

            await expect(visit.button("Start")).to_be_visible()
            assert (await ada.receipt(await ada.say("Still here.")))["state"] == "spoken"


@pytest.mark.parametrize("scripts", [(), ("delete window.RTCPeerConnection",)], ids=["webrtc", "websocket"])
async def test_starting_again_at_once_keeps_the_last_words_and_the_new_call(home, tmp_path, scripts):
    async with visiting(home, tmp_path, PUPPET, home=True) as visit:
        page = visit.page
        for script in scripts:
            await page.evaluate(script)
        await visit.button("Settings").click()
        await page.get_by_label("When I pause").select_option(label="Let me think")
        await page.keyboard.press("Escape")
        await visit.start()
        ada = await join(visit.tools)
        unfinished = speech("I want you to look at the server and then")
        await visit.speak(unfinished)
        await asyncio.sleep(len(unfinished) / RATE_HZ)

        await visit.button("Hang up").click()
        await visit.start()

        await ada.hears("look at the server")
        assert (await ada.next())["type"] == "ended"
        bob = await join(visit.tools, label="Bob")
        assert (await bob.receipt(await bob.say("Hello.")))["state"] == "spoken"
        await expect(page.locator("#transcript > li")).to_contain_text(
            ["Ada", "the server", "Call ended", "Bob", "Hello"]
        )
        assert "server" not in str(bob.events)
        await hang_up(visit)


async def test_a_finished_transcript_stays_and_says_what_became_of_kept_words(home, tmp_path):
    async with visiting(home, tmp_path, home=True) as visit:
        page, lines = visit.page, visit.page.locator("#transcript > li")
        await visit.start()
        await expect(page.locator("#no-agent")).to_contain_text("If you hang up first, it gets that as a note")
        await visit.type("Deploy it")
        await expect(lines.last).to_contain_text("Deploy it")
        await visit.tools.call("voice", paragraphs=["This takes a long time to say. " * 8, "This is never begun."])
        await expect(page.locator("li.announcement mark")).to_be_visible()

        await hang_up(visit)
        await visit.tools.call("voice", paragraphs=["The backup ran."])

        await expect(lines).to_have_text(
            [
                re.compile("Deploy it.*no agent got this"),
                re.compile("missed.*a long time"),
                re.compile("never begun"),
                re.compile("Call ended.*reached no agent.*as a note from an earlier call"),
                re.compile("The backup ran"),
            ]
        )
        await page.reload()
        await visit.start()
        await expect(lines).to_contain_text(["missed", "never begun", "The backup ran"])
        assert "Deploy it" in str(await visit.tools.call("join", label="Ada", greet=False))
        await hang_up(visit)


async def test_on_a_created_call_nobody_gets_the_kept_words(server, tmp_path):
    async with visiting(server, tmp_path, lang="de") as visit:
        page = visit.page
        await visit.start()
        await expect(page.locator("#no-agent")).to_contain_text("bis zum Ende des Anrufs")
        await visit.type("Lösche den Zweig")
        await visit.open("cards")

        await visit.button("Auflegen").click()

        await expect(page.locator(".fate")).to_be_visible()
        await expect(page.locator(".fate")).to_have_text(
            "Ein Beitrag von dir hat keinen Agenten erreicht. Das bekommt nun niemand mehr."
        )
        await visit.assert_accessible()


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
async def test_a_board_and_a_feed_outlast_their_agent_and_a_created_call(server, tmp_path, viewport):
    async with visiting(server, tmp_path, viewport=viewport) as visit:
        page = visit.page
        await visit.start()
        ada, bob = await visit.join(), await visit.join("Bob")
        await post(ada, "status", doing="Finished", done=["Fix the build"])
        await post(ada, "activity", text="Pushed the branch")
        await post(bob, "status", doing="Reviewing")

        await post(ada, "leave")

        await expect(page.locator(".chip")).to_have_count(1)
        await page.reload()
        await until_live(page)
        await expect(await visit.open("feed")).to_contain_text(re.compile("Adahas left.*Pushed the branch"))
        boards = (await visit.open("boards")).locator(".board")
        await expect(boards).to_have_text([re.compile("Bob.*update"), re.compile("Ada.*has left.*Fix the build")])
        await expect(boards.last.get_by_role("button")).to_have_count(0)
        await visit.assert_accessible()
        await visit.button("Hang up").click()
        await expect(boards).to_have_text([re.compile("Ada.*has left"), re.compile("Bob.*has left.*Reviewing")])


async def test_the_second_half_of_a_double_tap_on_start_does_not_hang_up(server, tmp_path):
    async with visiting(server, tmp_path) as visit:
        page = visit.page
        async with dial(whip_url(visit.created["human_url"])):
            # Past the first screen, Start lies where Hang up will.
            await post(await visit.join(), "activity", text="Waiting")
            await expect(page.locator("#transcript")).to_be_visible()
        spot = await visit.button("Start").bounding_box()
        x, y = spot["x"] + spot["width"] - 25, spot["y"] + spot["height"] / 2
        devtools = await page.context.new_cdp_session(page)

        async def tap(at_s):
            for kind in "mousePressed", "mouseReleased":
                mouse = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1, "timestamp": at_s}
                await devtools.send("Input.dispatchMouseEvent", mouse)

        now_s = await page.evaluate("Date.now() / 1000")
        await tap(now_s)
        await expect(visit.button("Hang up")).to_be_visible()
        await tap(now_s + 0.2)

        await until_live(page)
        await visit.type("Still here")
        await expect(page.locator("li.person")).to_contain_text("Still here")
        await tap(now_s + 1)
        await expect(page.get_by_role("status")).to_have_text("Call ended")
