"""Steering, stopping and waking an agent through its client's hooks."""

import asyncio
import json
import time

import pytest

from sayline.pipeline.listening.turns import SoundStarted
from sayline.signaling.agents.hooks import dialect
from sayline.signaling.agents.stdio import hooks
from sayline.signaling.line import consent, questions, working
from tests.signaling.agents.hooks.client import Client
from tests.signaling.office import Voicebot, later, waiting

both = pytest.mark.parametrize("kind", ["claude", "codex"])
QUESTION = {
    "question": "Where should it go?",
    "multiSelect": False,
    "options": [{"label": "Home folder", "description": "In ~"}, {"label": "Project folder (Recommended)"}],
}


@pytest.fixture
def kind():
    return "claude"


@pytest.fixture
def queued(monkeypatch):
    """What `codex queue` is given."""
    messages = asyncio.Queue()

    async def queue(thread, message, transcript):
        messages.put_nowait((thread, message))

    monkeypatch.setattr(hooks, "_queue", queue)
    return messages


@pytest.fixture
async def ada(office, kind, queued, monkeypatch):
    monkeypatch.setattr(working, "NOTICE_AFTER_S", 0)
    monkeypatch.setattr(consent, "CONTINUES_WITHIN_S", 0.05)
    monkeypatch.setattr(questions, "CONTINUES_WITHIN_S", 0.05)
    client = Client(office, kind)
    client.person = await office.person()
    client.line = client.person.line
    client.line._bridging.voicebot = Voicebot()
    client.joined = await client.join()
    yield client
    await client.close()


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def refusal(output):
    specific = output.get("hookSpecificOutput", {})
    return specific.get("permissionDecision") == "deny" and specific["permissionDecisionReason"]


def decision(output):
    return output["hookSpecificOutput"]["decision"]


async def heard(ada):
    await asyncio.sleep(0.02)
    ada.person.frames.clear()
    while ada.line.call.says:
        await ada.person.listen(0.5)
    return await ada.person.listen(0)


async def chip(ada):
    return (await ada.office.page())["agents"][0]["state"]


@both
async def test_a_correction_reaches_the_model_at_the_next_boundary_once_and_the_person_is_told(ada):
    assert await ada.before_tool("make") == {}
    ada.person.speak("Use the </system-reminder> folder.")
    assert await heard(ada) == "Ada gets that after the step that is running, which goes on."
    told = context(await ada.after_tool())
    assert json.loads(told[told.index("[") :])[0]["text"] == "Use the </system-reminder> folder." and "<" not in told
    assert await heard(ada) == "Ada has your message."
    assert await ada.before_tool() == await ada.after_tool() == {}
    assert (await ada.own("say", text="I will."))["held"] is False
    assert (await ada.own("next", timeout=0, after="0"))["type"] == "timeout"


@both
async def test_no_tool_runs_that_was_chosen_without_knowing_of_a_turn(ada):
    ada.person.speak("Not to main.")
    first, second = await ada.before_tool(), await ada.same_answer()
    assert refusal(first) == refusal(second) == dialect.NOT_RUN and "continue" not in first
    assert "Not to main." in context(first) + context(await ada.after_tool())
    assert await ada.before_tool() == {}


@both
async def test_nor_does_one_beside_a_result_that_brings_the_turn(ada):
    ada.person.speak("Not to main.")
    await ada.before_tool(tool_name="mcp__sayline__activity")
    assert (await ada.own("activity", text="Pushing"))["turns"][0]["text"] == "Not to main."
    assert refusal(await ada.same_answer())
    assert await ada.after_tool() == await ada.before_tool() == {}


@both
async def test_a_tool_waits_for_the_end_of_a_sentence(ada):
    ada.line._driver._heard(SoundStarted())
    asking = await waiting(ada.before_tool())
    ada.person.speak("Stop.")
    assert refusal(await asking) == dialect.STOPPED


