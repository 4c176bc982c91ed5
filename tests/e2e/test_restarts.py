"""A real server that is stopped, killed, or runs out of disk."""

import asyncio
import json
import signal
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path
from random import Random

import aiohttp
import pytest
from playwright.async_api import expect

from sayline.benchmarks.caller import dial, whip_url
from sayline.client import ToolError
from tests.e2e.rig import SAYLINE, browser, call, serving, silence, speech, worker
from tests.e2e.visit import start, until_live
from tests.programs import free_port

FLAGS = ("--llm=false", "--bridging=false", "--more-voices=en=")
KILLS = 20
ENDS = ("spoken", "interrupted", "replaced", "dropped", "failed")


class Lives:
    """One server after another, on the same port and data dir."""

    def __init__(self, folder, *flags):
        self.folder, self.stack, self.server = folder, ExitStack(), None
        self.flags = f"--port={free_port()}", *FLAGS, *flags

    async def next(self, by=signal.SIGKILL):
        if self.server:
            self.server.process.send_signal(by)
            await asyncio.to_thread(self.server.process.wait)
        life = serving(self.folder, *self.flags)
        self.server = await asyncio.to_thread(self.stack.enter_context, life)

    async def call(self, tool, **arguments):
        """As the skill says: the same request again, until it is answered."""
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        url, headers = f"{self.server.url}/mcp", {"Authorization": f"Bearer {self.server.key}"}
        while True:
            with suppress(aiohttp.ClientError):
                async with aiohttp.request("POST", url, json=request, headers=headers) as response:
                    result = (await response.json())["result"]
                if not result.get("isError"):
                    return result["structuredContent"]
                assert result["content"][0]["text"].startswith("503"), result
            await asyncio.sleep(0.2)


@pytest.fixture
async def lives(tmp_path):
    with worker(tmp_path) as flags, (lives := Lives(tmp_path, *flags)).stack:
        await lives.next()
        yield lives
    assert "Traceback" not in lives.server.log


