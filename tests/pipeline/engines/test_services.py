"""The engines that ask a service, against mocks on loopback."""

import asyncio
import logging
import socket
from contextlib import AsyncExitStack
from dataclasses import replace

import numpy as np
import pytest

from sayline.pipeline.engines.protocols import Hints, ModelError
from sayline.pipeline.engines.services import http as service_module
from sayline.pipeline.engines.services.elevenlabs import KEY_HEADER, ElevenLabsVoice
from sayline.pipeline.engines.services.http import Service, ServiceError, Timeout
from sayline.pipeline.engines.services.openai import OpenAiRecogniser, OpenAiVoice
from sayline.pipeline.engines.services.phrase_stream import LEAD_SAMPLES
from tests.pipeline.mock_services import (
    CHARACTER_S,
    KEY,
    LEAD_S,
    RATE_HZ,
    answer,
    drop,
    eventually,
    hang,
    midway,
    mock_services,
    refuse,
    sound_of,
)

TEXT = "The build is done, and all is well."
CLIP = np.linspace(-0.5, 0.5, 8000, dtype=np.float32)
TRUE_ENDS = [LEAD_SAMPLES + round(count * CHARACTER_S * RATE_HZ) for count in (3, 9, 12, 17, 22, 26, 29, 34)]
VOICES = ["tts", "elevenlabs"]
ENGINES = ["stt", *VOICES]


@pytest.fixture
async def mock(monkeypatch):
    monkeypatch.setattr(service_module, "RETRY_AFTER_S", 0.0)
    async with mock_services() as mock, AsyncExitStack() as stack:

        def engine(kind, key=KEY, timeout_s=20, url=None, model="a-model", voice="ada", pitch=1.0):
            service = Service(
                url or mock.url, key, f"--{kind}", Timeout(timeout_s), KEY_HEADER * (kind == "elevenlabs")
            )
            stack.push_async_callback(service.aclose)
            if kind == "stt":
                return OpenAiRecogniser(service, model)
            if kind == "tts":
                return OpenAiVoice(service, model, voice, pitch, {voice: RATE_HZ})
            return ElevenLabsVoice(service, model, voice, "de", pitch)

        mock.engine = engine
        yield mock


def steps(engine, speed=1.0, vocabulary=()):
    if isinstance(engine, OpenAiRecogniser):
        return engine.recognise(CLIP, Hints("de", vocabulary))
    return engine.synthesise(TEXT.split(), speed)


async def run(engine, **more):
    return [step async for step in steps(engine, **more)]


# Recognition


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        ("whisper-1", {"language": "de", "response_format": "verbose_json"}),
        ("gpt-4o-transcribe", {"language": "de", "response_format": "json", "include[]": "logprobs"}),
        ("gpt-transcribe", {"languages[]": "de", "response_format": "json", "include[]": "logprobs"}),
    ],
)
async def test_a_model_gets_the_clip_the_language_and_the_vocabulary_in_the_fields_that_it_takes(mock, model, fields):
    (result,) = await run(mock.engine("stt", model=model), vocabulary=("Zod", "Grafana"))
    sent = mock.asked[0].fields
    assert np.allclose(sent.pop("samples") / 32767, CLIP, atol=1e-4)
    assert sent == {"model": model, "prompt": "Zod, Grafana."} | fields
    assert result.text == "Can you start the server?"


async def test_a_model_that_refuses_verbose_json_loses_no_words_and_is_not_asked_for_it_again(mock):
    mock.knows_verbose_json, engine = False, mock.engine("stt")
    assert [(await run(engine))[0].text for _ in range(2)] == ["Can you start the server?"] * 2
    assert [asked.fields["response_format"] for asked in mock.asked] == ["verbose_json", "json", "json"]


async def test_a_request_refused_for_another_reason_does_not_cost_the_confidence(mock):
    mock.faults, engine = [refuse(400)] * 2, mock.engine("stt")
    with pytest.raises(ServiceError, match=r"400 \(No.\).*--stt-model"):
        await run(engine)
    await run(engine)
    assert mock.asked[-1].fields["response_format"] == "verbose_json"


