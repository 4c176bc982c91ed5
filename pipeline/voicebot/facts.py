"""Finds, among the sentences of a context, those that bear on what was said."""

import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ..meaning.telling import telling_words
from ..meaning.words import plain
from .sentences import Sentences

# Of cosines. Unrelated sentences stay under the first; the runner-up counts if it is within the second.
RELEVANT, CLOSE_SECOND = 0.2, 0.1
# For a shared word. The embedder knows English only, and no project's jargon.
WORD_CREDIT = 0.06


def facts_in(text: str) -> list[str]:
    sentences = Sentences()
    lines = re.sub(r"(?m)^[ \t]*(?:[-*•#]+|\d+[.)])[ \t]+", "", text)
    return [*sentences.add(lines), *sentences.finish()]


class Facts:
    def __init__(self, embed: Callable[[str], NDArray[np.float32]], lang: str) -> None:
        self._embed = embed
        self._lang = lang
        self._learned: dict[str, tuple[NDArray[np.float32], set[str]]] = {}

    def learn(self, text: str) -> Iterator[None]:
        """In steps. What it does not have is forgotten."""
        facts = facts_in(text)
        learned = self._learned = {fact: self._learned[fact] for fact in facts if fact in self._learned}
        for fact in facts:
            if fact not in learned:
                learned[fact] = self._embed(fact), telling_words(plain(fact, self._lang))
                yield

    def bearing_on(self, text: str) -> list[str]:
        """One or two, the best first, or none."""
        if not self._learned:
            return []
        vector, words = self._embed(text), telling_words(plain(text, self._lang))
        scores = {
            fact: float(meaning @ vector) + WORD_CREDIT * min(len(words & own), 3)
            for fact, (meaning, own) in list(self._learned.items())
        }
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
        return [fact for fact in best if scores[fact] >= max(RELEVANT, scores[best[0]] - CLOSE_SECOND)]
