import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from sayline.signaling.agents.hooks.routes import MAX_INPUT_CHARS
from sayline.signaling.calls import events as ev
from sayline.signaling.line import consent, permissions
from tests.signaling.office import KEY, open_office, waiting

COMMAND = {"description": "Clean up", "command": "rm -rf build", "timeout": 5}


@pytest.fixture(autouse=True)
def short_wait_for_a_continuation(monkeypatch):
    monkeypatch.setattr(consent, "CONTINUES_WITHIN_S", 0.05)


async def hook(office, route, *agents, key=KEY, **body):
    body["sessions"] = [agent.session for agent in agents]
    async with office.http.post(f"/hooks/{route}", json=body, headers={"Authorization": f"Bearer {key}"}) as response:
        return next(iter((await response.json()).values())) if response.ok else response.status


class Scene:
    def __init__(self, office, person, ada, socket):
        self.office, self.person, self.ada, self.socket, self.line = office, person, ada, socket, person.line

    def request(self, **more):
        body = {"tool": "Bash", "folder": "/src", "input": COMMAND} | more
        return asyncio.ensure_future(hook(self.office, "permission", self.ada, **body))

    async def shown(self, after=0):
        assert await self.line.log.until(lambda: (self.line.call.permission or 0) > after, 20)
        return self.line.call.permission

    async def announced(self):
        asking = self.request()
        await self.shown()
        await self.heard_out()
        return asking

    async def heard_out(self):
        while self.line.call.says:
            await self.person.listen(0.5)

    async def error_for(self, **tap):
        await self.socket.send_json(tap)
        while "error" not in (message := await self.socket.receive_json()):
            pass
        return message["error"]

    async def denied_by_tap(self, asking):
        """It must still have been open, with no word held."""
        assert (await self.office.page())["permission"]["heard"] is None
        await self.socket.send_json({"type": "permit", "id": await self.shown(), "allow": False})
        return await asking == "denied"

    async def logged(self, kind):
        return [entry.event for entry in await self.line.log.read(0) if isinstance(entry.event, kind)]


@asynccontextmanager
async def in_a_call(office):
    person = await office.person()
    async with office.socket() as socket:
        yield Scene(office, person, await office.join(), socket)


@pytest.fixture
async def scene(office):
    async with in_a_call(office) as scene:
        yield scene


async def test_the_page_gets_the_whole_input_a_tap_grants_and_the_input_is_not_stored(scene):
    asking = await scene.announced()
    shown = (await scene.office.page())["permission"]
    assert (shown["label"], shown["tool"], shown["folder"]) == ("Ada", "Bash", "/src")
    assert shown["fields"] == [["command", "rm -rf build"], ["timeout", "5"], ["description", "Clean up"]]
    assert "no longer open" in await scene.error_for(type="permit", id=shown["id"] - 1, allow=True)
    assert "boolean" in await scene.error_for(type="permit", id=shown["id"], allow="yes")
    await scene.socket.send_json({"type": "permit", "id": shown["id"], "allow": True})
    assert await asking == "allowed"
    assert await scene.logged(ev.PermissionClosed) == [ev.PermissionClosed(shown["id"], "allowed", "tap")]
    assert "rm -rf" not in repr(await scene.logged(object))
    assert await scene.ada.types() == []


@pytest.mark.parametrize(("word", "outcome"), [("Allow.", "allowed"), ("No.", "denied")])
async def test_the_spoken_word_is_no_turn_and_answers_no_decision(scene, word, outcome):
    await scene.ada.decide()
    await scene.heard_out()
    asking = await scene.announced()
    scene.person.speak(word)
    assert await asking == outcome
    assert [closed.text for closed in await scene.logged(ev.PermissionClosed)] == [word]
    assert await scene.ada.types() == []
    assert len(scene.line.call.decisions.open) == 1


async def test_okay_goes_to_the_agent_and_answers_neither_the_request_nor_an_earlier_decision(scene):
    await scene.ada.decide()
    await scene.heard_out()
    asking = await scene.announced()
    scene.person.speak("Okay.")
    assert (await scene.ada.next(timeout=5))["type"] == "user"
    assert await scene.denied_by_tap(asking)


