"""eSpeak's phonemes for a text. The voices speak them, and the recogniser finds words that sound alike by them."""

import atexit
import os
import re
import shutil
import sys
import tempfile
import threading
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from piper.phonemize_espeak import ESPEAK_DATA_DIR, EspeakPhonemizer

# eSpeak takes control characters as commands, and [[...]] as phonemes.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\[\]]")
# It also keeps its voice in a global.
_lock = threading.Lock()
_LOCK_RETRY_S = 0.5
# With a longer path to its data, eSpeak ends the process. Windows allows more, and has no links for everyone.
MAX_PATH_BYTES = 159

# Piper sets the voice for every text, and eSpeak loses 1.5 kB each time.
_bridge: Any = import_module("piper.espeakbridge")
_bridge.set_voice = lru_cache(maxsize=1)(_bridge.set_voice)
# A stock Piper in this process would start eSpeak again, which frees the phonemes that it goes on using.
_bridge.initialize = cache(_bridge.initialize)


@cache
def _espeak(data: Path = ESPEAK_DATA_DIR) -> EspeakPhonemizer:
    if len(os.fsencode(data)) <= MAX_PATH_BYTES or sys.platform == "win32":
        return EspeakPhonemizer(data)
    link = Path(tempfile.mkdtemp(prefix="sayline-")) / data.name
    link.symlink_to(data)
    atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
    return EspeakPhonemizer(link)


def sentences_of(text: str, voice: str, vowel_clusters: set[tuple[str, ...]] | None = None) -> list[list[str]]:
    while not (lock := _lock).acquire(timeout=_LOCK_RETRY_S):
        pass  # It may have been replaced meanwhile.
    try:
        return _espeak().phonemize(voice, _NOT_TEXT.sub(" ", text), vowel_clusters)
    finally:
        lock.release()


def free() -> None:
    """A thread that hangs with the lock would silence every voice."""
    global _lock
    if _lock.locked():
        _lock = threading.Lock()
