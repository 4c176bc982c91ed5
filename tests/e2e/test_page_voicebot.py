"""The home page: announcements, listening with no microphone, and the voicebot's conversation."""

import asyncio
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.async_api import expect

from tests.e2e.cable import visiting_by_cable
from tests.e2e.rig import RECORD, browser, serving, silence
from tests.e2e.visit import NO_WEBRTC, Wire, start, until_live, visiting

may_answer = threading.Event()

LOUD = "() => recorded.some((sample) => Math.abs(sample) > 0.05)"
NO_AUTOPLAY_AFTER_RELOAD = """
let tapped = performance.getEntriesByType("navigation")[0].type !== "reload";
addEventListener("click", () => { tapped = true; }, true);
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
    return tapped ? play.call(this) : Promise.reject(new DOMException("No tap yet", "NotAllowedError"));
};
"""


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        may_answer.wait(30)
        chunk = {"choices": [{"delta": {"content": "It is blue. So they say."}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A server of its own, since what is announced stays on its home page."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever).start()
        try:
            with serving(tmp_path_factory.mktemp("home"), f"--llm-url=http://127.0.0.1:{model.server_port}") as running:
                yield running
        finally:
            model.shutdown()
    assert "Traceback" not in running.log


async def announce(tools, *paragraphs):
    return (await tools.call("voice", paragraphs=paragraphs))["listeners"]


async def test_a_listener_reads_what_was_missed_hears_what_follows_and_can_join(home, tmp_path):
    async with home.tools() as tools:
        assert await announce(tools, "The backup ran.", "It took an hour.") == 0
        (tmp_path / "stage").mkdir()
        (tmp_path / "stage" / "index.html").write_text("<h1>Stage</h1>")
        await tools.call("html", path=str(tmp_path / "stage" / "index.html"))
    async with visiting(home, tmp_path, NO_AUTOPLAY_AFTER_RELOAD, home=True) as visit:
        page, tools = visit.page, visit.tools
        shown = page.locator("li.announcement")
        await expect(page.locator("#caption.live")).to_contain_text("It took an hour.")
        await expect(page.frame_locator("iframe").locator("h1")).to_have_text("Stage")
        # A stage that is cleared while it loads is refused its files, which the console logs.
        await page.main_frame.child_frames[-1].wait_for_load_state()
        await visit.button("Transcript and panels, 2 new").click()
        await tools.call("html")
        await expect(shown.filter(has_text="The backup ran.")).to_contain_text("missed")
        await expect(shown.last).to_have_text("It took an hour.")
        await expect(shown.last).to_be_visible()
        await expect(page.locator("s")).to_have_count(0)

        await visit.button("Just listen").click()
        await until_live(page)
        await page.evaluate(RECORD)
        assert await announce(tools, "The build is finished.") == 1
        await expect(shown.locator("mark")).to_be_visible()
        await expect(shown.last).to_have_attribute("data-state", "spoken")
        await page.wait_for_function(LOUD)
        assert (await visit.steer("next", timeout=0))["humans_present"] == 0

        await visit.button("Sound off").click()
        await expect(page.locator("audio")).to_have_js_property("volume", 0)
        await announce(tools, "Quiet.")
        await expect(shown.filter(has_text="Quiet.")).to_have_attribute("data-state", "spoken")
        await visit.assert_accessible()

        other = await start(page.context, home.home_link)
        await other.get_by_role("button", name="Hang up").click()
        await expect(other.get_by_role("status")).to_have_text("Call ended")
        await other.close()
        await expect(page.get_by_role("status")).to_have_text("Sound off · Listening only")
        assert await page.evaluate("spied.asked") == 0

        await page.reload()
        await visit.button("turn the sound on").click()
        await until_live(page)
        assert await announce(tools, "Still here.") == 1
        assert await page.evaluate("spied.asked") == 0

        await visit.button("Join the call").click()
        await expect(visit.button("Hang up")).to_be_visible()
        await until_live(page)
        assert (await visit.steer("next", timeout=0))["humans_present"] == 1
        await expect(page.locator("audio")).to_have_js_property("paused", False)
        await visit.button("Hang up").click()
        await expect(page.get_by_role("status")).to_have_text("Call ended")


async def test_listening_works_over_plain_http_and_reconnects(home, tmp_path):
    async with browser(tmp_path, silence(1), prompt="deny") as context, home.tools() as tools:

        async def from_the_server(route):
            url = route.request.url.replace(far, home.url)
            await route.fulfill(response=await route.fetch(url=url, headers={"Content-Type": "application/sdp"}))

        # Browsers trust loopback, so the page is given another name. Nothing is sent to that name.
        far = "http://sayline.test"
        await context.route(f"{far}/**", from_the_server)
        await context.route_web_socket(re.compile("socket"), lambda socket: None)
        page = await context.new_page()
        await page.goto(f"{far}/?{home.home_link.partition('?')[2]}")
        await expect(page.get_by_role("button", name="Start")).to_be_disabled()
        async with page.expect_response("**/whip?*") as first:
            await page.get_by_role("button", name="Just listen").click()
        await until_live(page)

        async with page.expect_response("**/whip?*"):
            await context.request.delete(home.url + (await first.value).headers["location"])
        await until_live(page)

        await page.evaluate(RECORD)
        assert await announce(tools, "Hello again.") == 1
        await page.wait_for_function(LOUD)
        async with page.expect_response("**/whip/*"):
            await page.get_by_role("button", name="Stop listening").click()
        assert await announce(tools, "Anyone?") == 0


async def test_listening_works_with_no_webrtc_and_as_over_plain_http_with_no_worklets(home, tmp_path):
    no_worklets = "delete BaseAudioContext.prototype.audioWorklet;"
    async with visiting(home, tmp_path, NO_WEBRTC, no_worklets, home=True) as visit:
        await visit.button("Just listen").click()
        await until_live(visit.page)
        await visit.page.evaluate(RECORD)

        assert await announce(visit.tools, "Hello.") == 1

        await visit.page.wait_for_function(LOUD)
        assert (await visit.steer("next", timeout=0))["humans_present"] == 0


async def test_the_voicebot_thinks_replies_in_one_entry_pauses_and_starts_afresh(home, tmp_path):
    # The built-in model takes long to load, so the page is only told that it is the one in use.
    small = Wire(lambda message: message.replace('"small_model": false', '"small_model": true'))
    async with visiting(home, tmp_path, home=True, wire=small) as visit:
        page, status = visit.page, visit.page.get_by_role("status")
        # With a persona of its own it leaves out its greeting.
        await visit.steer("set", instructions="Be brief.")
        await visit.start()
        await expect(page.locator("#voicebot-note")).to_have_text(re.compile("often wrong.*Join my say.*--llm-url"))
        await expect(page.locator("#no-agent")).to_be_hidden()

        await visit.type("What colour is the sky?")
        await expect(status).to_have_text("Delta is thinking")
        await expect(page.locator(".chip")).to_have_text("Deltathinking")
        may_answer.set()
        await expect(page.locator("li.agent[data-state=spoken] .words")).to_have_text(["It is blue. So they say."])

        await visit.steer("conversation", action="pause")
        await expect(status).to_have_text("Paused · microphone and voice are off")
        assert not await page.evaluate("spied.tracks.at(-1).enabled")
        await visit.assert_accessible()
        await visit.button("Resume").click()
        await expect(status).to_have_text("Listening")
        assert await page.evaluate("spied.tracks.at(-1).enabled")
        report = await visit.steer("conversation", action="status")
        assert report["conversation"] == "active"
        assert report["browser"]["audio"] == {"permission": "granted", "devices": 2, "ready": True}

        await visit.steer("conversation", action="reset")
        await expect(page.locator("li.divider")).to_have_text("Delta starts afresh")
        await visit.button("Hang up").click()
        await expect(status).to_have_text("Call ended")


async def test_a_denied_microphone_is_reported_once_and_the_listener_listens_on(home, tmp_path):
    async with visiting(home, tmp_path, home=True, prompt="deny") as visit:
        visit.cursor = (await visit.steer("conversation", action="status"))["cursor"]
        await visit.button("Just listen").click()
        await until_live(visit.page)

        await visit.button("Join the call").click()

        assert await visit.events_until("browser.audio.error") == [
            {"type": "browser.audio.error", "message": "The permission for the microphone was denied."}
        ]
        audio = (await visit.steer("conversation", action="status"))["browser"]["audio"]
        assert (audio["permission"], audio["ready"]) == ("denied", False)
        await expect(visit.page.get_by_role("status")).to_have_text("Listening only")
        await visit.button("Stop listening").click()
        await expect(visit.button("Just listen")).to_be_visible()
        assert (await visit.steer("next", after=visit.cursor, timeout=0))["type"] == "timeout"


async def test_a_reworded_say_is_shown_in_its_new_words(home, tmp_path):
    def reword(text):
        message = json.loads(text)
        for index, event in reversed([*enumerate(message["events"])]):
            if event["type"] == "say":
                message["events"].insert(index + 1, event | {"type": "reworded", "text": "All done."})
        return json.dumps(message)

    async with visiting(home, tmp_path, wire=Wire(reword)) as visit:
        await visit.start()
        await (await visit.join()).say("Done.")
        await expect(visit.page.locator("li.agent .words").last).to_have_text("All done.")


# Notes whether the microphone is ever open while the page sends what it hears.
WATCH_MICROPHONE = """
setInterval(() => {
    if (spied.tracks.some(({enabled, readyState}) => enabled && readyState === "live")) window.wasOpen = true;
}, 5);
"""


async def test_no_cut_and_no_reload_opens_a_paused_or_muted_microphone(home, tmp_path):
    async with visiting_by_cable(home, tmp_path, WATCH_MICROPHONE, home=True) as (visit, cable):
        page, status = visit.page, visit.page.get_by_role("status")

        async def stays_shut(text, meanwhile=lambda: asyncio.sleep(2)):
            await page.evaluate("wasOpen = false")
            cable.cut()
            await expect(status).to_have_text("Reconnecting…")
            await meanwhile()
            cable.mend()
            await expect(status).to_have_text(text)
            assert not await page.evaluate("wasOpen")
            await page.reload()
            await expect(status).to_have_text(text)
            assert await page.evaluate("[spied.tracks.length, 'wasOpen' in window]") == [1, False]

        await visit.steer("set", instructions="Be brief.")
        await visit.start()
        await page.wait_for_function("() => window.wasOpen")
        await visit.steer("conversation", action="pause")
        await expect(status).to_contain_text("Paused")
        await stays_shut("Paused · microphone and voice are off")

        # The person was not there to learn that the pause had ended.
        await stays_shut("Muted", lambda: visit.steer("conversation", action="reset"))
        await stays_shut("Muted")

        await visit.button("Mute").click()
        await page.wait_for_function("() => window.wasOpen")
        await visit.button("Hang up").click()
        await expect(page.locator("#transcript > li").last).to_contain_text("Call ended")
