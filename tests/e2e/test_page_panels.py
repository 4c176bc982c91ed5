"""What the page shows of two agents, on a phone and on a desktop."""

import re

import pytest
from playwright.async_api import expect

from tests.e2e.rig import DESKTOP, PHONE, browser, silence, speech
from tests.e2e.visit import PUPPET, next_of, post, until_live, visiting

both_sizes = pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])

CODE = "def retry(times):\n    return times > 0"
CHART = '<svg viewBox="0 0 80 20" width="80" height="20"><text y="15">840 ms</text></svg>'


async def fill_the_panels(ada, linus):
    faq = [{"q": "Is it safe?", "a": "It is on a branch."}]
    await post(ada, "status", doing="Mending the login", open=["Test it"], done=["Find it"], faq=faq, emoji="🔧")
    await post(linus, "status", doing="Reading the logs")
    await post(ada, "activity", text="Edited login.py")
    await post(linus, "activity", text="Opened server.log")
    await post(linus, "show", kind="image", title="Timing", image=CHART, text="Before the change")
    await post(linus, "show", kind="link", text="https://example.org/pull/7")
    await post(ada, "show", kind="code", title="retry.py", text=CODE)


@both_sizes
async def test_each_panel_shows_two_agents_accessibly_and_a_reload_restores_it_all(server, tmp_path, viewport):
    async with visiting(server, tmp_path, viewport=viewport) as visit:
        page = visit.page
        await expect(page.get_by_text("Talk to your agents.")).to_be_visible()
        await visit.assert_accessible()
        await visit.start()
        await visit.button("Copy an agent invite").click()
        await expect(visit.button("Copied")).to_be_visible()
        assert (await visit.clipboard()).endswith(visit.created["operator_invite_url"])

        ada, linus = await visit.join("Ada"), await visit.join("Linus")
        await visit.open("talk")
        await fill_the_panels(ada, linus)
        await expect(page.locator(".chip b")).to_have_text(["Ada", "Linus"])
        await expect(page.locator(".chip .avatar")).to_have_text(["🔧", "L"])
        await expect(page.locator("nav .badge")).to_have_text(["", "2", "2", "3", ""])

        await visit.type("Linus, how far are you?")
        await expect(page.locator("li.person small")).to_have_text("to Linus")
        await expect(page.locator(".chip", has_text="Linus")).to_contain_text("1 turn waiting")
        await linus.hears("how far")
        await expect(page.get_by_role("status")).to_have_text("Linus is thinking")
        await ada.hears("how far")
        await linus.receipt(await linus.say("Halfway."))
        await post(ada, "decide", question="Where to?", options=["Here", "There"], recommend=1)
        await expect(page.locator("#pinned .recommended")).to_contain_text("There")
        await expect(page.locator("li.agent b")).to_have_text(["Linus", "Ada"])
        colours = "[...document.querySelectorAll('li.agent b')].map((name) => getComputedStyle(name).color)"
        assert len(set(await page.evaluate(colours))) == 2
        await visit.assert_accessible()

        await page.locator("#latency").click()
        await expect(page.locator(".stages li")).to_have_text([re.compile(r"^\D+[\d,]+ ms$")] * 3)
        await expect(page.locator(".total")).to_have_text(await page.locator("#latency-figure").text_content())
        await visit.assert_accessible()
        await page.keyboard.press("Escape")

        await page.locator("#pinned-card").get_by_text("retry.py").click()
        cards = page.locator("#cards")
        await expect(cards.locator("h3")).to_have_text(["retry.py", "Link", "Timing"])
        await cards.get_by_role("button", name="Copy").first.click()
        await expect(visit.button("Copied")).to_be_visible()
        assert await visit.clipboard() == CODE
        await page.wait_for_function("() => document.querySelector('#cards img').naturalWidth === 80")
        await expect(page.locator("#talk" if viewport is DESKTOP else "#caption")).to_be_visible()
        await expect(page.locator("#talk" if viewport is DESKTOP else "#caption")).to_contain_text("Where to?")
        await visit.assert_accessible()

        boards = await visit.open("boards")
        await expect(boards.locator(".doing")).to_have_text(["Mending the login", "Reading the logs"])
        await expect(boards.locator("li, dt, dd")).to_have_text(
            ["Test it", "Find it", "Is it safe?", "It is on a branch."]
        )
        await expect(page.locator("#pinned .question")).to_be_visible()
        await boards.get_by_role("button", name="Ask for an update").last.click()
        await next_of(linus, "status_request")
        await visit.assert_accessible()

        decisions = await visit.open("decisions")
        await decisions.get_by_role("button", name="There").click()
        answer = await next_of(ada, "decision")
        assert (answer["option"], answer["by"]) == ("There", "tap")
        await expect(decisions).to_contain_text("Answered by tap")
        await visit.assert_accessible()

        await post(ada, "show", panel="log")
        await expect(page.locator("#feed")).to_be_visible()
        await expect(page.locator("#feed .words")).to_have_text(["Opened server.log", "Edited login.py"])
        await expect(page.locator("nav .badge")).to_have_text([""] * 5)
        await visit.assert_accessible()

        await visit.button("Settings").click()
        await page.get_by_label("When I pause").select_option("Wait longer")
        await visit.assert_accessible()
        await page.keyboard.press("Escape")
        await visit.open("cards")
        await visit.button("Mute").click()
        await page.locator("#typed").fill("half a thou")
        await expect(page.locator("li.agent[data-state=speaking]")).to_have_count(0)
        parts = page.locator("#transcript, .doing, #feed .words, #cards h3, #decision-list, nav, #latency")
        before = await parts.all_text_contents()

        await page.reload()

        await until_live(page)
        assert await parts.all_text_contents() == before
        await expect(cards).to_be_visible()
        await expect(page.locator("#typed")).to_have_value("half a thou")
        await expect(page.locator("#patience")).to_have_value("2")
        await expect(visit.button("Mute")).to_have_attribute("aria-pressed", "true")
        assert await page.evaluate("[spied.enabledAtFirst, spied.notes]") == [False, 0]
        await expect(page.locator("#announcer")).to_be_empty()