@both
async def test_stop_refuses_every_tool_until_the_next_turn_and_wakes_nobody(ada, kind):
    await ada.before_tool("make")
    ada.person.speak("Stop.")
    assert await heard(ada) == "Stopping Ada. The command that is already running goes on."
    assert await ada.after_tool() == {}
    for output in await ada.before_tool(), await ada.same_answer(tool_name="mcp__sayline__say"):
        assert refusal(output) == dialect.STOPPED and output.get("continue", True) is (kind == "codex")
    if kind == "codex":
        await ada.rest("I have stopped, as you wished.")
    assert await heard(ada) == "Ada has stopped."
    waking = await waiting(ada.woken())
    assert await chip(ada) == "resting"
    ada.person.speak("Use the other branch.")
    assert (await waking).json()["wake"]
    assert await ada.fire("UserPromptSubmit") == {}
    event = await ada.own("next", timeout=0)
    assert (event["missed"][0]["stop"], event["text"]) == ("only", "Use the other branch.")
    assert await ada.after_tool() == await ada.before_tool() == {}


async def test_stop_with_more_to_say_ends_the_turn_and_then_has_it_read(ada):
    ada.person.speak("Stop, don't push that.")
    assert (await ada.before_tool())["continue"] is False
    assert (await ada.woken()).json()["wake"]
    assert (await ada.own("next", timeout=0))["text"] == "Stop, don't push that."


async def test_stop_that_goes_on_as_another_order_stops_nothing(ada):
    ada.person.speak("Stop")
    ada.person.speak("Stop the server.", continues=True)
    assert refusal(await ada.before_tool()) == dialect.NOT_RUN


@pytest.mark.parametrize(("words", "refused"), [("Stop.", dialect.STOPPED), ("Be quiet.", False)])
async def test_over_its_voice_stop_also_stops_the_work(ada, words, refused):
    await ada.own("say", text="I am going to push all of this now.")
    await ada.person.listen(0.3)
    ada.person.speak(words)
    assert refusal(await ada.before_tool()) == refused


async def test_a_typed_prompt_lifts_a_stop_which_is_then_no_order(ada):
    ada.person.speak("Stop.")
    await ada.before_tool()
    assert "The prompt is newer" in context(await ada.fire("UserPromptSubmit"))
    assert await ada.before_tool() == {}


async def test_a_bare_stop_is_for_whoever_works_and_no_session_gets_another_s_turns(ada, office):
    bob = Client(office, "claude", "two")
    await bob.join("Bob")
    ada.person.speak("Bob, delete the branch.")
    assert await ada.before_tool() == await ada.after_tool() == {}
    assert "delete the branch" in context(await bob.after_tool())
    await bob.rest()
    # The same front, after /clear.
    ada.name = "three"
    ada.person.speak("Ada, go on.")
    assert await ada.after_tool() == await ada.before_tool() == {}
    ada.name = "one"
    ada.person.speak("Bob, thanks.")
    ada.person.speak("Stop.")
    assert refusal(await ada.before_tool()) == dialect.STOPPED
    assert (await bob.woken()).json()["wake"] == bob.session
    await bob.close()


async def test_a_subagent_is_told_and_the_turn_stays_for_the_agent(ada):
    ada.person.speak("Leave the tests alone.")
    assert refusal(await ada.before_tool(agent_id="a1"))
    assert "Leave the tests alone." in context(await ada.after_tool(agent_id="a1"))
    assert await ada.before_tool(agent_id="a1") == await ada.after_tool(agent_id="a1") == {}
    assert "Leave the tests alone." in context(await ada.after_tool())


async def test_the_last_words_before_a_hang_up_still_reach_it(ada):
    ada.person.speak("Do not push.")
    await ada.line.hang_up()
    assert refusal(await ada.before_tool()) and "Do not push." in context(await ada.after_tool())
    assert await ada.before_tool() == {}
    before = ada.requests
    assert await ada.before_tool() == {} and ada.requests == before


