"""Groups words into phrases: what is synthesised in one piece, and what a paused say goes back to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..language.speakable import Word

# The wait for a phrase's first sound grows with its length, so the first one is cut sooner.
FIRST_PHRASE_CHARS = 55
PHRASE_CHARS = 130
# Cutting where there is no comma sounds worse, so it takes this much more length.
UNPUNCTUATED_FACTOR = 1.5
MAX_PHRASE_CHARS = 220
# Added to the short silence that the synthesiser leaves.
SENTENCE_GAP_S = 0.16
CLAUSE_GAP_S = 0.04

_SENTENCE_END = re.compile(r"(?<!^[A-Z])[.!?…。！？।]['’]?$")
_CLAUSE_END = re.compile(r"[,;:，、；：]$")


@dataclass(frozen=True)
class Phrase:
    words: Sequence[Word]
    gap_s: float


def phrases(words: Sequence[Word]) -> list[Phrase]:
    result: list[Phrase] = []
    sentence: list[Word] = []
    for word in words:
        sentence.append(word)
        if word.ends_line or _SENTENCE_END.search(word.spoken):
            while sentence:
                count = _cut(sentence, PHRASE_CHARS if result else FIRST_PHRASE_CHARS)
                result.append(Phrase(sentence[:count], CLAUSE_GAP_S if sentence[count:] else SENTENCE_GAP_S))
                sentence = sentence[count:]
    return result


def _cut(sentence: Sequence[Word], wanted_chars: int) -> int:
    """How many words make the next phrase."""
    commas: list[int] = []
    joins: list[int] = []
    chars = 0
    for index, word in enumerate(sentence):
        if index >= 4 and len(sentence) - index >= 3 and word.joins:
            joins.append(index)
        chars += len(word.spoken) + 1
        if chars > wanted_chars and commas:
            return commas[-1]
        if chars > wanted_chars * UNPUNCTUATED_FACTOR and joins:
            return joins[-1]
        if chars > MAX_PHRASE_CHARS:
            return index
        if index >= 1 and len(sentence) - index > 2 and _CLAUSE_END.search(word.spoken):
            commas.append(index + 1)
    return len(sentence)
