"""The routes of `sayline worker`: recognition and synthesis for call servers, with nothing kept between requests."""

import asyncio
import hmac
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from ...pipeline.engines import progress
from ...pipeline.engines.clips.adapter import UnknownLanguage, transcribe
from ...pipeline.engines.protocols import SPOKEN_RATE_HZ, ModelError, Pcm
from ...pipeline.engines.scheduling import failures
from ...pipeline.engines.scheduling.scheduler import Urgency
from ...pipeline.engines.speech import SpeechEngines
from ...pipeline.engines.worker import wire

R = TypeVar("R", bound=wire.Request)

# For each thread. Work for spare time gets half of the places, so that it never keeps a finished turn out.
OPEN_PER_THREAD = 8
# A client that neither sends nor reads gives its place up.
MAX_REQUEST_S = 120.0


class SpeechWorker:
    def __init__(self, key: str) -> None:
        self.engines: SpeechEngines | None = None
        """None while they load."""
        self.open = 0
        self._key = key.encode()

    def runner(self) -> web.AppRunner:
        app = web.Application(middlewares=[self._admit], client_max_size=wire.MAX_FRAME_BYTES)
        app.add_routes(
            [
                web.get("/healthz", self._health),
                web.post("/v1/prepare", self._prepare),
                web.post("/v1/recognise", self._recognise),
                web.post("/v1/synthesise", self._synthesise),
            ]
        )
        # Cancellation is how the steps of a closed request are dropped.
        return web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=2.0, auto_decompress=False
        )

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path == "/healthz":
            return await handler(request)
        scheme, _, key = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(key.strip().encode(errors="replace"), self._key):
            raise web.HTTPUnauthorized(text="The key is wrong or missing")
        if (request.content_length or 0) > wire.MAX_FRAME_BYTES:
            raise web.HTTPRequestEntityTooLarge(wire.MAX_FRAME_BYTES, request.content_length or 0)
        places = OPEN_PER_THREAD * self._ready().scheduler.workers
        if self.open >= (places // 2 if wire.SPARE_TIME_HEADER in request.headers else places):
            raise web.HTTPServiceUnavailable(text="The worker is full. Add workers, or hold fewer calls")
        self.open += 1
        try:
            async with asyncio.timeout(MAX_REQUEST_S):
                return await handler(request)
        finally:
            self.open -= 1

    def _ready(self) -> SpeechEngines:
        if not self.engines:
            raise web.HTTPServiceUnavailable(text="The worker is starting")
        return self.engines

    async def _health(self, request: web.Request) -> web.Response:
        if not self.engines:
            return web.json_response({"status": "starting", "doing": str(progress.current)}, status=503)
        scheduler = self.engines.scheduler
        if any(map(scheduler.is_stuck, scheduler.health)):
            return web.json_response({"status": "stuck"}, status=503)
        return web.json_response({"status": "ok", "requests": self.open})

    async def _prepare(self, request: web.Request) -> web.Response:
        asked, _ = await _read(request, wire.ToPrepare)
        try:
            await self._ready().voice(asked.lang, asked.seat)
        except ModelError as error:
            return _whole(wire.Answer(refusal=str(error), last=True))
        return _whole(wire.Answer(last=True))

    async def _recognise(self, request: web.Request) -> web.Response:
        """Nothing is sent before the end, so a proxy may try another worker until then."""
        asked, pcm = await _read(request, wire.ToRecognise)
        engines, urgency = self._ready(), _urgency(request, asked, "recogniser")
        if not 0 < len(pcm) <= wire.MAX_CLIP_SAMPLES:
            raise web.HTTPUnprocessableEntity(text="The clip is empty, or longer than 30 s")
        try:
            transcript = await transcribe(engines.recogniser, engines.scheduler, pcm, asked.hints, urgency)
        except UnknownLanguage:
            raise web.HTTPUnprocessableEntity(text="The recogniser does not know that language") from None
        except Exception as error:
            failures.note("recogniser", "Recognition failed", error)
            raise web.HTTPInternalServerError(text="Recognition failed") from None
        return _whole(wire.Answer(transcript=transcript, waited_s=urgency.waited_s, last=True))

    async def _synthesise(self, request: web.Request) -> web.StreamResponse:
        asked, _ = await _read(request, wire.ToSynthesise)
        response = web.StreamResponse(headers={"Content-Type": wire.CONTENT_TYPE})
        try:
            async with aclosing(self._phrase(asked, _urgency(request, asked, "synthesiser"))) as frames:
                async for frame in frames:
                    await response.prepare(request)
                    await response.write(frame)
        except ConnectionError:
            pass
        except Exception as error:
            failures.note("synthesiser", "Synthesis failed", error)
            # Once it has begun, the lack of a last frame says so.
            if not response.prepared:
                raise web.HTTPInternalServerError(text="Synthesis failed") from None
        return response

    async def _phrase(self, asked: wire.ToSynthesise, urgency: Urgency) -> AsyncGenerator[bytes]:
        engines = self._ready()
        voice = await engines.voice(asked.lang, asked.seat)
        async with aclosing(engines.scheduler.steps(voice.synthesise(asked.words, asked.speed), urgency)) as chunks:
            async for chunk in chunks:
                # A phrase that has begun may be playing, and its next chunk is due when this one ends.
                urgency.deadline = max(urgency.deadline, time.monotonic()) + len(chunk.pcm) / SPOKEN_RATE_HZ
                urgency.spare_time = False
                yield wire.frame(wire.Answer(word_ends=[*chunk.word_ends], waited_s=urgency.waited_s), chunk.pcm)
        yield wire.frame(wire.Answer(waited_s=urgency.waited_s, last=True))


async def _read(request: web.Request, kind: type[R]) -> tuple[R, Pcm]:
    body = bytearray(await request.read())
    try:
        text, pcm = next(wire.take_frames(body))
        if not body:
            return kind.model_validate_json(text), pcm
    except ValidationError as error:
        fault = error.errors()[0]
        raise web.HTTPUnprocessableEntity(text=f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (StopIteration, ValueError):
        pass
    raise web.HTTPBadRequest(text="The body is not one frame")


def _urgency(request: web.Request, asked: wire.Request, model: failures.Model) -> Urgency:
    return Urgency(time.monotonic() + asked.due_in_s, wire.SPARE_TIME_HEADER in request.headers, model)


def _whole(answer: wire.Answer) -> web.Response:
    return web.Response(body=wire.frame(answer), content_type=wire.CONTENT_TYPE)
