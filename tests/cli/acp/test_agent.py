"""`sayline agent`, in a process of its own, with a small agent and a server on fake models."""

import asyncio
import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.cli.acp.speech import Block, Speech
from sayline.cli.settings import Settings
from sayline.signaling.storage import data_dir
from tests.signaling.conftest import mind as mind
from tests.signaling.conftest import office as office
from tests.signaling.office import KEY

AGENT = [sys.executable, Path(__file__).with_name("small_agent.py")]


async def started(folder, *command):
    environment = {"SAYLINE_DATA_DIR": str(folder), "SAYLINE_CONFIG": os.devnull, "PATH": os.environ["PATH"]}
    sayline = sys.executable, "-P", "-m", "sayline.cli", "agent", "--"
    return await asyncio.create_subprocess_exec(*sayline, *command, env=environment, cwd=folder, stderr=-1)


@pytest.fixture
async def talk(office, tmp_path):
    (tmp_path / "key").write_text(KEY)
    (notes := tmp_path / "notes").touch()
    data_dir.claim(Settings(data_dir=tmp_path), office.url, office.url)
    lock, person = data_dir.lock(Settings(data_dir=tmp_path)), await office.person()
    process = await started(tmp_path, *AGENT)

    async def until(condition):
        async with asyncio.timeout(60):
            while not condition(await person.listen(0.2), [*map(json.loads, notes.read_text().splitlines())]):
                await asyncio.sleep(0.01)
        return [*map(json.loads, notes.read_text().splitlines())]

    async def hears(words):
        await until(lambda heard, _: words in heard and not person.line.call.says)

    async def is_(state):
        while (await office.page())["agents"][0]["state"] != state:
            await asyncio.sleep(0.02)

    await hears("this is Ada")
    await is_("resting")
    go = (tmp_path / "go").touch
    yield SimpleNamespace(person=person, process=process, until=until, hears=hears, is_=is_, go=go)
    if process.returncode is None:
        process.kill()
    await process.communicate()
    lock.release()


async def test_the_first_sentence_sounds_before_the_answer_is_finished_and_code_is_shown(talk, office):
    talk.person.speak("Explain.")
    await talk.hears("It is simple.")
    await talk.is_("working")
    talk.go()
    await talk.hears("It is simple. Look: That is all")
    await talk.is_("resting")
    assert [(card["kind"], card["text"]) for card in (await office.page())["cards"]] == [("code", "ls -l")]
    (first,) = await talk.until(lambda _, notes: notes)
    assert "voice call" in first["prompt"] and first["variables"] == []
    await talk.person.line.hang_up()
    assert await talk.process.wait() == 0


async def test_a_correction_waits_for_the_running_tool_alone_and_stop_for_nothing(talk, office, tmp_path):
    call = talk.person.line.call
    talk.person.speak("Build.")
    await talk.until(lambda *_: next(iter(call.agents.values())).feed)
    page = await office.page()
    (board,), (feed,) = page["boards"].values(), page["feeds"].values()
    assert (board["done"], board["doing"], board["open"]) == (["completed"], "in_progress", ["pending"])
    assert [line["text"] for line in feed] == ["Running a command"]
    talk.person.speak("Stop.")
    await talk.hears("Ada has stopped. A command that was already running may go on.")

    talk.person.speak("Build.")
    await talk.until(lambda *_: next(iter(talk.person.line.log.sessions.values())).work.in_tool)
    talk.person.speak("Only the docs.")
    await asyncio.sleep(0.3)
    assert [next(iter(note)) for note in await talk.until(lambda *_: True)] == ["prompt", "cancelled", "prompt"]
    talk.go()
    await talk.hears("Fine.")
    *_, cancelled, last = await talk.until(lambda *_: True)
    assert cancelled == {"cancelled": True} and last["prompt"].endswith("holds.)\n\nOnly the docs.")


async def test_nothing_is_granted_but_by_the_person_and_then_only_once(talk, office):
    line, outcomes = talk.person.line, []

    async def ask(answer):
        talk.person.speak("Clean.")
        await talk.until(lambda *_: line.call.permission)
        await answer()
        notes = await talk.until(lambda _, notes: sum("outcome" in note for note in notes) > len(outcomes))
        outcomes.append([note["outcome"] for note in notes if "outcome" in note][-1].get("option_id"))
        await talk.is_("resting")

    async def allow():
        assert (await office.page())["permission"]["fields"] == [["command", "rm -r build"]]
        line.permit(line.call.permission, True)

    async with office.socket():
        await ask(allow)
        office.board.limits = replace(office.board.limits, permission_s=1)
        await ask(lambda: talk.hears("I have not done it."))
    assert outcomes == ["allow_once", "reject_once"]


async def test_it_says_so_when_the_agent_dies(talk):
    talk.person.speak("Die.")
    await talk.hears("Ada has quit unexpectedly")
    assert "status 3" in (await talk.process.communicate())[1].decode() and talk.process.returncode == 1
    assert not talk.person.line.call.agents


@pytest.mark.parametrize(("program", "complaint"), [("no-such-agent", "no program"), ("true", "does not answer")])
async def test_a_command_that_is_no_agent_is_named(tmp_path, program, complaint):
    errors = (await (await started(tmp_path, program)).communicate())[1].decode()
    assert complaint in errors and "Traceback" not in errors


TEXT = "One. Two `x`.\n\n| a | b |\n| 1 | 2 |\nSo:\n  ```py\nx = 1. # No.\n\ny\n  ```\n`z` ends"


@given(st.lists(st.integers(0, len(TEXT))).map(sorted))
def test_how_a_text_is_cut_on_its_way_changes_nothing(cuts):
    speech = Speech("en")
    parts = [part for start, end in zip([0, *cuts], [*cuts, None], strict=True) for part in speech.add(TEXT[start:end])]
    table, code = Block("| a | b |\n| 1 | 2 |"), Block("x = 1. # No.\n\ny")
    assert parts + speech.finish() == ["One.", "Two `x`.", table, "So:", code, "`z` ends"]