async def test_a_continued_allow_reaches_the_agent_whole_and_replaces_no_earlier_turn(scene):
    scene.person.speak("Clean up the build.")
    asking = await scene.announced()
    scene.person.speak("Allow.")
    scene.person.speak("Allow me to think.", continues=True)
    event = await scene.ada.next()
    assert [turn["text"] for turn in (*event["missed"], event)] == ["Clean up the build.", "Allow me to think."]
    assert await scene.denied_by_tap(asking)


async def test_an_allow_before_the_announcement_is_a_turn_and_the_announcement_still_comes(scene):
    asking = scene.request()
    await scene.shown()
    scene.person.speak("Allow.")
    assert (await scene.ada.next())["text"] == "Allow."
    await scene.heard_out()
    scene.person.speak("Allow.")
    assert await asking == "allowed"


async def test_an_agent_cannot_grant_by_an_echo_or_by_inject(scene, monkeypatch):
    monkeypatch.setattr(consent, "ECHO_S", 60)
    asking = await scene.announced()
    await scene.ada.say("Allow.")
    await scene.heard_out()
    scene.person.speak("Allow.")
    scene.line.inject(ev.Remembered("user", "Allow", origin="injected"), respond=True)
    assert await scene.denied_by_tap(asking)


async def test_allow_after_a_decision_that_offers_it_answers_neither(scene, monkeypatch):
    monkeypatch.setattr(consent, "ECHO_S", 0)
    asking = await scene.announced()
    await scene.ada.decide("Cookies?", options=["Allow", "Block"])
    await scene.heard_out()
    scene.person.speak("Allow.")
    assert (await scene.ada.next())["type"] == "user"
    assert await scene.denied_by_tap(asking)


@pytest.mark.parametrize("by", ["speak", "type"])
@pytest.mark.parametrize("when", ["not yet announced", "read behind it", "just closed"])
async def test_a_yes_under_a_request_approves_no_decision_behind_it(scene, by, when):
    if when == "not yet announced":
        await scene.ada.decide("Drop the database?"), await scene.heard_out()
        asking = scene.request()
        await scene.shown()
    else:
        asking = await scene.announced()
        await scene.ada.decide("Drop the database?"), await scene.heard_out()
    if when == "just closed":
        assert await scene.denied_by_tap(asking)

    scene.person.speak("Yes.") if by == "speak" else scene.line.typed("yes", None, [])

    assert [decision["state"] for decision in (await scene.office.page())["decisions"]] == ["open"]
    asking.cancel()


async def test_a_request_that_waited_gets_its_whole_time_and_the_page_knows_of_it(scene):
    scene.office.board.limits = replace(scene.office.board.limits, permission_s=0.5)
    first, second = scene.request(), scene.request(tool="Write")
    assert await scene.line.log.until(lambda: scene.line.live.permissions_behind == 1, 20)
    assert (await first, await second) == ("expired", "expired")
    times = [entry.at for entry in await scene.line.log.read(0) if type(entry.event).__name__.startswith("Permission")]
    assert len(times) == 4 and times[3] - times[2] > 0.49


async def test_a_request_outlasts_a_reload_but_a_word_that_was_cut_off_does_not(scene, monkeypatch):
    monkeypatch.setattr(consent, "CONTINUES_WITHIN_S", 30)
    asking = await scene.announced()
    scene.person.speak("Allow."), scene.person.go(), await scene.socket.close()
    assert (await scene.ada.next(timeout=5))["type"] == "human_left"
    assert (await scene.ada.next(timeout=5))["text"] == "Allow."
    await scene.person.come()
    async with scene.office.socket() as scene.socket:
        assert await scene.denied_by_tap(asking)


async def test_a_double_tap_is_no_failure_but_a_change_of_mind_is(scene):
    asking = scene.request()
    request = await scene.shown()
    scene.line.permit(request, True), scene.line.permit(request, True)
    assert "no longer open" in await scene.error_for(type="permit", id=request, allow=False)
    assert await asking == "allowed"


async def test_speech_cannot_grant_while_a_stage_could_play_the_word(scene):
    scene.line.log.append(ev.StageMounted("/nowhere/index.html"))
    asking = await scene.announced()
    scene.line.log.append(ev.StageMounted(None))
    scene.person.speak("Allow.")
    assert await scene.denied_by_tap(asking)


