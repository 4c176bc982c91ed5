"""Settings. Each is a flag, a SAYLINE_* variable and a key of a TOML file, and they win in that order."""

import argparse
import difflib
import logging
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, cast
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyAddress,
    IPvAnyNetwork,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from ..user_text import BACKSLASH_CURE, BOM, decoded, toml_fault
from .lan import LanSettings
from .network import ReachSettings
from .paths import File, expanded
from .speech import SpeechSettings
from .values import flag, items
from .voicebot import VoicebotSettings

log = logging.getLogger(__name__)

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
DEFAULT_VOICES = {"en": "en_US-ljspeech-medium", "de": "de_DE-thorsten-medium"}
DEFAULT_MORE_VOICES = {"en": ["en_US-john-medium"]}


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


def _lang(tag: str) -> str:
    return re.split("[-_]", tag.strip().lower())[0]


def _folder(value: object) -> object:
    if isinstance(value, str) and not value.strip():
        raise ValueError("it is empty; give a folder, or leave the setting out")
    return expanded(value) if isinstance(value, str) else value


Lang = Annotated[str, AfterValidator(_lang)]
Folder = Annotated[Path, BeforeValidator(_folder)]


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
    data_dir: Folder = Field(default=platformdirs.user_data_path("sayline"), description="for the key and the calls")
    cache_dir: Folder = Field(default=platformdirs.user_cache_path("sayline"), description="for the models")
    key: str = Field(default="", pattern=r"^[!-~]*$", description="owner key; else one is made in the data dir")
    node: Annotated[str, AfterValidator(str.lower)] = Field(
        default="n1",
        pattern=r"^[A-Za-z0-9]{1,16}$",
        description="this server's id, the start of rooms and sessions",
    )
    lang: Lang = Field(default="en", description="language of the home call, and the default of others")
    whisper: File = Field(
        default="openai/whisper-base", min_length=1, description="recogniser: a Hugging Face name or a folder"
    )
    voice: Annotated[dict[Lang, File], BeforeValidator(_pairs)] = Field(
        default={}, description="LANG=VOICE: a Piper voice's name or .onnx file for a language"
    )
    more_voices: Annotated[dict[Lang, Annotated[list[File], BeforeValidator(items)]], BeforeValidator(_lists)] = Field(
        default={}, description="LANG=VOICE: a voice for the second agent of a call, the third and so on"
    )
    workers: int = Field(default=2, ge=1, le=64, description="how many model steps run at once")
    # Two threads wait for each other whenever a third needs a core, and in a call on two cores one always does.
    threads: int = Field(default=1, ge=1, le=64, description="threads for each step of recognition and synthesis")
    llm_threads: int = Field(default=min(2, CORES), ge=1, le=64, description="threads for the built-in language model")
    patience: float = Field(default=1.0, ge=0.25, le=5, description="scales the wait for a person who pauses")
    notes_url: Annotated[str, AfterValidator(_redis_url)] = Field(
        default="", repr=False, description="a Redis that also gets every announcement as a note"
    )
    max_calls: PositiveInt = Field(default=16, description="open calls, besides the home call")
    max_agents: PositiveInt = Field(default=4, description="agents in a call")
    max_says: PositiveInt = Field(default=100, description="waiting says in a call")
    unopened_s: PositiveFloat = Field(default=1800, description="seconds until an unopened link expires")
    grace_s: PositiveFloat = Field(default=900, description="seconds that a call stays open after the person left")
    idle_s: PositiveFloat = Field(default=600, description="seconds until a session with no tool call or person ends")
    call_limit_s: float = Field(default=0, ge=0, description="seconds that a call may last; 0 for no limit")
    keep_days: float = Field(default=0, ge=0, description="days until a call that has ended is deleted; 0 for never")
    record: bool = Field(default=False, description="whether to keep the audio of calls")
    say_expiry_s: PositiveFloat = Field(default=60, description="seconds that a say waits on the person")
    say_hold_s: PositiveFloat = Field(
        default=10,
        description="seconds that a say written before an unread turn waits for `next` to take it back; "
        "it is then dropped, and never played",
    )
    # Claude Code gives up on the hook after 600 s.
    permission_s: float = Field(
        default=60, ge=0, le=540, description="seconds that a permission request waits once it is shown; 0 shows none"
    )

    _llm_model_as_path = field_validator("llm_model")(expanded)

    @property
    def voices(self) -> dict[str, str]:
        return DEFAULT_VOICES | self.voice

    @property
    def all_voices(self) -> dict[str, list[str]]:
        """Each language's voices, its first one first."""
        more = DEFAULT_MORE_VOICES | self.more_voices
        return {lang: [*dict.fromkeys([first, *more.get(lang, ())])] for lang, first in self.voices.items()}


