"""Someone in the home call, with a synthetic voice and an open page."""

import asyncio
import time
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import aiohttp

from sayline.benchmarks.caller import dial, until, whip_url
from tests.e2e.rig import plain, speech


class Person:
    def __init__(self, caller):
        self.caller, self.state, self.turns, self.heard = caller, {}, [], []
        self._says, self._noted = {}, 0

    async def watch(self, socket):
        async for message in socket:
            news = message.json()
            self.state |= news["state"]
            for event in news["events"]:
                if event["type"] == "turn":
                    self.turns.append(event["text"])
                elif event["type"] == "say":
                    self._says[event["seq"]] = event["text"]
                elif event["type"] == "say_moved" and event["state"] == "spoken":
                    self.heard.append(self._says[event["seq"]])
                    print(f"{time.strftime('%X')} heard: {self.heard[-1]}")

    async def speaks(self, text, is_turn=True):
        await until(lambda: not self.state["speaking"], 60)
        await self.caller.quiet_for(1.2)
        before = len(self.turns)
        print(f"{time.strftime('%X')} says: {text}")
        self.caller.speak(speech(text))
        last = plain(text).split()[-1]
        assert not is_turn or await until(lambda: last in plain(" ".join(self.turns[before:])), 30), self.turns

    async def hears(self, words):
        """Since what it was last asked for."""

        def place():
            return next((at for at, text in enumerate(self.heard, 1) if at > self._noted and words in text), None)

        assert await until(place, 40), (words, self.heard)
        self._noted = place()

    async def sees(self, chip):
        assert await until(lambda: [each["state"] for each in self.state["agents"]] == [chip], 30), self.state["agents"]

    @property
    def feed(self):
        return [line["text"] for lines in self.state["feeds"].values() for line in lines]


@asynccontextmanager
async def in_the_call(server):
    page = f"{server.url}/r/n1-home/socket?{urlsplit(server.home_link).query}"
    async with (
        aiohttp.ClientSession() as http,
        http.ws_connect(page) as socket,
        dial(whip_url(server.home_link)) as caller,
    ):
        person = Person(caller)
        watching = asyncio.create_task(person.watch(socket))
        await until(lambda: person.state, 30)
        try:
            yield person
        finally:
            watching.cancel()
