"""Synthesis by ElevenLabs, which streams lines of JSON: audio, and when each character of the text is spoken."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

import httpx2
from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from ..protocols import SPOKEN_RATE_HZ, Chunk
from .http import Service, WrongAnswer
from .phrase_stream import PhraseStream

KEY_HEADER = "xi-api-key"
SPEED_RANGE = (0.7, 1.2)


class _Alignment(BaseModel):
    characters: list[str]
    character_end_times_seconds: list[Annotated[float, Field(ge=-1, le=3600)]]


class _Line(BaseModel):
    audio_base64: Base64Bytes | None
    alignment: _Alignment | None = None


class _WordTimes:
    """Follows the alignment through the words. Where it departs from them, the rest is left to be estimated."""

    def __init__(self, words: Sequence[str]) -> None:
        self.ends_s: list[float] = []
        # Only letters and digits: a mark's time is the pause behind its word.
        self._unsaid = ["".join(filter(str.isalnum, word)) for word in words]
        self._latest_s = 0.0
        self._lost = False

    def add(self, alignment: _Alignment, line_starts_s: float) -> None:
        times_s = alignment.character_end_times_seconds
        # The API does not say where times count from. Ones that go back count from their own line.
        offset_s = line_starts_s if times_s and times_s[0] < self._latest_s else 0.0
        for characters, end_s in zip(alignment.characters, times_s, strict=False):
            self._latest_s = max(self._latest_s, offset_s + end_s)
            letters = "".join(filter(str.isalnum, characters))
            self._lost |= not self._unsaid or not self._unsaid[0].startswith(letters)
            if self._lost:
                return
            self._unsaid[0] = self._unsaid[0].removeprefix(letters)
            while self._unsaid and not self._unsaid[0]:
                self.ends_s.append(self._latest_s)
                del self._unsaid[0]


@dataclass(frozen=True)
class ElevenLabsVoice:
    service: Service
    model: str
    voice: str
    lang: str
    pitch: float = 1.0

    def synthesise(self, words: Sequence[str], speed: float) -> AsyncGenerator[Chunk]:
        speed = round(min(max(speed / self.pitch, SPEED_RANGE[0]), SPEED_RANGE[1]), 2)

        async def read(response: httpx2.Response) -> AsyncGenerator[Chunk]:
            phrase, times = PhraseStream(words, speed, self.pitch), _WordTimes(words)
            async for text in response.aiter_lines():
                if not text.strip():
                    continue
                try:
                    line = _Line.model_validate_json(text)
                except ValidationError:
                    raise WrongAnswer("something other than lines of audio with timestamps") from None
                if line.alignment:
                    times.add(line.alignment, phrase.received_s)
                    phrase.known_ends_s = times.ends_s
                if chunk := phrase.add(line.audio_base64 or b""):
                    yield chunk
            yield phrase.finish()

        body: dict[str, object] = {"text": " ".join(words), "model_id": self.model}
        # The one family of models that does not take it.
        if "multilingual_v2" not in self.model:
            body["language_code"] = self.lang
        # They override the settings that are stored with the voice, so they go only when needed.
        if speed != 1:
            body["voice_settings"] = {"speed": speed}
        path = f"/text-to-speech/{quote(self.voice, safe='')}/stream/with-timestamps"
        return self.service.post(path, read, params={"output_format": f"pcm_{SPOKEN_RATE_HZ}"}, json=body)
