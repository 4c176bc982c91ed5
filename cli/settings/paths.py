"""Makes the paths among the settings hold in another working directory."""

import argparse
import os
import re
from pathlib import Path

from . import Settings
from .loading import named_file, variable
from .values import expanded

FOLDERS = ("data_dir", "cache_dir")
MODELS, FILES = ("whisper", "llm_model"), ("tls_cert", "tls_key")
VOICES = ("voice", "more_voices")


def anchored(settings: Settings, name: str, text: str) -> str:
    """A setting as it is written in a flag."""
    if name in VOICES:
        return re.sub(r"(?<==)[^,]+", lambda voice: _if_path(voice[0], "*.onnx"), text)
    if name in FILES and text:
        return os.path.abspath(expanded(text))
    return _if_path(text, "model.*") if name in MODELS and not (name == "llm_model" and settings.llm_url) else text


def anchored_paths(settings: Settings, flags: argparse.Namespace) -> dict[str, str]:
    """As variables, those that are relative, wherever they were given."""
    texts = {name: str(getattr(settings, name) or "") for name in (*MODELS, *FILES)}
    texts["voice"] = ",".join(f"{lang}={name}" for lang, name in settings.voice.items())
    more = settings.more_voices.items()
    texts["more_voices"] = ",".join(f"{lang}={name}" for lang, names in more for name in names or [""])
    changed = {
        name: whole for name, text in texts.items() if text and (whole := anchored(settings, name, text)) != text
    }
    folders = {name: getattr(settings, name) for name in FOLDERS} | {"config": named_file(flags, os.environ)}
    changed |= {name: os.path.abspath(path) for name, path in folders.items() if path and not path.is_absolute()}
    return {variable(name): text for name, text in changed.items()}


def _if_path(model: str, weights: str) -> str:
    """A model is a name or a path, and a project may well have a `base` of its own."""
    path = Path(expanded(model))
    return os.path.abspath(path) if any(path.glob(weights)) or (path.is_file() and path.suffix) else model
