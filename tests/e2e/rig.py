"""A real server in a process of its own, a synthetic person, and ears."""

import os
import re
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from sayline.benchmarks import chromium
from sayline.benchmarks.caller import RATE_HZ, dial, whip_url
from sayline.benchmarks.corpus import spoken
from sayline.cli.settings import Settings
from sayline.client import Tools, connect
from sayline.pipeline.engines.cache import ModelStore
from sayline.pipeline.engines.piper.model import Piper
from sayline.pipeline.engines.protocols import Hints
from sayline.pipeline.engines.whisper.model import Whisper

SAYLINE = [sys.executable, "-P", "-m", "sayline.cli"]
STORE = ModelStore(Settings().cache_dir)
AGENT_VOICE = Settings().voices["en"]
PERSON_VOICE = "en_US-john-medium"
PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1440, "height": 900}

# A voice sets its loudness by a random take as it loads, and a recogniser may hang a word on that.
onnxruntime.set_seed(0)


@cache
def voice(name):
    piper = Piper(STORE.voice(name))
    # Without its random variation a voice says a text the same way in every run.
    piper._config.noise_scale = piper._config.noise_w_scale = 0.0
    return piper


@cache
def whisper():
    return Whisper(STORE.whisper(Settings().whisper))


@cache
def speech(text, name=PERSON_VOICE):
    return spoken(voice(name), text)


def silence(seconds):
    return np.zeros(round(seconds * RATE_HZ), np.float32)


def plain(text):
    return " ".join(re.findall(r"[\w']+", text.lower()))


def transcribe(pcm):
    loud = np.flatnonzero(np.abs(pcm) > 0.01)
    if not len(loud):
        return ""
    return plain(list(whisper().recognise(pcm[max(0, loud[0] - 3200) : loud[-1] + 3200], Hints("en")))[-1].text)


def clean_environment(**extra):
    """Free of the developer's own settings. Servers share the cores here, so they get the small recogniser and the
    language model one thread.
    """
    kept = {name: value for name, value in os.environ.items() if not name.startswith("SAYLINE_")}
    return kept | {"SAYLINE_CONFIG": os.devnull, "SAYLINE_LLM_THREADS": "1", "SAYLINE_RECOGNISER": "whisper"} | extra


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    key: str
    home_link: str
    data_dir: Path

    @property
    def port(self):
        return self.url.rpartition(":")[2]

    @property
    def log(self):
        return (self.data_dir.parent / "server.log").read_text()

    def tools(self):
        return connect(f"{self.url}/mcp", self.key)


@contextmanager
def serving(folder, *flags, command=SAYLINE, media_address="127.0.0.1", **environment):
    """Knows only what the server prints to a terminal, as a newcomer does."""
    data_dir = folder / "data"
    flags = ["--port=0", f"--media-address={media_address}", f"--data-dir={data_dir}", *flags]
    screen, device = os.openpty()
    with (folder / "server.log").open("a") as log, open(device, "wb") as terminal:
        # A dumb terminal gets no QR code, which would fill it while nobody reads.
        environment = clean_environment(TERM="dumb", **environment)
        if any(flag.startswith(("--stt-url", "--speech-url")) for flag in flags):
            del environment["SAYLINE_RECOGNISER"]
        process = subprocess.Popen(
            [*command, "serve", *flags], stdout=terminal, stderr=log, cwd=folder, env=environment
        )
    try:
        printed = ""
        while "Join my sayline call" not in printed:
            shown = b""
            # Linux reports the end of a terminal as an error.
            with suppress(OSError):
                shown = os.read(screen, 65536)
            assert shown, (folder / "server.log").read_text()
            printed += shown.decode()
        url, key = re.search(r"(http://\S+)/mcp --header 'Authorization: Bearer (\w+)'", printed).groups()
        yield Server(process, url, key, re.search(r"http\S+invite=\S+", printed)[0], data_dir)
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait(20)
        os.close(screen)


