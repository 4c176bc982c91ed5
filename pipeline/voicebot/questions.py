"""Finds the questions in a turn, and tells their kinds apart."""

import re

from ..language import language_of
from ..language.words import has, plain
from .sentences import facts_in

# These put an English question into the form that the extractor knows.
_PLEASE = re.compile(r"^the (.*?),? please\W*$", re.I)
_A_DATE = re.compile(r"^what(?: is|'s) (?:the date (?:of|for) (.+)|((?:the|our|my) .+) date)$", re.I)
_ABOUT = re.compile(r"^(?:(?:what do you know|what can you tell me|what|how|more|something) )?about\b", re.I)
_NAMES_THE_BOT = re.compile(r"^\w+, (?=\w)")


def questions_in(text: str, lang: str) -> list[str]:
    """Each in its direct form: "Tell me when it starts" is "When it starts?"."""
    questions = [question for sentence in facts_in(text, lang) if (question := as_question(sentence, lang))]
    another = f",? (?:{language_of(lang).questions.and_another})"
    return [_closed(part) for question in questions for part in re.split(another, question)]


def as_question(sentence: str, lang: str) -> str | None:
    known = language_of(lang).questions
    request = re.compile(f"(?i)^(?:{known.tell_me})[, ]+(?:please )?")
    bare = re.sub(rf"(?i)^(?:(?:{known.filler})\b[, ]+)+", "", sentence.replace("’", "'"))
    unnamed = _NAMES_THE_BOT.sub("", bare)
    if request.match(unnamed) or _first(unnamed, lang) in known.open | known.closed:
        bare = unnamed
    asked, requests = request.subn("", bare)
    asked, pleas = _PLEASE.subn(r"the \1", asked)
    requests += pleas
    first = _first(asked, lang)
    # A recogniser ends some questions with a full stop, and a typist with nothing. "Have a nice day" is none.
    unmarked = (first in known.open and not re.match(r"(?i)what an?\b|.*!$", asked)) or (
        first in known.closed and not re.match(r"(?i)have an?\b|don't\b|will do\b|.*!$", asked)
    )
    if not first or not (requests or unmarked or "?" in sentence):
        return None
    if requests and first in ("if", "whether"):
        asked = asked.partition(" ")[2]
    elif requests and lang == "en" and first not in known.open | known.closed and not _ABOUT.match(asked):
        asked = f"What is {asked}"
    return _closed(asked)


def is_open(question: str, lang: str) -> bool:
    """It is not answered by yes or no."""
    return not language_of(lang).questions.open.isdisjoint(plain(question, lang)[:2])


def subject_of(question: str) -> str | None:
    """Of "Tell me about the budget", which any fact on the budget answers."""
    subject, found = _ABOUT.subn("", question)
    return subject.strip(" ?") if found else None


def asks_for_everything(question: str, lang: str) -> bool:
    return bool(re.fullmatch(language_of(lang).questions.everything, " ".join(plain(question, lang))))


def is_personal(question: str, lang: str) -> bool:
    return not {"my", "our"}.isdisjoint(plain(question, lang))


def is_chatty(question: str, lang: str) -> bool:
    return has(language_of(lang).questions.chatty, " ".join(plain(question, lang)))


def needs_telling(question: str, lang: str) -> bool:
    """No general knowledge answers it: it is about this person, this day, or "the meeting"."""
    asked, known = " ".join(plain(question, lang)), language_of(lang).questions
    has_a_name = lang == "en" and re.search(r" [A-Z]\w", question)
    return has(known.personal, asked) or (has(f"^(?:{known.particular})", asked) and not has_a_name)


def _closed(asked: str) -> str:
    """As the extractor knows questions. To it, any date is "the launch date", but not every one is "when" that is."""
    asked = _A_DATE.sub(lambda found: f"when is {found[1] or found[2]}", asked.rstrip(".!? "))
    return f"{asked[:1].upper()}{asked[1:]}?"


def _first(text: str, lang: str) -> str:
    return next(iter(plain(text, lang)), "")