_REPEATABLE = (
    "voice",
    "more_voices",
    "media_address",
    "trusted_proxy",
    "tts_voice",
    "elevenlabs_voice",
    "public_address",
    "stun_url",
    "turn_url",
)
_SWITCHES = [flag(name) for name, field in Settings.model_fields.items() if field.annotation is bool]
_TRUTH = re.compile(r"\s*(true|false|yes|no|on|off|[tfyn01])\s*", re.IGNORECASE)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help=f"TOML file (default: {default_file()}, if it exists)")
    for name, field in Settings.model_fields.items():
        default = f" (default: {field.default})" if field.default else ""
        how: dict[str, Any] = {"action": "append" if name in _REPEATABLE else "store", "metavar": name[0].upper()}
        if flag(name) in _SWITCHES:
            how |= {"nargs": "?", "const": "true", "metavar": "false"}
        parser.add_argument(flag(name), help=f"{field.description}{default}", **how)


def _with_bare_switches(words: list[str]) -> list[str]:
    """In `setup --lan cursor`, the word after the switch is not its value."""
    end = words.index("--") if "--" in words else len(words)
    return [
        f"{word}=true" if at + 1 < end and word in _SWITCHES and not _TRUTH.fullmatch(words[at + 1]) else word
        for at, word in enumerate(words)
    ]


class Parser(argparse.ArgumentParser):
    """Names the nearest flag to a mistyped one, and leaves out the value, which may be a key."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        flags, unknown = super().parse_known_args(args and _with_bare_switches(args), namespace)
        for name in (word.partition("=")[0] for word in unknown if re.match("--?[A-Za-z]", word)):
            near = nearest(name.lower().replace("_", "-"), re.findall(r"--[\w-]+", self.format_help()))
            self.exit(2, f"{self.prog}: There is no flag {name}. The nearest is {near}.\n")
        return flags, unknown


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str:
    return "".join(difflib.get_close_matches(word, list(choices), n=1, cutoff=cutoff))


def variable(name: str) -> str:
    return f"SAYLINE_{name.upper()}"


def named_file(flags: argparse.Namespace, environment: Mapping[str, str]) -> Path | None:
    named = flags.config or environment.get(variable("config"))
    try:
        return Path(expanded(named)) if named else None
    except ValueError as error:
        raise UsageError(f"{'--config' if flags.config else variable('config')}: {error}") from None


def overrides(flags: argparse.Namespace, environment: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """The settings that come from flags and variables: each one's text, and where it came from."""
    given: dict[str, tuple[str, str]] = {}
    for name in Settings.model_fields:
        if value := environment.get(variable(name), "").strip():
            given[name] = (value, variable(name))
        if (value := getattr(flags, name)) is not None:
            given[name] = (",".join(value) if name in _REPEATABLE else value, flag(name))
    return given


def load(flags: argparse.Namespace, environment: Mapping[str, str] = os.environ) -> Settings:
    _warn_of_mistyped(environment)
    named = named_file(flags, environment)
    file = named or default_file()
    in_file = _read(file) if named or file.exists() else {}
    given = {name: (value, f"{name} in {file}") for name, value in in_file.items()} | overrides(flags, environment)
    try:
        return Settings.model_validate({name: value for name, (value, _) in given.items()})
    except ValidationError as error:
        # A fault between several settings has no place, and names them itself.
        places = (f"{given[str(f['loc'][0])][1]}: " if f["loc"] else "" for f in error.errors())
        faults = (at + f["msg"].removeprefix("Value error, ") for at, f in zip(places, error.errors(), strict=True))
        raise UsageError("; ".join(faults)) from None


