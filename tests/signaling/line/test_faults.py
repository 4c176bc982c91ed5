"""A fault ends the part that it is in, visibly, and nothing else."""

import asyncio
from collections import Counter

import pytest

from sayline.benchmarks.caller import dial
from sayline.signaling import faults
from sayline.signaling.calls import events as ev
from sayline.signaling.line import switchboard
from tests.signaling.office import open_office, refused


def crash(*arguments):
    raise RuntimeError("A fault of ours")


@pytest.fixture(autouse=True)
def quick_sweeps(monkeypatch):
    monkeypatch.setattr(switchboard, "SWEEP_EVERY_S", 0.3)
    monkeypatch.setattr(faults, "counts", Counter())


async def another_call(office):
    created = await office.tool("create_call")
    return await office.person(created["room"]), await office.join(invite_url=created["operator_invite_url"])


async def started_anew(office, line):
    assert await line.log.until(lambda: office.board.open_line(line.call.room) not in (None, line), 20)


async def test_the_audio_callbacks_only_queue_news_and_a_tool_still_comes_after_it(office):
    person, ada = await office.person(), await office.join()
    line, agent = person.line, person.line.call.in_focus
    seq = line.call.seq

    person.queue("Do not push.")
    assert line.call.seq == seq

    say = line.say(ev.SayQueued(agent, "Pushing."))
    assert line.call.turn_seq < say and line.call.says[say].queued.held
    assert (await ada.next())["unspoken"] == ["Pushing."]


@pytest.mark.parametrize("callback", ["hear", "pull"])
async def test_a_fault_in_an_audio_callback_closes_the_connection_and_tells_the_agent(tmp_path, caplog, callback):
    async with open_office(tmp_path) as office:
        line, (other, bob) = await office.board.line("n1-home"), await another_call(office)
        async with dial(f"{office.url}/r/n1-home/whip?invite={office.board.access.invite('n1-home', 'person')}"):
            ada = await office.join()
            setattr(line._driver, callback, crash)
            await started_anew(office, line)

        assert [(await ada.next())["type"], (await ada.next()).get("reconnect")] == ["human_left", True]
        assert (faults.counts, "A fault of ours" in caplog.text) == ({"line": 1}, True)
        await bob.say("Still here.")
        assert await other.listen() == "Still here."


@pytest.mark.parametrize("where", ["news", "sweep"])
async def test_a_fault_in_one_line_starts_only_that_line_anew(tmp_path, where):
    async with open_office(tmp_path, idle_s=0) as office:
        person, ada, (other, _) = await office.person(), await office.join(), await another_call(office)
        line = person.line
        if where == "news":
            line._turns.take = crash
            person.queue("Hello.")
        else:
            line.remove = crash
            person.go()
        assert await line.log.until(lambda: office.board.open_line("n1-home") is None, 20)
        with refused("503 This call's line failed"):
            await ada.say("Hello.")

        await started_anew(office, line)

        assert (faults.counts, office.board.open_line(other.line.call.room)) == ({"line": 1}, other.line)
        assert other.line.call.present


async def test_a_fault_in_an_observer_or_in_upkeep_ends_that_alone_and_shows_in_the_metrics(tmp_path):
    async with open_office(tmp_path) as office:
        person, ada = await office.person(), await office.join()
        office.board.observers.insert(0, crash)
        person.line.log.keep_snapshot = crash
        person.speak("One."), person.speak("Two.")
        while not faults.counts["upkeep"]:
            await asyncio.sleep(0.05)

        assert (await ada.next())["text"] == "Two."
        async with office.http.get("/metrics", headers={"Authorization": "Bearer owner-key"}) as response:
            lines = (await response.text()).splitlines()
        assert {'sayline_faults_total{part="observer"} 1.0', 'sayline_turns_total{by="voice"} 2.0'} <= {*lines}