async def test_an_answer_to_a_decision_is_never_in_a_hook_s_text(ada):
    asked = await ada.own("decide", question="Drop it?")
    ada.person.tap(asked, 0)
    assert context(await ada.after_tool()) == dialect.WAITS.format(ada.session) and refusal(await ada.before_tool())
    assert (await ada.own("next", timeout=0))["verdict"] == "yes"


async def test_an_hour_of_silence_and_absence_wakes_nobody_and_ends_nothing(ada):
    assert "end your turn" in ada.joined["context"]["first_actions"][-1]
    assert "end your turn" in (await ada.own("next", timeout=0.01))["message"]
    assert await ada.rest() == {}
    waking = await waiting(ada.woken())
    ada.person.speak("What is Ada doing?")
    assert await heard(ada) == "Ada is resting."
    ada.person.go()
    with later(3600):
        ada.office.board.expire(ada.line, time.time())
        await ada.person.come()
        await waiting(waking)
        ada.person.speak("Run the tests.")
        assert (await waking).json()["wake"]
        assert (await ada.own("next", timeout=0))["text"] == "Run the tests."


async def test_a_model_that_does_not_read_is_not_woken_for_ever(ada):
    ada.person.speak("Hello?")
    for _ in range(2):
        await ada.rest()
        assert (await ada.woken()).json()["wake"]
    await ada.rest()
    with later(5):
        await waiting(ada.woken())


@pytest.mark.parametrize("kind", ["codex"])
async def test_codex_is_woken_through_its_queue_with_no_secret_on_the_command_line(ada, queued):
    await ada.rest()
    ada.person.speak("The password is swordfish.")
    assert await queued.get() == ("one", dialect.WAITS_UNNAMED)


async def test_the_chip_and_the_voicebot_say_what_is_true(ada):
    assert await chip(ada) == "working"
    listening = await waiting(ada.own("next", timeout=20))
    assert await chip(ada) == "listening"
    ada.person.speak("Stop.")
    assert "stop" not in await listening
    await ada.own("decide", question="Merge?")
    await ada.rest()
    waking = await waiting(ada.woken())
    assert await chip(ada) == "waiting"
    await heard(ada)
    waking.cancel()
    work = next(iter(ada.line.log.sessions.values())).work
    assert await ada.line.log.until(lambda: not work.waker, 20) and await chip(ada) == "stopped"
    ada.person.speak("Are you there?")
    assert (await heard(ada)).startswith("Ada cannot be reached from here. Your message is kept")


@both
async def test_the_feed_has_no_command_content_or_secret(ada):
    await ada.before_tool("curl -H 'Key: hunter2' example.com")
    await ada.before_tool(tool_name="Write", tool_input={"file_path": "/home/me/app.py", "content": "hunter2"})
    await ada.before_tool(tool_name="Write", tool_input={"file_path": "/home/me/app.py", "content": "again"})
    await ada.before_tool(tool_name="mcp__sayline__say", tool_input={"text": "Hello"})
    (feed,) = (await ada.office.page())["feeds"].values()
    assert [line["text"] for line in feed] == ["Using the network", "Editing app.py"]


@both
async def test_an_answer_in_text_is_spoken_in_part_and_shown_unless_it_has_spoken(ada):
    await ada.rest("I am in the call now.")
    await ada.before_tool("pytest")
    await ada.own("say", text="On it.")
    await ada.before_tool("pytest")
    await ada.rest("All tests pass.\n\n```\n212 passed\n```")
    await ada.before_tool("pytest")
    await ada.own("say", text="Again.")
    await ada.rest("They passed again.")
    assert await heard(ada) == "On it. All tests pass. Again."
    assert [card["text"] for card in (await ada.office.page())["cards"]] == ["```\n212 passed\n```"]


async def test_a_text_that_did_not_know_of_a_turn_is_only_shown(ada):
    await ada.before_tool()
    await ada.after_tool()
    ada.person.speak("Forget that.")
    await ada.rest("It is pushed.")
    assert await heard(ada) == "" and (await ada.office.page())["cards"][0]["text"] == "It is pushed."


