"""Tells from its words' times whether a transcript leaves speech out. Times and windows count from the same start."""

from collections.abc import Sequence

from ...language.terms import letters
from ..protocols import WINDOW_S, Word
from ..voicing import windows

# The detector goes on for longer behind a word than it comes before it.
BEFORE_WORD_S, BEHIND_WORD_S = 0.16, 0.32
# A short word's worth of sure windows.
LEFT_OUT = windows(0.19)
# Speech between such pauses is no part of a word beside it, however near: a skipped "no" behind a sentence.
APART, LEFT_OUT_APART = windows(0.16), windows(0.13)
# So far may two passes differ on where the same word is.
SLIP_S = 0.5
# The words at a clip's end are timed early, and a long one by more than that.
END_SLIP_S = 0.25


def gaps(words: Sequence[Word], sure: Sequence[int], start: int, end: int) -> list[range]:
    """The stretches between words, and before and behind them, that have speech in them."""
    edges = [start, *(windows(at_s) for word in words for at_s in (word.start_s, word.end_s)), end]
    between = [range(left, right) for left, right in zip(edges[::2], edges[1::2], strict=True)]
    away = [
        at
        for at in sure
        if not any(word.start_s - BEFORE_WORD_S <= at * WINDOW_S < word.end_s + BEHIND_WORD_S for word in words)
    ]
    runs = [run for run in _runs(sure) if len(run) >= LEFT_OUT_APART]
    found: list[range] = []
    for gap in between:
        inside = [at for at in away if at in gap]
        apart = next((run[0] for run in runs if run[0] in gap and run[-1] in gap), None)
        if apart is not None and apart <= min(inside, default=apart):
            # The end of the word before would be taken for one of its own.
            found.append(range(max([gap.start, *(at + APART // 2 for at in sure if at < apart)]), gap.stop))
        elif apart is not None or len(inside) >= LEFT_OUT:
            found.append(gap)
    return found


def _runs(sure: Sequence[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at in sure:
        if not runs or at - runs[-1][-1] > APART:
            runs.append([])
        runs[-1].append(at)
    return runs


def with_others(words: Sequence[Word], others: Sequence[Word]) -> list[Word]:
    """Those of `others` are added for whose time `words` has nothing."""
    # Where these lie, the same speech may be written otherwise: "Main" for "Maine", or "All right" for "Alright".
    new = [
        word
        for word in words
        if not any(_is_near(other, word) and letters(other.text) == letters(word.text) for other in others)
    ]

    def is_there(other: Word) -> bool:
        middle_s = (other.start_s + other.end_s) / 2
        return any(min(word.end_s, other.end_s) - max(word.start_s, other.start_s) > WINDOW_S for word in new) or any(
            word.start_s <= middle_s <= word.end_s
            or (_is_near(other, word) and letters(other.text) in letters(word.text))
            for word in words
        )

    return sorted([*words, *(other for other in others if not is_there(other))], key=lambda word: word.start_s)


def _is_near(other: Word, word: Word) -> bool:
    return -SLIP_S < word.start_s - other.start_s < max(SLIP_S, other.end_s - other.start_s + END_SLIP_S)
