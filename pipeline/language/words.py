"""Text as words, with the differences gone that come from how a recogniser or a typist spells them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from jellyfish import jaro_winkler_similarity

from . import ENGLISH, language_of
from .schema import fold

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*|\d+")
_BREAK = re.compile(r"[,;!?…—–\n，、。！？]|[.:]\W*\s| - ")
_FULL_STOP = re.compile(r"[!?\n。！？]|\.\W*\s")
# In order. Unlike Metaphone, they keep where the vowels are: that is all that parts "delete" from "Delta".
_RESPELLINGS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        (r"ph|v", "f"),
        (r"c(?=[eiy])|z", "s"),
        (r"x", "ks"),
        (r"qu", "kw"),
        (r"g(?=[eiy])", "j"),
        (r"ch|[cq]", "k"),
        (r"(?<=[aeiouy])g?h|(?<=\w[^aeiouy])e$", ""),
        (r"(?<=\w\w)[eo]r$", "a"),
        (r"[aeiouy][aeiouyw]*", "a"),
        (r"d", "t"),
        (r"b", "p"),
        (r"g", "k"),
        (r"(\D)\1+", r"\1"),
    )
]
# Words that sound the same also share most of their spelling. This parts "idea" from "Ada". With more sounds
# in common, less is needed: "Jiminy" is "Gemini".
MIN_SIMILARITY, MIN_SIMILARITY_LONG, LONG_SOUNDS = 0.75, 0.6, 6


@dataclass(frozen=True)
class Word:
    text: str
    closes: bool
    """Punctuation or the end of the text follows."""
    stop: str = ""
    """The mark with which it ends a sentence, if it does."""


def split(text: str, lang: str) -> list[Word]:
    text = re.sub(r"(?<=[a-z])#", " sharp ", fold(text).replace("+", " plus "))
    found = list(_WORD.finditer(text))
    starts = [*(match.start() for match in found[1:]), len(text)]
    digits = _digits(lang)
    return [
        Word(
            digits.get(match[0], match[0]),
            start == len(text) or bool(_BREAK.search(text, match.end(), start)),
            stop[0][0] if (stop := _FULL_STOP.search(text, match.end(), start)) else "." * (start == len(text)),
        )
        for match, start in zip(found, starts, strict=False)
    ]


def plain(text: str, lang: str) -> list[str]:
    return [word.text for word in split(text, lang)]


def keywords(words: Sequence[str], lang: str) -> list[str]:
    """The words that say what a sentence is about, without their endings."""
    known = language_of(lang).keywords
    spelled_out = re.sub(r"'(?:s|re|ve|ll|m|d)\b", "", " ".join(words).replace("n't", " not")).replace("which", "what")
    kept = [word for word in spelled_out.split() if word not in known.little]
    ending = re.compile(rf"(?<=\w{{3}})(?:{known.ending})$")
    return [word if word in known.decisive else ending.sub("", word) for word in kept]


def keywords_in(text: str, lang: str) -> set[str]:
    return set(keywords(plain(text, lang), lang))


def has(pattern: str, text: str) -> bool:
    """As whole words."""
    return bool(re.search(rf"\b(?:{pattern})\b", text))


def as_sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."


@lru_cache(maxsize=4096)
def sound(word: str) -> str:
    for pattern, respelled in _RESPELLINGS:
        word = pattern.sub(respelled, word)
    return word


def sounds_like(heard: str, meant: str) -> bool:
    needed = MIN_SIMILARITY_LONG if len(sound(meant)) >= LONG_SOUNDS else MIN_SIMILARITY
    return jaro_winkler_similarity(heard, meant) >= needed and sound(heard) == sound(meant)


@cache
def _digits(lang: str) -> dict[str, str]:
    lexicons = ENGLISH.lexicon, language_of(lang).lexicon
    return {fold(lexicon.spell(number, "cardinal")): str(number) for number in range(21) for lexicon in lexicons}