async def test_requests_are_shown_one_at_a_time_and_a_typed_word_answers_only_the_one_it_was_typed_at(scene):
    first = scene.request()
    first_id = await scene.shown()
    second = await waiting(scene.request(tool="Write"))
    await scene.socket.send_json({"type": "typed", "text": "Allow", "permission": first_id})
    assert await first == "allowed"
    await scene.shown(after=first_id)
    await scene.socket.send_json({"type": "typed", "text": "Allow", "permission": first_id})
    assert (await scene.ada.next(timeout=5))["text"] == "Allow"
    assert await scene.denied_by_tap(second)


@pytest.mark.parametrize("cause", ["person goes", "page closes", "call ends", "agent leaves", "agent is replaced"])
async def test_it_ends_with_no_decision(scene, cause, monkeypatch):
    monkeypatch.setattr(permissions, "RETURN_WITHIN_S", 0.05)
    monkeypatch.setattr(consent, "CONTINUES_WITHIN_S", 30)
    asking = await scene.announced()
    scene.person.speak("Allow.")
    match cause:
        case "person goes":
            scene.person.go()
        case "page closes":
            await scene.socket.close()
        case "call ends":
            await scene.line.hang_up()
        case "agent leaves":
            await scene.ada.call("leave")
        case _:
            await scene.office.join(resume=True)
    assert await asking == "withdrawn"
    assert [closed.outcome for closed in await scene.logged(ev.PermissionClosed)] == ["withdrawn"]
    assert await scene.request() == "withdrawn"


async def test_it_leaves_the_page_and_the_queue_of_says_when_the_hook_goes_away(scene):
    asking = scene.request()
    await scene.shown()
    asking.cancel()
    assert await scene.line.log.until(lambda: not scene.line.call.permission, 20)
    assert not scene.line.call.says


@pytest.mark.parametrize(("permission_s", "outcome", "shown"), [(0.2, "expired", 1), (0, "withdrawn", 0)])
async def test_silence_lets_it_expire(scene, permission_s, outcome, shown):
    scene.office.board.limits = replace(scene.office.board.limits, permission_s=permission_s)
    assert await scene.request() == outcome
    assert len(await scene.logged(ev.PermissionAsked)) == shown


async def test_a_request_does_not_outlast_the_server(tmp_path):
    async with open_office(tmp_path, ready=False) as office:
        async with office.board.running(office.engines, None):
            scene = Scene(office, await office.person(), await office.join(), await office.socket())
            asking = await scene.announced()
        assert await asking == "withdrawn"
    async with open_office(tmp_path) as office:
        assert (await office.page())["permission"] is None
        assert (await office.board.line("n1-home")).call.permission is None


async def test_too_much_is_refused_and_never_shown_in_part(scene, monkeypatch):
    monkeypatch.setattr(permissions, "RETURN_WITHIN_S", 0.05)
    assert await scene.request(input={"command": "x" * MAX_INPUT_CHARS}) == 422
    assert await scene.request(input="ls") == 422
    assert await scene.logged(ev.PermissionAsked) == []
    asking = [scene.request() for _ in range(9)]
    assert await next(asyncio.as_completed(asking)) == 429
    scene.person.go()
    assert (await asyncio.gather(*asking)).count("withdrawn") == 8


async def test_the_routes_are_the_owners_alone(scene):
    invites = [scene.office.board.access.invite("n1-home", role) for role in ("person", "operator")]
    for key in ("", scene.ada.session, *invites):
        assert await scene.request(key=key) == 401
        assert await hook(scene.office, "stop", scene.ada, key=key) == 401


async def test_an_agent_is_held_once_for_each_next_or_prompt(scene):
    office, ada = scene.office, scene.ada
    assert await hook(office, "stop", ada, again=False) == ada.session
    assert await hook(office, "stop", ada, again=True) is None
    assert await hook(office, "stop", ada, again=False) == ada.session
    await ada.next()
    assert await hook(office, "stop", ada, again=True) == ada.session


async def test_an_agent_may_stop_while_another_listens_for_it_and_after_the_call(scene):
    office, ada = scene.office, scene.ada
    listening = asyncio.ensure_future(ada.next(timeout=30))
    await scene.line.log.until(lambda: scene.line.log.sessions[scene.line.call.holder_of("Ada").id].waiting_next)
    assert await hook(office, "stop", ada, again=False) is None
    await scene.line.hang_up()
    await listening
    assert await hook(office, "stop", ada, again=False) is None
    await office.person()
    back = await office.join()
    assert await hook(office, "stop", replace(ada, session="n9-gone_0"), ada, back, again=False) == back.session
