"""The settings that hand recognition or synthesis to a service, and the choice of engines that follows from them."""

import logging
import re
from contextlib import AsyncExitStack
from itertools import product
from typing import TYPE_CHECKING, Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from .values import BaseUrl, Key, flag, items

if TYPE_CHECKING:
    from ...pipeline.engines.speech import Engines
    from . import Settings

log = logging.getLogger(__name__)

_RIVALS = (
    ("engines", "speech_url", "stt_.*|tts_.*|elevenlabs_.*"),
    ("recognisers", "stt_.*", "whisper"),
    ("synthesisers", "tts_.*", "elevenlabs_.*"),
    ("synthesisers", "tts_.*|elevenlabs_.*", "voice|more_voices"),
)


Names = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(items)]
Device = Annotated[Literal["cpu", "cuda"], BeforeValidator(lambda name: str(name).strip().lower())]


class SpeechSettings(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    device: Device = Field(default="cpu", description="cpu or cuda: where Whisper and the language model run")
    speech_url: BaseUrl = Field(default="", description="recognise and synthesise at this `sayline worker` or proxy")
    speech_key: Key = Field(default=SecretStr(""), description="the key that workers ask for")
    stt_url: BaseUrl = Field(default="", description="recognise at this OpenAI-compatible address, not with Whisper")
    stt_model: str = Field(default="", description="the model that recognises there")
    stt_key: Key = Field(default=SecretStr(""), description="the key for --stt-url")
    stt_live_words: bool = Field(default=False, description="whether to send requests only to show words as they come")
    tts_url: BaseUrl = Field(default="", description="synthesise at this OpenAI-compatible address, not with Piper")
    tts_model: str = Field(default="", description="the model that synthesises there")
    tts_voice: Names = Field(default=[], description="a voice there; more are for the second agent and so on")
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


async def load_engines(settings: "Settings", stack: AsyncExitStack, fetch: bool = True) -> "Engines":
    """Ready for calls in the default language. Only workers are asked anything before there is speech."""
    # Imported late: every command reads the settings, and these take a second.
    from ...pipeline.engines.cache import ModelStore
    from ...pipeline.engines.scheduling.scheduler import Scheduler
    from ...pipeline.engines.services.elevenlabs import KEY_HEADER, ElevenLabsVoice
    from ...pipeline.engines.services.http import Service, Timeout
    from ...pipeline.engines.services.openai import OpenAiRecogniser, OpenAiVoice
    from ...pipeline.engines.speech import PiperVoices, ServiceVoices, SpeechEngines, load_whisper
    from ...pipeline.engines.worker.client import Workers

    def connect(url: str, key: SecretStr, flags: str, sent: str, key_header: str = "") -> Service:
        log.info("%s goes to %s.", sent, url)
        service = Service(url, key.get_secret_value(), flags, Timeout(settings.engine_timeout_s), key_header)
        stack.push_async_callback(service.aclose)
        return service

    store = ModelStore(settings.cache_dir, fetch=fetch)
    scheduler = Scheduler(settings.workers)
    if settings.speech_url:
        log.info("The person's speech and the text of says go to %s.", settings.speech_url)
        for name in sorted(settings.model_fields_set & {"whisper", "voice"}):
            log.warning("With --speech-url, it is the workers' %s that chooses the model.", flag(name))
        timeout, key = Timeout(settings.engine_timeout_s, retry=False), settings.speech_key.get_secret_value()
        misfit = "Check that --speech-url leads to `sayline worker`, of the same version as this server."
        service = Service(settings.speech_url, key, "--speech", timeout, misfit=misfit)
        stack.push_async_callback(service.aclose)
        stack.callback(scheduler.close)
        workers = Workers(service, settings.engine_timeout_s)
        await workers.voice(settings.lang)
        return SpeechEngines(scheduler, workers, workers)

    if settings.recognises_locally:
        health = scheduler.health["recogniser"]
        recogniser = await load_whisper(
            store, settings.whisper, settings.workers, health, settings.device, settings.threads
        )
    else:
        stt = connect(settings.stt_url, settings.stt_key, "--stt", "The person's speech")
        recogniser = OpenAiRecogniser(stt, settings.stt_model)

    if settings.synthesises_locally:
        voices = PiperVoices(store, settings.all_voices, settings.threads)
        scheduler.health["synthesiser"].renew = voices.renew
    elif settings.tts_url:
        tts = connect(settings.tts_url, settings.tts_key, "--tts", "The text of says")
        voices = ServiceVoices(
            settings.tts_voice, lambda name, _, pitch: OpenAiVoice(tts, settings.tts_model, name, pitch)
        )
    else:
        tts = connect(settings.elevenlabs_url, settings.elevenlabs_key, "--elevenlabs", "The text of says", KEY_HEADER)
        voices = ServiceVoices(
            settings.elevenlabs_voice,
            lambda name, lang, pitch: ElevenLabsVoice(tts, settings.elevenlabs_model, name, lang, pitch),
        )

    guesses_for_show = settings.recognises_locally or settings.stt_live_words
    engines = SpeechEngines(scheduler, recogniser, voices, guesses_for_show)
    stack.callback(engines.scheduler.close)
    await engines.voice(settings.lang)
    if isinstance(voices, PiperVoices):
        await voices.fetch_more(settings.lang)
    return engines