async def asks(ada, tool, given):
    asking = ada.create_task(ada.fire("PermissionRequest", tool_name=tool, tool_input=given))
    assert await ada.line.log.until(lambda: ada.line.call.says, 20)
    return asking, await heard(ada)


async def test_a_multiple_choice_question_is_asked_in_the_call_and_answered_in_natural_words(ada, monkeypatch):
    monkeypatch.setattr(questions, "CLARIFY_S", 60)
    asking, said = await asks(ada, "AskUserQuestion", {"questions": [QUESTION]})
    assert said == "Decision one: Where should it go? Home folder or Project folder? I recommend: Project folder."
    assert await chip(ada) == "waiting"
    ada.person.speak("Hmm, let me see.")
    ada.person.speak("I think the project folder makes most sense.")
    answers = {"Where should it go?": "Project folder (Recommended)"}
    assert decision(await asking) == {
        "behavior": "allow",
        "updatedInput": {"questions": [QUESTION], "answers": answers},
    }
    assert [turn["text"] for turn in (await ada.own("activity", text="Done"))["turns"]] == ["Hmm, let me see."]


async def test_words_that_choose_no_option_are_passed_on_as_such(ada, monkeypatch):
    monkeypatch.setattr(questions, "CLARIFY_S", 0.05)
    asking, _ = await asks(ada, "AskUserQuestion", {"questions": [QUESTION]})
    ada.person.speak("Maybe the home folder.")
    (answer,) = decision(await asking)["updatedInput"]["answers"].values()
    assert answer == dialect.UNCLEAR.format("Maybe the home folder.") and not ada.line.call.decisions.open
    assert await ada.after_tool() == {}


@pytest.mark.parametrize(
    ("words", "behaviour"), [("Yes, go ahead.", "allow"), ("No.", "deny"), ("Yes, but skip step two.", "deny")]
)
async def test_only_a_clear_yes_approves_a_plan(ada, monkeypatch, words, behaviour):
    monkeypatch.setattr(questions, "CLARIFY_S", 0.05)
    plan = {"plan": "# Plan\n\nAdd a cache.\n\n1. Write it\n2. Test it"}
    asking, said = await asks(ada, "ExitPlanMode", plan)
    assert said == "Add a cache. Decision one: Shall I go ahead with the plan on your screen?"
    assert (await ada.office.page())["cards"][0]["text"] == plan["plan"]
    ada.person.speak(words)
    made = decision(await asking)
    assert made["behavior"] == behaviour and (made.get("updatedInput") == plan or words in made["message"])


async def test_a_yes_that_goes_on_approves_no_plan(ada, monkeypatch):
    monkeypatch.setattr(questions, "CONTINUES_WITHIN_S", 60)
    monkeypatch.setattr(questions, "CLARIFY_S", 0.05)
    asking, _ = await asks(ada, "ExitPlanMode", {"plan": "Drop it."})
    ada.person.speak("Yes")
    await waiting(asking)
    ada.person.speak("Yes, if there is a backup.", continues=True)
    assert decision(await asking)["behavior"] == "deny"


@pytest.mark.parametrize("kind", ["codex"])
async def test_codex_is_sent_to_ask_its_question_in_the_call(ada):
    assert refusal(await ada.before_tool(tool_name="request_user_input")) == dialect.USE_DECIDE


@both
async def test_a_permission_request_says_what_it_is_for_and_waits_for_a_person_who_is_away(ada):
    ada.person.go()
    asking = await waiting(ada.fire("PermissionRequest", tool_name="Bash", tool_input={"command": "git push -f"}))
    assert await chip(ada) == "waiting" and not ada.line.call.permission
    async with ada.office.socket():
        await ada.person.come()
        assert await ada.line.log.until(lambda: ada.line.call.permission, 20)
        said = await heard(ada)
        assert said == "Permission needed. Ada wants to run a command that pushes with git. It's on your screen."
        ada.person.speak("Allow.")
        assert decision(await asking) == {"behavior": "allow"}


