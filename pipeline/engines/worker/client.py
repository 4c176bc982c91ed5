"""Recognition and synthesis by `sayline worker`, any one of which may die at any moment."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

import httpx2

from ..protocols import Chunk, Hints, ModelError, Pcm, Synthesiser, Transcript
from ..scheduling.scheduler import Urgency, current_urgency
from ..services.http import RETRY_AFTER_S, Service, ServiceError, WrongAnswer
from . import wire
from .splicing import Splicer

log = logging.getLogger(__name__)

Frame = tuple[wire.Answer, Pcm]

# None is a connection that failed or broke. The others are a proxy with no worker, or a worker with no room.
_PASSING = (None, 502, 503, 504)


class Workers:
    """The recogniser and the voices at one address."""

    def __init__(self, service: Service, keep_trying_s: float) -> None:
        self._service = service
        self._keep_trying_s = keep_trying_s
        self._prepared: set[tuple[str, int]] = set()

    async def knows(self, lang: str) -> bool:
        """The worker refuses the voice for a language that it cannot recognise."""
        return True

    async def recognise(self, pcm: Pcm, hints: Hints) -> AsyncGenerator[Transcript | None]:
        async with aclosing(self.ask("/recognise", wire.ToRecognise(hints=hints), pcm)) as frames:
            # To its end first, which keeps the connection for the next.
            transcripts = [frame[0].transcript async for frame in frames if frame]
        yield transcripts[-1]

    async def voice(self, lang: str, seat: int = 0) -> Synthesiser:
        if (lang, seat) not in self._prepared:
            try:
                asking = self._once("/prepare", wire.ToPrepare(lang=lang, seat=seat), wire.NO_SOUND, Urgency(0))
                refusal = "".join([answer.refusal async for answer, _ in asking])
            except ServiceError as error:
                if error.status not in _PASSING:
                    raise
                # A call server may start before its workers, and outlasts them.
                log.warning("No speech worker answers for now. %s", error)
            else:
                if refusal:
                    raise ModelError(f"The speech worker refuses, so change its flags and not this server's: {refusal}")
                self._prepared.add((lang, seat))
        return _Voice(self, lang, seat)

    async def ask(self, path: str, request: wire.Request, pcm: Pcm = wire.NO_SOUND) -> AsyncGenerator[Frame | None]:
        """None means that the answer starts over."""
        urgency = current_urgency.get() or Urgency(time.monotonic())
        give_up_at = time.monotonic() + self._keep_trying_s
        while True:
            begun, for_later, waited_before_s = False, urgency.spare_time, urgency.waited_s
            try:
                async with aclosing(self._once(path, request, pcm, urgency)) as frames:
                    frame = await _unless_hurried(frames, urgency)
                    if not frame:
                        give_up_at = time.monotonic() + self._keep_trying_s
                        continue
                    while frame:
                        begun, urgency.waited_s = True, waited_before_s + frame[0].waited_s
                        yield frame
                        frame = await anext(frames, None)
                return
            except ServiceError as error:
                if begun:
                    yield None
                if error.status not in _PASSING:
                    raise
                if for_later and not begun:
                    # Busy workers may put it off for any time, and nobody waits for it yet.
                    give_up_at = time.monotonic() + RETRY_AFTER_S + self._keep_trying_s
                elif error.retry_after_s is None or time.monotonic() > give_up_at:
                    raise
                log.info("Asking a speech worker again%s. %s", " for the rest of a phrase" * begun, error)
                await asyncio.sleep(0 if begun else RETRY_AFTER_S)

    def _once(self, path: str, request: wire.Request, pcm: Pcm, urgency: Urgency) -> AsyncGenerator[Frame]:
        request.due_in_s = urgency.deadline - time.monotonic()
        headers = {"Content-Type": wire.CONTENT_TYPE} | ({wire.SPARE_TIME_HEADER: "1"} if urgency.spare_time else {})
        return self._service.post(path, _read, content=wire.frame(request, pcm), headers=headers)


@dataclass(frozen=True)
class _Voice:
    workers: Workers
    lang: str
    seat: int

    async def synthesise(self, words: Sequence[str], speed: float) -> AsyncGenerator[Chunk]:
        if len(" ".join(words)) > wire.MAX_PHRASE_CHARS:
            raise ModelError(f"A phrase has over {wire.MAX_PHRASE_CHARS} characters, which no speech worker takes.")
        request, splicer = wire.ToSynthesise(lang=self.lang, seat=self.seat, words=[*words], speed=speed), Splicer()
        async with aclosing(self.workers.ask("/synthesise", request)) as frames:
            async for frame in frames:
                if not frame:
                    chunk = splicer.break_off()
                else:
                    chunk = None if frame[0].last else splicer.add(Chunk(frame[1], frame[0].word_ends))
                if chunk:
                    yield chunk
        if chunk := splicer.finish():
            yield chunk


async def _unless_hurried(frames: AsyncGenerator[Frame], urgency: Urgency) -> Frame | None:
    """No message can follow a request through a proxy to its worker. So one that has become pressing is sent anew."""
    try:
        async with asyncio.timeout(None) as waiting:
            if urgency.spare_time:
                urgency.on_hurry = lambda: None if waiting.expired() else waiting.reschedule(0)
            return await anext(frames)
    except TimeoutError:
        return None
    finally:
        urgency.on_hurry = None


async def _read(response: httpx2.Response) -> AsyncGenerator[Frame]:
    if (kind := response.headers.get("Content-Type", "nothing")) != wire.CONTENT_TYPE:
        raise WrongAnswer(kind)
    received, last = bytearray(), None
    async for data in response.aiter_bytes():
        received += data
        try:
            frames = [(wire.Answer.model_validate_json(text), pcm) for text, pcm in wire.take_frames(received)]
        except ValueError:
            raise WrongAnswer("frames that cannot be read") from None
        for frame in frames:
            if frame[0].last:
                last = frame
            else:
                yield frame
    if not last:
        raise httpx2.ReadError("it ended early")
    yield last
