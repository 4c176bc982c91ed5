"""OpenAI's audio endpoints and ElevenLabs on loopback. They refuse a request that the makers' SDKs would not send."""

import asyncio
import base64
import io
import json
import wave
from contextlib import asynccontextmanager
from dataclasses import dataclass

import numpy as np
from aiohttp import web

KEY = "sk-test-0123456789abcdef"
RATE_HZ = 24_000
LEAD_S, CHARACTER_S = 0.3, 0.02
TRANSCRIPTION_FIELDS = {"file", "model", "language", "languages[]", "prompt", "response_format", "include[]"}


def sound_of(text):
    """Silence, and then a tone for as long as the text has characters."""
    tone = 8000 * np.cos(2 * np.pi * 200 * np.arange(round(len(text) * CHARACTER_S * RATE_HZ)) / RATE_HZ)
    return np.concatenate([np.zeros(round(LEAD_S * RATE_HZ)), tone]).astype("<i2").tobytes()


@dataclass
class Asked:
    fields: dict
    port: int
    """The client's, which tells one connection from another."""


def refuse(status, body=None, headers=None):
    async def fault(request, pieces):
        return web.json_response(body or {"error": {"message": "No.", "type": "error"}}, status=status, headers=headers)

    return fault


def answer(body, content_type):
    async def fault(request, pieces):
        return web.Response(body=body, content_type=content_type)

    return fault


async def hang(request, pieces):
    await asyncio.Future()


async def drop(request, pieces):
    request.transport.abort()
    await asyncio.Future()


def midway(then):
    """`then` may return, to let the rest follow."""

    async def fault(request, pieces):
        response = await _send(request, pieces[: len(pieces) * 3 // 4])
        await then(request, pieces)
        return await _send(request, pieces[len(pieces) * 3 // 4 :], response)

    return fault


async def _send(request, pieces, response=None):
    if response is None:
        response = web.StreamResponse()
        await response.prepare(request)
    for piece in pieces:
        await response.write(piece)
        await asyncio.sleep(0.001)
    return response


class MockServices:
    def __init__(self):
        self.url = ""
        self.asked = []
        self.faults = []
        """Each takes the place of one answer. None lets one through."""
        self.open = 0
        self.rate_hz = RATE_HZ
        self.transcription = {"text": "Can you start the server?"}
        self.knows_verbose_json = True
        self.alignment = "from the start"

    async def transcriptions(self, request):
        form = await request.post()
        fields = {name: value for name, value in form.items() if name != "file"}
        assert {"file", "model"} <= form.keys() <= TRANSCRIPTION_FIELDS
        assert not {"language", "languages[]"} <= form.keys()
        assert (form["file"].filename[-4:], form["file"].content_type) == (".wav", "audio/wav")
        with form["file"].file as file, wave.open(io.BytesIO(file.read())) as clip:
            assert clip.getparams()[:3] == (1, 2, 16_000)
            fields["samples"] = np.frombuffer(clip.readframes(clip.getnframes()), "<i2")
        if fields["response_format"] == "verbose_json" and not self.knows_verbose_json:
            self.faults.insert(0, refuse(400, {"error": {"message": "Unsupported.", "param": "response_format"}}))
        body = json.dumps(self.transcription).encode()
        return await self._answer(request, fields, [body[:5], body[5:]])

    async def speech(self, request):
        fields = await request.json()
        assert fields.keys() == {"model", "input", "voice", "response_format", "speed"}
        assert fields["response_format"] in ("pcm", "wav") and 0.25 <= fields["speed"] <= 4
        sound = sound_of(fields["input"])
        if fields["response_format"] == "wav":
            with wave.open(file := io.BytesIO(), "wb") as writer:
                writer.setparams((1, 2, self.rate_hz, 0, "NONE", ""))
                writer.writeframes(sound)
            sound = file.getvalue()
        # Of an odd length, so that samples are split.
        return await self._answer(request, fields, [sound[at : at + 3001] for at in range(0, len(sound), 3001)])

    async def with_timestamps(self, request):
        fields = await request.json()
        assert {"text", "model_id"} <= fields.keys() <= {"text", "model_id", "language_code", "voice_settings"}
        assert dict(request.query) == {"output_format": "pcm_24000"}
        assert 0.7 <= fields.get("voice_settings", {"speed": 1})["speed"] <= 1.2
        text, sound, lines, sent = fields["text"], sound_of(fields["text"]), [], 0
        for at in range(0, len(text), 6):
            characters = text[at : at + 6]
            origin_s = sent / 2 / RATE_HZ if self.alignment == "from each line" else 0
            ends = [LEAD_S + (at + n + 1) * CHARACTER_S - origin_s for n in range(len(characters))]
            alignment = {
                "characters": ["x"] * len(ends) if self.alignment == "of another text" else list(characters),
                "character_start_times_seconds": [end - CHARACTER_S for end in ends],
                "character_end_times_seconds": ends,
            }
            until = 2 * round((origin_s + ends[-1]) * RATE_HZ) + 1
            audio, sent = base64.b64encode(sound[sent:until]).decode(), until
            line = json.dumps({"audio_base64": audio, "alignment": alignment if self.alignment else None}).encode()
            lines += [line[:40], line[40:] + b"\n\n"]
        return await self._answer(request, fields | {"voice": request.match_info["voice"]}, lines)

    async def _answer(self, request, fields, pieces):
        self.asked.append(Asked(fields, request.transport.get_extra_info("peername")[1]))
        header, expected = ("xi-api-key", KEY) if request.match_info else ("Authorization", f"Bearer {KEY}")
        if (given := request.headers.get(header)) != expected:
            error = {"message": f"Incorrect API key provided: {given}", "code": "invalid_api_key"}
            return web.json_response({"detail" if request.match_info else "error": error}, status=401)
        self.open += 1
        try:
            return await ((self.faults and self.faults.pop(0)) or _send)(request, pieces)
        finally:
            self.open -= 1


@asynccontextmanager
async def mock_services():
    mock, app = MockServices(), web.Application()
    app.router.add_post("/v1/audio/transcriptions", mock.transcriptions)
    app.router.add_post("/v1/audio/speech", mock.speech)
    app.router.add_post("/v1/text-to-speech/{voice}/stream/with-timestamps", mock.with_timestamps)
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    mock.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    try:
        yield mock
    finally:
        await runner.cleanup()


async def eventually(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)
