"""The words of a sentence that say what it is about."""

import re
from collections.abc import Sequence

from .words import word_set

_ASKING = word_set(
    "what what's when where where's which who who's why how how's is are was were do does did has have can will "
    "wann wo welche welcher welches wer warum wie ist sind hat haben hast kann wird gibt"
)
_UNTELLING = word_set(
    "a an the is are am be been being was were do does did has have had will would it its this that these there we "
    "you your our i me my of to in on at for so and hey ok okay well um uh please tell still yet already now right "
    "currently just again about exactly der die das den dem des ein eine einen ist sind war hat haben hast wird "
    "werden es wir du ich mir im am an zu für und also bitte sag mal denn noch schon jetzt gerade eigentlich"
)
DECISIVE = word_set("not no never when where who why how nicht kein keine wann wo wer warum wie")
"""These turn a question into another."""


def is_question(text: str, words: Sequence[str]) -> bool:
    return "?" in text or not _ASKING.isdisjoint(words[:2])


def telling_words(words: Sequence[str]) -> set[str]:
    return set(telling_in_order(words))


def telling_in_order(words: Sequence[str]) -> list[str]:
    """Without their endings."""
    spelled_out = re.sub(r"'(?:s|re|ve|ll|m|d)\b", "", " ".join(words).replace("n't", " not")).replace("which", "what")
    telling = [word for word in spelled_out.split() if word not in _UNTELLING]
    return [word if word in DECISIVE else re.sub(r"(?<=\w{3})(?:ing|ed|es|en|e|s)$", "", word) for word in telling]