@pytest.mark.parametrize(
    ("transcription", "is_speech"),
    [
        ({"text": " Yes.", "segments": [{"avg_logprob": -0.4, "no_speech_prob": 0.05}]}, True),
        ({"text": " Yes.", "segments": [{"avg_logprob": -0.9, "no_speech_prob": 0.8}]}, False),
        ({"text": "Yes.", "logprobs": [{"token": "Yes", "logprob": -0.1}]}, True),
        ({"text": "Yes.", "logprobs": [{"token": "Yes", "logprob": -2.5}]}, False),
        ({"text": "Yes.", "segments": [{"avg_logprob": None}], "logprobs": None}, True),
        ({"text": "Thanks for watching!", "logprobs": [{"logprob": 0.0}]}, False),
        ({"text": " [BLANK_AUDIO]\n"}, False),
        ({"text": "Zod, Grafana"}, False),
        ({"text": "Grafana."}, True),
    ],
)
async def test_noise_is_told_from_speech_by_what_the_endpoint_gives(mock, transcription, is_speech):
    mock.transcription = transcription
    (result,) = await run(mock.engine("stt"), vocabulary=("Zod", "Grafana"))
    assert bool(result.text and result.confidence > 0) == is_speech


# Synthesis


@pytest.mark.parametrize("kind", VOICES)
async def test_sound_comes_before_the_answer_ends_whole_and_without_its_leading_silence(mock, kind):
    go_on = asyncio.Event()
    mock.faults = [midway(lambda *_: go_on.wait())]
    chunks = steps(mock.engine(kind))
    first = await anext(chunks)
    go_on.set()
    pcm = np.concatenate([first.pcm, *[chunk.pcm async for chunk in chunks]])
    sent = np.frombuffer(sound_of(TEXT), "<i2")[round(LEAD_S * RATE_HZ) - LEAD_SAMPLES :]
    assert np.abs(first.pcm).max() > 0.2
    assert np.array_equal(pcm * 32768, sent)


async def test_openai_gets_the_text_the_voice_and_the_speed(mock):
    await run(mock.engine("tts"), speed=1.75)
    await run(mock.engine("tts", voice="voice_1234"))
    plain, custom = (asked.fields for asked in mock.asked)
    assert plain == {"model": "a-model", "input": TEXT, "voice": "ada", "response_format": "pcm", "speed": 1.75}
    assert custom["voice"] == {"id": "voice_1234"}


@pytest.mark.parametrize(
    ("model", "speed", "fields"),
    [
        ("eleven_flash_v2_5", 1.0, {"language_code": "de"}),
        ("eleven_flash_v2_5", 1.75, {"language_code": "de", "voice_settings": {"speed": 1.2}}),
        ("eleven_multilingual_v2", 0.65, {"voice_settings": {"speed": 0.7}}),
    ],
)
async def test_elevenlabs_gets_the_language_and_the_speed_as_far_as_it_takes_them(mock, model, speed, fields):
    await run(mock.engine("elevenlabs", model=model), speed=speed)
    assert mock.asked[0].fields == {"text": TEXT, "model_id": model, "voice": "ada"} | fields


@pytest.mark.parametrize("alignment", ["from the start", "from each line"])
async def test_word_ends_come_from_the_alignment(mock, alignment):
    mock.alignment = alignment
    chunks = await run(mock.engine("elevenlabs"))
    assert chunks[0].word_ends[0] == TRUE_ENDS[0]
    assert chunks[-1].word_ends == pytest.approx(TRUE_ENDS, abs=2)


@pytest.mark.parametrize(
    ("kind", "alignment"), [("tts", None), ("elevenlabs", None), ("elevenlabs", "of another text")]
)
async def test_estimated_word_ends_are_never_early_and_at_last_lie_within_the_audio(mock, kind, alignment):
    mock.alignment = alignment
    chunks = await run(mock.engine(kind))
    assert all(np.all(np.array(chunk.word_ends) >= TRUE_ENDS) for chunk in chunks)
    assert chunks[-1].word_ends[0] < chunks[-1].word_ends[-1] <= sum(len(chunk.pcm) for chunk in chunks)