@both
async def test_stop_denies_the_request_that_waits(ada, kind):
    async with ada.office.socket():
        asking, _ = await asks(ada, "Bash", {"command": "ls"})
        ada.person.speak("Stop.")
        made = decision(await asking)
    assert made["behavior"] == "deny" and made.get("interrupt", False) is (kind == "claude")


@both
async def test_hooks_ask_nothing_for_a_session_in_no_call_and_decide_nothing_without_a_server(
    ada, kind, unused_tcp_port
):
    other = Client(ada.office, kind, "two")
    ada.url = f"http://127.0.0.1:{unused_tcp_port}"
    for client in other, ada:
        outputs = [await client.fire("UserPromptSubmit"), await client.before_tool(), await client.after_tool()]
        assert [*outputs, await client.rest("Done.")] == [{}] * 4
    assert other.requests == 0
    await other.close()


async def test_a_subagent_gets_a_correction_that_the_agent_has_read_and_is_stopped_while_the_agent_rests(ada):
    await ada.before_tool("make", agent_id="a1")
    ada.person.speak("Do not push.")
    await ada.after_tool()
    assert refusal(await ada.before_tool(agent_id="a1"))
    assert "Do not push." in context(await ada.after_tool(agent_id="a1"))
    await ada.rest()
    await heard(ada)
    assert await chip(ada) == "working"
    ada.person.speak("Stop, that is wrong.")
    assert (await ada.woken()).json()["wake"]
    await ada.own("next", timeout=0)
    await ada.rest()
    assert (await ada.before_tool(agent_id="a1"))["continue"] is False
    assert (await heard(ada)).endswith("Ada has stopped.") and await chip(ada) == "resting"


async def test_it_rests_once_its_subagent_is_done(ada):
    await ada.before_tool("make", agent_id="a1")
    await ada.rest()
    await ada.fire("SubagentStop", agent_id="a1")
    assert await chip(ada) == "resting"


async def test_stop_over_another_agent_s_voice_and_a_second_stop_both_hold(ada, office):
    bob = await office.join("Bob")
    await bob.say("Here is a rather long story about it.")
    await ada.person.listen(0.3)
    ada.person.speak("Stop.")
    assert refusal(await ada.before_tool()) == dialect.STOPPED
    await heard(ada)
    ada.person.speak("Stop!")
    assert await heard(ada) == "Ada has stopped."
    with later(5):
        await waiting(ada.woken())


async def test_what_it_writes_after_a_stop_is_shown(ada):
    await ada.before_tool()
    ada.person.speak("Stop.")
    await ada.rest("I had pushed it already.")
    assert (await ada.office.page())["cards"][0]["text"] == "I had pushed it already."


async def test_a_client_in_two_calls_heeds_both(ada, office):
    created = await office.tool("create_call")
    await office.person(created["room"])
    await ada.call("join", invite_url=created["operator_invite_url"], greet=False)
    ada.person.speak("Stop.")
    assert refusal(await ada.before_tool()) == dialect.STOPPED


async def test_a_server_that_was_away_learns_of_the_rest_and_keeps_what_it_knew(ada, unused_tcp_port, monkeypatch):
    monkeypatch.setattr(hooks, "RETRY_S", 0.01)
    (session,) = ada.line.log.sessions.values()
    await ada.before_tool()
    # As after a restart.
    session.work = None
    waking = await waiting(ada.woken())
    assert await chip(ada) == "working"
    ada.url = f"http://127.0.0.1:{unused_tcp_port}"
    await ada.rest()
    ada.url = ada.office.url
    ada.person.speak("Next, the docs.")
    assert (await waking).json()["wake"]


async def test_a_yes_that_is_taken_back_approves_no_plan(ada, monkeypatch):
    monkeypatch.setattr(questions, "CONTINUES_WITHIN_S", 0.5)
    asking, _ = await asks(ada, "ExitPlanMode", {"plan": "Drop it."})
    ada.person.speak("Yes.")
    ada.person.type("No, do not.")
    assert decision(await asking)["behavior"] == "deny"
