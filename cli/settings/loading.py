"""Reads the settings. Each is a flag, a SAYLINE_* variable and a key of a TOML file, and they win in that order."""

import argparse
import difflib
import logging
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from pydantic import (
    ValidationError,
)

from . import Settings, UsageError
from .places import settings_file
from .user_text import BACKSLASH_CURE, BOM, decoded, toml_fault
from .values import expanded, flag, lang_of

log = logging.getLogger(__name__)

_REPEATABLE = [name for name, field in Settings.model_fields.items() if isinstance(field.default, list | dict)]
_SWITCHES = [flag(name) for name, field in Settings.model_fields.items() if field.annotation is bool]
_TRUTH = re.compile(r"\s*(true|false|yes|no|on|off|[tfyn01])\s*", re.IGNORECASE)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help=f"TOML file (default: {settings_file()}, if it exists)")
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
    file = named or settings_file()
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
        text = decoded((named_file(flags, os.environ) or settings_file()).read_bytes()).removeprefix(BOM)
        given = {_setting(key): value for key, value in tomllib.loads(text).items()} | given
    try:
        return Settings.model_validate({name: given[name] for name in given.keys() & {"data_dir", "key"}})
    except ValidationError:
        return load(flags)


def as_variables(flags: argparse.Namespace) -> dict[str, str]:
    """The flags that were given, for another process. Unlike its arguments, no other user can read these."""
    given = {name: getattr(flags, name) for name in ("config", *Settings.model_fields)}
    return {
        variable(name): ",".join(value) if name in _REPEATABLE else value
        for name, value in given.items()
        if value is not None
    }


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
            _refuse_twins(file, cast(dict[str, Any], value), lang_of)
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
