"""Recognition and synthesis by OpenAI's audio endpoints, or by any server that speaks their protocol."""

import io
import logging
import re
import wave
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, TypeVar, cast

import av
import httpx2
import numpy as np
from av.error import FFmpegError
from pydantic import BaseModel, ValidationError

from ..protocols import HEARD_RATE_HZ, SPOKEN_RATE_HZ, Chunk, Hints, Pcm, Transcript
from ..whisper.model import NOT_SPEECH, TOSS_UP
from .http import Service, ServiceError, WrongAnswer
from .phrase_stream import PhraseStream

log = logging.getLogger(__name__)

T = TypeVar("T")

SPEED_RANGE = (0.25, 4.0)
# Some servers refuse a clip of under a tenth of a second.
MIN_CLIP_SAMPLES = HEARD_RATE_HZ // 5
# With no word from the service, the sound's pitch decides whether a short turn is doubtful.
UNKNOWN_CONFIDENCE = 0.3

_PLAIN = {"response_format": "json"}
_WITH_SEGMENTS = {"response_format": "verbose_json"}
_WITH_LOGPROBS = {"response_format": "json", "include[]": "logprobs"}
# Such as "[BLANK_AUDIO]" or "(coughs)".
_ONLY_CAPTIONS = re.compile(r"(?:\s*+(?:\[[^\]]*\]|\([^)]*\)|\*[^*]*\*))*+\W*")
_NOT_PCM = re.compile(r"text/|json|mpeg|mp3|mp4|aac|ogg|opus|flac|webm")
_RATE = re.compile(r"rate=(\d{4,6})\b")


class _Segment(BaseModel):
    avg_logprob: float | None = None
    no_speech_prob: float | None = None


class _Token(BaseModel):
    logprob: float | None = None


class _Transcription(BaseModel):
    text: str
    segments: list[_Segment] | None = None
    logprobs: list[_Token] | None = None

    @property
    def confidence(self) -> float:
        if scores := [s.avg_logprob - 2 * (s.no_speech_prob or 0) for s in self.segments or () if s.avg_logprob]:
            return fmean(scores) - TOSS_UP
        if scores := [token.logprob for token in self.logprobs or () if token.logprob is not None]:
            return 1 + fmean(scores)
        return UNKNOWN_CONFIDENCE


class OpenAiRecogniser:
    def __init__(self, service: Service, model: str) -> None:
        self._service, self._model = service, model
        family = model.rpartition("/")[2]
        self._format = _WITH_LOGPROBS if family.startswith("gpt-") else _WITH_SEGMENTS
        self._language_field = "languages[]" if family.startswith("gpt-transcribe") else "language"

    async def knows(self, lang: str) -> bool:
        """Only the service could tell more."""
        return re.fullmatch("[a-z]{2,3}", lang) is not None

    async def recognise(self, pcm: Pcm, hints: Hints) -> AsyncGenerator[Transcript | None]:
        prompt = hints.prompt
        fields = {"model": self._model, self._language_field: hints.lang} | ({"prompt": prompt} if prompt else {})
        clip, asked = _wav(pcm), self._format
        try:
            answer = await self._transcribe(clip, fields | asked)
        except ServiceError as error:
            if asked is _PLAIN or error.status not in (400, 422):
                raise
            # Each server words its refusal of a format differently, so the plain one is simply tried.
            answer = await self._transcribe(clip, fields | _PLAIN)
            self._format = _PLAIN
            log.info("The model %s gives no confidence, so short noises are more easily taken for words.", self._model)
        text = "" if _ONLY_CAPTIONS.fullmatch(answer.text) else " ".join(answer.text.split())
        # Given a noise, some models read their prompt back. One word of it may well have been said.
        reads_prompt = ", " in prompt and _letters(text) == _letters(prompt)
        yield Transcript(text, -1.0 if reads_prompt or NOT_SPEECH.fullmatch(text) else answer.confidence)

    async def _transcribe(self, clip: bytes, fields: Mapping[str, str]) -> _Transcription:
        async def read(response: httpx2.Response) -> AsyncGenerator[_Transcription]:
            try:
                answer = _Transcription.model_validate_json(await response.aread())
            except ValidationError:
                raise WrongAnswer(f"{_kind(response)} that is not a transcription") from None
            yield answer

        files = {"file": ("speech.wav", clip, "audio/wav")}
        (answer,) = [each async for each in self._service.post("/audio/transcriptions", read, data=fields, files=files)]
        return answer


@dataclass(frozen=True)
class OpenAiVoice:
    service: Service
    model: str
    voice: str
    pitch: float = 1.0
    rates_hz: dict[str, int] = field(default_factory=dict[str, int])
    """By voice, as far as they are known. Raw PCM does not tell its own, and some servers send each voice's."""

    def synthesise(self, words: Sequence[str], speed: float) -> AsyncGenerator[Chunk]:
        speed = round(min(max(speed / self.pitch, SPEED_RANGE[0]), SPEED_RANGE[1]), 2)

        async def read(response: httpx2.Response) -> AsyncGenerator[Chunk]:
            if _NOT_PCM.search(_kind(response)):
                raise WrongAnswer(f"{_kind(response)} instead of raw PCM")
            told = _RATE.search(_kind(response))
            if not told and self.voice not in self.rates_hz:
                self.rates_hz[self.voice] = await self._find_rate_hz()
            # Played at our own rate, it would be this much slower and lower.
            stretch = (int(told[1]) if told else self.rates_hz[self.voice]) / SPOKEN_RATE_HZ
            phrase = PhraseStream(words, speed / stretch, self.pitch * stretch)
            async for data in response.aiter_bytes():
                if chunk := phrase.add(data):
                    yield chunk
            yield phrase.finish()

        return self._ask(" ".join(words), "pcm", speed, read)

    async def _find_rate_hz(self) -> int:
        """From one word as a file."""

        async def read(response: httpx2.Response) -> AsyncGenerator[int]:
            try:
                with cast(Any, av).open(io.BytesIO(await response.aread()), format="wav") as file:
                    rate_hz: int = file.streams.audio[0].rate
            except (FFmpegError, IndexError):
                raise WrongAnswer(f"{_kind(response)} instead of WAV") from None
            yield rate_hz

        try:
            (rate_hz,) = [each async for each in self._ask("One.", "wav", 1.0, read)]
        except ServiceError as error:
            if error.status in (None, 429):
                raise
            log.warning(
                "The voice %s does not tell its sample rate, so it is taken to be %d Hz. If it sounds too high or too "
                "low, set --tts-rate-hz. %s",
                *(self.voice, SPOKEN_RATE_HZ, error),
            )
            return SPOKEN_RATE_HZ
        return rate_hz

    def _ask(
        self, text: str, form: str, speed: float, read: Callable[[httpx2.Response], AsyncGenerator[T]]
    ) -> AsyncGenerator[T]:
        # OpenAI's custom voices go by their id.
        voice = {"id": self.voice} if self.voice.startswith("voice_") else self.voice
        body = {"model": self.model, "input": text, "voice": voice, "response_format": form, "speed": speed}
        return self.service.post("/audio/speech", read, json=body, headers={"Accept": "application/octet-stream"})


def _kind(response: httpx2.Response) -> str:
    return response.headers.get("content-type", "data").lower()


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())


def _wav(pcm: Pcm) -> bytes:
    samples = (np.clip(pcm, -1.0, 1.0) * 32767).astype(np.int16)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, HEARD_RATE_HZ, 0, "NONE", ""))
        writer.writeframes(samples.tobytes().ljust(2 * MIN_CLIP_SAMPLES, b"\0"))
    return file.getvalue()
