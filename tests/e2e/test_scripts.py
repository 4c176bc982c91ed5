"""The examples and the commands for scripts, as processes of their own beside the real server."""

import asyncio
import json
import sys
import time
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import numpy as np
from aiohttp import web
from aiohttp.test_utils import TestServer as Endpoint

from sayline.benchmarks.caller import dial, until, whip_url
from tests.e2e.rig import SAYLINE, clean_environment, plain, silence, speech, transcribe

EXAMPLES = Path(__file__).parents[2] / "examples"


@asynccontextmanager
async def process(server, *command, **variables):
    environment = clean_environment(SAYLINE_DATA_DIR=str(server.data_dir), **variables)
    started = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment)
    try:
        yield started
    finally:
        if started.returncode is None:
            started.kill()
        await started.communicate()


async def sayline(server, *arguments, given="", **variables):
    async with process(server, *SAYLINE, *arguments, **variables) as command:
        out, error = await command.communicate(given.encode())
    return command.returncode, out.decode(), error.decode()


@asynccontextmanager
async def example(server, name, *arguments, **variables):
    """In a call of its own, once it has greeted. It must end cleanly when the person hangs up."""
    async with server.tools() as tools:
        created = await tools.call("create_call")
    command = sys.executable, EXAMPLES / name, *arguments, created["operator_invite_url"]
    async with process(server, *command, **variables) as agent, dial(whip_url(created["human_url"])) as caller:
        assert await caller.first_sound(0, 60)
        await caller.quiet_for(0.5)
        yield agent, caller, created["room"]
        await hang_up(created["human_url"])
        assert (await agent.wait(), await agent.stderr.read()) == (0, b"")


async def hang_up(link):
    async with aiohttp.ClientSession() as http, http.ws_connect(whip_url(link).replace("/whip", "/socket")) as socket:
        await socket.receive()
        await socket.send_json({"type": "hang_up"})
        async for message in socket:
            if any(event["type"] == "ended" for event in message.json().get("events", ())):
                return


async def line_with(agent, words):
    while words not in plain(line := (await agent.stdout.readline()).decode()):
        assert line, await agent.stderr.read()
    return line


async def test_the_echo_agent_says_back_a_spoken_turn_and_the_transcript_has_both(server):
    async with example(server, "echo.py") as (agent, caller, room):
        began = time.monotonic()
        caller.speak(np.concatenate([silence(0.2), speech("Can you start the server again?")]))
        assert "server again" in await line_with(agent, "spoken you said")
        await caller.quiet_for(0.3)
        assert "start the server" in transcribe(caller.recording(began))
    _, out, _ = await sayline(server, "transcript", room, "--format=json")
    turn, say = [item for item in json.loads(out)["items"] if item["text"]][-2:]
    assert (turn["speaker"], say["speaker"], say["text"]) == ("You", "Echo", f"You said: {turn['text']}")


async def test_the_chat_agent_speaks_while_the_model_writes_and_remembers_only_what_was_heard(server):
    asked, rest = [], "It was a cold and windy night, and the old ship was " + "very far from home, " * 12 + "at sea. "

    async def complete(request):
        assert request.headers["Authorization"] == "Bearer sesame"
        asked.append(messages := (await request.json())["messages"])
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        story = "story" in messages[-1]["content"].lower()
        for piece in ("Li", "sten. ", rest, "The end. ") if story else ("Sure.",):
            await stream.write(f"data: {json.dumps({'choices': [{'delta': {'content': piece}}]})}\n\n".encode())
        if story:
            await asyncio.Future()
        await stream.write(b"data: [DONE]\n\n")
        return stream

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    async with Endpoint(app) as endpoint:
        flags = str(endpoint.make_url("/v1")), "--invite"
        async with example(server, "chat.py", *flags, CHAT_API_KEY="sesame") as (agent, caller, _):
            story, question = speech("Please tell me a story."), speech("Can you start the server again?")
            caller.speak(np.concatenate([silence(0.2), story]))
            # Sound from before the story was asked for may be the greeting's end.
            assert await until(lambda: bool(asked) and "story" in asked[-1][-1]["content"].lower(), 60)
            began = time.monotonic()
            assert await until(lambda: len(caller.sounds(began)) > 60, 60)
            caller.speak(question)
            await line_with(agent, "server again")
            assert await until(lambda: "server again" in asked[-1][-1]["content"], 60)
            assert await caller.first_sound(time.monotonic(), 60)
    roles, heard = [message["role"] for message in asked[-1]], asked[-1][2]["content"]
    assert roles == ["system", "user", "assistant", "user"]
    assert heard.startswith("Listen.") and f"Listen. {rest}".startswith(heard) and "at sea" not in heard


async def test_say_announces_its_input_and_tells_when_nobody_listens(server):
    async with server.tools() as tools:

        async def listeners(count):
            status = {}
            while status.get("listeners") != count or status["conversation"] != "idle":
                status = await tools.call("conversation", action="status")
                await asyncio.sleep(0.05)

        async with dial(whip_url(server.home_link), only_listens=True) as listener:
            await listeners(1)
            assert await sayline(server, "say", given="Everything looks good.\n") == (0, "", "")
            # Silence is no sign of its end: on a busy machine the synthesiser may fall behind in mid-sentence.
            while "Announcement: Everything looks good." not in (await sayline(server, "transcript", "home"))[1]:
                await asyncio.sleep(0.2)
            await listener.first_sound(0, 30), await listener.quiet_for(0.7)
            assert "looks good" in transcribe(listener.recording(0))
        await listeners(0)
    code, _, error = await sayline(server, "say", "Lunch", "is", "here.")
    assert code == 0 and "Nobody is listening" in error
    assert "Announcement: [not spoken: Lunch is here.]" in (await sayline(server, "transcript", "home"))[1]
    code, _, error = await sayline(server, "say", "Hi.", SAYLINE_KEY="wrong")
    assert code == 1 and "another owner key" in error
    # Or the next test's page would show the missed announcement.
    await hang_up(server.home_link)
