"""A notice stays for as long as it is true, and no longer."""

import json

from playwright.async_api import expect

from sayline.benchmarks.caller import dial, whip_url
from tests.e2e.cable import visiting_by_cable
from tests.e2e.visit import Wire, post, until_live, visiting


async def test_notices_of_a_lost_connection_go_when_it_is_back(server, tmp_path):
    async with visiting_by_cable(server, tmp_path) as (visit, cable):
        page = visit.page
        await visit.start()
        await post(await visit.join(), "status", doing="Building")
        await visit.open("boards")
        await expect(visit.button("Ask for an update")).to_be_visible()
        cable.cut()
        await expect(page.get_by_role("status")).to_have_text("Reconnecting…")
        await visit.button("Ask for an update").click()
        await expect(page.get_by_role("alert")).to_contain_text("Not sent")

        cable.mend()

        await until_live(page)
        await expect(page.locator("#problem")).to_be_hidden()


async def test_still_trying_goes_when_the_person_gives_up(server, tmp_path):
    async with visiting_by_cable(server, tmp_path) as (visit, cable):
        await expect(visit.button("Start")).to_be_visible()
        cable.cut()
        await visit.button("Start").click()
        await expect(visit.page.get_by_role("alert")).to_contain_text("Still trying")

        await visit.button("Hang up").click()

        await expect(visit.page.locator("#problem")).to_be_hidden()


async def test_that_the_call_has_moved_goes_when_the_other_device_has_left(server, tmp_path):
    async with visiting(server, tmp_path) as visit:
        await visit.start()
        await visit.join()
        await expect(visit.page.locator(".chip")).to_be_visible()
        async with dial(whip_url(visit.created["human_url"])):
            await expect(visit.page.get_by_role("alert")).to_contain_text("another tab or device")
        await expect(visit.page.locator("#problem")).to_be_hidden()


async def test_a_notice_that_lasts_comes_back_from_under_one_that_has_ended(server, tmp_path):
    disk = {"storing": False}

    def with_disk(text):
        message = json.loads(text)
        return json.dumps(message | {"state": message["state"] | disk})

    async with visiting(server, tmp_path, wire=Wire(with_disk)) as visit:
        alert = visit.page.get_by_role("alert")
        await expect(alert).to_contain_text("disk is full")
        await visit.start()
        await visit.type("x" * 4001)
        await expect(alert).to_contain_text("at most 4000")

        await visit.page.keyboard.press("Backspace")

        await expect(alert).to_contain_text("disk is full")
        disk["storing"] = True
        await expect(visit.page.locator("#problem")).to_be_hidden()


async def test_a_refused_message_is_held_alone_and_the_notice_goes_by_itself(server, tmp_path):
    async with visiting(server, tmp_path) as visit:
        page = visit.page
        await visit.start()
        await visit.join()
        # More at once than the server takes.
        await page.evaluate("""() => {
            for (let number = 0; number < 8; number++) {
                typed.value = `${number} ${"x".repeat(3900)}`;
                typing.requestSubmit();
            }
        }""")

        await expect(page.get_by_role("alert")).to_contain_text("did not accept")
        await expect(page.locator(".pending")).to_have_count(0)
        assert [text[0] for text in await page.locator(".person .words").all_inner_texts()] == [*"01234567"]
        assert 0 < await page.locator(".unsent").count() < 8
        await expect(page.locator("#problem")).to_be_hidden()
