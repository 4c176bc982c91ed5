"""Which words are ordinary ones, and so no guess at a name, from a spell checker's counts."""

from collections.abc import Mapping
from functools import cache

# Ranks. Under the first are the words of any conversation.
EVERYDAY, COMMON, ORDINARY = 3000, 10_000, 30_000


@cache
def _own_ranks(lang: str) -> dict[str, int]:
    from spellchecker import SpellChecker  # Most commands have no use for it.

    if lang not in SpellChecker.languages():
        return {}
    counts = SpellChecker(lang).word_frequency.dictionary
    return {word: rank for rank, word in enumerate(sorted(counts, key=counts.__getitem__, reverse=True)[:ORDINARY])}


@cache
def ranks(lang: str) -> Mapping[str, int]:
    """With the English ones, which people mix in. The first time takes a moment, so it is not for the event loop."""
    return _own_ranks("en") | _own_ranks(lang)


def has_own(lang: str) -> bool:
    return bool(_own_ranks(lang))


def rank_of(word: str, lang: str) -> int:
    """ORDINARY for any rarer one."""
    return ranks(lang).get(word.lower().replace("’", "'"), ORDINARY)


def is_ordinary(word: str, lang: str, within: int = ORDINARY) -> bool:
    return rank_of(word, lang) < within
