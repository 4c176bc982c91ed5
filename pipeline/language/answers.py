"""A decision in words: how it is read aloud, and which choice a turn makes.

Every word of the turn must be accounted for. "Yes, but not on Friday" is no choice, and the agent reads it itself.
"""

import re
from collections.abc import Sequence

from . import LANGUAGES, language_of
from .schema import Answers, Words
from .words import as_sentence, plain, sounds_like

YES, NO = 0, 1
# No plain answer has more words, and the bound keeps the matching quick.
MAX_WORDS = 24
# Shorter words that sound alike too often mean something else: "now" and "no".
MIN_SOUNDALIKE_CHARS = 5
DIGITS = r"\d{1,4}"


def choices(options: Sequence[str], lang: str) -> Sequence[str]:
    return options or language_of(lang).lines.yes_no


def reading_of(number: int, question: str, options: Sequence[str], recommend: int | None, lang: str) -> tuple[str, int]:
    """A decision as it is read aloud, and how far that must get for its question to count as heard.

    That is up to the question's last word, over which people begin to answer.
    """
    lines = LANGUAGES[lang].lines if lang in LANGUAGES else None
    asked = (lines.decision if lines else "{}: ").format(number) + as_sentence(question)
    *others, last = names = choices(options, lang)
    listed = f"{', '.join(others)}{lines.either if lines else ', '}{last.rstrip('.!?')}?"
    parts = [asked, listed] if options else [asked]
    if lines and recommend is not None:
        parts.append(as_sentence(lines.advice.format(names[recommend])))
    # It ends on what is asked, so that "yes" answers that and not the advice.
    if lines and not options and not parts[-1].endswith("?"):
        parts.append(listed)
    return " ".join(parts), asked.rindex(" ")


def by_number(words: Sequence[str], lang: str) -> tuple[int, list[str], bool] | None:
    """A decision's number, the other words, and whether it was called a decision: "number two" may be anything."""
    text = " ".join(words) if len(words) <= MAX_WORDS else " ".join([*words[:MAX_WORDS], "…"])
    known, misheard = language_of(lang).answers, language_of(lang).prose.misheard_digits
    named = rf"(?:{known.decision})(?: (?:{known.number}))? (?P<number>{'|'.join([DIGITS, *misheard])})"
    bare = f"(?:{known.number}) (?P<number>{DIGITS})"
    about = f"(?:(?:{known.preposition}) )"
    for pattern in (
        f"(?:(?:{known.opener}) |{about})*{named}(?: (?P<rest>.*))?",
        f"(?P<rest>.+?) {about}?{named}",
        f"{about}?{bare} (?P<rest>.+)",
        f"(?P<rest>.+?) {about}{bare}",
    ):
        if match := re.fullmatch(pattern, text):
            return int(misheard.get(match["number"], match["number"])), (match["rest"] or "").split(), named in pattern
    return None


def choice_in(
    words: Sequence[str], question: str, options: Sequence[str], lang: str, okay_is_yes: bool = True
) -> int | None:
    """An option's index, or YES or NO if there are no options."""
    if not words or len(words) > MAX_WORDS:
        return None
    # An option may itself have such words, so they are first left in.
    chosen, bare = _choice_in(words, question, options, lang, okay_is_yes), _without_opinion(words, lang)
    # After more talk, "Yeah, that makes sense" may agree with that.
    may_be_bare = chosen is None and bare and (options or okay_is_yes)
    return _choice_in(bare, question, options, lang, False) if may_be_bare else chosen


def option_named(words: Sequence[str], question: str, options: Sequence[str], lang: str) -> int | None:
    if len(words) > MAX_WORDS:
        return None
    named, bare = _option_named(words, question, options, lang), _without_opinion(words, lang)
    return _option_named(bare, question, options, lang) if named is None and bare else named


def _without_opinion(words: Sequence[str], lang: str) -> list[str]:
    """What is left of "I think staging makes most sense". Empty if it has no such words."""
    rest, found = re.subn(rf"(?<!\S)(?:{language_of(lang).answers.opinion})(?!\S)", "", " ".join(words))
    return rest.split() if found else []


