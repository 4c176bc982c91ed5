"""What a person has changed in a turn that was misheard, and which words are worth learning from that."""

from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from . import language_of
from .entries import MAX_SPELLING_CHARS, tidied
from .terms import decides, letters, parts
from .words import plain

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
    return " ".join(line.format(meant=quoted(new, each.meant), heard=quoted(old, each.heard)) for each in changes)


def learned(heard: str, meant: str, lang: str) -> list[str]:
    """Not the little words, numbers and answers: a pull towards those would spoil other turns."""
    old, new = ([parts(word)[1] for word in text.split()] for text in (heard, meant))
    little, changes, terms = language_of(lang).keywords.little, _changes(old, new, 0), list[str]()
    for change in changes if len(changes) <= MAX_CHANGES else ():
        words = [word for word in new[change.meant.start : change.meant.stop] if not {*plain(word, lang)} <= little]
        term = tidied(" ".join(words).replace("=", " "))
        is_misheard = 0 < len(change.heard) <= MAX_HEARD_WORDS and len(change.meant) <= MAX_TERM_WORDS
        is_number = all(word.isdigit() for word in plain(term, lang))
        if is_misheard and not (is_number or any(decides(word, lang) for word in words)):
            terms += [term] if len(letters(term)) > 1 and len(term) <= MAX_SPELLING_CHARS else []
    return terms
