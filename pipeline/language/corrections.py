"""What a person has changed in a turn that was misheard, and which words are worth learning from that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from . import language_of
from .entries import MAX_SPELLING_CHARS, tidied
from .ordinary import COMMON, EVERYDAY, is_ordinary
from .terms import parts, term_of
from .words import has, plain

# On each side of a change, so that an agent can find the place.
CONTEXT_WORDS = 4
# A longer change is a new wording, and no name.
MAX_TERM_WORDS, MAX_HEARD_WORDS = 3, 5
# In a rewritten turn, nothing was merely misheard.
MAX_CHANGES = 8


@dataclass(frozen=True)
class _Change:
    heard: range
    meant: range


def _changes(heard: Sequence[str], meant: Sequence[str], apart: int) -> list[_Change]:
    """Those with no more than `apart` words between them are one."""
    changes: list[_Change] = []
    for edit in Levenshtein.opcodes(heard, meant):
        if edit.tag != "equal":
            old, new = edit.src_start, edit.dest_start
            if changes and old - changes[-1].heard.stop <= apart:
                last = changes.pop()
                old, new = last.heard.start, last.meant.start
            changes.append(_Change(range(old, edit.src_end), range(new, edit.dest_end)))
    return changes


def told(heard: str, meant: str, lang: str) -> str:
    """As the person would tell an agent."""
    old, new = heard.split(), meant.split()

    def quoted(words: Sequence[str], place: range) -> str:
        start, end = max(place.start - CONTEXT_WORDS, 0), place.stop + CONTEXT_WORDS
        return " ".join(["…"] * (start > 0) + [*words[start:end]] + ["…"] * (end < len(words)))

    line = language_of(lang).lines.correction
    changes = _changes(old, new, 2 * CONTEXT_WORDS)
    return "\n".join(line.format(meant=quoted(new, each.meant), heard=quoted(old, each.heard)) for each in changes)


def learned(heard: str, meant: str, lang: str) -> list[str]:
    """Not everyday words, numbers and answers: a pull towards those would spoil other turns."""
    written = meant.split()
    old, new = ([parts(word)[1] for word in words] for words in (heard.split(), written))
    changes, terms = _changes(old, new, 0), list[str]()

    def is_name(at: int) -> bool:
        return new[at][:1].isupper() and at > 0 and not written[at - 1].endswith((".", "?", "!"))

    def is_worth(at: int) -> bool:
        is_number = all(word.isdigit() or has(language_of(lang).keywords.number, word) for word in plain(new[at], lang))
        return not (is_number or (is_ordinary(new[at], lang, EVERYDAY) and not is_name(at)))

    for change in changes if len(changes) <= MAX_CHANGES else ():
        is_misheard = 0 < len(change.heard) <= MAX_HEARD_WORDS and len(change.meant) <= MAX_TERM_WORDS
        if is_misheard and (
            worth := [at for at in change.meant if len(new[at]) <= MAX_SPELLING_CHARS and is_worth(at)]
        ):
            # The capital of a sentence is none of the word's.
            words = [
                new[at].lower()
                if new[at].istitle() and is_ordinary(new[at], lang, COMMON) and not is_name(at)
                else new[at]
                for at in range(worth[0], worth[-1] + 1)
            ]
            term = tidied(re.sub("[=,;]", " ", " ".join(words)))
            terms += [term] if len(term) <= MAX_SPELLING_CHARS and term_of(term, lang).said else []
    return terms
