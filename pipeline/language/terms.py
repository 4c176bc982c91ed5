"""A vocabulary's terms: how each may be said, and its own spelling for the words that were heard."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from . import language_of
from .intents import Intent, intent_of
from .schema import fold

# A spelled-out abbreviation takes a word for each letter.
MAX_WORDS = 6
SHORT_WORD = 4
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-zA-Z])(?=\d)")
_PY = re.compile(r"(?i)\bpy|py\b")
_PARTS = re.compile(r"([\"'“„«¿¡(]*)(.*?)((?:['’]s)?[.,;:!?…\"'”“»)]*)", re.DOTALL)


@dataclass(frozen=True)
class Term:
    spelling: str
    said: tuple[str, ...]
    """Each way to say it, as plain words."""
    keys: frozenset[str]
    """The letters of those."""


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    text: str
    """In place of those words."""


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text.replace("+", "plus").replace("#", "sharp"))))


def decides(text: str, lang: str) -> bool:
    """It is an answer, a "not" or a command to the voice. A vocabulary must neither make one nor take one away."""
    known, folded = language_of(lang), " ".join(re.findall(r"[\w']+", fold(text)))
    answers = "|".join((known.answers.yes, known.answers.no, *vars(known.consent).values(), r"\w+n't"))
    return (
        folded in known.answers.negations
        or re.fullmatch(answers, folded) is not None
        or intent_of(text, lang) not in (Intent.TURN, Intent.NOTHING)
    )


@lru_cache(maxsize=8192)
def term_of(entry: str, lang: str) -> Term:
    spelling, *given = entry.split(" = ")
    signs = language_of(lang).terms.signs

    def with_signs(names: Mapping[str, str]) -> str:
        parts = "".join(f" {names.get(char, '')} " if char in signs else char for char in _HUMP.sub(" ", spelling))
        # eSpeak spells a long word in capitals out, where people read it.
        return " ".join(part.lower() if len(part) > 4 else part for part in parts.split())

    needed = {sign: name for sign, name in signs.items() if sign in "+#" or spelling.startswith(sign)}
    said = [*given, *map(with_signs, (needed | {".": signs["."]}, needed, signs))]
    said += [_PY.sub(" pie ", each).strip() for each in said[len(given) :]]
    said = [each for each in dict.fromkeys(said) if len(letters(each)) > 1 and not decides(each, lang)]
    if decides(spelling, lang):
        said = []
    return Term(spelling, (*said,), frozenset(map(letters, said)))


@lru_cache(maxsize=32)
def by_key(entries: tuple[str, ...], lang: str) -> Mapping[str, Term]:
    """Of two with the same letters, the first counts."""
    return {key: term for entry in reversed(entries) for term in [term_of(entry, lang)] for key in term.keys}


def parts(word: str) -> tuple[str, str, str]:
    """What opens it, the word itself, and its ending with any punctuation."""
    match = _PARTS.fullmatch(word)
    assert match
    return match[1], match[2], match[3]


def spans(words: Sequence[str], start: int) -> Iterator[int]:
    """Where a term that starts there may end. None goes on past punctuation, but for the dots of initials."""
    for end in range(start + 1, min(start + MAX_WORDS, len(words)) + 1):
        yield end
        _, word, ending = parts(words[end - 1])
        if ending and not (ending == "." and len(word) == 1):
            return


def in_place_of(words: Sequence[str], start: int, end: int, term: Term) -> Found:
    return Found(start, end, parts(words[start])[0] + term.spelling + parts(words[end - 1])[2])


def spelled_alike(words: Sequence[str], terms: Mapping[str, Term]) -> Iterator[Found]:
    """The words that have a term's very letters, the longest match first."""
    bare, start = [parts(word)[1] for word in words], 0
    keys = [*map(letters, bare)]
    while start < len(words):
        ends = [end for end in spans(words, start) if keys[end - 1] and "".join(keys[start:end]) in terms]
        if not (ends and keys[start]):
            start += 1
            continue
        end, term = ends[-1], terms["".join(keys[start : ends[-1]])]
        heard = " ".join(bare[start:end])
        # Only the recogniser can tell "go" from "Go", or "rest" from "REST".
        if heard.islower() and term.spelling in (heard.capitalize(), heard.upper()) and len(heard) <= SHORT_WORD:
            yield Found(start, end, " ".join(words[start:end]))
        else:
            yield in_place_of(words, start, end, term)
        start = end
