"""A vocabulary's terms: how each may be said, and its own spelling for the words that were heard.

A term must never change what was meant. So it has nothing to do with answers, negations and commands, and it takes the
place of ordinary words only if they are how it is said.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from . import language_of
from .answers import choice_in
from .intents import Intent, intent_of
from .ordinary import EVERYDAY, is_ordinary
from .schema import fold
from .words import plain

# A spelled-out abbreviation takes a word for each letter.
MAX_WORDS = 6
SHORT_WORD = 4
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-zA-Z])(?=\d)")
_PY = re.compile(r"(?i)\bpy|py\b")
_OPENING, _CLOSING = "\"'“„«¿¡(", ".,;:!?…\"'”“»)"


@dataclass(frozen=True)
class Term:
    spelling: str
    listed: bool
    """Somebody asked for it."""
    said: tuple[str, ...]
    """Each way to say it, as plain words."""
    meant_by: frozenset[str]
    """The letters of those that are not just its spelling, and that nobody says by chance."""


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    text: str
    """In place of those words."""


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text.replace("+", "plus").replace("#", "sharp"))))


@lru_cache(maxsize=16384)
def decides(text: str, lang: str) -> bool:
    """It is an answer, a "not" or a command to the voice."""
    known, words = language_of(lang), plain(text, lang)
    return (
        re.fullmatch("|".join((*vars(known.consent).values(), r"\w+n't|cannot")), " ".join(words)) is not None
        or " ".join(words) in known.answers.negations | known.keywords.negations
        or choice_in(words, "", (), lang) is not None
        or intent_of(text, lang) not in (Intent.TURN, Intent.NOTHING)
    )


@lru_cache(maxsize=8192)
def term_of(entry: str, lang: str, listed: bool = True) -> Term:
    spelling, *given = entry.split(" = ")
    signs = language_of(lang).terms.signs

    def with_signs(names: Mapping[str, str]) -> str:
        parts = "".join(f" {names.get(char, '')} " if char in signs else char for char in _HUMP.sub(" ", spelling))
        # eSpeak spells a long word in capitals out, where people read it.
        return " ".join(part.lower() if len(part) > SHORT_WORD else part for part in parts.split())

    def is_harmless(form: str) -> bool:
        return len(letters(form)) > 1 and not any(decides(each, lang) for each in (form, letters(form), *form.split()))

    needed = {sign: name for sign, name in signs.items() if sign in "+#" or spelling.startswith(sign)}
    written = [*map(with_signs, (needed | {".": signs["."]}, needed, signs))]
    said = [*given, *written, *(_PY.sub(" pie ", each).strip() for each in written)]
    # A number keeps its own dots: 1.5 is not 15.
    if not (is_harmless(with_signs(needed)) and (given or any(map(str.isalpha, spelling)))):
        said = []
    said = [each for each in dict.fromkeys(said) if is_harmless(each) and not letters(each).isdigit()]
    return Term(spelling, listed, (*said,), frozenset(map(letters, said)) - {letters(with_signs({}))})


@lru_cache(maxsize=32)
def by_key(entries: tuple[str, ...], lang: str, listed: bool = True) -> Mapping[str, Term]:
    """By the letters of each way to say it. Of two with the same, the first counts."""
    terms = (term_of(entry, lang, listed) for entry in reversed(entries))
    return {letters(said): term for term in terms for said in term.said}


def parts(word: str) -> tuple[str, str, str]:
    """What opens it, the word itself, and its ending with any punctuation."""
    start = len(word) - len(word.lstrip(_OPENING))
    bare = word[start:].rstrip(_CLOSING).removesuffix("'s").removesuffix("’s")
    return word[:start], bare, word[start + len(bare) :]


def spans(words: Sequence[str], start: int) -> Iterator[int]:
    """Where a term that starts there may end. None goes on past punctuation, but for the dots of initials."""
    for end in range(start + 1, min(start + MAX_WORDS, len(words)) + 1):
        yield end
        _, word, ending = parts(words[end - 1])
        if ending and not (ending == "." and len(word) == 1):
            return


def in_place_of(words: Sequence[str], start: int, end: int, term: Term) -> Found:
    return Found(start, end, parts(words[start])[0] + term.spelling + parts(words[end - 1])[2])


def may_join(heard: Sequence[str], term: Term, lang: str) -> bool:
    """Whether several words may be this one term: "read me the log" is about no README."""
    little = language_of(lang).keywords.little
    has_little = any(fold(word) in little and not (term.listed and word.isupper()) for word in heard)
    all_ordinary = all(is_ordinary(word, lang) and (len(word) > 1 or fold(word) in little) for word in heard)
    return not (all_ordinary and has_little) if term.listed else not (all_ordinary or has_little)


def _written(heard: Sequence[str], term: Term, lang: str) -> bool:
    """Whether words with its letters are to be written as the term."""
    if any(decides(word, lang) for word in heard):
        return False
    if letters("".join(heard)) in term.meant_by:
        return True
    if len(heard) > 1:
        as_it_is_said = term.listed and " ".join(heard).lower() in map(str.lower, term.said)
        return as_it_is_said or may_join(heard, term, lang)
    if not is_ordinary(word := heard[0], lang):
        return True
    # Only the recogniser can tell "go" from "Go", and a sentence keeps its capital.
    has_its_capitals = term.spelling.lower() == word.lower() and not term.spelling.islower()
    return term.listed and has_its_capitals and not (word.islower() and is_ordinary(word, lang, EVERYDAY))


def spelled_alike(words: Sequence[str], terms: Mapping[str, Term], lang: str) -> Iterator[Found]:
    """The words that have a term's very letters, the longest match first."""
    bare, start = [parts(word)[1] for word in words], 0
    keys = [*map(letters, bare)]
    while start < len(words):
        for end in reversed([*spans(words, start)]):
            term = terms.get("".join(keys[start:end])) if keys[start] and keys[end - 1] else None
            if term and (bare[start:end] == [term.spelling] or _written(bare[start:end], term, lang)):
                yield in_place_of(words, start, end, term)
                start = end
                break
        else:
            start += 1
