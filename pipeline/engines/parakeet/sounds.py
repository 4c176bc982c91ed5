"""Finds the terms that a transcript has in another spelling, by their sound. The less sure the model was of its own
spelling, the further off the sound may be.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ...language import LANGUAGES
from ...language.ordinary import has_own, is_ordinary
from ...language.terms import Found, Term, decides, in_place_of, letters, may_join, parts, spans
from .. import espeak
from .bias import weight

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
# Terms are mostly English, whatever the call's language.
_ENGLISH = ("en-us", "en")
MAX_WORDS = 4
STEP_TERMS = 50
# Words with so little doubt stand as they are.
SURE_BELOW = 0.03
# A shorter code, about four sounds, is near too many words.
LEAST_CODE = 8
# The share of a code that may differ: at the least doubt, for each unit of it, and at most. The model's spelling of a
# rare word is often a guess, however sure. It writes an ordinary word that it takes for a name with a capital.
RARE, NAME, ORDINARY = (0.15, 0.5, 0.36), (0.12, 0.6, 0.25), (0.04, 0.3, 0.23)
# Any run of words has some doubt in it, and a chance likeness to some term.
SEVERAL_WORDS = 0.9


@lru_cache(maxsize=32768)
def _code(word: str, voice: str) -> str:
    return "".join(_CODES.get(sound, "") for sentence in espeak.sentences_of(word, voice) for sound in sentence)


class Sounds:
    def __init__(self, by_key: Mapping[str, Term], lang: str) -> None:
        self._by_key, self._lang = by_key, lang
        self._voice = lang if lang in LANGUAGES and lang != "en" else _ENGLISH[0]
        self._terms: dict[str, Term] = {}

    def learn(self) -> Iterator[None]:
        """Each term's sound, in steps. It counts only when whole, since another thread may be using it."""
        terms: dict[str, Term] = {}
        waiting = () if self._terms else dict.fromkeys(self._by_key.values())
        for count, term in enumerate(sorted(waiting, key=lambda term: not term.listed), 1):
            for said, voice in product(term.said, {self._voice, *_ENGLISH}):
                if len(code := "".join(_code(word, voice) for word in said.split())) >= LEAST_CODE:
                    terms.setdefault(code, term)
            if count % STEP_TERMS == 0:
                yield
        self._terms = self._terms or terms

    def alike(self, words: Sequence[str], doubts: Sequence[float], spelled: Sequence[Found]) -> list[Found]:
        """`doubts` has the negative log probability of each word, and `spelled` those with a term's letters."""
        bare = [parts(word)[1] for word in words]
        free = {at for at, word in enumerate(bare) if not decides(word, self._lang)}
        places = [
            range(start, end)
            for start in range(len(words))
            for end in spans(words, start)
            if end - start <= MAX_WORDS and free >= {*range(start, end)} and sum(doubts[start:end]) > SURE_BELOW
        ]
        if not (places and self._terms):
            return []
        codes, heard = [*self._terms], ["".join(_code(bare[at], self._voice) for at in place) for place in places]
        distances = np.asarray(cdist(heard, codes, scorer=Levenshtein.normalized_distance), np.float32)
        nearest = [(float(row.min()), at, codes[int(row.argmin())]) for at, row in enumerate(distances)]
        rare = self._rare(bare) - {at for each in spelled for at in range(each.start, each.end)}
        found: list[Found] = []
        for distance, index, code in sorted(nearest):
            place, term = places[index], self._terms[code]
            least, slope, most = RARE if rare & {*place} else NAME if self._has_name(words, place) else ORDINARY
            allowed = weight(term) * min(most, least + slope * sum(doubts[at] for at in place))
            allowed *= SEVERAL_WORDS if len(place) > 1 else 1.0
            if free >= {*place} and distance <= allowed and all(_gives_way(each, place, term) for each in spelled):
                if self._may_be([bare[at] for at in place], term):
                    found.append(in_place_of(words, place.start, place.stop, term))
                free -= {*place}
        return found

    def _may_be(self, heard: Sequence[str], term: Term) -> bool:
        """Not if it has a term's very letters, which have had their chance, or this one's and more: "undeploy"."""
        key = letters("".join(heard))
        if key in self._by_key or letters(term.spelling) in key:
            return False
        return len(heard) == 1 or term.listed or may_join(heard, term, self._lang)

    def _rare(self, words: Sequence[str]) -> set[int]:
        """None in a sentence of mostly such words, which is in another language."""
        rare = {at for at, word in enumerate(words) if has_own(self._lang) and not is_ordinary(word, self._lang)}
        return set() if len(rare) > max(MAX_WORDS - 1, len(words) / 2) else rare

    def _has_name(self, words: Sequence[str], place: range) -> bool:
        in_mid_sentence = (at for at in place if at and not words[at - 1].endswith((".", "?", "!")))
        return self._lang == "en" and any(re.match(r"[A-Z](?!'|$)", words[at]) for at in in_mid_sentence)


def _gives_way(spelled: Found, place: range, term: Term) -> bool:
    """Only as a part of another term, as "SQL" does in "Poster SQL"."""
    if spelled.end <= place.start or place.stop <= spelled.start:
        return True
    is_part = place.start <= spelled.start and spelled.end <= place.stop and spelled.end - spelled.start < len(place)
    return is_part and term.spelling not in spelled.text
