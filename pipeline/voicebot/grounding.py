"""Checks a model's sentence against the text that it should come from."""

import re
from collections.abc import Sequence

from ..language.keywords import telling_in_order, telling_words
from ..language.speakable import speakable
from ..language.words import plain, word_set
from .fitting import tells_a_time

_NEGATIONS = word_set("not no never none nothing nicht kein keine nie nichts")
_ASSENT = telling_words(plain("yes sure great indeed ja genau", "de"))
# A rewording may keep one of these, but never bring one.
_OUTCOMES = telling_words(
    plain(
        "pass passed fail succeed succeeded works broken green red delete keep kept start stop stopped enable disable "
        "add added remove up down before after bestanden fehlgeschlagen erfolgreich löschen gelöscht behalten",
        "de",
    )
)
# Those up to twenty are digits by then.
_NUMBER_WORD = re.compile(r"^(?:thir|for|fif|six|seven|eigh|nine)ty$|^hundr|^thousand|illion|[zs]ig$|hundert|tausend")
# A rewording may bring so many telling words of its own, as long as none is a number, a name or a "not".
OWN_WORDS = 1


def makes_up(sentence: str, sources: Sequence[str], names: str, lang: str) -> bool:
    """It has a number, a time or a name, and no one source has all of its words. `names` may be used freely.

    A date from one fact and a subject from another make a new fact.
    """
    if not (_particulars(sentence, lang) - _telling(names, lang) or tells_a_time(sentence, lang)):
        return False
    said = _telling(sentence, lang) - _ASSENT
    return not any(said <= _telling(source, lang) for source in sources)


def keeps_meaning(reworded: str, original: str, lang: str, every_word: bool) -> bool:
    """As far as words can tell: the same numbers, names, negation and question, and half of all else, in order.

    `every_word` is for a model that cannot be trusted with a synonym.
    """
    after, before = _in_order(reworded, lang), _in_order(original, lang)
    new, old = set(after), set(before)
    return (
        (old <= new and len(new - old) <= OWN_WORDS if every_word else _particulars(original, lang) <= new)
        and _particulars(reworded, lang) | (new & _OUTCOMES) <= old
        and new.isdisjoint(_NEGATIONS) == old.isdisjoint(_NEGATIONS)
        and ("?" in reworded) == ("?" in original)
        and 2 * len(new & old) >= max(len(new), len(old), 1)
        # "3 passed and 5 failed" has the words of "5 passed and 3 failed".
        and [word for word in after if word in old] == [word for word in before if word in new]
    )


def _in_order(text: str, lang: str) -> list[str]:
    # As spoken, so that "40" and "forty" are one word.
    return telling_in_order(plain(" ".join(word.spoken for word in speakable(text, lang)), lang))


def _telling(text: str, lang: str) -> set[str]:
    return set(_in_order(text, lang))


def _particulars(text: str, lang: str) -> set[str]:
    numbers = re.findall(r"\S*\d\S*", text)
    # In German every noun has a capital.
    names = re.findall(r"(?<=[^.!?:\s] )[A-Z]\w+", text) if lang == "en" else []
    spelled = {word for word in _telling(text, lang) if word.isdecimal() or _NUMBER_WORD.search(word)}
    return spelled | _telling(" ".join([*numbers, *names]), lang)
