"""Tells from its words' times whether a transcript leaves speech out. Times and windows count from the same start."""

from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from ...language.terms import letters
from ..protocols import WINDOW_S, Word
from ..voicing import windows

# The detector goes on for longer behind a word than it comes before it.
BEFORE_WORD_S, BEHIND_WORD_S = 0.16, 0.32
# A short word's worth of sure windows.
LEFT_OUT = windows(0.19)
# So far may two passes differ on where the same word is.
SLIP_S = 0.5
# The words at a clip's end are timed early, and a long one by more than that.
END_SLIP_S = 0.25
# The share of letters in which two spellings of a word may differ: "Maine" and "Main".
RESPELLED = 0.4


def gaps(words: Sequence[Word], sure: Sequence[int], start: int, end: int) -> list[range]:
    """The stretches between words, and before and behind them, that have speech in them."""
    edges = [start, *(windows(at_s) for word in words for at_s in (word.start_s, word.end_s)), end]
    between = [range(left, right) for left, right in zip(edges[::2], edges[1::2], strict=True)]
    away = [
        at
        for at in sure
        if not any(word.start_s - BEFORE_WORD_S <= at * WINDOW_S < word.end_s + BEHIND_WORD_S for word in words)
    ]
    by_gap = groupby(away, lambda at: next((gap for gap in between if at in gap), None))
    return [gap for gap, inside in by_gap if gap and len([*inside]) >= LEFT_OUT]


def with_others(words: Sequence[Word], others: Sequence[Word]) -> list[Word]:
    """Those of `others` are added for whose time `words` has nothing."""

    def is_there(other: Word) -> bool:
        middle_s = (other.start_s + other.end_s) / 2
        latest_s = max(SLIP_S, other.end_s - other.start_s + END_SLIP_S)
        # One pass may write as two words what another has as one.
        covered_s = sum(max(0.0, min(word.end_s, other.end_s) - max(word.start_s, other.start_s)) for word in words)
        return covered_s > (other.end_s - other.start_s) / 2 or any(
            word.start_s <= middle_s <= word.end_s
            or (-SLIP_S < word.start_s - other.start_s < latest_s and _is_like(other.text, word.text))
            for word in words
        )

    return sorted([*words, *(other for other in others if not is_there(other))], key=lambda word: word.start_s)


def _is_like(other: str, word: str) -> bool:
    other, word = letters(other), letters(word)
    return other in word or Levenshtein.normalized_distance(other, word) <= RESPELLED
