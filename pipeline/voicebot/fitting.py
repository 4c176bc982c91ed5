"""Whether a fact holds the kind of thing that a question asks for: a time for "when", a number for "how many".

A model that reads for answers will take the cause of an outage for its date, if the rest of the sentence fits.
"""

import re
from itertools import pairwise

from ..language.keywords import telling_in_order, telling_words
from ..language.words import plain


def _any_of(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


# These patterns read `plain` text, which has no capitals or accents, and digits for the numbers up to twenty.
_NUMBER = r"\d|" + _any_of(
    r"(?:thir|for|fif|six|seven|eigh|nine)ty hundreds? thousands? \w+illion\w* dozens? half quarter "
    r"\w*(?:[zs]ig|hundert|tausend)\w* dutzend"
)
# Not a time of day.
_AMOUNT = rf"(?<!\bat )(?<!\bum )\b(?:{_NUMBER})|" + _any_of(
    "no none nobody nothing all every both single few several many unlimited free once twice "
    r"kein\w* alle beide eine? einen einige viele kostenlos"
)
_MONEY = _any_of(
    r"dollars? euros? pounds? cents? pence francs? franken yen rupees? kron\w+ usd eur gbp chf bucks free k \w+illion "
    r"costs? prices? fees? budget worth rent pays? paid charges? bill salary koste\w+ preis"
)
_UNIT = _any_of(
    r"(?:milli)?seconds? ms minutes? mins? hours? days? nights? weeks? weekends? months? years? decades? "
    r"sekunden? minuten? stunden? tag(?:en?)? wochen? monat(?:en?)? jahr(?:en?)?"
)
_DATE = r"\b(?:19|20)\d\d\b|\b\d+ (?:st|nd|rd|th|am|pm|uhr|o'clock|\d\d)\b|\b[qh] \d\b|" + _any_of(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun|week)days? january february march april (?:\d+|in|of|on|until|by)\smay "
    r"may\s(?:\d+|\w+(?:st|nd|rd|th)) june july august september october november december today tonight tomorrow "
    "yesterday noon midnight mornings? afternoons? evenings? spring summer autumn winter christmas easter ago "
    r"daily nightly weekly monthly yearly hourly annually the\s\w+(?:[^n]th|nth|first|second|third) "
    r"(?:at|until|till|by|from|before|after|around)\s(?:\d+|half|a\squarter|dawn|dusk|sunrise|sunset) "
    r"(?:mon|diens|donners|frei|sams|sonn)tags? mittwochs? januar februar marz mai juni juli oktober dezember heute "
    r"\w*morgens? \w*gestern \w*mittags? abends? taglich um\s(?:\d+|halb)"
)
_RELATIVE = _any_of(r"now soon after before during once when whenever until as\ssoon nach vor sobald wenn")
_TIME = f"{_DATE}|{_UNIT}(?! old)|{_RELATIVE}"
_LENGTH = rf"(?:{_NUMBER}|\b(?:an?|all|few|several|eine[nm]?)\b)\w* (?:\w+ )?{_UNIT}|\bfrom\b.*\bto\b|" + _any_of(
    r"until till forever bis \d+\s[smhd] \w*met(?:er|re)s? km miles? feet pages? lines? words? characters?"
)
# The model judges places and causes well, but only in English.
_PLACE = _any_of("in im bei beim auf an am nach aus neben hinter unter vor adresse raum") + f"(?! (?:{_DATE}))"
_CAUSE = _any_of("weil wegen durch grund da denn damit ursache")

# The first that matches the question counts.
_NEEDS = [
    (re.compile(asks), re.compile(needs))
    for asks, needs in (
        (r"\bhow long\b|\bwie lange\b", _LENGTH),
        (r"\bhow old\b|\bwie alt\b", rf"\b(?:old|aged?|born|alt|geboren|ago|(?:19|20)\d\d)\b|\bis (?:{_NUMBER})"),
        (r"\bhow many\b|\bwie ?viele\b|\bhow (?:big|large|tall|heavy)\b|\bwie gross\b", _AMOUNT),
        (r"\bhow much (?:is|are|was|were)\b|\b(?:cost|price|kostet|kosten)\b", rf"{_MONEY}|\bis (?:{_NUMBER})"),
        (r"\bhow much\b|\bwie ?viel\b(?! uhr)", _AMOUNT),
        # How long a thing lasts may tell when it ends, but not when it starts.
        (
            r"^when\b.*\b(?:start|begin|open)(?:ed|s)?$",
            rf"{_DATE}|{_RELATIVE}|\b(?:in|next|last|this|every) (?:\w+ )?{_UNIT}",
        ),
        (r"^(?:\w+ ){0,2}(?:when|wann)\b|\b(?:what|which) (?:time|day|date|month|year)\b|\bhow soon\b", _TIME),
        (r"^(?:\w+ ){0,2}(?:wo|wohin|woher)\b", _PLACE),
        (r"^(?:\w+ ){0,2}(?:warum|wieso)\b", _CAUSE),
    )
]
_ASKS_NO_TIME = re.compile(r"^(?:\w+ ){0,2}(?:who|where)\b|\bname\b|\bcalled$")
_ASKS_WHO = re.compile(r"^(?:\w+ ){0,2}who\b|\bname\b|\bcalled$")
_ASKS_A_NAME = re.compile(r"\bname\b|\bcalled$")
_ASKS_ITS_DATE = re.compile(r"(?:when|what (?:time|day|date))(?:'s| is| was| are| does| did| will)? (?:the|my|our) ")
_DATING_WORDS = telling_words(["time", "day", "date", "start", "begin"])
_PLACING = re.compile(
    _any_of(
        r"in into at on to from near\w* by behind under above below inside outside opposite beside between across "
        r"\w+stairs \w+where here home abroad remote\w* online local\w* left right address location venue place"
    )
)
_IS_TIME = re.compile(rf"{_DATE}|{_UNIT}|^\d+$")
_BEFORE_NOBODY = re.compile(r"\b(?:because of|due to|caused by|with|in|on)(?: an?| the)?$")
_QUESTION_WORDS = telling_words(
    plain("what when where who why how many much long often can wann wo wer was wie warum wieso welche welcher", "de")
    + plain("welches wem wen viel viele wieviel lange oft hoch uhr", "de")
)
# A German question and its fact often differ in these alone.
_LIGHT_WORDS = telling_words(
    plain(
        "steht stehen liegt liegen findet statt befindet sich gibt heißt lautet beträgt dauert beginnt startet fängt "
        "kommt geht kostet kosten unser unsere mein meine dein deine ihr sie man kann können muss soll wurde wurden "
        "waren um von vom zum zur mit",
        "de",
    )
)
# German words that share so many letters at the start are mostly forms of one.
STEM_CHARS = 5


