"""The settings, with their defaults and limits."""

import os
import re
import sys
from typing import Annotated, Literal, cast
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyAddress,
    IPvAnyNetwork,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from . import places
from .network import LanSettings, ReachSettings
from .speech import SpeechSettings
from .values import File, Folder, Lang, expanded, items, matching, word
from .voicebot import VoicebotSettings

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
# A turn has too few rows to share among more.
MAX_PARAKEET_THREADS, MAX_PIPER_THREADS = 8, 2


class UsageError(Exception):
    """The user can mend it, and the text says how."""


def _pairs(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = [item.partition("=") for item in cast(list[str], items(value))]
    if not all(name for _, _, name in pairs):
        raise ValueError("write it as LANG=VOICE, such as en=en_US-john-medium")
    return {lang: name for lang, _, name in pairs}


def _lists(value: object) -> object:
    if not isinstance(value, str):
        return value
    lists: dict[str, list[str]] = {}
    for lang, equals, name in (item.partition("=") for item in cast(list[str], items(value))):
        if not equals:
            raise ValueError("write it as LANG=VOICE, such as en=en_GB-cori-high, or as LANG= for none")
        lists.setdefault(lang, []).extend([name] if name else [])
    return lists


def _terms(entries: list[str]) -> list[str]:
    # Imported late, like the languages below.
    from ...pipeline.language.entries import checked

    return checked(entries)


def _origin(url: str) -> str:
    url = url.rstrip(".,")
    if url and not (re.fullmatch(r"https?://[^/?#@\s]+/?", url.lower()) and urlsplit(url).port != 0):
        raise ValueError("write it as https://HOST or https://HOST:PORT, with no path")
    # As a browser writes it in `Origin`.
    return url.lower().rstrip("/").removesuffix(":443" if url.lower().startswith("https:") else ":80")


def _redis_url(url: str) -> str:
    scheme, _, rest = url.partition("://")
    if url and not (scheme.lower() in ("redis", "rediss", "unix") and rest and urlsplit(url).port != 0):
        raise ValueError("write it as redis://HOST:PORT, or redis://:PASSWORD@HOST:PORT/DATABASE")
    return url and f"{scheme.lower()}://{rest}"


def _web_url(url: str) -> str:
    if url and not (re.fullmatch(r"(?i)https?://[^/?#\s]+\S*", url) and urlsplit(url).port != 0):
        raise ValueError("write it as https://HOST/PATH, such as https://ntfy.sh/TOPIC")
    return url


class Settings(SpeechSettings, VoicebotSettings, LanSettings, ReachSettings):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    host: str = Field(default="127.0.0.1", min_length=1, description="address to listen on")
    port: int = Field(default=7295, ge=0, le=65535, description="port to listen on; 0 picks a free one")
    public_url: Annotated[str, AfterValidator(_origin)] = Field(
        default="", description="the server's address behind an HTTPS proxy, used in links"
    )
    media_address: Annotated[list[IPvAnyAddress], BeforeValidator(items)] = Field(
        default=[], description="local address for the audio, instead of all of them"
    )
    trusted_proxy: Annotated[list[IPvAnyNetwork], BeforeValidator(items)] = Field(
        default=[], description="address or network of a proxy whose X-Forwarded-For is believed"
    )
    data_dir: Folder = Field(default=places.data_dir(), description="folder for the key and the calls")
    cache_dir: Folder = Field(default=places.cache_dir(), description="folder for the models")
    key: Annotated[str, matching("[!-~]*", "use only ASCII letters, digits and punctuation, with no space")] = Field(
        default="", description="owner key; else one is made in the data dir"
    )
    node: Annotated[
        str, matching("[A-Za-z0-9]{1,16}", "use 1 to 16 of a to z and 0 to 9"), AfterValidator(str.lower)
    ] = Field(
        default="n1",
        description="this server's id, the start of rooms and sessions; a new one makes a new home call",
    )
    lang: Lang = Field(default="en", description="language of the home call, and the default of others")
    recogniser: Annotated[Literal["parakeet", "whisper"], BeforeValidator(word)] = Field(
        default="parakeet",
        description="parakeet, or whisper for a small machine; whisper if only --whisper or --device cuda is given",
    )
    vocabulary: Annotated[list[str], BeforeValidator(items), AfterValidator(_terms)] = Field(
        default=[], description="a name or term to expect in every call; or TERM = HOW IT IS SAID"
    )
    whisper: File = Field(
        default="openai/whisper-base",
        min_length=1,
        description="the Whisper model: tiny, base, small, a Hugging Face name or a folder",
    )
    voice: Annotated[dict[Lang, File], BeforeValidator(_pairs)] = Field(
        default={}, description="LANG=VOICE: a Piper voice's name or .onnx file for a language"
    )
    more_voices: Annotated[dict[Lang, Annotated[list[File], BeforeValidator(items)]], BeforeValidator(_lists)] = Field(
        default={},
        description="LANG=VOICE: a voice for the second agent of a call, the third and so on; LANG= for none",
    )
    workers: int = Field(default=2, ge=1, le=64, description="how many model steps run at once")
    # Whisper's two threads wait for each other whenever a third needs a core, as one does in any call on two cores.
    threads: int = Field(
        default=1,
        ge=1,
        le=64,
        description="threads for each step of a speech model; if not set, Parakeet takes up to 8 and Piper 2",
    )
    llm_threads: int = Field(
        default=min(2, CORES),
        ge=1,
        le=64,
        description="threads for the built-in language model; on busy cores 1 is quicker",
    )
    patience: float = Field(default=1.0, ge=0.25, le=5, description="scales the wait for a person who pauses")
    notes_url: Annotated[str, AfterValidator(_redis_url)] = Field(
        default="", repr=False, description="a Redis that also gets every announcement as a note"
    )
    notify_url: Annotated[str, AfterValidator(_web_url)] = Field(
        default="", repr=False, description="an ntfy topic or a webhook, to ring when nobody is listening"
    )
    notify_format: Annotated[Literal["text", "json"], BeforeValidator(word)] = Field(
        default="text", description="text for ntfy, or json for a webhook"
    )
    notify_with: Annotated[list[Annotated[Literal["text", "link"], BeforeValidator(word)]], BeforeValidator(items)] = (
        Field(default=[], description="what a ring also carries: text, the agent's words; link, the call's invite")
    )
    max_calls: PositiveInt = Field(default=16, description="how many calls may be open, besides the home call")
    max_agents: PositiveInt = Field(default=4, description="how many agents may be in a call")
    max_says: PositiveInt = Field(default=100, description="how many says may wait in a call")
    unopened_s: PositiveFloat = Field(default=1800, description="seconds until an unopened link expires")
    grace_s: PositiveFloat = Field(default=900, description="seconds that a call stays open after the person left")
    idle_s: PositiveFloat = Field(default=600, description="seconds until a session with no tool call or person ends")
    call_limit_s: float = Field(default=0, ge=0, description="seconds that a call may last; 0 for no limit")
    keep_days: float = Field(default=0, ge=0, description="days until a call that has ended is deleted; 0 for never")
    record: bool = Field(default=False, description="whether to keep the audio of calls")
    say_expiry_s: PositiveFloat = Field(
        default=60, description="seconds that a say waits while the person talks or has paused it"
    )
    say_hold_s: PositiveFloat = Field(
        default=10,
        description="seconds that a say written before an unread turn waits for `next` to take it back; "
        "it is then dropped, and never played",
    )
    # A client gives up on a hook after 600 s, unless it is told otherwise.
    permission_s: float = Field(
        default=60, ge=0, le=540, description="seconds that a permission request waits once it is shown; 0 shows none"
    )

    _llm_model_as_path = field_validator("llm_model")(expanded)

    @property
    def uses_parakeet(self) -> bool:
        asks_for_whisper = "whisper" in self.model_fields_set or self.device == "cuda"
        return self.recogniser == "parakeet" and ("recogniser" in self.model_fields_set or not asks_for_whisper)

    @property
    def parakeet_threads(self) -> int:
        return self.threads if "threads" in self.model_fields_set else min(CORES, MAX_PARAKEET_THREADS)

    @property
    def piper_threads(self) -> int:
        return self.threads if "threads" in self.model_fields_set else min(CORES, MAX_PIPER_THREADS)

    @property
    def voices(self) -> dict[str, str]:
        # Imported late: most commands need no voice.
        from ...pipeline.language import LANGUAGES

        return {lang: language.voices[0] for lang, language in LANGUAGES.items()} | self.voice

    @property
    def all_voices(self) -> dict[str, list[str]]:
        """Each language's voices, its first one first."""
        from ...pipeline.language import LANGUAGES

        more = {lang: language.voices[1:] for lang, language in LANGUAGES.items()} | self.more_voices
        return {lang: [*dict.fromkeys([first, *more.get(lang, ())])] for lang, first in self.voices.items()}
