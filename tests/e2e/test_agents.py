"""Several agents and the voicebot, with real voices and real recognition."""

import asyncio
import time

import numpy as np
import pytest

from sayline.benchmarks.caller import RATE_HZ, dial, whip_url
from sayline.benchmarks.corpus import spoken
from sayline.cli.settings import Settings
from sayline.pipeline.engines.protocols import VOICEBOT_SEAT
from sayline.pipeline.engines.speech import PiperVoices
from tests.e2e.rig import AGENT_VOICE, STORE, join, serving, speech, transcribe


def pitch_hz(pcm):
    frames = pcm[: len(pcm) // 640 * 640].reshape(-1, 640)
    loud = frames[np.std(frames, axis=1) > np.std(pcm)]
    return np.median(
        [RATE_HZ / (40 + np.argmax(np.correlate(each, each, "full")[639 + 40 : 639 + 260])) for each in loud]
    )


@pytest.mark.parametrize("more", [Settings().all_voices["en"][1:], ["no/such/voice.onnx"]], ids=["two voices", "one"])
async def test_four_agents_and_the_voicebot_each_have_a_clear_voice_of_their_own(more):
    voices = PiperVoices(STORE, {"en": [AGENT_VOICE, *more]})
    pitches = []
    for seat in (0, 1, 2, 3, VOICEBOT_SEAT):
        voice = await voices.voice("en", seat)
        voice._config.noise_scale = voice._config.noise_w_scale = 0.0
        pcm = spoken(voice, "Everything looks good now.")
        assert transcribe(pcm) == "everything looks good now"
        pitches.append(pitch_hz(pcm))
    assert min(np.diff(np.log2(sorted(pitches)))) * 12 > 1, "At least a semitone apart"


async def test_two_agents_are_addressed_by_name_and_the_voicebot_bridges(tmp_path):
    with serving(tmp_path, "--holding-s=3", "--llm=false") as server:
        async with server.tools() as tools, dial(whip_url(server.home_link)) as caller:

            async def voicebot_says(agent):
                began = time.monotonic()
                for _ in range(150):
                    if said := (await agent.next(timeout=0.2)).get("agent_said"):
                        await asyncio.sleep(0.5)
                        return said[-1], transcribe(caller.recording(began))
                raise AssertionError("The voicebot kept quiet")

            ada = await join(tools)
            assert (await voicebot_says(ada))[0] == "Ada has joined."
            codex = await join(tools, label="Codex")
            await codex.receipt(await codex.say("Ada, I am here now."))
            assert (await ada.next())["speaker"] == "Codex"
            await tools.call("status", session=codex.session, doing="Looking for the problem")

            caller.speak(speech("Ada, can you start the server again?"))
            turns = [await agent.hears("server again") for agent in (ada, codex)]
            assert [(turn["addressed_to"], turn["addressed_to_you"]) for turn in turns] == [
                (["Ada"], True),
                (["Ada"], False),
            ]
            text, sound = await voicebot_says(ada)
            assert text == "One moment, Ada is on it." and "moment" in sound

            caller.speak(speech("What is Codex doing?"))
            await ada.hears("doing")
            assert "looking for the problem" in (await voicebot_says(ada))[1]

            await tools.call("decide", session=codex.session, question="Where?", options=["Staging", "Production"])
            while not any(say["text"].endswith("Production?") for say in (await ada.next(1)).get("operators_said", ())):
                pass
            caller.speak(speech("Let's go with production."))
            while (event := await codex.next())["type"] == "user":
                pass
            assert (event["verdict"], event["option"], event["by"]) == ("option", "Production", "voice")
    assert "Traceback" not in server.log
