"""The settings of the voicebot's language model, and the choice of one."""

import logging
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, PositiveFloat, SecretStr

from .values import BaseUrl, Key

if TYPE_CHECKING:
    from ...pipeline.engines.scheduling.scheduler import Scheduler
    from ...pipeline.voicebot.about import Setup
    from ...pipeline.voicebot.mind import Mind
    from . import Settings

log = logging.getLogger(__name__)

BUILT_IN_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


class VoicebotSettings(BaseModel):
    voicebot_name: str = Field(default="Delta", max_length=22, pattern=r"[^\W_]", description="the voicebot's name")
    bridging: bool = Field(default=True, description="whether the voicebot speaks beside agents")
    holding_s: PositiveFloat = Field(default=6, description="seconds without an answer until a holding line")
    llm: bool = Field(default=True, description="whether the voicebot has a language model")
    llm_url: BaseUrl = Field(default="", description="an OpenAI-compatible endpoint, in place of the built-in model")
    llm_model: str = Field(default="", description=f"the endpoint's model; else a folder or name, {BUILT_IN_MODEL}")
    llm_key: Key = Field(default=SecretStr(""), description="the endpoint's key")
    llm_window_tokens: int = Field(default=4096, ge=1024, description="how much the endpoint's model can read")
    llm_timeout_s: PositiveFloat = Field(default=10, description="seconds that the endpoint may take for a sentence")

    @property
    def local_llm(self) -> str | None:
        return (self.llm_model or BUILT_IN_MODEL) if self.llm and not self.llm_url else None


def setup_of(settings: "Settings") -> "Setup":
    from ...pipeline.voicebot.about import Setup

    return Setup(
        records=settings.record,
        keep_days=settings.keep_days,
        own_recogniser=settings.recognises_locally,
        own_voice=settings.synthesises_locally,
        own_model=not settings.llm_url,
        copies_notes=bool(settings.notes_url),
        has_relay=bool(settings.turn_url),
    )


async def open_mind(settings: "Settings", scheduler: "Scheduler", stack: AsyncExitStack) -> "Mind | None":
    from ...pipeline.engines.cache import ModelStore
    from ...pipeline.engines.onnx import cuda
    from ...pipeline.engines.protocols import ModelError
    from ...pipeline.engines.services.http import Service, Timeout
    from ...pipeline.voicebot.endpoint_mind import EndpointMind
    from ...pipeline.voicebot.small_mind import SmallMind
    from ..process import give_memory_back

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
        try:
            await mind.fetch()
        except ModelError as error:
            if settings.llm_model:
                raise
            log.warning("The voicebot cannot converse until it has its model. Agents are not affected. %s", error)
        else:
            if settings.device == "cuda":
                await mind.try_out()
        return mind
    if settings.device == "cuda" and not settings.recognises_locally:
        log.warning("--device cuda does nothing here: neither Whisper nor the language model runs in this server.")
    if not settings.llm:
        return None
    log.info("The voicebot's conversations go to %s.", settings.llm_url)
    key, timeout = settings.llm_key.get_secret_value(), Timeout(settings.llm_timeout_s, "--llm-timeout-s", retry=False)
    service = Service(settings.llm_url, key, "--llm", timeout)
    stack.push_async_callback(service.aclose)
    return EndpointMind(service, settings.llm_model, settings.llm_window_tokens, setup_of(settings))
