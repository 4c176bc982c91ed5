"""Which tokens lead the search towards a vocabulary's terms, and by how much. Scores are natural logarithms.

It is a prefix tree of the terms' letters, not of their tokens, so any way to cut or space a term follows it. A bonus
grows with each letter, and is taken back unless a word ends where the term does.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...language.ordinary import COMMON, is_ordinary
from ...language.terms import Term, decides, letters

WORD_START = "▁"
# With more, ordinary words begin to turn into terms.
PER_LETTER, MOST = 1.25, 9.0
# Shares of that. The model needs no help with a common word, and would write it for others.
OF_UNLISTED, OF_COMMON_WORD = 0.5, 0.24
LEAST_INSIDE = 4

Ids = NDArray[np.intp]


class Tokens:
    """The model's own."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.letters = ["" if text.startswith("<") else letters(text) for text in texts]
        self.by_letters: defaultdict[str, list[int]] = defaultdict(list)
        for token, key in enumerate(self.letters):
            self.by_letters[key].append(token)
        self.longest = max(map(len, self.letters))
        by_text: defaultdict[str, list[int]] = defaultdict(list)
        for token, text in enumerate(texts):
            by_text[text.lower()].append(token)
        self.twins = [by_text[text.lower()] for text in texts]
        """For each token, those that differ from it only in case."""

    def starts_word(self, token: int) -> bool:
        return self.texts[token].startswith(WORD_START)


@dataclass(frozen=True)
class Place:
    """Where a hypothesis stands."""

    prefix: str | None = ""
    """The letters of a term so far. Empty between words, and None inside any other word."""
    word: str = ""
    """The letters of its last word so far."""
    kept: float = 0.0
    """For the terms before."""
    pending: float = 0.0


class Bias:
    def __init__(self, tokens: Tokens, terms: Mapping[str, Term], lang: str) -> None:
        self.tokens, self._lang = tokens, lang
        self._whole: dict[str, float] = {}
        self._begun: dict[str, float] = {}
        self._next: defaultdict[str, set[str]] = defaultdict(set)
        for key, term in terms.items():
            share = 1.0 if term.listed else OF_UNLISTED
            share *= OF_COMMON_WORD if is_ordinary(key, lang, COMMON) else 1.0
            for length in range(1, len(key) + 1):
                self._whole[key] = share * min(PER_LETTER * length, MOST)
                self._begun[key[:length]] = max(self._begun.get(key[:length], 0.0), self._whole[key])
                self._next[key[: length - 1]].add(key[:length])
        self._offers = {"": self._as_offers(self._going_on(""))}
        self._at_a_word = self._as_offers(each for each in self._going_on("") if tokens.starts_word(each[0]))

    def offers(self, place: Place) -> tuple[Ids, NDArray[np.float32]]:
        """The tokens that go on with a term or begin one, each with about what it would gain."""
        if place.prefix is None:
            return self._at_a_word
        if place.prefix not in self._offers:
            self._offers[place.prefix] = self._as_offers(self._going_on(place.prefix))
        (tokens, gains), (more, their_gains) = self._offers[place.prefix], self._at_a_word
        return (np.append(tokens, more), np.append(gains, their_gains)) if place.prefix else (tokens, gains)

    @staticmethod
    def _as_offers(gains: Iterable[tuple[int, float]]) -> tuple[Ids, NDArray[np.float32]]:
        by_token = dict(gains)
        return np.array([*by_token], np.intp), np.array([*by_token.values()], np.float32)

    def after(self, place: Place, token: int) -> Place:
        key, starts_word = self.tokens.letters[token], self.tokens.starts_word(token)
        word = key if starts_word or not key else place.word + key
        # "Nomad" must not lead to "no mad".
        may_go_on = place.prefix in self._next and not (starts_word and decides(place.word, self._lang))
        if place.prefix and may_go_on and place.prefix + key in self._begun:
            return Place(place.prefix + key, word, place.kept, self._begun[place.prefix + key])
        kept = self.at_end(place) if starts_word or not key else place.kept
        if (starts_word or place.prefix == "") and key in self._begun:
            return Place(key, word, kept, self._begun[key])
        return Place("" if starts_word and not key else None, word, kept)

    def at_end(self, place: Place) -> float:
        """A longer word with a term in it gains as much, or "uninstall" would be split for the sake of "install"."""
        word = place.word
        inside = [word[cut:] for cut in range(1, len(word) - LEAST_INSIDE + 1)]
        inside += [word[:cut] for cut in range(LEAST_INSIDE, len(word))] if is_ordinary(word, self._lang) else []
        return place.kept + max(self._whole.get(key or "", 0.0) for key in (place.prefix, *inside))

    def _going_on(self, prefix: str) -> Iterator[tuple[int, float]]:
        longer = [prefix]
        for _ in range(self.tokens.longest):
            longer = [each for shorter in longer for each in self._next.get(shorter, ())]
            for each in longer:
                gain = self._begun[each] - self._begun.get(prefix, 0.0)
                yield from ((token, gain) for token in self.tokens.by_letters.get(each[len(prefix) :], ()))
