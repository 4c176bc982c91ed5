"""Text as words, with the differences gone that come from how a recogniser or a typist spells them."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, cast

import num2words
from jellyfish import jaro_winkler_similarity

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
MISHEARD_DIGITS = {"to": "2", "too": "2", "for": "4", "won": "1"}


@dataclass(frozen=True)
class Word:
    text: str
    closes: bool
    """Punctuation or the end of the text follows."""
    ends_sentence: bool = False


def split(text: str, lang: str) -> list[Word]:
    text = re.sub(r"(?<=[a-z])#", " sharp ", _fold(text).replace("+", " plus "))
    found = list(_WORD.finditer(text))
    starts = [match.start() for match in found[1:]]
    digits = _digits(lang)
    return [
        Word(
            digits.get(match[0], match[0]),
            start is None or bool(_BREAK.search(text, match.end(), start)),
            start is None or bool(_FULL_STOP.search(text, match.end(), start)),
        )
        for match, start in zip(found, [*starts, None], strict=False)
    ]


def plain(text: str, lang: str) -> list[str]:
    return [word.text for word in split(text, lang)]


def word_set(text: str) -> frozenset[str]:
    return frozenset(_fold(text).split())


@lru_cache(maxsize=4096)
def sound(word: str) -> str:
    for pattern, respelled in _RESPELLINGS:
        word = pattern.sub(respelled, word)
    return word


def sounds_like(heard: str, meant: str) -> bool:
    needed = MIN_SIMILARITY_LONG if len(sound(meant)) >= LONG_SOUNDS else MIN_SIMILARITY
    return jaro_winkler_similarity(heard, meant) >= needed and sound(heard) == sound(meant)


def _fold(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(char for char in decomposed if not unicodedata.combining(char))


@cache
def _digits(lang: str) -> dict[str, str]:
    spell = cast(Any, num2words).num2words
    return {
        _fold(spell(number, lang=each)): str(number) for number in range(21) for each in {"en", lang} & {"en", "de"}
    }