@both_sizes
async def test_a_decision_is_answered_by_voice_and_a_new_one_moves_no_other(server, tmp_path, viewport):
    async with visiting(server, tmp_path, PUPPET, viewport=viewport) as visit:
        page = visit.page
        await visit.start()
        ada = await visit.join()
        await post(ada, "decide", question="What now?", options=["Start the server", "Wait"])
        await expect(page.locator("li.agent[data-state=spoken]")).to_contain_text("What now?")

        await visit.speak(speech("Start the server."))

        answer = await next_of(ada, "decision")
        assert (answer["option"], answer["by"]) == ("Start the server", "voice")
        await expect(page.locator("#pinned .decision")).to_have_count(0)
        await expect(page.locator("#decision-list [aria-pressed=true]")).to_have_text("Start the server")
        await expect(page.locator("li.person .verdict")).to_have_text("Decision 1: Start the server")

        first = await post(ada, "decide", question="Keep the branch?")
        yes = page.locator("#pinned").get_by_role("button", name="Yes")
        await expect(yes).to_be_enabled()
        place = await yes.bounding_box()
        second = await post(ada, "decide", question="Delete the database, with all that is in it, and its backups?")
        await expect(page.locator("#pinned")).to_contain_text("Delete the database")
        assert await yes.bounding_box() == place
        # The second click meets the next decision, or nothing.
        await page.mouse.dblclick(place["x"] + 20, place["y"] + 20, delay=60)

        answer = await next_of(ada, "decision")
        assert (answer["id"], answer["verdict"]) == (first["id"], "yes")
        await expect(page.locator("#pinned .question")).to_contain_text("Delete the database")
        await post(ada, "decide", withdraw=second["id"])
        await expect(page.locator("#decision-list .outcome")).to_have_text(
            ["Answered by voice", "Answered by tap", "Withdrawn"]
        )


async def test_captions_follow_the_word_and_mark_the_cut_and_so_does_the_download(server, tmp_path):
    async with visiting(server, tmp_path) as visit:
        page = visit.page
        await visit.start()
        ada = await visit.join()
        text = "🎉🎉 Apples and pears grow here, while lemons grow there. " + "This goes on for a long time. " * 12
        await page.evaluate("""() => {
            window.marked = new Set();
            new MutationObserver(() => marked.add(document.querySelector("#transcript mark")?.textContent))
                .observe(document.querySelector("#transcript"), {childList: true, subtree: true});
        }""")
        await ada.say(text)
        await page.wait_for_function("() => marked.has('This') || marked.has('time.')")

        await visit.type("enough of that")

        (unspoken,) = (await ada.next())["unspoken"]
        marked = [word for word in await page.evaluate("[...marked]") if word]
        assert len(marked) > 3
        assert marked == [word for word in dict.fromkeys(text.split()) if word in marked]
        await expect(page.locator("li.agent .words")).to_have_text(text)
        await expect(page.locator("li.agent s")).to_have_text(unspoken)

        await visit.button("Hang up").click()
        await expect(page.get_by_text("ask your agent for a new link")).to_be_visible()
        async with page.expect_download() as download:
            await visit.button("Download the transcript").click()
        lines = [line[10:] for line in (await (await download.value).path()).read_text("utf-8").splitlines()]
        heard = text.strip().removesuffix(unspoken).strip()
        assert f"Agent Ada: {heard} [not spoken: {unspoken}]" in lines
        assert "You: enough of that" in lines


