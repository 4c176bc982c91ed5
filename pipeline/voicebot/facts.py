"""Finds, among the sentences that the voicebot was given, those that bear on what was said."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..language.keywords import telling_words
from ..language.words import plain
from .sentences import Sentences

# For a shared word. The embedder knows English only, and no project's jargon.
WORD_CREDIT = 0.06
# More than the longest context can have.
MAX_CACHED_FACTS = 8192
STEP_S = 0.05

_REFERS_BACK = re.compile(r"(?:It|Its|He|His|She|Her|They|Their|That|Er|Sie|Es)\b")


def facts_in(text: str) -> list[str]:
    sentences = Sentences()
    lines = re.sub(r"(?m)^[ \t]*(?:[-*•#]+|\d+[.)])[ \t]+", "", text)
    return [*sentences.add(lines), *sentences.finish()]


def whole_facts_in(text: str) -> list[str]:
    """A sentence that starts with "It" or "She" comes with the last one before it that does not."""
    facts: list[str] = []
    subject = ""
    for sentence in facts_in(text):
        if subject and _REFERS_BACK.match(sentence):
            facts.append(f"{subject} {sentence}")
        else:
            facts.append(sentence)
            subject = sentence if sentence[-1] in ".!?" else f"{sentence.rstrip(':')}:"
    return facts


class Facts:
    """Its steps run on threads, and one that was given up may still be running. So it keeps nothing but a cache."""

    def __init__(self, embed: Callable[[str], NDArray[np.float32]]) -> None:
        @lru_cache(MAX_CACHED_FACTS)
        def learned(text: str, lang: str) -> tuple[NDArray[np.float32], set[str]]:
            return embed(text), telling_words(plain(text, lang))

        self._learned = learned

    def learn(self, texts: Iterable[str], lang: str) -> Iterator[None]:
        """In steps, so that a question finds little left to do."""
        step_ends = time.monotonic() + STEP_S
        for text in texts:
            self._learned(text, lang)
            if time.monotonic() > step_ends:
                yield
                step_ends = time.monotonic() + STEP_S

    def cosine(self, one: str, other: str, lang: str) -> float:
        return float(self._learned(one, lang)[0] @ self._learned(other, lang)[0])

    def ranked(self, text: str, facts: Iterable[str], lang: str) -> dict[str, float]:
        """Each with its nearness to the text, the nearest first."""

        def nearness(fact: str) -> float:
            shared = self._learned(fact, lang)[1] & self._learned(text, lang)[1]
            return self.cosine(fact, text, lang) + WORD_CREDIT * min(len(shared), 3)

        return dict(sorted(((fact, nearness(fact)) for fact in facts), key=lambda pair: -pair[1]))
