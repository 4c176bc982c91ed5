"""The settings of the voicebot and its language model."""

from typing import Annotated

from pydantic import BaseModel, Field, PositiveFloat, SecretStr

from .values import BaseUrl, Key, matching

BUILT_IN_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


class VoicebotSettings(BaseModel):
    voicebot_name: Annotated[str, matching(r"(?s).*[^\W_].*", "a name needs a letter or a digit")] = Field(
        default="Delta", max_length=22, description="the voicebot's name"
    )
    bridging: bool = Field(default=True, description="whether the voicebot speaks beside agents")
    holding_s: PositiveFloat = Field(default=6, description="seconds without an answer until a holding line")
    llm: bool = Field(default=True, description="whether the voicebot has a language model")
    llm_url: BaseUrl = Field(default="", description="an OpenAI-compatible endpoint, in place of the built-in model")
    llm_model: str = Field(
        default="", description=f"the model at --llm-url; else a folder or a name, in place of {BUILT_IN_MODEL}"
    )
    llm_key: Key = Field(default=SecretStr(""), description="the key for --llm-url")
    llm_window_tokens: int = Field(default=4096, ge=1024, description="how many tokens the model at --llm-url can read")
    llm_timeout_s: PositiveFloat = Field(
        default=10, description="seconds that --llm-url may take for a sentence; if not set, 120 for the first"
    )

    @property
    def local_llm(self) -> str | None:
        return (self.llm_model or BUILT_IN_MODEL) if self.llm and not self.llm_url else None
