"""Whether a fact holds the kind of thing that a question asks for: a time for "when", a number for "how many".

A model that reads for answers will take the cause of an outage for its date, if the rest of the sentence fits.
"""

import re
from functools import cache
from itertools import pairwise

from ..language import ENGLISH, LANGUAGES, language_of
from ..language.schema import Kinds
from ..language.words import has, keywords, keywords_in, plain

# These check the extractor, which reads English only. Like a language's own patterns, they meet `plain` text.
_DATE = rf"\b(?:{ENGLISH.kinds.date})\b"
_ASKS_A_START = r"^when\b.*\b(?:start|begin|open)(?:ed|s)?$"
_ASKS_NO_TIME = re.compile(r"^(?:\w+ ){0,2}(?:who|where)\b|\bname\b|\bcalled$")
_ASKS_WHO = re.compile(r"^(?:\w+ ){0,2}who\b|\bname\b|\bcalled$")
_ASKS_A_NAME = re.compile(r"\bname\b|\bcalled$")
_ASKS_ITS_DATE = re.compile(r"(?:when|what (?:time|day|date))(?:'s| is| was| are| does| did| will)? (?:the|my|our) ")
_DATING_WORDS = keywords_in("time day date start begin", "en")
_PLACING = (
    r"in|into|at|on|to|from|near\w*|by|behind|under|above|below|inside|outside|opposite|beside|between|across"
    r"|\w+stairs|\w+where|here|home|abroad|remote\w*|online|local\w*|left|right|address|location|venue|place"
)
_IS_TIME = re.compile(rf"{_DATE}|\b(?:{ENGLISH.kinds.unit})\b|^\d+$")
_BEFORE_NOBODY = re.compile(r"\b(?:because of|due to|caused by|with|in|on)(?: an?| the)?$")
# Words that share so many letters at the start are mostly forms of one.
STEM_CHARS = 5


def has_the_kind(question: str, fact: str, lang: str) -> bool:
    asked = " ".join(plain(question, lang))
    needs = next((needs for asks, needs in _needs(language_of(lang).kinds) if has(asks, asked)), None)
    return not needs or bool(re.search(needs, " ".join(plain(re.sub("[$€£¥]", " dollars ", fact), lang))))


def _needs(kinds: Kinds) -> list[tuple[str, str]]:
    """What a question asks, and what its answer must have. The first that matches the question counts."""

    def whole(*patterns: str) -> str:
        return rf"\b(?:{'|'.join(patterns)})\b"

    number, unit = rf"(?:\d|{whole(kinds.number)})", whole(kinds.unit)
    no_clock = "".join(rf"(?<!\b{word} )" for word in kinds.before_clock)
    amount = rf"{no_clock}\b{number}|{whole(kinds.amount)}"
    return [
        (kinds.asks_length, rf"(?:{number}|{whole(kinds.some)})\w* (?:\w+ )?{unit}|{whole(kinds.length)}"),
        (kinds.asks_age, rf"{whole(kinds.age)}|\bis {number}"),
        (kinds.asks_count, amount),
        (kinds.asks_price, rf"{whole(kinds.money)}|\bis {number}"),
        (kinds.asks_amount, amount),
        # How long a thing lasts may tell when it ends, but not when it starts.
        (_ASKS_A_START, rf"{whole(kinds.date, kinds.relative)}|\b(?:in|next|last|this|every) (?:\w+ )?{unit}"),
        (kinds.asks_time, f"{whole(kinds.date, kinds.relative)}|{unit}(?! old)"),
        (kinds.asks_place, f"{whole(kinds.place)}(?! {whole(kinds.date)})"),
        (kinds.asks_cause, whole(kinds.cause)),
    ]


def tells_a_time(text: str, lang: str) -> bool:
    return has(language_of(lang).kinds.date, " ".join(plain(text, lang)))