@pytest.mark.timeout(600)
async def test_twenty_kills_at_random_moments_of_a_busy_call_lose_and_double_nothing(lives):
    created, moments = await lives.call("create_call"), Random(7)
    link, numbers = created["human_url"], count()
    shown, delivered, accepted, receipts, reconnects = set(), [], {}, {}, []
    words = speech("Are you there?")

    async def person(random):
        """For one life of the server."""
        async with aiohttp.ClientSession() as http, http.ws_connect(link.replace("?", "/socket?")) as page:

            async def watch():
                async for message in page:
                    shown.update((e["at"], e["text"]) for e in message.json()["events"] if e["type"] == "turn")

            async with dial(whip_url(link)) as caller, asyncio.TaskGroup() as tasks:
                tasks.create_task(watch())
                present.set()
                if speaks := random.random() < 0.3:
                    caller.speak(words)
                while True:
                    await asyncio.sleep(random.expovariate(0.3 if speaks else 1.5))
                    with suppress(ConnectionError):
                        await page.send_json({"type": "typed", "text": f"Turn {next(numbers)}."})

    async def listen(until):
        cursor = None
        while not until():
            event = await lives.call("next", session=session, after=cursor, timeout=0.5)
            cursor = event["cursor"]
            delivered.extend(turn["text"] for turn in (*event.get("missed", ()), event) if turn["type"] == "user")
            reconnects.extend([True] * event.get("reconnect", False))
            for receipt in event.get("say_status", ()):
                assert receipts.get(receipt["seq"], {}).get("state") not in ENDS
                receipts[receipt["seq"]] = receipt

    async def talk(random):
        while busy:
            name, mode = f"s{next(numbers)}", random.choice(["append", "append", "overwrite", "urgent"])
            say = {"session": session, "text": "Yes. It is done.", "mode": mode, "id": name}
            accepted[name] = (await lives.call("say", **say))["seq"]
            await lives.call("status", session=session, doing=name)
            await asyncio.sleep(random.expovariate(4))

    present, busy, over = asyncio.Event(), True, False
    async with asyncio.TaskGroup() as tasks:
        for life in range(KILLS + 1):
            present.clear()
            visit = tasks.create_task(person(Random(life)))
            await present.wait()
            if not life:
                session = (await lives.call("join", invite_url=created["operator_invite_url"], greet=False))["session"]
                tasks.create_task(listen(lambda: over and len(reconnects) == KILLS and "Bye." in delivered))
                talking = tasks.create_task(talk(Random(1)))
            await asyncio.sleep(moments.uniform(0.05, 2.0))
            if life < KILLS:
                lives.server.process.kill(), visit.cancel()
                await lives.next()
        busy = False
        await talking
        visit.cancel()
        await lives.call("say", session=session, text="Enough.", mode="overwrite")
        async with dial(whip_url(link)), aiohttp.ClientSession() as http:
            async with http.ws_connect(link.replace("?", "/socket?")) as page:
                await page.send_json({"type": "typed", "text": "Bye."})
                state = (await page.receive_json())["state"]
            async with asyncio.timeout(120):
                while any(receipts.get(seq, {}).get("state") not in ENDS for seq in accepted.values()):
                    await asyncio.sleep(0.1)
        over = True

    with closing(sqlite3.connect(lives.server.data_dir / "calls.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        rows = db.execute("SELECT seq, at, kind, data FROM events WHERE room = ? ORDER BY seq", (created["room"],))
        log = [(seq, at, kind, json.loads(data)) for seq, at, kind, data in rows]
    turns = [(at, data) for _, at, kind, data in log if kind == "Turn"]
    typed = [data["text"] for _, data in turns if data["by"] == "typed"]
    says = [(data["id"], seq) for seq, _, kind, data in log if kind == "SayQueued" and data["id"]]
    ends = Counter(data["say"] for _, _, kind, data in log if kind == "SayMoved" and data["state"] in ENDS)

    assert [seq for seq, *_ in log] == [*range(1, len(log) + 1)]
    assert shown <= {(at, data["text"]) for at, data in turns}
    assert delivered == [data["text"] for _, data in turns] and len(set(typed)) == len(typed)
    assert says == [*accepted.items()] and {ends[seq] for seq in accepted.values()} == {1}
    assert [board["doing"] for board in state["boards"].values()] == [[*accepted][-1]]
    assert len(shown) > 10 and len(accepted) > 40 and "interrupted" in str(receipts)


async def test_the_page_comes_back_by_itself_with_all_that_was_on_it(lives, tmp_path):
    created = await lives.call("create_call")
    async with browser(tmp_path, silence(1)) as context:
        page = await start(context, created["human_url"])
        ada = {"session": (await lives.call("join", invite_url=created["operator_invite_url"], greet=False))["session"]}
        await lives.call("status", doing="Migrating the database", **ada)
        await lives.call("show", text="SELECT 1", kind="code", **ada)
        await lives.call("decide", question="Drop it?", **ada)

        for by, waits in (signal.SIGTERM, "Still waiting."), (signal.SIGKILL, "Waiting again."):
            await lives.call("say", text=f"{by.name}. " + "This goes on and on, for a long time. " * 20, **ada)
            await lives.call("say", text=waits, **ada)
            await page.get_by_text(by.name).wait_for()
            restart = asyncio.create_task(lives.next(by))
            await expect(page.locator("#status")).to_have_text("Reconnecting…")
            await restart
            await page.get_by_text(waits).wait_for()
            await until_live(page)
            await expect(page.locator("#problem")).to_be_hidden()

        await page.get_by_role("button", name="Yes", exact=True).click()
        events = []
        while not events or events[-1]["type"] != "decision":
            events.append(await lives.call("next", **ada))
        assert sum(event.get("reconnect", False) for event in events) == 2
        assert all(map((await page.content()).__contains__, ["Migrating the database", "SELECT 1"]))


async def test_a_disk_that_really_fills_is_an_error_until_there_is_room_again(tmp_path):
    (tmp_path / "data").mkdir()
    small_disk = ["unshare", "--mount", "--map-root-user", "sh", "-c", 'mount -t tmpfs -o size=2m x data && exec "$@"']
    with serving(tmp_path, *FLAGS, command=[*small_disk, "sh", *SAYLINE]) as server:
        filler = Path(f"/proc/{server.process.pid}/root{server.data_dir}/filler")
        async with call(server) as (caller, agent):
            with pytest.raises(OSError, match="No space"):
                filler.write_bytes(bytes(3_000_000))
            with pytest.raises(ToolError, match=f"503 .*disk of {server.data_dir} is full"):
                await agent.say("Hello.", id="hello")
            caller.speak(speech("Are you still there?"))
            await caller.quiet_for(1)
            filler.unlink()
            await agent.hears("still there")
    assert "Nothing can be stored" in server.log and "Storing works again" in server.log
