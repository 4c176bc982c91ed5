"""Reads a turn as the answer to a decision.

Every word must be accounted for. "Yes, but not on Friday" is therefore no choice, and the agent reads it itself.
"""

import re
from collections.abc import Sequence

from .words import MISHEARD_DIGITS, plain, sounds_like, word_set

YES, NO = 0, 1
# No plain answer has more words, and the bound keeps the matching quick.
MAX_WORDS = 24
# Shorter words that sound alike too often mean something else: "now" and "no".
MIN_SOUNDALIKE_CHARS = 5

_YES = re.compile(
    r"\b(?:yes|yeah|yep|yup|sure|ok|okay|alright|all right|of course|absolutely|definitely|certainly|correct|approved?"
    r"|agreed|do it|do that|please do|go ahead|go for it|sounds good|ja|jawohl|jo|(?:na )?klar|gerne?|genau|naturlich"
    r"|einverstanden|in ordnung|auf jeden fall|mach (?:das|es)|leg los)\b"
)
_NO = re.compile(
    r"\b(?:(?:absolutely|definitely|certainly|of course|rather|better) not|(?:don't|do not)(?: do (?:it|that))?"
    r"|not (?:now|yet)|no way|no|nope|nah|nein|nee|auf keinen fall|(?:lieber|bitte|jetzt|noch) nicht"
    r"|mach (?:das|es) nicht)\b"
)
_PLAIN_YES = word_set("yes yeah yep yup ja jawohl")
_NEGATIONS = word_set("no not don't never without neither nor nein nicht kein keine keinen nie ohne weder")
_POLITE = word_set("please thanks thank you bitte danke")
# At the end of a turn these are a sign that more is coming.
_LEAD_INS = word_set("well um uh oh so then let's äh ähm also dann")
_POINTING = word_set("it that the der die das den dem es sie ihn")
# After a question with one of these, its words said back may be the other way.
_ALTERNATIVES = word_set("or instead rather than oder statt anstatt")
_PICKING = (
    _POLITE
    | _LEAD_INS
    | _POINTING
    | word_set(
        "ok okay yes yeah go with to for take use pick choose prefer want i i'd i'll we we'll would like do option "
        "number ja nimm nehmen nehme ich wir lieber möchte will mit nummer variante"
    )
)
_PLACES = (
    word_set("1 first erste ersten erstes ersteres"),
    word_set("2 second zweite zweiten zweites zwo"),
    word_set("3 third dritte dritten drittes"),
)
_LAST = word_set("last letzte letzten letztes letzteres")

_NUMBER = rf"(\d{{1,4}}|{'|'.join(MISHEARD_DIGITS)})"
_NOUN = r"(?:decision|question|entscheidung|frage)(?: number| nummer)?"
_NUMBER_FIRST = re.compile(rf"(?:(?:ok|okay|so|and|for|on|to|also|und|zu|zur|bei|fur) )*{_NOUN} {_NUMBER}(?: (.*))?")
_NUMBER_LAST = re.compile(rf"(.+?) (?:(?:for|on|to|zu|zur|bei|fur) )?{_NOUN} {_NUMBER}")
_BARE_NUMBER_FIRST = re.compile(r"(?:(?:for|on|zu|bei) )?(?:number|nummer) (\d{1,4}) (.+)")
_BARE_NUMBER_LAST = re.compile(r"(.+?) (?:for|on|to|zu|bei|fur) (?:number|nummer) (\d{1,4})")


def by_number(words: Sequence[str]) -> tuple[int, list[str], bool] | None:
    """A decision's number, the other words, and whether it was called a decision: "number two" may be anything."""
    text = " ".join(words) if len(words) <= MAX_WORDS else " ".join([*words[:MAX_WORDS], "…"])
    for pattern, number, rest, named in (
        (_NUMBER_FIRST, 1, 2, True),
        (_NUMBER_LAST, 2, 1, True),
        (_BARE_NUMBER_FIRST, 1, 2, False),
        (_BARE_NUMBER_LAST, 2, 1, False),
    ):
        if match := pattern.fullmatch(text):
            return int(MISHEARD_DIGITS.get(match[number], match[number])), (match[rest] or "").split(), named
    return None