@contextmanager
def worker(folder, **environment):
    """Gives the flags with which a server uses it, and so starts without loading the speech models."""
    key = f"--speech-key={'w0rker' * 4}"
    command = [*SAYLINE, "worker", "--port=0", "--more-voices=en=", key]
    environment = clean_environment(**environment)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder, env=environment) as process:
        try:
            yield f"--speech-url={process.stdout.readline().split()[-1]}", key
        finally:
            process.kill()


@dataclass
class Agent:
    tools: Tools
    session: str
    cursor: str = ""

    def __post_init__(self):
        self.receipts, self.events, self.backchannels = {}, [], []

    async def next(self, timeout=30):
        event = await self.tools.call("next", session=self.session, after=self.cursor, timeout=timeout)
        self.cursor = event["cursor"]
        self.receipts |= {receipt["seq"]: receipt for receipt in event.get("say_status", ())}
        self.backchannels += event.get("backchannels", ())
        if event["type"] != "timeout":
            self.events.append(event)
        return event

    async def say(self, text, **more):
        return (await self.tools.call("say", session=self.session, text=text, **more))["seq"]

    async def hears(self, words):
        """The turn that has these words. A slow machine may deliver a part of it first."""
        while words not in plain((event := await self.next()).get("text", "")):
            assert event["type"] == "user", self.events
        return event

    async def receipt(self, seq, states=("spoken", "interrupted", "replaced", "dropped", "failed")):
        for _ in range(300):
            if self.receipts.get(seq, {}).get("state") in states:
                return self.receipts[seq]
            await self.next(timeout=0.2)
        raise AssertionError(f"Say {seq} is still {self.receipts.get(seq)}")


async def join(tools, **arguments):
    joined = await tools.call("join", **{"label": "Ada", "greet": False} | arguments)
    return Agent(tools, joined["session"])


@asynccontextmanager
async def call(server, **arguments):
    async with server.tools() as tools:
        created = await tools.call("create_call", **arguments)
        async with dial(whip_url(created["human_url"])) as caller:
            yield caller, await join(tools, invite_url=created["operator_invite_url"])


def browser(folder, microphone, **options):
    return chromium.browser(folder, microphone, **{"viewport": PHONE} | options)


# Records what the page's audio element is given to play.
RECORD = """() => {
    const context = new AudioContext({sampleRate: 16000});
    const tap = context.createScriptProcessor(4096, 1, 1);
    window.recorded = [];
    tap.onaudioprocess = (event) => window.recorded.push(...event.inputBuffer.getChannelData(0));
    context.createMediaStreamSource(document.querySelector("audio").srcObject).connect(tap);
    tap.connect(context.destination);
    window.tap = tap;
}"""


async def talk_in_a_browser(server, folder):
    """The whole product: speech comes out of `next`, and a say arrives as audio in the page."""
    microphone = np.concatenate([silence(2), speech("Can you start the server again?"), silence(6)] * 4)
    async with browser(folder, microphone) as context, server.tools() as tools:
        page = await context.new_page()
        problems = []
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", problems.append)
        await page.goto(server.home_link)
        await page.get_by_role("button", name="Start").click()
        agent = await join(tools)

        await agent.hears("start the server again")
        # The question comes again and again, in case a slow machine connects late.
        await page.get_by_role("button", name="Mute").click()
        await page.locator("li.person", has_text="server again").last.wait_for()

        await page.evaluate(RECORD)
        seq = await agent.say("The build is finished, and everything looks good.")
        await page.get_by_text("Ada is speaking").wait_for()
        assert (await agent.receipt(seq))["state"] == "spoken"
        await page.wait_for_timeout(800)
        assert not await page.evaluate("document.querySelector('audio').paused")
        assert "everything looks good" in transcribe(np.array(await page.evaluate("recorded"), np.float32))

        await page.get_by_role("button", name="Hang up").click()
        assert (await agent.next())["detail"] == "hung_up"
        assert problems == []