async def test_a_whole_call_can_be_held_with_the_keyboard_alone(server, tmp_path):
    async with visiting(server, tmp_path) as visit:
        page = visit.page

        async def reach(target):
            await expect(target).to_be_enabled()
            for _ in range(40):
                if await target.evaluate("(target) => target === document.activeElement"):
                    return
                await page.keyboard.press("Tab")
            raise AssertionError(f"Tab never reaches {target}")

        async def press(name):
            await reach(visit.button(name))
            await page.keyboard.press("Enter")

        await press("Start the call")
        await until_live(page)
        await expect(visit.button("Mute")).to_be_focused()
        await page.keyboard.press("Space")
        await expect(page.get_by_role("status")).to_have_text("Muted")
        ada = await visit.join()
        await reach(page.locator("#typed"))
        await page.keyboard.type("Hello")
        await post(ada, "show", kind="code", text=CODE, panel="cards")
        await expect(page.locator("#cards")).to_be_visible()
        await page.keyboard.type(" there\n")
        await ada.hears("hello there")

        await press("Copy")
        await expect(page.locator("#announcer")).to_contain_text("Copied")
        await post(ada, "decide", question="Merge it?")
        await expect(page.locator("#announcer")).to_contain_text("Ada asks: Merge it?")
        await press("Decisions")
        await press("No")
        assert (await next_of(ada, "decision"))["verdict"] == "no"
        await expect(page.locator("#decisions [aria-pressed=true]")).to_be_focused()
        await press("Settings")
        await reach(page.get_by_label("Chimes"))
        await page.keyboard.press("Space")
        await expect(page.get_by_label("Chimes")).not_to_be_checked()
        await page.keyboard.press("Escape")
        await press("Hang up")
        assert (await next_of(ada, "ended"))["detail"] == "hung_up"


async def test_a_chime_is_silent_while_the_person_speaks_or_when_switched_off(server, tmp_path):
    async with visiting(server, tmp_path, PUPPET) as visit:
        page = visit.page
        await visit.start()
        ada = await visit.join()

        async def chimes(title):
            before = await page.evaluate("spied.notes")
            await post(ada, "show", kind="text", title=title, text="A note")
            await expect(page.locator("#pinned-card")).to_contain_text(title)
            return await page.evaluate("spied.notes") > before

        await expect(page.locator(".chip")).to_be_visible()
        assert await chimes("In silence")
        await visit.button("Settings").click()
        await page.get_by_label("Chimes").uncheck()
        assert not await chimes("Switched off")
        await page.get_by_label("Chimes").check()
        await visit.speak(speech("First I want you to look at the logs and then tell me what you think " * 3))
        await expect(page.locator("#status")).to_have_text("You are speaking")
        assert not await chimes("Over the person")


async def test_the_page_speaks_the_language_of_the_call(server, tmp_path):
    async with visiting(server, tmp_path, lang="de") as visit:
        page = visit.page
        await expect(page.locator("html")).to_have_attribute("lang", "de")
        await visit.button("Anruf starten").click()
        await expect(page.get_by_role("status")).to_have_text("Hört zu")
        ada = await visit.join()
        await post(ada, "decide", question="Weiter?")
        await expect(page.locator("#pinned .option")).to_have_text(["Ja", "Nein"])
        await expect(page.locator(".note")).to_have_text("Ada ist dazugekommen")
        await page.get_by_label("Nachricht schreiben").fill("x" * 4001)
        await visit.button("Senden").click()
        await expect(page.get_by_role("alert")).to_contain_text("höchstens 4000 Zeichen")

        await visit.button("Einstellungen").click()
        await page.get_by_label("Sprache", exact=True).select_option("English")
        await page.keyboard.press("Escape")

        await expect(page.locator("html")).to_have_attribute("lang", "en")
        await expect(page.locator("#pinned .option")).to_have_text(["Yes", "No"])
        await expect(page.locator(".note")).to_have_text("Ada joined")
        await expect(page.get_by_role("alert")).to_contain_text("at most 4000 characters")
        await visit.button("Hang up").click()
        await next_of(ada, "ended")

    async with browser(tmp_path, silence(1), locale="de-AT") as context:
        page = await context.new_page()
        assert (await page.goto(visit.created["human_url"])).status == 410
        await expect(page.locator("html[lang=de] h1")).to_have_text("Dieser Anruf ist vorbei.")
        assert (await page.goto(visit.created["operator_invite_url"])).status == 403
        await expect(page.locator("p")).to_contain_text("Gib diese Einladung deinem Agenten")
