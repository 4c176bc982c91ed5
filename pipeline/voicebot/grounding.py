"""Checks a model's sentence against the text that it should come from."""

import re
from collections.abc import Sequence

from ..language import language_of
from ..language.speakable import speakable
from ..language.words import keywords, plain
from .fitting import tells_a_time

# A rewording may bring so many keywords of its own, as long as none is a number, a name or a "not".
OWN_WORDS = 1


def makes_up(sentence: str, sources: Sequence[str], names: str, lang: str) -> bool:
    """It has a number, a time or a name, and no one source has all of its words. `names` may be used freely.

    A date from one fact and a subject from another make a new fact.
    """
    if not (_particulars(sentence, lang) - _spoken(names, lang) or tells_a_time(sentence, lang)):
        return False
    said = _spoken(sentence, lang) - {*keywords([*language_of(lang).keywords.assent], lang)}
    return not any(said <= _spoken(source, lang) for source in sources)


def keeps_meaning(reworded: str, original: str, lang: str, every_word: bool) -> bool:
    """As far as words can tell: the same numbers, names, negation and question, and half of all else, in order.

    `every_word` is for a model that cannot be trusted with a synonym.
    """
    after, before = _in_order(reworded, lang), _in_order(original, lang)
    new, old, known = set(after), set(before), language_of(lang).keywords
    return (
        (old <= new and len(new - old) <= OWN_WORDS if every_word else _particulars(original, lang) <= new)
        and _particulars(reworded, lang) | (new & {*keywords([*known.outcomes], lang)}) <= old
        and new.isdisjoint(known.negations) == old.isdisjoint(known.negations)
        and ("?" in reworded) == ("?" in original)
        and 2 * len(new & old) >= max(len(new), len(old), 1)
        # "3 passed and 5 failed" has the words of "5 passed and 3 failed".
        and [word for word in after if word in old] == [word for word in before if word in new]
    )


def _in_order(text: str, lang: str) -> list[str]:
    # As spoken, so that "40" and "forty" are one word.
    return keywords(plain(" ".join(word.spoken for word in speakable(text, lang)), lang), lang)


def _spoken(text: str, lang: str) -> set[str]:
    return set(_in_order(text, lang))


def _particulars(text: str, lang: str) -> set[str]:
    numbers = re.findall(r"\S*\d\S*", text)
    # In some languages every noun has a capital.
    names = re.findall(r"(?<=[^.!?:\s] )[A-Z]\w+", text) if lang == "en" else []
    large = language_of(lang).keywords.number
    spelled = {word for word in _spoken(text, lang) if word.isdecimal() or re.search(large, word)}
    return spelled | _spoken(" ".join([*numbers, *names]), lang)
