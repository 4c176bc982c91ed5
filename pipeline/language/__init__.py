"""The languages, and the rules that read them. No model is involved.

A language is a file here that is named for its code, such as en.py. It holds a `LANGUAGE`, as schema.py describes.
"""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from .en import LANGUAGE as ENGLISH
from .schema import Language, Mixed

MAX_CODE_CHARS = 3


def _mixed(own: Any, english: Any) -> Any:
    if isinstance(own, Mixed):
        return type(own)(**{name: _mixed(value, getattr(english, name)) for name, value in vars(own).items()})
    return f"{english}|{own}" if isinstance(own, str) else english | own


def _load(lang: str) -> Language:
    own: Language = import_module(f".{lang}", __name__).LANGUAGE
    parts = {name: part for name, part in vars(own).items() if isinstance(part, Mixed)}
    return replace(own, **{name: _mixed(part, getattr(ENGLISH, name)) for name, part in parts.items()})


LANGUAGES = {"en": ENGLISH} | {
    name: _load(name) for _, name, _ in iter_modules(__path__) if len(name) <= MAX_CODE_CHARS and name != "en"
}


def language_of(lang: str) -> Language:
    """English stands in for a language that has a voice but no file. Where it must not, ask LANGUAGES."""
    return LANGUAGES.get(lang, ENGLISH)