def settles(question: str, fact: str) -> bool:
    """The fact has all the words of a yes-or-no question in English, or all but its time, and another time.

    The model looks for words that answer, and "The wedding is in June" has none for "Is the wedding in July?".
    """
    asked = " ".join(plain(question, "en"))
    words = keywords_in(re.sub(_DATE, "", asked) if tells_a_time(fact, "en") else asked, "en")
    return bool(words) and words <= keywords_in(fact, "en")


def could_answer(question: str, before: str, answer: str) -> bool:
    """Of the words that a model marked, in English. `before` is the fact up to them."""
    asked, marked, leading = (" ".join(plain(text, "en")) for text in (question, answer, before))
    is_time = _IS_TIME.search(marked) and len(keywords_in(_IS_TIME.sub("", marked), "en")) <= 1
    return not (
        keywords_in(marked, "en") <= keywords_in(asked, "en")
        or (_ASKS_NO_TIME.search(asked) and is_time and not re.search(r"\b(?:room|floor|gate)$", leading))
        or (_ASKS_WHO.search(asked) and _BEFORE_NOBODY.search(leading) and not re.search("cause|with", asked))
        or (asked.startswith("where") and not _could_be_a_place(answer, f"{leading} {marked}"))
        or (_ASKS_A_NAME.search(asked) and not _is_a_name(answer, leading))
    )


def _could_be_a_place(answer: str, up_to_its_end: str) -> bool:
    return bool(has(_PLACING, up_to_its_end) or re.search(r"[A-Z\d/]|\w\.\w", answer))


def _is_a_name(answer: str, leading: str) -> bool:
    if re.search(r"\b(?:name[ds]?|called|title[ds]?)\b", leading):
        return True
    return bool(re.search(r"[A-Z\d_/-]\S*\W*$|\w\.\w", answer)) and not leading.endswith(" with")


def is_reworded(question: str, fact: str) -> bool:
    """They share no word, so whatever nearness they have is one of meaning. A near miss shares some."""
    return (keywords_in(question, "en") - _asking("en")).isdisjoint(keywords_in(fact, "en"))


def dates_something_else(question: str, fact: str) -> bool:
    """It asks in English when "the rehearsal" is, and the fact has no word for a rehearsal."""
    asked = plain(question, "en")
    subject = keywords_in(question, "en") - _asking("en") - _DATING_WORDS
    return bool(_ASKS_ITS_DATE.match(" ".join(asked)) and subject) and subject.isdisjoint(keywords_in(fact, "en"))


def shares_its_words(question: str, fact: str, lang: str) -> bool:
    """For languages that the models do not know. A compound counts for its parts."""
    known = " ".join(plain(fact, lang))
    asked = keywords_in(question, lang) - _asking(lang) - {*keywords([*language_of(lang).keywords.light], lang)}
    if lang in LANGUAGES:
        return bool(asked) and all(word[:STEM_CHARS] in known for word in asked)
    # Its little words are not listed, so they go by their length.
    found = [word[:STEM_CHARS] in known for word in asked if len(word) > 3]
    return 2 * sum(found) >= max(len(found), 1)


def is_of_another(question: str, fact: str, lang: str) -> bool:
    """The question is about the winter sale, and the fact about the summer sale."""
    asked, known = plain(question, lang), plain(fact, lang)
    asked_words, known_words = keywords(asked, lang), keywords(known, lang)
    return any(
        one[same] == other[same]
        and one[1 - same] not in known_words
        and other[1 - same] not in asked_words
        # "Version 2 came out" is no other version than "did version 2 come out".
        and not one[same].isdecimal()
        for one in _pairs(asked, lang)
        for other in _pairs(known, lang)
        for same in (0, 1)
        if same or (one[1].isdecimal() and other[1].isdecimal())
    )


def _pairs(words: list[str], lang: str) -> list[list[str]]:
    pairs = (keywords(pair, lang) for pair in pairwise(words))
    return [pair for pair in pairs if len(pair) == 2 and _asking(lang).isdisjoint(pair)]


@cache
def _asking(lang: str) -> set[str]:
    return {*keywords([*language_of(lang).keywords.asking], lang)}
