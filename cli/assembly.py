"""Chooses the parts that the settings ask for: the speech engines, the voicebot's model and the switchboard."""

import dataclasses
import logging
from contextlib import AsyncExitStack

from pydantic import SecretStr

from ..pipeline.engines.cache import ModelStore
from ..pipeline.engines.onnx import cuda
from ..pipeline.engines.recognisers import Choice, Recognisers
from ..pipeline.engines.scheduling.scheduler import Scheduler
from ..pipeline.engines.services.elevenlabs import KEY_HEADER, ElevenLabsVoice
from ..pipeline.engines.services.http import Service, Timeout
from ..pipeline.engines.services.openai import OpenAiRecogniser, OpenAiVoice
from ..pipeline.engines.speech import PiperVoices, ServiceVoices, SpeechEngines
from ..pipeline.engines.worker.client import Workers
from ..pipeline.voicebot.about import Setup
from ..pipeline.voicebot.endpoint_mind import LOAD_AND_THINK_S, EndpointMind
from ..pipeline.voicebot.mind import Mind
from ..pipeline.voicebot.small_mind import SmallMind
from ..signaling.access.credentials import Access
from ..signaling.line.limits import Limits, Voicebot
from ..signaling.line.notifier import Notifier
from ..signaling.line.switchboard import Switchboard
from ..signaling.storage.database import Store
from .process import give_memory_back
from .settings import Settings
from .settings.values import flag

log = logging.getLogger(__name__)


def new_switchboard(settings: Settings, store: Store, access: Access) -> Switchboard:
    limits = Limits(**{field.name: getattr(settings, field.name) for field in dataclasses.fields(Limits)})
    voicebot = Voicebot(settings.voicebot_name, settings.bridging, settings.holding_s)
    langs = [*dict.fromkeys([*settings.voices, settings.lang])]
    return Switchboard(
        store,
        access,
        limits,
        settings.lang,
        langs,
        settings.patience,
        voicebot,
        settings.notes_url,
        settings.vocabulary,
        Notifier(settings.notify_url, settings.notify_format == "json", settings.notify_with),
    )


def recogniser_choice(settings: Settings) -> Choice:
    threads = settings.threads, settings.parakeet_threads
    return Choice(settings.whisper, settings.uses_parakeet, settings.device, settings.workers, *threads)


async def load_engines(settings: Settings, stack: AsyncExitStack, fetch: bool = True) -> SpeechEngines:
    """Ready for calls in the default language. Only workers are asked anything before there is speech."""

    def connect(url: str, key: SecretStr, flags: str, sent: str, key_header: str = "") -> Service:
        log.info("%s goes to %s.", sent, url)
        service = Service(url, key.get_secret_value(), flags, Timeout(settings.engine_timeout_s), key_header)
        stack.push_async_callback(service.aclose)
        return service

    store = ModelStore(settings.cache_dir, fetch=fetch)
    scheduler = Scheduler(settings.workers)
    if settings.speech_url:
        log.info("The person's speech and the text of says go to %s.", settings.speech_url)
        for name in sorted(settings.model_fields_set & {"recogniser", "whisper", "voice"}):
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
        recogniser = Recognisers(store, recogniser_choice(settings), scheduler.health["recogniser"])
        await recogniser.knows(settings.lang)
    else:
        stt = connect(settings.stt_url, settings.stt_key, "--stt", "The person's speech")
        recogniser = OpenAiRecogniser(stt, settings.stt_model)

    if settings.synthesises_locally:
        voices = PiperVoices(store, settings.all_voices, settings.piper_threads)
        scheduler.health["synthesiser"].renew = voices.renew
    elif settings.tts_url:
        tts = connect(settings.tts_url, settings.tts_key, "--tts", "The text of says")
        rates_hz = dict.fromkeys(settings.tts_voice if settings.tts_rate_hz else (), settings.tts_rate_hz)
        voices = ServiceVoices(
            settings.tts_voice, lambda name, _, pitch: OpenAiVoice(tts, settings.tts_model, name, pitch, rates_hz)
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
    return engines


def setup_of(settings: Settings) -> Setup:
    return Setup(
        records=settings.record,
        keep_days=settings.keep_days,
        own_recogniser=settings.recognises_locally,
        own_voice=settings.synthesises_locally,
        own_model=not settings.llm_url,
        copies_notes=bool(settings.notes_url),
        has_relay=bool(settings.turn_url),
        rings_with_text=bool(settings.notify_url) and "text" in settings.notify_with,
    )


async def open_mind(settings: Settings, scheduler: Scheduler, stack: AsyncExitStack) -> Mind | None:
    if settings.local_llm:
        if settings.device == "cuda":
            cuda.require_for_language_model()
        mind = SmallMind(
            ModelStore(settings.cache_dir),
            settings.local_llm,
            scheduler,
            give_memory_back,
            setup_of(settings),
            settings.device,
            settings.llm_threads,
        )
        # Whoever has chosen a model or a GPU should hear of a fault now. The default is fetched when it is needed.
        if settings.llm_model:
            await mind.fetch()
        if settings.device == "cuda":
            await mind.try_out()
        return mind
    if settings.device == "cuda" and not settings.recognises_locally:
        log.warning("--device cuda does nothing here: neither Whisper nor the language model runs in this server.")
    if not settings.llm:
        return None
    log.info("The voicebot's conversations go to %s.", settings.llm_url)
    first_s = 0.0 if "llm_timeout_s" in settings.model_fields_set else LOAD_AND_THINK_S
    timeout = Timeout(settings.llm_timeout_s, "--llm-timeout-s", retry=False, first_s=first_s)
    service = Service(settings.llm_url, settings.llm_key.get_secret_value(), "--llm", timeout)
    stack.push_async_callback(service.aclose)
    return EndpointMind(service, settings.llm_model, settings.llm_window_tokens, setup_of(settings))