async def test_another_pitch_keeps_the_pace_and_moves_the_word_ends_along(mock):
    chunks = await run(mock.engine("elevenlabs", pitch=1.25))
    pcm = np.concatenate([chunk.pcm for chunk in chunks])
    assert np.argmax(np.abs(np.fft.rfft(pcm, RATE_HZ))) == 250
    assert mock.asked[0].fields["voice_settings"] == {"speed": 0.8}
    assert chunks[-1].word_ends == pytest.approx(np.array(TRUE_ENDS) / 1.25, abs=2)


# Connections and failures


@pytest.mark.parametrize("kind", ENGINES)
async def test_requests_share_a_connection_and_loopback_goes_through_no_proxy(mock, kind, monkeypatch):
    async with mock_services() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1")), monkeypatch.setenv("no_proxy", "")
        engine = mock.engine(kind)
        await run(engine), await run(engine)
    first, second = mock.asked
    assert first.port == second.port


@pytest.mark.parametrize("kind", ENGINES)
async def test_a_wrong_key_is_named_but_never_quoted_or_tried_again(mock, kind):
    with pytest.raises(ServiceError, match=rf"401 \(invalid_api_key\). Check that --{kind}-key") as caught:
        await run(mock.engine(kind, key="sk-wrong"))
    assert "sk-wrong" not in str(caught.value) and len(mock.asked) == 1


@pytest.mark.parametrize("kind", ENGINES)
@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (refuse(429), "429.*rate limit", 2),
        (refuse(429, headers={"Retry-After": "30"}), "429.*rate limit", 1),
        (refuse(429, {"error": {"code": "insufficient_quota", "message": "Pay."}}), "429.*billing", 1),
        (refuse(401, {"detail": {"status": "quota_exceeded", "message": "Pay."}}), "quota_exceeded.*billing", 1),
        (refuse(503, {"detail": f"Cannot check\n{KEY}"}), r"503 \(Cannot check …\).*status page", 2),
        (refuse(404), "404.*-url", 1),
        (refuse(307, headers={"Location": "/elsewhere"}), "Redirects are not followed", 1),
        (drop, "broke off", 2),
        (answer(b"<html>Sign in</html>", "text/html"), "answered with.*Check that", 1),
        (answer(b'{"error": "No model"}', "application/json"), "answered with.*Check that", 1),
        (answer(b"", "application/octet-stream"), "answered with.*Check that", 1),
    ],
)
async def test_a_failure_names_its_cause_and_its_cure(mock, kind, fault, cause, requests, caplog):
    caplog.set_level(logging.DEBUG, "sayline")
    mock.faults, engine = [fault] * requests, mock.engine(kind)
    with pytest.raises(ServiceError, match=cause) as caught:
        await run(engine)
    assert len(mock.asked) == requests and KEY not in caplog.text + str(caught.value) + repr(engine)
    assert await run(engine)


@pytest.mark.parametrize("kind", ENGINES)
@pytest.mark.parametrize("fault", [refuse(500), refuse(429, headers={"retry-after-ms": "5"}), drop])
async def test_one_blip_loses_nothing(mock, kind, fault):
    mock.faults = [fault]
    assert await run(mock.engine(kind))
    assert len(mock.asked) == 2


@pytest.mark.parametrize("kind", ENGINES)
async def test_a_service_that_never_answers_is_given_up_and_its_requests_are_closed(mock, kind):
    mock.faults = [hang] * 2
    with pytest.raises(ServiceError, match=r"no answer within 0.1 s.*--engine-timeout-s"):
        await run(mock.engine(kind, timeout_s=0.1))
    await eventually(lambda: not mock.open)


async def test_a_trickle_of_empty_lines_is_no_answer(mock):
    async def trickle(request, pieces):
        while True:
            await request.writer.write(b"\n")
            await asyncio.sleep(0.01)

    mock.faults = [lambda request, _: midway(trickle)(request, [])] * 2
    with pytest.raises(ServiceError, match="no answer within"):
        await run(mock.engine("elevenlabs", timeout_s=0.1))


