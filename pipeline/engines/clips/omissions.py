"""Tells from text alone whether a transcript leaves speech out. Speech services give nothing else.

Two transcripts of the same speech differ in any case. Other words of about the same length are a second
opinion, and nothing or far less in their place is an omission. Lengths count letters.
"""

import re
from difflib import SequenceMatcher

from ...language import LANGUAGES

# In Chinese and Japanese a sign is a syllable, and no space ends a word.
_SIGNS = r"\d\u3040-\u30ff\u3400-\u9fff"
_SIGN = re.compile(f"[{_SIGNS}]")
_WORD = re.compile(rf"[{_SIGNS}]|[^\W{_SIGNS}]+(?:['’][^\W{_SIGNS}]+)*")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_FILLER = re.compile("|".join(language.prose.hesitation for language in LANGUAGES.values()))
# About what a digit or a sign takes to say.
SIGN_LETTERS = 4
# Two words. A second opinion on the same sounds is seldom so much shorter.
OMITTED_LETTERS = 8
# People say about 12 in a second of voice, 5 when they spell or hesitate, and 20 in a rush.
FEWEST_LETTERS_PER_S, MOST_LETTERS_PER_S = 4.0, 25.0
# So short a word is in both of two wordings by chance.
CHANCE_LETTERS = 3
REPEATED_WORDS, FILLED_WORDS = 4, 3


def restored(text: str, known: str) -> str:
    """`text`, with what it leaves out of `known` put back. Both are of the same audio."""
    old, new, sentences = _words(known), _words(text), _sentences(known)
    old_starts, new_starts = _starts(known), _starts(text)
    for start, end, new_start, new_end in reversed(_changes(old, new)):
        whole_sentence = any(start <= each.start and each.stop <= end for each in sentences)
        if _is_omission(old[start:end], new[new_start:new_end], whole_sentence):
            before, after = text[: new_starts[new_start]], text[new_starts[new_end] :]
            space = " " if new_start == len(new) else ""
            text = " ".join(f"{before}{space}{known[old_starts[start] : old_starts[end]]}{after}".split())
    return text


def may_leave_out(text: str, beginning: str, more_s: float) -> bool:
    """`text` is of the same audio as `beginning`, and of `more_s` seconds of voice after it."""
    return (
        restored(text, beginning) != text
        or is_too_short(text, more_s, beginning)
        or _replaces_the_end(text, beginning, more_s)
        or ends_with_a_repeat(text)
    )


def is_too_short(text: str, voice_s: float, beginning: str = "") -> bool:
    """Whether what it has more than `beginning` is too little for so much voice."""
    return _letters(_words(text)) - _letters(_words(beginning)) <= FEWEST_LETTERS_PER_S * voice_s


def ends_with_a_repeat(text: str) -> bool:
    """Whisper fills the end of a clip with words from earlier on, in place of what is there."""
    words = _words(text)
    sentences = [words[each.start : each.stop] for each in _sentences(text)]
    runs = [words[start : start + REPEATED_WORDS] for start in range(len(words) - REPEATED_WORDS + 1)]
    return any(parts[-1] in parts[:-1] for parts in (sentences, runs) if parts)


def without_last_repeat(text: str) -> str:
    """Whisper also fills up a clip that ends in mid-sentence that way, and such words must not be put back later."""
    words = _words(text)
    for length in range(len(words) // 2, FILLED_WORDS - 1, -1):
        if any(words[at : at + length] == words[-length:] for at in range(len(words) - 2 * length + 1)):
            return text[: _starts(text)[len(words) - length]].rstrip()
    return text


def _is_omission(old: list[str], new: list[str], whole_sentence: bool) -> bool:
    missing = _letters(old) - _letters(new)
    # A single word may be the "not".
    return missing >= OMITTED_LETTERS or (missing > 0 and not new) or (whole_sentence and missing > _letters(new))


def _replaces_the_end(text: str, beginning: str, more_s: float) -> bool:
    """Other words in the place of the last sentence may be a second opinion, or only the new speech."""
    old, new, sentences = _words(beginning), _words(text), _sentences(beginning)
    if not sentences:
        return False
    first = sentences[-1].start
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    places = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    # "Delete branch A" is mostly there in "Delete branch B", so the last word must be too.
    if len(old) - 1 in places and 2 * _letters([old[at] for at in places if at >= first]) > _letters(old[first:]):
        return False
    return _letters(new[places.get(first - 1, first - 1) + 1 :]) <= MOST_LETTERS_PER_S * more_s


def _changes(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    """Where each run of changed words starts and ends, in the old and in the new."""
    changes: list[tuple[int, int, int, int]] = []
    gained = 0
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            gained_before, gained = gained, (new_end - new_start) - (end - start)
            # Words that are gone on one side of a chance match and new on the other are one change.
            if gained * gained_before < 0 and _letters(old[changes[-1][1] : start]) <= CHANCE_LETTERS:
                start, _, new_start, _ = changes.pop()
            changes.append((start, end, new_start, new_end))
    return changes


def _words(text: str) -> list[str]:
    return [re.sub("['’]", "", word[0].lower()) for word in _WORD.finditer(text)]


def _starts(text: str) -> list[int]:
    """Of each word, and last the text's end."""
    return [*(word.start() for word in _WORD.finditer(text)), len(text)]


def _sentences(text: str) -> list[range]:
    """The places of each one's words."""
    sentences: list[range] = []
    for sentence in _SENTENCE_END.split(text):
        start = sentences[-1].stop if sentences else 0
        if count := len(_words(sentence)):
            sentences.append(range(start, start + count))
    return sentences


def _letters(words: list[str]) -> int:
    return sum(SIGN_LETTERS if _SIGN.match(word) else len(word) for word in words if not _FILLER.fullmatch(word))