def has_the_kind(question: str, fact: str, lang: str) -> bool:
    asked = " ".join(plain(question, lang))
    needs = next((needs for asks, needs in _NEEDS if asks.search(asked)), None)
    return not needs or bool(needs.search(" ".join(plain(re.sub("[$€£¥]", " dollars ", fact), lang))))


def tells_a_time(text: str, lang: str) -> bool:
    return bool(re.search(_DATE, " ".join(plain(text, lang))))


def settles(question: str, fact: str) -> bool:
    """The fact has all the words of a yes-or-no question in English, or all but its time, and another time.

    The model looks for words that answer, and "The wedding is in June" has none for "Is the wedding in July?".
    """
    asked = " ".join(plain(question, "en"))
    words = telling_words((re.sub(_DATE, "", asked) if tells_a_time(fact, "en") else asked).split())
    return bool(words) and words <= telling_words(plain(fact, "en"))


def could_answer(question: str, before: str, answer: str) -> bool:
    """Of the words that a model marked, in English. `before` is the fact up to them."""
    asked, marked, leading = (" ".join(plain(text, "en")) for text in (question, answer, before))
    is_time = _IS_TIME.search(marked) and len(telling_words(_IS_TIME.sub("", marked).split())) <= 1
    return not (
        telling_words(marked.split()) <= telling_words(asked.split())
        or (_ASKS_NO_TIME.search(asked) and is_time and not re.search(r"\b(?:room|floor|gate)$", leading))
        or (_ASKS_WHO.search(asked) and _BEFORE_NOBODY.search(leading) and not re.search("cause|with", asked))
        or (asked.startswith("where") and not _could_be_a_place(answer, f"{leading} {marked}"))
        or (_ASKS_A_NAME.search(asked) and not _is_a_name(answer, leading))
    )


def _could_be_a_place(answer: str, up_to_its_end: str) -> bool:
    return bool(_PLACING.search(up_to_its_end) or re.search(r"[A-Z\d/]|\w\.\w", answer))


def _is_a_name(answer: str, leading: str) -> bool:
    if re.search(r"\b(?:name[ds]?|called|title[ds]?)\b", leading):
        return True
    return bool(re.search(r"[A-Z\d_/-]\S*\W*$|\w\.\w", answer)) and not leading.endswith(" with")


def is_reworded(question: str, fact: str) -> bool:
    """They share no word, so whatever nearness they have is one of meaning. A near miss shares some."""
    return (telling_words(plain(question, "en")) - _QUESTION_WORDS).isdisjoint(telling_words(plain(fact, "en")))


def dates_something_else(question: str, fact: str) -> bool:
    """It asks in English when "the rehearsal" is, and the fact has no word for a rehearsal."""
    asked = plain(question, "en")
    subject = telling_words(asked) - _QUESTION_WORDS - _DATING_WORDS
    return bool(_ASKS_ITS_DATE.match(" ".join(asked)) and subject) and subject.isdisjoint(
        telling_words(plain(fact, "en"))
    )


def shares_its_words(question: str, fact: str, lang: str) -> bool:
    """For languages that the models do not know. A compound counts for its parts."""
    known = " ".join(plain(fact, lang))
    asked = telling_words(plain(question, lang)) - _QUESTION_WORDS - _LIGHT_WORDS
    if lang == "de":
        return bool(asked) and all(word[:STEM_CHARS] in known for word in asked)
    # Its little words are not listed, so they go by their length.
    found = [word[:STEM_CHARS] in known for word in asked if len(word) > 3]
    return 2 * sum(found) >= max(len(found), 1)


def is_of_another(question: str, fact: str, lang: str) -> bool:
    """The question is about the winter sale, and the fact about the summer sale."""
    asked, known = plain(question, lang), plain(fact, lang)
    asked_words, known_words = telling_words(asked), telling_words(known)
    return any(
        one[same] == other[same]
        and one[1 - same] not in known_words
        and other[1 - same] not in asked_words
        # "Version 2 came out" is no other version than "did version 2 come out".
        and not one[same].isdecimal()
        for one in _pairs(asked)
        for other in _pairs(known)
        for same in (0, 1)
        if same or (one[1].isdecimal() and other[1].isdecimal())
    )


def _pairs(words: list[str]) -> list[list[str]]:
    pairs = (telling_in_order(pair) for pair in pairwise(words))
    return [pair for pair in pairs if len(pair) == 2 and _QUESTION_WORDS.isdisjoint(pair)]