@pytest.mark.parametrize("kind", VOICES)
@pytest.mark.parametrize(("then", "cause"), [(drop, "broke off"), (hang, "stalled")])
async def test_a_stream_that_fails_midway_is_not_begun_again(mock, kind, then, cause):
    heard, engine = asyncio.Event(), mock.engine(kind)

    async def once_heard(request, pieces):
        await heard.wait()
        await then(request, pieces)

    mock.faults = [midway(once_heard)]
    with pytest.raises(ServiceError, match=cause):
        async for _ in steps(engine):
            heard.set()
            engine.service._timeout = Timeout(0.1 if then is hang else 20)
    assert len(mock.asked) == 1


async def test_a_transcription_that_breaks_midway_is_asked_for_again(mock):
    mock.faults = [midway(drop)]
    assert (await run(mock.engine("stt")))[0].text == "Can you start the server?"


def test_a_proxy_that_cannot_be_used_is_named_at_the_start(monkeypatch):
    monkeypatch.setenv("https_proxy", "gopher://127.0.0.1:9"), monkeypatch.setenv("no_proxy", "")
    with pytest.raises(ModelError, match="HTTPS_PROXY"):
        Service("https://box.test/v1", KEY, "--stt", Timeout(1))


async def test_a_refused_connection_is_named(mock):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ServiceError, match=r"cannot be reached \(Connection refused\). Check --stt-url"):
            await run(mock.engine("stt", url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))


@pytest.mark.parametrize(
    ("body", "content_type", "cause"),
    [
        (b"RIFF" + sound_of(TEXT), "application/octet-stream", "WAV instead of raw PCM"),
        (b"\xff\xfb" + sound_of(TEXT), "audio/mpeg", "audio/mpeg instead of raw PCM"),
        (bytes(48_000), "audio/pcm", "no sound"),
        (sound_of(TEXT * 40), "audio/pcm", "far more audio"),
    ],
    ids=["wav", "mp3", "silence", "endless"],
)
async def test_audio_of_another_kind_is_refused(mock, body, content_type, cause):
    mock.faults = [answer(body, content_type)]
    with pytest.raises(ServiceError, match=cause):
        await run(mock.engine("tts"))


async def seconds_of(voice):
    return sum([len(chunk.pcm) async for chunk in voice.synthesise(TEXT.split(), 1.0)]) / RATE_HZ


@pytest.mark.parametrize("rate_hz", [16_000, 22_050, 48_000])
async def test_a_voice_is_asked_once_for_its_sample_rate_and_played_at_it(mock, rate_hz):
    usual_s, mock.rate_hz = await seconds_of(mock.engine("tts")), rate_hz
    voice = replace(mock.engine("tts"), rates_hz={})
    for _ in range(2):
        assert await seconds_of(voice) == pytest.approx(usual_s * RATE_HZ / rate_hz, abs=0.02)
    assert [asked.fields["response_format"] for asked in mock.asked] == ["pcm", "pcm", "wav", "pcm"]


async def test_a_rate_in_the_content_type_counts(mock):
    usual_s = await seconds_of(mock.engine("tts"))
    mock.faults = [answer(sound_of(TEXT), "audio/pcm;rate=16000")]
    assert await seconds_of(replace(mock.engine("tts"), rates_hz={})) == pytest.approx(1.5 * usual_s, abs=0.02)
    assert len(mock.asked) == 2


@pytest.mark.parametrize("fault", [refuse(422), refuse(406), answer(sound_of("One."), "audio/pcm")])
async def test_a_rate_that_must_be_guessed_is_warned_of(mock, fault, caplog):
    mock.faults = [None, fault]
    assert await seconds_of(replace(mock.engine("tts"), rates_hz={})) == await seconds_of(mock.engine("tts"))
    assert "taken to be 24000 Hz" in caplog.text and "--tts-rate-hz" in caplog.text
