"""Finds the terms that a transcript has in another spelling, by their sound. The less sure the model was of its own
spelling, the further off the sound may be.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ...language import LANGUAGES
from ...language.ordinary import ORDINARY, has_own, is_ordinary, rank_of
from ...language.terms import Found, Term, decides, in_place_of, letters, may_join, parts, spans
from .. import espeak

# A sound is written as its kind and then itself, so a like sound costs one edit and any other two. Faint ones have
# only a kind.
_KINDS = {
    "V": ("iɪᵻɨyʏ", "eɛø", "aæ", "ɑʌ", "oɔɒœ", "uʊ"),
    "P": ("p", "b"),
    "T": ("t", "dɾ"),
    "K": ("kx", "ɡg"),
    "F": ("f", "v", "θð"),
    "S": ("s", "z", "ʃç", "ʒ"),
    "N": ("m", "n", "ŋ"),
    "L": ("l",),
}
_CODES = {sound: f"{kind}{alike[0]}" for kind, groups in _KINDS.items() for alike in groups for sound in alike} | {
    "ə": "V",
    "ɐ": "V",
    "ɚ": "Vr",
    "ɜ": "Vr",
    "ɹ": "r",
    "r": "r",
    "ʁ": "r",
    "w": "w",
    "j": "j",
    "h": "h",
}
# Terms are mostly English, whatever the call's language. In British English "-er" sounds like "-a", for which the model
# often writes it. The default voices use it too, and each change of eSpeak's voice leaks memory.
_ENGLISH = "en"
MAX_WORDS = 4
STEP_TERMS = 50
# An ordinary word with so little doubt stands as it is, unless the model takes it for a name.
SURE_BELOW = 0.03
# A shorter code, about three sounds, is near too many words.
LEAST_CODE = 5
# The log odds that some words are a term, fitted on a list that the benchmark does not use. They fall with the share of
# the sounds and of the letters that differ, and rise with the logarithms of the doubt and of the rarest word's rank.
BASE, PER_SOUNDS, PER_LETTERS, PER_DOUBT, PER_RANK = 3.8, -19.0, -6.0, 1.4, 0.54
LEAST_DOUBT, MOST_DOUBT, LEAST_RANK = 0.05, 3.0, 100
FOREIGN_RANK = 300
# Any run of words has some doubt in it, and a chance likeness to some term.
SEVERAL_WORDS = -1.4
# A wrong term in place of an ordinary word may change an order, and nobody has asked for an unlisted one.
NO_NAME, UNLISTED = -2.5, -2.7


@lru_cache(maxsize=32768)
def _code(word: str, voice: str) -> str:
    return "".join(_CODES.get(sound, "") for sentence in espeak.sentences_of(word, voice) for sound in sentence)


class Sounds:
    def __init__(self, by_key: Mapping[str, Term], lang: str) -> None:
        self._by_key, self._lang = by_key, lang
        self._voice = lang if lang in LANGUAGES else _ENGLISH
        self._terms: dict[str, Term] = {}

    def learn(self) -> Iterator[None]:
        """Each term's sound, in steps. It counts only when whole, since another thread may be using it."""
        terms: dict[str, Term] = {}
        waiting = () if self._terms else dict.fromkeys(self._by_key.values())
        for count, term in enumerate(sorted(waiting, key=lambda term: not term.listed), 1):
            for said, voice in product(term.said, dict.fromkeys((self._voice, _ENGLISH))):
                if len(code := "".join(_code(word, voice) for word in said.split())) >= LEAST_CODE:
                    terms.setdefault(code, term)
            if count % STEP_TERMS == 0:
                yield
        self._terms = self._terms or terms

    def alike(self, words: Sequence[str], doubts: Sequence[float], spelled: Sequence[Found]) -> list[Found]:
        """`doubts` has the negative log probability of each word, and `spelled` those with a term's letters."""
        bare = [parts(word)[1] for word in words]
        free = {at for at, word in enumerate(bare) if not decides(word, self._lang)}
        rank = self._ranks(bare, spelled)
        names = {at for at in range(len(words)) if self._is_name(words, at, rank[at])}
        places = [
            range(start, end)
            for start in range(len(words))
            for end in spans(words, start)
            if end - start <= MAX_WORDS and free >= {*range(start, end)}
            if sum(doubts[start:end]) > SURE_BELOW or (end == start + 1 and start in names)
        ]
        if not (places and self._terms):
            return []
        codes, heard = [*self._terms], ["".join(_code(bare[at], self._voice) for at in place) for place in places]
        distances = np.asarray(cdist(heard, codes, scorer=Levenshtein.normalized_distance), np.float32)
        guesses: list[tuple[float, range, Term, bool]] = []
        for place, row in zip(places, distances, strict=True):
            term, within = self._terms[codes[int(row.argmin())]], slice(place.start, place.stop)
            odds = _odds(bare[within], term, row.min(), sum(doubts[within]), max(rank[within]))
            guesses.append((odds + NO_NAME * names.isdisjoint(place), place, term, row.min() == 0))
        found: list[Found] = []
        for odds, place, term, sounds_the_same in sorted(guesses, key=lambda guess: -guess[0]):
            if odds > 0 and free >= {*place} and all(_gives_way(each, place, term) for each in spelled):
                if self._may_be([bare[at] for at in place], term, sounds_the_same):
                    found.append(in_place_of(words, place.start, place.stop, term))
                free -= {*place}
        return found

    def _may_be(self, heard: Sequence[str], term: Term, sounds_the_same: bool) -> bool:
        """Not if it has a term's very letters, which have had their chance, or this one's and more: "undeploy"."""
        key = letters("".join(heard))
        if key in self._by_key or (letters(term.spelling) in key and not sounds_the_same):
            return False
        if letters(term.spelling).endswith(key) and is_ordinary(key, self._lang):
            # What it adds in front may turn the meaning round: "sync" and "async".
            return False
        return len(heard) == 1 or term.listed or may_join(heard, term, self._lang)

    def _ranks(self, words: Sequence[str], spelled: Sequence[Found]) -> list[int]:
        """A term is not rare, and nor is any word in a sentence of mostly rare ones, which is in another language."""
        found = [rank_of(word, self._lang) for word in words]
        is_foreign = not has_own(self._lang) or found.count(ORDINARY) > max(MAX_WORDS - 1, len(words) / 2)
        known = {at for each in spelled for at in range(each.start, each.end)}
        return [min(rank, FOREIGN_RANK) if is_foreign or at in known else rank for at, rank in enumerate(found)]

    def _is_name(self, words: Sequence[str], at: int, rank: int) -> bool:
        """The model's spelling of one is often a guess, however sure. It gives an ordinary word a capital then."""
        in_mid_sentence = at > 0 and not words[at - 1].endswith((".", "?", "!"))
        return rank == ORDINARY or (
            self._lang == "en" and in_mid_sentence and bool(re.match(r"[A-Z](?!'|$)", words[at]))
        )


def _odds(heard: Sequence[str], term: Term, by_sound: float, doubt: float, rank: int) -> float:
    by_letters = min(Levenshtein.normalized_distance(letters("".join(heard)), letters(said)) for said in term.said)
    likeness = PER_SOUNDS * by_sound + PER_LETTERS * by_letters
    need = PER_DOUBT * math.log(LEAST_DOUBT + min(doubt, MOST_DOUBT)) + PER_RANK * math.log(LEAST_RANK + rank)
    return BASE + likeness + need + SEVERAL_WORDS * (len(heard) > 1) + UNLISTED * (not term.listed)


def _gives_way(spelled: Found, place: range, term: Term) -> bool:
    """Only as a part of another term, as "SQL" does in "Poster SQL"."""
    if spelled.end <= place.start or place.stop <= spelled.start:
        return True
    is_part = place.start <= spelled.start and spelled.end <= place.stop and spelled.end - spelled.start < len(place)
    return is_part and term.spelling not in spelled.text
