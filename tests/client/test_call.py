"""The client against the real routes, on fake models."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
import pytest

from sayline.cli.settings import Settings
from sayline.client import Decision, Event, ToolError, join
from sayline.client.wire import Wire
from sayline.signaling.storage import data_dir
from tests.pipeline.mock_services import eventually
from tests.signaling.office import KEY, open_office, refused, waiting


@asynccontextmanager
async def ada(office, **more):
    person = await office.person()
    async with join(label="Ada", greet=False, url=f"{office.url}/mcp", key=KEY, **more) as call:
        yield person, call, aiter(call)


async def play_until(person, awaitable):
    task = asyncio.ensure_future(awaitable)
    while not task.done():
        await person.listen(0.1)
        await asyncio.sleep(0.005)
    return await task


async def begin(person, say):
    """Plays its first word, and no more."""
    while not person.line.live.speaking or not person.line.live.speaking.spoken_chars:
        await person.listen(0.02)
    return say


def listening(person):
    return eventually(lambda: any(each.waiting_next for each in person.line.log.sessions.values()))


def around_posts(monkeypatch, wrapper):
    post = Wire._post
    monkeypatch.setattr(Wire, "_post", lambda *given: wrapper(given[1], lambda: post(*given)))


async def test_a_say_can_be_awaited_in_the_loop_which_ends_with_the_call(office):
    async with ada(office) as (person, call, _):
        person.type("Hello.")
        async for turn in call:
            receipt = await play_until(person, await call.say(f"You said {turn.text}"))
            await person.line.hang_up()
        late = await call.say("Too late.")
    assert (receipt.state, receipt.spoken_chars, receipt.heard) == ("spoken", 15, "You said Hello.")
    assert call.ended and (await late).state == "dropped"


async def test_a_receipt_comes_while_another_task_waits_for_a_turn(office):
    async with ada(office) as (person, call, turns):
        turn = asyncio.ensure_future(anext(turns))
        await listening(person)
        assert (await play_until(person, await call.say("Aa bb."))).state == "spoken"
        person.type("Good.")
        assert (await turn).text == "Good."


@pytest.mark.parametrize("read_ahead", [True, False])
async def test_nothing_written_without_knowing_of_a_turn_is_spoken(office, read_ahead):
    async with ada(office) as (person, call, turns):
        first = await begin(person, await call.say("Let me see about that."))
        person.speak("No, rename it.")
        if read_ahead:
            assert ((await first).state, (await first).heard) == ("interrupted", "Let")
        stale, urgent = await call.say("Deleting it."), await call.say("Fire.", "urgent")
        assert stale.receipt.state == "dropped" and await call.decide("Really?") is None
        await play_until(person, urgent)

        turn = await anext(turns)
        await play_until(person, await call.say("Renaming it."))
        assert turn.unspoken == ("me see about that.", "Deleting it.", "Really?")
        assert (await person.listen(0)).endswith("Fire. Renaming it.") and "Deleting" not in await person.listen(0)


async def test_a_turn_that_overtakes_a_say_on_its_way_still_withdraws_it(office, monkeypatch):
    async with ada(office) as (person, call, turns):

        async def slowly(tool, post):
            if tool == "say":
                person.type("No, rename it.")
                # Time for a `next` that was left open to deliver it.
                await asyncio.sleep(0.2)
            return await post()

        around_posts(monkeypatch, slowly)
        turn = asyncio.ensure_future(anext(turns))
        await listening(person)
        assert (await play_until(person, await call.say("Deleting it."))).state == "dropped"
        assert (await turn).unspoken == ("Deleting it.",)


async def test_piled_up_turns_come_one_by_one_and_a_continued_one_replaces_only_what_was_taken(office):
    async with ada(office) as (person, call, turns):
        await office.join("Bob")
        person.speak("One"), person.speak("One more.", continues=True), person.speak("Bob, two.")
        got = [await anext(turns), await anext(turns)]
        person.speak("Bob, two and three.", continues=True)
        got.append(await anext(turns))
        person.speak("Ada, four")
        await call.say("This reads ahead.")
        person.speak("Ada, four and five.", continues=True)
        await call.say("So does this.", "urgent")
        await person.line.hang_up()
        await call.say("And this.", "urgent")
        got += [turn async for turn in turns]
    assert [(turn.text, turn.continues, turn.addressed_to_you, turn.newer_turns) for turn in got] == [
        ("One more.", False, True, 1),
        ("Bob, two.", False, False, 0),
        ("Bob, two and three.", True, False, 0),
        ("Ada, four and five.", False, True, 0),
    ]


async def test_lost_answers_lose_no_turn_and_double_no_say(office, monkeypatch):
    lost = set()

    async def losing_each_once(tool, post):
        result = await post()
        if (mark := (tool, result.get("type"), result.get("text"))) not in lost:
            lost.add(mark)
            raise httpx2.ReadError("")
        return result

    around_posts(monkeypatch, losing_each_once)
    async with ada(office) as (person, call, turns):
        person.type("One.")
        assert (await anext(turns)).text == "One."
        await play_until(person, await call.say("Once."))
        with pytest.raises(ConnectionError):
            await call.show("A card has no id, so it is not sent again.")
        person.type("Two.")
        assert ((await anext(turns)).text, await person.listen(1), call.label) == ("Two.", "Once.", "Ada")
    assert len(person.line.call.cards) == 1 and not person.line.call.agents


async def test_a_hang_up_settles_every_say(office):
    async with ada(office) as (person, call, _):
        cut, queued = await begin(person, await call.say("Aa bb cc dd.")), await call.say("Ee.")
        await person.line.hang_up()
    assert [((await say).state, (await say).heard) for say in (cut, queued)] == [("interrupted", "Aa"), ("dropped", "")]


async def test_leaving_waits_for_the_says_and_the_goodbye(office):
    async with ada(office) as (person, call, _):
        say = await call.say("Aa bb.")
        await play_until(person, call.leave("Bye."))
    assert ((await say).state, await person.listen(0), person.line.call.agents) == ("spoken", "Aa bb. Bye.", {})


async def test_an_error_leaves_without_waiting_and_comes_out_as_it_is(office, monkeypatch):
    monkeypatch.setattr("sayline.client.call.HASTY_LEAVE_S", 1.0)
    with pytest.raises(KeyError):
        async with ada(office) as (person, call, _):
            say = await call.say("Nobody plays this.")
            raise KeyError
    await eventually(lambda: not person.line.call.agents)
    assert (await say).state == "dropped"


async def test_decisions_boards_cards_and_other_events(office):
    async with ada(office) as (person, call, _):
        await call.status("Building", open=["Test"], faq={"When?": "Soon."})
        await call.activity("Ran it")
        await call.show("make", kind="code", title="Run")
        asked, other = await call.decide("Where?", ["Staging", "Live"], recommend=0), await call.decide("Now?")
        with refused("422 text"):
            await call.say("…")
        page, events = await office.page(), call.events()
        person.line.request_status(page["agents"][0]["id"]), person.tap({"id": asked}, 1), person.type("No, wait.")
        request, answer = await anext(events), await anext(events)
        assert (await call.withdraw(other), await call.withdraw(asked)) == (True, False)
    assert isinstance(request, Event) and request.type == "status_request"
    assert (answer.decision, answer.by, answer.newer_turns) == (Decision(asked, "option", "Live"), "tap", 1)
    (board,), (feed,), (card,) = page["boards"].values(), page["feeds"].values(), page["cards"]
    assert (board["faq"], feed[0]["text"], card["kind"]) == ([{"q": "When?", "a": "Soon."}], "Ran it", "code")


async def test_a_replaced_agent_is_told(office):
    with refused("404"):
        async with ada(office) as (_, _, turns):
            await office.join("Ada", resume=True)
            await anext(turns)


async def test_a_call_goes_on_after_a_restart_on_another_port(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYLINE_DATA_DIR", str(tmp_path)), monkeypatch.setenv("SAYLINE_KEY", KEY)
    seen, steps, lock = [], asyncio.Queue(), data_dir.lock(Settings(data_dir=tmp_path))

    async def agent():
        async with join(greet=False) as call:
            async for turn in call:
                say = await call.say("Aa bb cc.")
                steps.put_nowait(None)
                seen.append((turn.text, (await say).state))
                steps.put_nowait(None)

    def note(office):
        (tmp_path / "server.json").write_text(json.dumps({"url": office.url}))

    async with open_office(tmp_path, ready=False) as office:
        note(office)
        running = await waiting(agent())
    async with open_office(tmp_path) as office:
        note(office)
        (await office.person()).type("Before.")
        await steps.get()
    await asyncio.sleep(0.2)
    async with open_office(tmp_path) as office:
        note(office)
        person = await office.person()
        await play_until(person, steps.get())
        person.type("After.")
        await steps.get(), await play_until(person, steps.get())
        await person.line.hang_up()
        await running
    lock.release()
    assert seen == [("Before.", "spoken"), ("After.", "spoken")]


async def test_retries_come_to_an_end(tmp_path):
    async with open_office(tmp_path, ready=False) as office:
        with pytest.raises(ToolError, match=r"^503"):
            await join(url=f"{office.url}/mcp", key=KEY, retry_s=0.2).__aenter__()
        with pytest.raises(ToolError, match=r"^404 .*/nowhere gave no result"):
            await join(url=f"{office.url}/nowhere").__aenter__()
    with pytest.raises(ConnectionError, match="sayline serve"):
        await join(url=f"{office.url}/mcp", retry_s=0.2).__aenter__()
