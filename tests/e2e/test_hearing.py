"""The real models, over a real connection."""

import asyncio
import time

import numpy as np
import pytest

from sayline.benchmarks.caller import RATE_HZ, until
from sayline.benchmarks.scoring import word_errors
from tests.e2e.rig import AGENT_VOICE, call, plain, silence, speech, transcribe, voice
from tests.pipeline.listening.test_echo import passed

RNG = np.random.default_rng(0)
STORY = "I am going through all the remaining warnings in the old module. After that I will write a short report."


def noises():
    seconds = np.arange(2 * RATE_HZ) / RATE_HZ
    hiss = RNG.normal(0, 0.1, len(seconds))
    clicks = hiss * 4 * (seconds % 0.3 < 0.01)
    hum = 0.2 * np.sign(np.sin(2 * np.pi * 110 * seconds)) * np.abs(np.sin(9 * seconds))
    return np.concatenate([hiss, silence(1), clicks, hum, silence(1)]).astype(np.float32)


async def test_the_first_syllable_of_abrupt_speech_is_in_the_transcript(server):
    pcm = speech("Undo the last change.", AGENT_VOICE)
    async with call(server) as (caller, agent):
        caller.speak(np.concatenate([silence(1), pcm[np.argmax(np.abs(pcm) > 0.03) :]]))
        assert plain((await agent.next())["text"]).startswith("undo ")


@pytest.mark.parametrize("word", ["yes", "no"])
async def test_a_lone_word_is_a_turn(server, word):
    async with call(server) as (caller, agent):
        caller.speak(np.concatenate([silence(0.5), speech(f"{word}.")]))
        assert plain((await agent.next())["text"]) == word


async def test_noise_gives_no_turn_and_no_invented_words_even_with_a_vocabulary(server):
    async with call(server, vocabulary=["Kubernetes", "Grafana", "Zustand"]) as (caller, agent):
        caller.speak(np.concatenate([noises(), speech("Can you open Grafana?", AGENT_VOICE)]))
        turn = await agent.next()
        words = plain(turn["text"]).split()
        assert (len(words), words[-1], turn["continues"]) == (4, "grafana", False)


async def test_a_microphone_that_stops_sending_mid_sentence_still_gives_the_turn(server):
    # Made first: the caller would catch up on the time that this takes, and so be further on.
    sentence = speech("I would like to see the logs of the server that we started yesterday.")
    async with call(server) as (caller, agent):
        caller.speak(sentence)
        await asyncio.sleep(2.2)
        caller.mouth.sending.clear()
        text = plain((await agent.next())["text"])
        assert text.startswith("i would like to see") and "yesterday" not in text


async def test_a_real_interruption_stops_the_voice_and_the_receipt_is_true_to_what_was_heard(server):
    async with call(server) as (caller, agent):
        seq = await agent.say(STORY)
        await asyncio.sleep(await caller.first_sound(0, 30) + 2.2 - time.monotonic())
        caller.speak(speech("No, do something else first."))

        turn = await agent.hears("something else")
        receipt = await agent.receipt(seq)
        await asyncio.sleep(1)

        counted, heard = STORY[: receipt["spoken_chars"]], transcribe(caller.recording(0))
        assert receipt["state"] == "interrupted" and "report" not in heard
        assert [text for event in agent.events for text in event["unspoken"]] == [STORY[len(counted) :].strip()]
        # The word that was cut is heard in part, and a recogniser may make two of it.
        assert len(counted.split()) > 3 and -1 <= len(heard.split()) - len(counted.split()) <= 2, (heard, turn)


async def test_okay_during_an_answer_lets_it_go_on(server):
    async with call(server) as (caller, agent):
        seq = await agent.say(STORY)
        await caller.first_sound(0, 30), await asyncio.sleep(1.2)
        caller.speak(speech("Okay."))
        assert (await agent.receipt(seq))["state"] == "spoken"
        assert ([plain(text)[:2] for text in agent.backchannels], agent.events) == (["ok"], [])


async def test_a_stop_word_drops_the_queue(server):
    async with call(server) as (caller, agent):
        await agent.say(STORY), await agent.say("And one more thing.")
        await caller.first_sound(0, 30), await asyncio.sleep(1.2)
        caller.speak(speech("Stop."))
        event = await agent.next()
        assert (event["reason"], event["unspoken"][1]) == ("user_stop", "And one more thing.")


async def test_the_voice_leaking_into_the_microphone_finishes_and_does_not_answer_itself(server):
    async with call(server) as (caller, agent):
        caller.loop_back(-15, 0.15)
        assert (await agent.receipt(await agent.say(STORY)))["state"] == "spoken"
        await agent.next(timeout=2)
        assert (agent.events, agent.backchannels) == ([], [])

        seq = await agent.say(STORY)
        await agent.receipt(seq, ["speaking"]), await asyncio.sleep(1)
        caller.speak(speech("No, do something else first."))
        await agent.hears("something else")
        assert (await agent.receipt(seq))["state"] == "interrupted"


def test_a_person_who_sounds_like_the_voice_is_no_echo_where_the_microphone_was_quiet():
    say = "I am going through all the remaining warnings in the old module one by one until early tomorrow morning."
    played = np.concatenate([chunk.pcm for chunk in voice(AGENT_VOICE).synthesise(say.split(), 1.0)])
    heard = spoken = 0
    for text in ("No, leave my file alone.", "Hold on, I want another one.", "My checking account."):
        person = np.concatenate([silence(1.5), speech(text, AGENT_VOICE)[:12_000]])
        times = passed(played, person)
        assert times[0] < 1.65, text
        heard, spoken = heard + len(times), spoken + len(passed(played * 0, person))
    assert heard > spoken / 2


async def test_a_goodbye_is_heard_to_its_end_with_prices_and_markdown_made_speakable(server):
    async with call(server) as (caller, agent):
        await agent.tools.call("leave", session=agent.session, say="**That** is `$42.50` [[today]]. Have a nice day!")
        await until(lambda: not caller.sounds(time.monotonic() - 0.5), 10)
        heard = transcribe(caller.recording(0))
        # The recogniser writes a price either way.
        assert ("42 50" in heard or "42 dollars and 50 cents" in heard) and heard.endswith("nice day")


async def test_words_survive_packet_loss(server):
    text = "The build failed because one of the files was missing."
    async with call(server) as (caller, agent):
        transport = caller.peer.getSenders()[0].transport
        send, packets = transport._send_rtp, iter(range(10**6))

        async def lossy(data):
            if next(packets) % 15:
                await send(data)

        transport._send_rtp = lossy
        caller.speak(speech(text, AGENT_VOICE))
        assert word_errors([(text, (await agent.hears("missing"))["text"])], "en") <= 10


def test_piper_starts_with_a_short_chunk_and_knows_where_each_word_ends():
    first, *_, last = voice(AGENT_VOICE).synthesise(STORY.split()[:12], 1.0)
    assert len(first.pcm) < 5000 and len(last.pcm) <= 1680
    assert list(last.word_ends) == sorted(set(last.word_ends)) and len(last.word_ends) == 12
