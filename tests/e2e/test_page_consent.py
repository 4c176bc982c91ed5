"""An answer on the page goes to what the page shows."""

import numpy as np
import pytest
from playwright.async_api import expect

from tests.e2e.rig import DESKTOP, join, silence, speech
from tests.e2e.test_page_permission import ask
from tests.e2e.visit import PUPPET, next_of, post, until_live, visiting


async def ready_to_answer(page, question):
    pinned = page.locator("#pinned-decision")
    await expect(pinned).to_contain_text(question)
    await expect(pinned.get_by_role("button").first).to_be_enabled()


async def test_a_typed_answer_goes_to_the_decision_on_show_and_never_to_a_hidden_one(server, tmp_path):
    async with visiting(server, tmp_path) as visit:
        await visit.start()
        agent, page = await visit.join(), visit.page
        linter = await post(agent, "decide", question="Run the linter?")
        database = await post(agent, "decide", question="Drop the database?")
        await agent.receipt(database["seq"])
        await ready_to_answer(page, "Drop the database?")

        asking = ask(server, agent)
        await expect(page.locator("#permission-allow")).to_be_enabled()
        await visit.type("yes")
        assert (await agent.next())["type"] == "user"
        await visit.button("Deny").dblclick()
        assert await asking == "denied"
        await expect(page.locator("#permission")).to_be_hidden()

        await page.locator("#pinned-decision").get_by_role("button", name="No").dblclick()
        assert (await next_of(agent, "decision"))["id"] == database["id"]
        await expect(page.locator("#problem")).to_be_hidden()
        await page.reload()
        await until_live(page)
        await ready_to_answer(page, "Run the linter?")
        await visit.type("yes")
        answer = await next_of(agent, "decision")
        assert (answer["id"], answer["verdict"]) == (linter["id"], "yes")


async def test_a_word_begun_under_one_decision_does_not_answer_the_next(server, tmp_path):
    async with visiting(server, tmp_path, viewport=DESKTOP) as visit:
        await visit.start()
        agent, page = await visit.join(), visit.page
        await post(agent, "decide", question="Run the linter?")
        await ready_to_answer(page, "Run the linter?")
        await page.locator("#typed").press_sequentially("ye")
        await agent.receipt((await post(agent, "decide", question="Which one?", options=["Yes", "Later"]))["seq"])
        await ready_to_answer(page, "Which one?")
        await page.keyboard.type("s\n")
        assert (await agent.next())["type"] == "user"

        await visit.open("decisions")
        await visit.type("later")
        assert (await agent.next())["option"] == "Later"


@pytest.mark.parametrize("size", [(390, 400), (390, 300), (844, 390)])
async def test_a_request_shows_its_command_on_a_small_screen_and_outlasts_a_reload(server, tmp_path, size):
    async with visiting(server, tmp_path, viewport={"width": size[0], "height": size[1]}) as visit:
        await visit.start()
        agent, page = await visit.join(), visit.page
        allow, command = page.locator("#permission-allow"), page.locator("#permission .input dd")
        await page.locator("#open-settings").click()
        first = ask(server, agent)
        await expect(allow).to_be_enabled()
        second = ask(server, agent, "make")
        await expect(page.locator("#permission-clock")).to_contain_text("1 more waiting")
        await page.reload()
        await expect(allow).to_be_enabled()
        await expect(command).to_be_in_viewport(ratio=0.8)
        await expect(page.locator("#permission .where dd").first).to_be_in_viewport()
        await page.locator("#typed").fill("allow")
        await allow.click()
        assert await first == "allowed"
        await expect(command).to_have_text("make")
        await expect(allow).to_be_enabled()
        await page.locator("#typed").press("Enter")
        assert (await next_of(agent, "user"))["text"] == "allow"
        await visit.button("Deny").click()
        assert await second == "denied"


async def test_an_unfinished_sentence_is_delivered_before_the_end_and_not_to_the_next_visit(server, tmp_path):
    patient = "localStorage.sayline = JSON.stringify({patience: '4'});"
    async with visiting(server, tmp_path, PUPPET, patient, home=True) as visit:
        await visit.start()
        page = visit.page
        agent = await join(visit.tools)
        sentence = speech("Delete the old branch and")
        await visit.speak(np.concatenate([sentence, silence(0.1)]))
        await expect(page.locator("#partial")).to_contain_text("branch and")
        await visit.button("Hang up").click()
        await visit.start()

        assert "old branch" in (await agent.next())["text"]
        assert (await agent.next())["type"] == "ended"
        assert (await (await join(visit.tools)).next(timeout=3))["type"] == "timeout"
        await expect(page.locator("body")).to_have_attribute("data-phase", "live")
        await visit.button("Hang up").click()
