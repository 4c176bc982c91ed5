"""A call with the built-in voicebot, as a person and a steering agent have it."""

import asyncio
import time

from sayline.benchmarks.caller import dial, whip_url
from tests.e2e.rig import speech, transcribe


async def ask(tools, caller, question):
    """The voicebot's next reply as text and as it sounded, and the events up to it."""
    began, events = time.monotonic(), []
    cursor = (await tools.call("conversation", action="status"))["cursor"]
    if question:
        caller.speak(speech(question))
    while not (replies := [event["text"] for event in events if event.get("role") == "assistant"]):
        result = await tools.call("next", after=cursor)
        cursor, events = result["cursor"], events + result["events"]
    await asyncio.sleep(0.4)
    return replies[0], await asyncio.to_thread(transcribe, caller.recording(began)), events


async def talk_to_the_voicebot(server):
    async with server.tools() as tools, dial(whip_url(server.home_link)) as caller:
        greeting = (await ask(tools, caller, ""))[1]
        assert "very small" in greeting and "your agent" in greeting
        await tools.call("set", context="Lunch is at noon. The meeting is in Berlin. Tom drives a red car.")
        text, sound, _ = await ask(tools, caller, "Where is the meeting?")
        assert "Berlin" in text and "berlin" in sound

        await tools.call("conversation", action="reset")

        text, sound, _ = await ask(tools, caller, "Where is the meeting?")
        assert sound and "berlin" not in f"{text} {sound}".lower()
        # The very connection that the call began on has carried it all.
        assert (caller.peer.connectionState, (await tools.call("next", after="0"))["humans_present"]) == (
            "connected",
            1,
        )
        reasons = [event["reason"] for event in (await tools.call("next", after="0"))["events"] if "reason" in event]
        assert reasons[-1] == "reset"