def load_to_find_the_server(flags: argparse.Namespace) -> Settings:
    """A slip elsewhere in the settings must not keep a command from the server that runs, or from saying so."""
    try:
        return load(flags)
    except UsageError as error:
        log.warning("%s", error)
    given = {name: text for name, (text, _) in overrides(flags, os.environ).items()}
    with suppress(OSError, ValueError, RecursionError):
        text = decoded((named_file(flags, os.environ) or default_file()).read_bytes()).removeprefix(BOM)
        given = {_setting(key): value for key, value in tomllib.loads(text).items()} | given
    try:
        return Settings.model_validate({name: given[name] for name in given.keys() & {"data_dir", "key"}})
    except ValidationError:
        return load(flags)


def as_variables(flags: argparse.Namespace) -> dict[str, str]:
    """The flags that were given, for another process. Unlike its arguments, no other user can read these."""
    given = {name: getattr(flags, name) for name in ("config", *Settings.model_fields)}
    return {
        f"SAYLINE_{name.upper()}": ",".join(value) if name in _REPEATABLE else value
        for name, value in given.items()
        if value is not None
    }


def default_file() -> Path:
    return platformdirs.user_config_path("sayline") / "sayline.toml"


def _warn_of_mistyped(environment: Mapping[str, str]) -> None:
    """No error, and only for a near miss: people's own scripts have such variables too."""
    names = [*Settings.model_fields, "config"]
    for given in sorted(environment.keys() - map(variable, names)):
        prefix, _, rest = _setting(given).partition("_")
        if prefix == "sayline" and (near := nearest(rest, names, cutoff=0.65)):
            log.warning("%s is not a setting, and is ignored. The nearest is %s.", given, variable(near))


def _setting(key: str) -> str:
    return re.sub(r"[-\s]", "_", key.strip().lower())


def _read(file: Path) -> dict[str, Any]:
    text = ""
    try:
        text = decoded(file.read_bytes()).removeprefix(BOM)
        table = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        cause = toml_fault(text, error) if isinstance(error, tomllib.TOMLDecodeError) else error
        raise UsageError(f"The settings file {file} cannot be read: {cause}.") from None
    _refuse_twins(file, table, _setting)
    for key, value in table.items():
        if fault := _misreading(key, value):
            raise UsageError(f"{file} {fault}")
        if isinstance(value, dict):
            _refuse_twins(file, cast(dict[str, Any], value), _lang)
    return {_setting(key): value for key, value in table.items()}


def _refuse_twins(file: Path, keys: Iterable[str], meaning: Callable[[str], str]) -> None:
    first: dict[str, str] = {}
    for key in keys:
        if (twin := first.setdefault(meaning(key), key)) != key:
            raise UsageError(f"{file} has both {twin!r} and {key!r}, which both mean {meaning(key)!r}. Keep one.")


def _misreading(key: str, value: Any) -> str | None:
    """Of valid TOML that does not say what its writer meant."""
    name, fields = _setting(key), Settings.model_fields
    texts = _texts(value)
    for inner in cast(dict[str, Any], value) if isinstance(value, dict) else ():
        if _setting(inner) in fields:
            return f"has the setting {inner!r} inside [{key}]. Move it above the first line with [brackets]."
    if name not in fields:
        near = nearest(name.removeprefix("sayline_"), fields)
        return f"has the unknown key {key!r}. The nearest setting is {near!r}."
    if isinstance(value, bool) and fields[name].annotation is not bool:
        return f"has true or false for {key!r}, which is not a switch."
    # "C:\temp\new" is valid TOML, with a tab and a line break in it.
    if any(re.search(r"[\x00-\x1f]", text.strip()) for text in texts):
        return f"has a tab, a line break or the like in {key!r}. {BACKSLASH_CURE}."
    return None


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        return _texts([*cast(dict[str, object], value).values()])
    if isinstance(value, list):
        return [text for item in cast(list[object], value) for text in _texts(item)]
    return [value] if isinstance(value, str) else []
