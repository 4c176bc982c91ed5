"""A call in the system's own Firefox, with PulseAudio's null sinks for its microphone and its loudspeaker."""

import asyncio
import base64
import itertools
import json
import os
import subprocess
from contextlib import asynccontextmanager

import aiohttp
import numpy as np

from sayline.benchmarks.caller import until
from tests.e2e.rig import join, serving, silence, speech, transcribe

FORMAT = ["--format=float32le", "--rate=16000", "--channels=1", "--raw"]
PREFERENCES = {"media.navigator.permission.disabled": True, "media.autoplay.default": 1}


class Page:
    """Over WebDriver BiDi, since Playwright drives only a Firefox of its own making."""

    def __init__(self, socket):
        self.socket, self.numbers, self.context, self.errors = socket, itertools.count(), None, []

    async def ask(self, method, **params):
        await self.socket.send_json({"id": (number := next(self.numbers)), "method": method, "params": params})
        while (answer := await self.socket.receive_json()).get("id") != number:
            if answer["params"].get("level") == "error":
                self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    async def value(self, expression):
        done = await self.ask(
            "script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True
        )
        assert done["type"] == "success", done
        return done["result"].get("value")

    async def shows(self, expression):
        for _ in range(300):
            if await self.value(f"Boolean({expression})"):
                return
            await asyncio.sleep(0.2)
        raise AssertionError((expression, await self.value("document.body.innerText"), self.errors))

    async def click(self, name):
        element = f"document.getElementById('{name}')"
        await self.shows(f"{element}.checkVisibility() && !{element}.disabled")
        box = json.loads(await self.value(f"JSON.stringify({element}.getBoundingClientRect())"))
        move = {
            "type": "pointerMove",
            "x": round(box["x"] + box["width"] / 2),
            "y": round(box["y"] + box["height"] / 2),
        }
        steps = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        await self.ask(
            "input.performActions", context=self.context, actions=[{"type": "pointer", "id": "mouse", "actions": steps}]
        )


@asynccontextmanager
async def firefox(folder, url):
    (profile := folder / "profile").mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    subprocess.Popen(["firefox", "--headless", "--profile", profile, "--remote-debugging-port=9222"])
    assert await until((profile / "WebDriverBiDiServer.json").exists, 120)
    async with aiohttp.ClientSession() as http, http.ws_connect("ws://127.0.0.1:9222/session") as socket:
        page = Page(socket)
        print((await page.ask("session.new", capabilities={}))["capabilities"]["userAgent"])
        await page.ask("session.subscribe", events=["log.entryAdded"])
        page.context = (await page.ask("browsingContext.create", type="tab"))["context"]
        await page.ask("browsingContext.navigate", context=page.context, url=url, wait="complete")
        yield page


async def start_sound(folder):
    os.environ.update(HOME=str(folder), XDG_RUNTIME_DIR=str(folder), PULSE_SERVER=f"unix:{folder}/sound")
    modules = [
        # With rewinds, a null sink runs two seconds ahead, and its monitor misses the start of a sound.
        "module-null-sink sink_name=loudspeaker norewinds=1",
        "module-null-sink sink_name=mouth norewinds=1",
        "module-remap-source source_name=microphone master=mouth.monitor",
        f"module-native-protocol-unix auth-anonymous=1 socket={folder}/sound",
    ]
    subprocess.Popen(
        [
            "pulseaudio",
            "-n",
            "--exit-idle-time=-1",
            "--realtime=no",
            "--high-priority=no",
            "--log-level=0",
            *(f"--load={module}" for module in modules),
        ]
    )
    assert await until((folder / "sound").exists, 60)
    subprocess.run(["pactl", "set-default-source", "microphone"], check=True)
    subprocess.run(["pactl", "set-default-sink", "loudspeaker"], check=True)


async def speak(text):
    playing = await asyncio.create_subprocess_exec("pacat", "--device=mouth", *FORMAT, stdin=subprocess.PIPE)
    await playing.communicate(np.concatenate([silence(1), speech(text), silence(0.5)]).tobytes())


async def a_whole_call(folder):
    # Firefox offers no loopback address, so the machine needs another.
    for command in (
        "link set lo up",
        "link add lan type veth",
        "address add 10.9.0.2/24 dev lan",
        "link set lan up",
        "link set veth0 up",
        "route add default via 10.9.0.1",
    ):
        subprocess.run(["ip", *command.split()], check=True)
    question = "Can you start the server again?"
    speech(question), transcribe(speech(question))
    with serving(folder, "--llm=false", "--bridging=false", media_address="", SAYLINE_RECOGNISER="parakeet") as server:
        await start_sound(folder)
        async with firefox(folder, server.home_link) as page, server.tools() as tools:
            await page.click("start")
            await page.shows("document.body.dataset.phase == 'live'")
            agent = await join(tools)
            await speak(question)
            await agent.hears("start the server again")
            await page.shows("document.querySelector('li.person')?.innerText.includes('server again')")

            with (folder / "heard").open("wb") as file:
                recording = subprocess.Popen(
                    ["parec", "--device=loudspeaker.monitor", "--latency-msec=50", *FORMAT], stdout=file
                )
            await asyncio.sleep(2)
            assert (await agent.receipt(await agent.say("The build is finished, and everything looks good.")))[
                "state"
            ] == "spoken"
            await asyncio.sleep(1.5)
            recording.terminate(), recording.wait()
            assert "everything looks good" in transcribe(np.fromfile(folder / "heard", np.float32))

            long = await agent.say(
                "I will now read the whole log. " + "It has many lines, and none of them matters. " * 6
            )
            await page.shows("document.body.innerText.includes('Ada is speaking')")
            await speak("Please leave all of that for tomorrow, and go back to the tests.")
            assert (await agent.receipt(long))["state"] == "interrupted"
            assert not await page.value("import('/static/presence.js').then((presence) => presence.overSocket())")
            picture = await page.ask("browsingContext.captureScreenshot", context=page.context)
            (folder / "firefox.png").write_bytes(base64.b64decode(picture["data"]))

            await page.click("hang-up")
            while (event := await agent.next())["type"] != "ended":
                assert event["type"] != "timeout"
            assert event["detail"] == "hung_up" and page.errors == []
        assert "Traceback" not in server.log
