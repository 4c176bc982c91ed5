"""Finds, among the sentences of a context, those that bear on what was said."""

import re
import time
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..meaning.telling import telling_words
from ..meaning.words import plain
from .about import ABOUT, SAME_QUESTION
from .sentences import Sentences

# Of cosines. Unrelated sentences stay under the first; the runner-up counts if it is within the second.
RELEVANT, CLOSE_SECOND = 0.2, 0.1
# For a shared word. The embedder knows English only, and no project's jargon.
WORD_CREDIT = 0.06
# More than the longest context can have.
MAX_CACHED_FACTS = 8192
STEP_S = 0.05


def facts_in(text: str) -> list[str]:
    sentences = Sentences()
    lines = re.sub(r"(?m)^[ \t]*(?:[-*•#]+|\d+[.)])[ \t]+", "", text)
    return [*sentences.add(lines), *sentences.finish()]


class Facts:
    """Its steps run on threads, and one that was given up may still be running. So it keeps nothing but a cache."""

    def __init__(self, embed: Callable[[str], NDArray[np.float32]]) -> None:
        @lru_cache(MAX_CACHED_FACTS)
        def learned(text: str, lang: str) -> tuple[NDArray[np.float32], set[str]]:
            return embed(text), telling_words(plain(text, lang))

        self._learned = learned

    def learn(self, context: str, lang: str) -> Iterator[None]:
        """In steps, so that `bearing_on` finds little left to do."""
        step_ends = time.monotonic() + STEP_S
        for fact in (*facts_in(context), *ABOUT):
            self._learned(fact, lang)
            if time.monotonic() > step_ends:
                yield
                step_ends = time.monotonic() + STEP_S

    def about_itself(self, text: str, lang: str) -> str | None:
        nearness = {known: float(self._learned(known, lang)[0] @ self._learned(text, lang)[0]) for known in ABOUT}
        nearest = max(nearness, key=nearness.__getitem__)
        return ABOUT[nearest] if nearness[nearest] >= SAME_QUESTION else None

    def bearing_on(self, text: str, context: str, lang: str) -> list[str]:
        """One or two, the best first, or none."""

        def score(fact: str) -> float:
            (meaning, words), (asked, asked_words) = self._learned(fact, lang), self._learned(text, lang)
            return float(meaning @ asked) + WORD_CREDIT * min(len(words & asked_words), 3)

        scores = {fact: score(fact) for fact in facts_in(context)}
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
        return [fact for fact in best if scores[fact] >= max(RELEVANT, scores[best[0]] - CLOSE_SECOND)]
