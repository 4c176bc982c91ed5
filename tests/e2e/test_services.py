"""A whole call through the real server, with mocks for the speech services."""

import asyncio
import time
from contextlib import ExitStack

import numpy as np

from sayline.pipeline.engines.services.phrase_stream import at_slowest_pace, spread_over
from tests.e2e.rig import AGENT_VOICE, PERSON_VOICE, call, serving, silence, speech, voice
from tests.pipeline.mock_services import KEY, mock_services, refuse


async def test_a_call_needs_no_model_and_outlives_a_failing_service(tmp_path):
    async with mock_services() as mock:
        flags = [f"--cache-dir={tmp_path / 'models'}", "--bridging=false", "--llm=false"]
        flags += [f"--stt-url={mock.url}/audio/transcriptions", "--stt-model=whisper-1", f"--stt-key={KEY}"]
        flags += [f"--elevenlabs-url={mock.url.removesuffix('v1')}", "--elevenlabs-voice=a", f"--elevenlabs-key={KEY}"]
        with ExitStack() as stack:
            starting = asyncio.to_thread(stack.enter_context, serving(tmp_path, *flags))
            server, question = await asyncio.gather(starting, asyncio.to_thread(speech, "Start the server."))
            assert not mock.asked
            async with call(server, vocabulary=["Grafana"]) as (caller, agent):
                caller.speak(np.concatenate([silence(0.3), question]))
                await agent.hears("can you start the server")
                assert mock.asked[0].fields["prompt"] == "Ada, Grafana."
                await caller.quiet_for(0.1)

                mock.faults = [refuse(429, {"detail": {"message": f"Too many for {KEY}"}})] * 2
                assert (await agent.receipt(await agent.say("This is lost.")))["state"] == "failed"
                assert await caller.first_sound(0, 20), "The tone for a lost say"
                await caller.quiet_for(0.5)
                began = time.monotonic()
                receipt = await agent.receipt(await agent.say("It is running now."))
                assert (receipt["state"], receipt["spoken_chars"]) == ("spoken", 18)
                assert await caller.first_sound(began, 20)
    assert "rate limit" in server.log and KEY not in server.log and "Traceback" not in server.log
    assert server.process.returncode == 0 and not (tmp_path / "models").exists()


def test_estimated_word_ends_are_not_before_those_of_a_real_voice():
    phrases = ("Okay, so, I looked at it, and it only shows up under load.", "Internationalization is a bit of a mess.")
    for name in (AGENT_VOICE, PERSON_VOICE):
        for words in map(str.split, phrases):
            chunks = list(voice(name).synthesise(words, 1.0))
            pcm, true_ends = np.concatenate([chunk.pcm for chunk in chunks]), np.array(chunks[-1].word_ends)
            assert np.all(spread_over(words, pcm, 0) >= true_ends), words
            assert np.all(at_slowest_pace(words, 0, 1.0) >= true_ends), words