def _choice_in(words: Sequence[str], question: str, options: Sequence[str], lang: str, okay_is_yes: bool) -> int | None:
    known = language_of(lang).answers
    if not options:
        said = _yes_or_no(words, set(plain(question, lang)), known)
        return None if said == YES and not okay_is_yes and known.plain_yes.isdisjoint(words) else said
    named = _option_named(words, question, options, lang)
    if named is not None:
        return named
    spelled = [plain(option, lang) for option in options]
    if (said := _yes_or_no(words, set(), known)) == NO or (said == YES and not known.plain_yes.isdisjoint(words)):
        return _only([index for index, option in enumerate(spelled) if _yes_or_no(option[:1], set(), known) == said])
    return _by_place(words, spelled, known)


def _option_named(words: Sequence[str], question: str, options: Sequence[str], lang: str) -> int | None:
    known = language_of(lang).answers
    picking = _picking(known)
    spelled = [plain(option, lang) for option in options]
    said = [word for word in words if word not in picking]
    for heard in (_joined(words), _joined(said)):
        for same in (str.__eq__, _alike):
            if found := [index for index, option in enumerate(spelled) if heard and same(heard, _joined(option))]:
                return _only(found)

    # A part will do, such as "staging" for "Deploy to staging", if it has the word that sets its option apart.
    asked = set(plain(question, lang)) - known.negations
    shared = set(spelled[0]).intersection(*spelled) if spelled else set[str]()

    def fits(option: Sequence[str]) -> bool:
        own = [word for word in said if any(_alike(word, part) for part in option)]
        key = next((part for part in option if part not in shared and part not in picking), None)
        return (
            bool(own)
            and set(said) <= {*own, *asked} - {part for other in spelled for part in other if part not in option}
            and (key is None or any(_alike(word, key) for word in own))
            and _numbers(said) == _numbers(option)
            and known.negations.isdisjoint(said) == known.negations.isdisjoint(option)
        )

    return _only([index for index, option in enumerate(spelled) if fits(option)])


def _yes_or_no(words: Sequence[str], asked: set[str], known: Answers) -> int | None:
    """After a plain yes or a no, words of the question may be said back: "Yes, deploy it"."""
    without_no, noes = re.subn(rf"\b(?:{known.no})\b", "", " ".join(words))
    rest, yeses = re.subn(rf"\b(?:{known.yes})\b", "", without_no)
    if bool(yeses) == bool(noes) or words[-1] in known.lead_ins:
        return None
    may_echo = (noes or not known.plain_yes.isdisjoint(words)) and asked.isdisjoint(known.alternatives)

    def is_echo(word: str) -> bool:
        # An imperative may be just the start of its verb.
        return word in known.pointing or any(
            each == word or (len(word) > 3 and each.startswith(word)) for each in asked
        )

    strange = set(rest.split()) - known.polite - known.lead_ins
    if not all(may_echo and word not in known.negations and is_echo(word) for word in strange):
        return None
    return YES if yeses else NO


def _by_place(words: Sequence[str], options: Sequence[Sequence[str]], known: Answers) -> int | None:
    said = [word for word in words if word not in _picking(known)]
    if len(said) == 2 and said[1] == "1" and not said[0].isdecimal():
        said.pop()  # "The second one."
    # Among "2 workers" and "4 workers", a number is not a place.
    counted = any(word.isdecimal() for option in options for word in option)
    # "Well, first" is how a sentence begins.
    pointed = len(words) == 1 or not (known.pointing | known.numbering | {"1"}).isdisjoint(words)
    if len(said) != 1 or not pointed or (counted and said[0].isdecimal() and "option" not in words):
        return None
    place = known.places.get(said[0], len(options))
    return place % len(options) if place < len(options) else None


def _alike(heard: str, meant: str) -> bool:
    return heard == meant or (min(len(heard), len(meant)) >= MIN_SOUNDALIKE_CHARS and sounds_like(heard, meant))


def _joined(words: Sequence[str]) -> str:
    """A recogniser parts words as it likes, but 1.5 is not 15."""
    return "".join(f"{word}." if word.isdecimal() else word for word in words)


def _numbers(words: Sequence[str]) -> list[str]:
    return [word for word in words if word.isdecimal()]


def _picking(known: Answers) -> Words:
    return known.picking | known.numbering | known.polite | known.lead_ins | known.pointing


def _only(found: Sequence[int]) -> int | None:
    return found[0] if len(found) == 1 else None
