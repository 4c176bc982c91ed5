"""Finds the questions in a turn, and tells their kinds apart."""

import re

from ..language.words import plain, word_set
from .facts import facts_in

_OPEN = word_set(
    "what what's when when's where where's which who who's whom whose why how how's "
    "was wann wo wohin woher welche welcher welches wer wem wen warum wieso wie wieviel"
)
_CLOSED = word_set(
    "am is isn't are aren't were do don't does doesn't did has have can can't could will would should may "
    "ist sind hat haben hast kann kannst wird werde werden gibt nimmst"
)
_FILLER = re.compile(
    r"^(?:(?:and|so|but|ok|okay|well|hey|hi|hello|oh|um|uh|please|sorry|und|also|bitte)\b[, ]+)+", re.I
)
_REQUEST = re.compile(
    r"^(?:(?:(?:can|could|would|will) you (?:please )?)?(?:tell|remind|give) (?:me|us)(?: again| of)?|"
    r"do you (?:happen to )?(?:know|remember)|i(?:'d| would)? (?:like|want|need) to know|i(?: was)? wonder(?:ing)?|"
    r"i forg[eo]t|any idea|let me know|(?:kannst du mir sagen|sag mir|weißt du))[, ]+(?:please )?",
    re.I,
)
_PLEASE = re.compile(r"^the (.*?),? please\W*$", re.I)
_A_DATE = re.compile(r"^what(?: is|'s) (?:the date (?:of|for) (.+)|((?:the|our|my) .+) date)$", re.I)
_ABOUT = re.compile(r"^(?:(?:what do you know|what can you tell me|what|how|more|something) )?about\b", re.I)
_AND_ANOTHER = re.compile(r",? (?:and|und) (?=(?:what|when|where|who|why|how|wann|wo|wer|wie) \w+ \w)")
_EVERYTHING = re.compile(
    r"^(?:what (?:else )?(?:do you know|can you tell me|have you been told)|(?:can|could) you (?:summari[sz]e|sum up|"
    r"brief me|catch me up)(?: everything| it| that)?|what is (?:a |an |the )?(?:summary|overview|everything))$"
)
_NAMES_THE_BOT = re.compile(r"^\w+, (?=\w)")

# No brief answers these, and the language model may.
SMALL_TALK = (
    "How are you?",
    "How is it going?",
    "How was your day?",
    "What's up?",
    "Who are you?",
    "What is your name?",
    "How old are you?",
    "Where are you from?",
    "Are you a robot?",
    "Are you a real person?",
    "Are you still there?",
    "Can you hear me?",
    "Can you help me?",
    "Can I ask you something?",
    "What are you doing?",
    "What do you mean?",
    "Are you sure?",
    "What did I just say?",
    "What were we talking about?",
    "What shall we talk about?",
)
_CHATTY = re.compile(
    r"\b(?:jokes?|story|poem|riddle|fun fact|something (?:fun\w*|interesting|nice)|yourself|your (?:favou?rite|opinion|"
    r"hobbies)|(?:do|would) you (?:like|love|enjoy|prefer|feel|think (?:of|about))|(?:and|about) you$|"
    r"isn't it$|"
    r"wie geht(?:'s| es|s)|wer bist du|wie heisst du|bist du|horst du|mich horen|mir helfen|magst du|witz|und dir$)\b"
)
_PERSONAL = re.compile(
    r"\b(?:my|our|this|today|tonight|tomorrow|yesterday|currently|right now|weather|time is it|day is it|"
    r"how much (?:is|are) (?:an?|the)|cost|price|say ?line|"
    r"(?:do|did|are|were|have|will) we|(?:am|did|was) i|mein\w*|unser\w*|heute|morgen|gestern|wetter|wie spat)\b"
)
_PARTICULAR = re.compile(
    r"^(?:when|where|who|wann|wo|wer|how (?:many|much|long)|(?:what|which) (?:time|day|date))(?:'s)?\b"
    r".*\b(?:the|it|der|die|das)\b"
)


def questions_in(text: str, lang: str) -> list[str]:
    """Each in its direct form: "Tell me when it starts" is "When it starts?"."""
    questions = [question for sentence in facts_in(text) if (question := as_question(sentence, lang))]
    return [_closed(part) for question in questions for part in _AND_ANOTHER.split(question)]


def as_question(sentence: str, lang: str) -> str | None:
    bare = _FILLER.sub("", sentence.replace("’", "'"))
    unnamed = _NAMES_THE_BOT.sub("", bare)
    if _REQUEST.match(unnamed) or _first(unnamed, lang) in _OPEN | _CLOSED:
        bare = unnamed
    asked, requests = _REQUEST.subn("", bare)
    asked, pleas = _PLEASE.subn(r"the \1", asked)
    requests += pleas
    first = _first(asked, lang)
    # A recogniser ends some questions with a full stop, and a typist with nothing. "Have a nice day" is none.
    unmarked = (first in _OPEN and not re.match(r"(?i)what an?\b|.*!$", asked)) or (
        first in _CLOSED and not re.match(r"(?i)have an?\b|don't\b|will do\b|.*!$", asked)
    )
    if not first or not (requests or unmarked or "?" in sentence):
        return None
    if requests and first in ("if", "whether"):
        asked = asked.partition(" ")[2]
    elif requests and lang == "en" and first not in _OPEN | _CLOSED and not _ABOUT.match(asked):
        asked = f"What is {asked}"
    return _closed(asked)


def is_open(question: str, lang: str) -> bool:
    """It is not answered by yes or no."""
    return not _OPEN.isdisjoint(plain(question, lang)[:2])


def subject_of(question: str) -> str | None:
    """Of "Tell me about the budget", which any fact on the budget answers."""
    subject, found = _ABOUT.subn("", question)
    return subject.strip(" ?") if found else None


def asks_for_everything(question: str, lang: str) -> bool:
    return bool(_EVERYTHING.search(" ".join(plain(question, lang))))


def is_personal(question: str, lang: str) -> bool:
    return not {"my", "our"}.isdisjoint(plain(question, lang))


def is_chatty(question: str, lang: str) -> bool:
    return bool(_CHATTY.search(" ".join(plain(question, lang))))


def needs_telling(question: str, lang: str) -> bool:
    """No general knowledge answers it: it is about this person, this day, or "the meeting"."""
    asked = " ".join(plain(question, lang))
    has_a_name = lang == "en" and re.search(r" [A-Z]\w", question)
    return bool(_PERSONAL.search(asked) or (_PARTICULAR.search(asked) and not has_a_name))


def _closed(asked: str) -> str:
    """As the extractor knows questions. To it, any date is "the launch date", but not every one is "when" that is."""
    asked = _A_DATE.sub(lambda found: f"when is {found[1] or found[2]}", asked.rstrip(".!? "))
    return f"{asked[:1].upper()}{asked[1:]}?"


def _first(text: str, lang: str) -> str:
    return next(iter(plain(text, lang)), "")
