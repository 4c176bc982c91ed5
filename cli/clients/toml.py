"""Edits TOML, keeping its comments and its layout."""

from typing import Any, cast

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from ..settings.user_text import toml_fault


def parse(text: str) -> dict[str, Any]:
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(f"it is not valid TOML: {toml_fault(text, error)}") from None


def merge(text: str, path: tuple[str, str], values: dict[str, Any]) -> str:
    # tomlkit ends the lines that it adds with LF.
    if 0 < text.count("\r\n") == text.count("\n"):
        return _merge(text.replace("\r\n", "\n"), path, values).replace("\n", "\r\n")
    return _merge(text, path, values)


def _merge(text: str, path: tuple[str, str], values: dict[str, Any]) -> str:
    section, name = path
    document = cast(Any, tomlkit.parse(text))
    servers = document.get(section, {})
    if name not in servers and not isinstance(servers, InlineTable):
        # At the very end, where it comes between no comment and the table that the comment is about.
        gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
        return text + gap + cast(Any, tomlkit).dumps({section: {name: values}})
    if document.as_string() != text:
        raise ValueError("its tables would change places. Put the [[tables]] of one name together")
    if name not in servers:
        servers[name] = tomlkit.inline_table()
    for key, value in values.items():
        entry = document[section][name]
        if isinstance(value, list) and key in entry:
            _refill(entry[key], cast(list[str], value))
        else:
            entry[key] = value
    return document.as_string()


def _refill(array: list[str], items: list[str]) -> None:
    """A new array would not have the comments of the old."""
    for index, item in enumerate(items[: len(array)]):
        if array[index] != item:
            array[index] = item
    array.extend(items[len(array) :])
    del array[len(items) :]
