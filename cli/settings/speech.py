"""The settings that hand recognition or synthesis to a service."""

import re
from itertools import product
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from .values import BaseUrl, Key, flag, items, word

_RIVALS = (
    ("engines", "speech_url", "stt_.*|tts_.*|elevenlabs_.*"),
    ("recognisers", "stt_.*", "whisper|recogniser"),
    ("synthesisers", "tts_.*", "elevenlabs_.*"),
    ("synthesisers", "tts_.*|elevenlabs_.*", "voice|more_voices"),
)


Names = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(items)]
Device = Annotated[Literal["cpu", "cuda"], BeforeValidator(word)]


class SpeechSettings(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    device: Device = Field(default="cpu", description="cpu or cuda: where Whisper and the language model run")
    speech_url: BaseUrl = Field(default="", description="recognise and synthesise at this `sayline worker` or proxy")
    speech_key: Key = Field(default=SecretStr(""), description="the key that workers ask for")
    stt_url: BaseUrl = Field(default="", description="recognise at this OpenAI-compatible address, not on this machine")
    stt_model: str = Field(default="", description="the model that recognises at --stt-url")
    stt_key: Key = Field(default=SecretStr(""), description="the key for --stt-url")
    stt_live_words: bool = Field(
        default=False, description="whether to send requests to --stt-url only to show words as they come"
    )
    tts_url: BaseUrl = Field(default="", description="synthesise at this OpenAI-compatible address, not with Piper")
    tts_model: str = Field(default="", description="the model that synthesises at --tts-url")
    tts_voice: Names = Field(default=[], description="a voice at --tts-url; more are for the second agent and so on")
    tts_rate_hz: int = Field(
        default=0, ge=0, le=96_000, description="the sample rate of the audio from --tts-url; 0 asks the service"
    )
    tts_key: Key = Field(default=SecretStr(""), description="the key for --tts-url")
    elevenlabs_voice: Names = Field(default=[], description="synthesise at ElevenLabs with this voice id, or several")
    elevenlabs_model: str = Field(default="eleven_flash_v2_5", min_length=1, description="the ElevenLabs model")
    elevenlabs_key: Key = Field(default=SecretStr(""), description="the key for ElevenLabs")
    elevenlabs_url: BaseUrl = Field(
        default="https://api.elevenlabs.io/v1", min_length=1, description="ElevenLabs' address, for another region"
    )
    engine_timeout_s: float = Field(
        default=10, gt=0, le=300, description="seconds to wait for a speech service or worker"
    )

    @property
    def recognises_locally(self) -> bool:
        return not self.speech_url and not self.stt_url

    @property
    def synthesises_locally(self) -> bool:
        return not self.speech_url and not self.tts_url and not self.elevenlabs_voice

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        given = sorted(name for name in self.model_fields_set if getattr(self, name))
        for job, one, other in _RIVALS:
            for first, second in product(given, given):
                if re.fullmatch(one, first) and re.fullmatch(other, second):
                    raise ValueError(f"{flag(first)} and {flag(second)} belong to different {job}. Keep one of them.")
        if 0 < self.tts_rate_hz < 8000:
            raise ValueError("--tts-rate-hz is in hertz, such as 22050.")
        if self.speech_url and "speech_key" not in given:
            raise ValueError("--speech-url also needs --speech-key, the key that the workers were started with.")
        for prefix, needs in (
            ("stt", ["url", "model"]),
            ("tts", ["url", "model", "voice"]),
            ("elevenlabs", ["voice", "key"]),
        ):
            host = "." + (urlsplit(str(getattr(self, f"{prefix}_url"))).hostname or "")
            if prefix != "elevenlabs" and host.endswith(".elevenlabs.io"):
                raise ValueError(
                    f"--{prefix}-url: ElevenLabs is not OpenAI-compatible. It synthesises with --elevenlabs-voice."
                )
            needed = [f"{prefix}_{name}" for name in needs + ["key"] * host.endswith(".openai.com")]
            present = [name for name in given if name.startswith(f"{prefix}_")]
            if present and (missing := [name for name in needed if name not in given]):
                raise ValueError(f"{flag(present[0])} also needs {' and '.join(map(flag, missing))}.")
        return self
