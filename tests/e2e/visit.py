"""A person at the call page, and ways to look at it."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import Page, expect

from sayline.client import Tools
from tests.e2e.rig import browser, join, silence

expect.set_options(timeout=30_000)

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"

# Runs before the page's own scripts. It only takes notes.
SPY = """
window.spied = {asked: 0, tracks: [], peers: [], notes: 0};
const getUserMedia = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
if (getUserMedia) navigator.mediaDevices.getUserMedia = async (wish) => {
    spied.asked++;
    const stream = await getUserMedia(wish);
    spied.tracks.push(stream.getTracks()[0]);
    return stream;
};
const addTrack = RTCPeerConnection.prototype.addTrack;
RTCPeerConnection.prototype.addTrack = function (track) {
    spied.peers.push(this);
    spied.enabledAtFirst ??= track.enabled;
    return addTrack.call(this, track);
};
const startNote = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) {
    spied.notes++;
    startNote.call(this, at);
};
"""

# A microphone that says something when the test wants it to. Chromium's own plays its file at once.
PUPPET = """
navigator.mediaDevices.getUserMedia = async () => {
    const context = new AudioContext({sampleRate: 16000});
    const microphone = context.createMediaStreamDestination();
    const room = new ConstantSourceNode(context, {offset: 1e-5});
    room.connect(microphone);
    room.start();
    window.utter = (samples) => {
        const buffer = context.createBuffer(1, samples.length, 16000);
        buffer.copyToChannel(Float32Array.from(samples), 0);
        const source = new AudioBufferSourceNode(context, {buffer});
        source.connect(microphone);
        source.start();
    };
    return microphone.stream;
};
"""

# After the spy, which needs the real one.
NO_WEBRTC = "addEventListener('readystatechange', () => delete window.RTCPeerConnection, true);"


async def until_live(page):
    await expect(page.locator("body")).to_have_attribute("data-phase", "live")


async def start(context, link):
    page = await context.new_page()
    await page.goto(link)
    await page.locator("#start").click()
    await until_live(page)
    return page


async def post(agent, tool, **arguments):
    return await agent.tools.call(tool, session=agent.session, **arguments)


async def next_of(agent, kind):
    while (event := await agent.next())["type"] != kind:
        assert event["type"] != "timeout", agent.events
    return event


@dataclass
class Visit:
    page: Page
    tools: Tools
    created: dict
    errors: list
    cursor: str = ""

    async def steer(self, tool, **arguments):
        return await self.tools.call(tool, room=self.created.get("room", ""), **arguments)

    async def events_until(self, kind):
        """What the steering agent has not yet seen, up to a batch that has an event of this kind."""
        events = []
        while not any(event["type"] == kind for event in events):
            batch = await self.steer("next", after=self.cursor, timeout=30)
            assert batch["type"] == "events", events
            events, self.cursor = events + batch["events"], batch["cursor"]
        return events

    async def start(self):
        await self.page.locator("#start").click()
        await until_live(self.page)

    async def join(self, label="Ada"):
        return await join(self.tools, invite_url=self.created["operator_invite_url"], label=label)

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    async def open(self, panel):
        await self.page.locator(f"#tab-{panel}").click()
        shown = self.page.locator(f"#{panel}")
        await expect(shown).to_be_visible()
        return shown

    async def type(self, text):
        await self.page.locator("#typed").fill(text)
        await self.page.keyboard.press("Enter")

    async def speak(self, samples):
        """Needs PUPPET."""
        await self.page.evaluate("(samples) => utter(JSON.parse(samples))", json.dumps(samples.tolist()))

    async def download(self):
        """The transcript's lines, by way of the settings."""
        await self.page.locator("#open-settings").click()
        async with self.page.expect_download() as download:
            await self.page.locator("#download").click()
        await self.page.keyboard.press("Escape")
        return (await (await download.value).path()).read_text("utf-8").splitlines()

    async def clipboard(self):
        await self.page.context.grant_permissions(["clipboard-read", "clipboard-write", "microphone"])
        return await self.page.evaluate("navigator.clipboard.readText()")

    async def assert_accessible(self):
        """In light and in dark."""
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate(AXE.read_text("utf-8"))
        for scheme, options in ("dark", {"runOnly": ["color-contrast"]}), ("light", {}):
            await self.page.emulate_media(color_scheme=scheme)
            found = await self.page.evaluate(
                """async (options) => (await axe.run({...options, iframes: false, resultTypes: ["violations"]}))
                    .violations
                    .filter(({impact}) => impact === "serious" || impact === "critical")
                    .flatMap(({id, nodes}) => nodes.map((node) => [id, node.html, node.failureSummary]))""",
                options,
            )
            assert found == [], scheme


@asynccontextmanager
async def visiting(server, folder, *scripts, microphone=None, lang="en", wire=None, home=False, **options):
    """The page of a new call or of the home call, not yet started.

    Any console error fails the test, and a CSP violation is one.
    """
    microphone = silence(1) if microphone is None else microphone
    async with browser(folder, microphone, **options) as context, server.tools() as tools:
        created = {"human_url": server.home_link} if home else await tools.call("create_call", lang=lang)
        page = await context.new_page()
        errors = []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        await page.add_init_script("\n".join([*scripts, SPY]))
        if wire:
            await page.route_web_socket("**/socket*", wire.attach)
        await page.goto(created["human_url"])
        yield Visit(page, tools, created, errors)
        # Playwright relays a routed socket, and may do so after its close. The page's own late send would throw.
        assert [error for error in errors if not (wire and error == RELAYED_LATE)] == []


RELAYED_LATE = "WebSocket is already in CLOSING or CLOSED state."


class Wire:
    """Carries the page's sockets, and can stop doing so without closing them, as a lost network does."""

    def __init__(self, rewrite=lambda message: message):
        self._rewrite = rewrite
        self._dead = {"up": set(), "down": set()}
        self._sockets = []

    def attach(self, socket):
        server = socket.connect_to_server()
        self._sockets.append(socket)
        socket.on_message(lambda message: socket in self._dead["up"] or server.send(message))
        server.on_message(lambda message: socket in self._dead["down"] or socket.send(self._rewrite(message)))

    def lose(self, *directions):
        """Sockets that open later work."""
        for direction in directions:
            self._dead[direction].update(self._sockets)

    async def close(self):
        await self._sockets[-1].close()
