"""eSpeak's phonemes for a text. The voices speak them, and the recogniser finds words that sound alike by them."""

import re
import threading
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from piper.phonemize_espeak import EspeakPhonemizer

# eSpeak takes control characters as commands, and [[...]] as phonemes.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\[\]]")
# It also keeps its voice in a global.
_lock = threading.Lock()
_espeak = cache(EspeakPhonemizer)
_LOCK_RETRY_S = 0.5

# Piper sets the voice for every text, and eSpeak loses 1.5 kB each time.
_bridge: Any = import_module("piper.espeakbridge")
_bridge.set_voice = lru_cache(maxsize=1)(_bridge.set_voice)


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