def choice_in(
    words: Sequence[str], question: str, options: Sequence[str], lang: str, okay_is_yes: bool = True
) -> int | None:
    """An option's index, or YES or NO if there are no options."""
    if not words or len(words) > MAX_WORDS:
        return None
    if not options:
        said = _yes_or_no(words, set(plain(question, lang)))
        return None if said == YES and not okay_is_yes and _PLAIN_YES.isdisjoint(words) else said
    named = option_named(words, question, options, lang)
    if named is not None:
        return named
    spelled = [plain(option, lang) for option in options]
    if (said := _yes_or_no(words, set())) == NO or (said == YES and not _PLAIN_YES.isdisjoint(words)):
        return _only([index for index, option in enumerate(spelled) if _yes_or_no(option[:1], set()) == said])
    return _by_place(words, spelled)


def option_named(words: Sequence[str], question: str, options: Sequence[str], lang: str) -> int | None:
    if len(words) > MAX_WORDS:
        return None
    spelled = [plain(option, lang) for option in options]
    said = [word for word in words if word not in _PICKING]
    for heard in (_joined(words), _joined(said)):
        for same in (str.__eq__, _alike):
            if found := [index for index, option in enumerate(spelled) if heard and same(heard, _joined(option))]:
                return _only(found)

    # A part will do, such as "staging" for "Deploy to staging", if it has the word that sets its option apart.
    asked = set(plain(question, lang)) - _NEGATIONS
    shared = set(spelled[0]).intersection(*spelled) if spelled else set[str]()

    def fits(option: Sequence[str]) -> bool:
        own = [word for word in said if any(_alike(word, part) for part in option)]
        key = next((part for part in option if part not in shared and part not in _PICKING), None)
        return (
            bool(own)
            and set(said) <= {*own, *asked} - {part for other in spelled for part in other if part not in option}
            and (key is None or any(_alike(word, key) for word in own))
            and _numbers(said) == _numbers(option)
            and _negated(said) == _negated(option)
        )

    return _only([index for index, option in enumerate(spelled) if fits(option)])


def _yes_or_no(words: Sequence[str], asked: set[str]) -> int | None:
    """After a plain yes or a no, words of the question may be said back: "Yes, deploy it"."""
    without_no, noes = _NO.subn("", " ".join(words))
    rest, yeses = _YES.subn("", without_no)
    if bool(yeses) == bool(noes) or words[-1] in _LEAD_INS:
        return None
    may_echo = (noes or not _PLAIN_YES.isdisjoint(words)) and asked.isdisjoint(_ALTERNATIVES)

    def is_echo(word: str) -> bool:
        # A German imperative is the start of its verb.
        return word in _POINTING or any(each == word or (len(word) > 3 and each.startswith(word)) for each in asked)

    strange = set(rest.split()) - _POLITE - _LEAD_INS
    if not all(may_echo and word not in _NEGATIONS and is_echo(word) for word in strange):
        return None
    return YES if yeses else NO


def _by_place(words: Sequence[str], options: Sequence[Sequence[str]]) -> int | None:
    said = [word for word in words if word not in _PICKING]
    if len(said) == 2 and said[1] == "1" and not said[0].isdecimal():
        said.pop()  # "The second one."
    # Among "2 workers" and "4 workers", a number is not a place.
    counted = any(word.isdecimal() for option in options for word in option)
    # "Well, first" is how a sentence begins.
    pointed = len(words) == 1 or not (_POINTING | {"option", "number", "nummer", "variante", "1"}).isdisjoint(words)
    if len(said) != 1 or not pointed or (counted and said[0].isdecimal() and "option" not in words):
        return None
    if said[0] in _LAST:
        return len(options) - 1
    return _only([index for index in range(len(options)) if said[0] in _PLACES[index]])


def _alike(heard: str, meant: str) -> bool:
    return heard == meant or (min(len(heard), len(meant)) >= MIN_SOUNDALIKE_CHARS and sounds_like(heard, meant))


def _joined(words: Sequence[str]) -> str:
    """A recogniser parts words as it likes, but 1.5 is not 15."""
    return "".join(f"{word}." if word.isdecimal() else word for word in words)


def _numbers(words: Sequence[str]) -> list[str]:
    return [word for word in words if word.isdecimal()]


def _negated(words: Sequence[str]) -> bool:
    return not _NEGATIONS.isdisjoint(words)


def _only(found: Sequence[int]) -> int | None:
    return found[0] if len(found) == 1 else None
