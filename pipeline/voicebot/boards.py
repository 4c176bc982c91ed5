"""Answers a question from what the agents have posted, in their words, or not at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..language.keywords import DECISIVE, is_question, telling_words
from ..language.names import name_for
from ..language.words import plain, sounds_like
from .lines import Lines

# An older board is read out with its age.
FRESH_S = 60.0
MAX_QUESTION_WORDS = 40
# Of an faq question's telling words, the person may leave out the rest. They may add none.
MIN_COVERED = 2 / 3

_LEAD = r"(?:(?:hey|hi|ok|okay|so|and|well|um|uh|tell me|can you tell me|do you know|also|und|sag mal) )*"
_NOW = r"(?: (?:right now|now|currently|at the moment|please|gerade|denn|jetzt|so|eigentlich|im moment|aktuell))*"
_WHAT_DOING = [
    re.compile(f"{_LEAD}{pattern}{_NOW}")
    for pattern in (
        rf"what(?:'s|'re| is| are)? (.+?)(?: is| are)?{_NOW} (?:doing|working on|up to|busy with)",
        r"how(?:'s| is| are) (.+?) getting on",
        r"what(?:'s| is) (.+?)(?:'s)? status",
        r"(?:was (?:macht|machst|tut|tust|machen)|woran (?:arbeitet|arbeitest|arbeiten)) (?:denn |gerade )*(.+?)",
        r"wie weit (?:ist|bist|seid) (.+?)",
    )
]
# These ask for something to be done, in the same words that ask whether it has been.
_REQUEST = re.compile(
    r"\b(?:please|bitte|(?:will|would|can|could) you(?! tell me| be)|(?:kannst|konntest) du)\b|^do (?!you|we|i)"
)
_YOU = ("you", "your", "du")
_ALL = ("everyone", "everybody", "they", "the agents", "you all", "you 2", "ihr", "alle", "die agenten")


@dataclass(frozen=True)
class Posted:
    """What one agent has put on its board and its feed."""

    label: str
    doing: str = ""
    faq: Sequence[tuple[str, str]] = ()
    board_age_s: float = 0.0
    latest: str = ""
    latest_age_s: float = 0.0


def answer(
    words: Sequence[str], text: str, everyone: Sequence[Posted], addressed: Sequence[str], lines: Lines, lang: str
) -> str | None:
    """`words` are the turn's `text` without its address, and `addressed` the labels of the agents that it goes to."""
    if not words or len(words) > MAX_QUESTION_WORDS:
        return None
    if is_question(text, words):
        # Those that were asked come first, for a question that is on two boards.
        boards = sorted(everyone, key=lambda posted: posted.label not in addressed)
        if not _REQUEST.search(" ".join(words)) and (found := _from_faq(words, boards, lines, lang)):
            return found
    match = next(filter(None, (pattern.fullmatch(" ".join(words)) for pattern in _WHAT_DOING)), None)
    if match is None:
        return None
    if match[1] in (*_YOU, *_ALL):
        # With nothing to tell, these are better left to the agents.
        meant = [posted for posted in everyone if match[1] in _ALL or posted.label in addressed]
        return " ".join(_doing(posted, lines) for posted in meant if posted.doing or posted.latest) or None
    label = name_for(match[1].split(), [posted.label for posted in everyone], lang)
    return next((_doing(posted, lines) for posted in everyone if posted.label == label), None)


def _doing(posted: Posted, lines: Lines) -> str:
    parts: list[str] = []
    if posted.doing:
        parts.append(_quote(posted.label, posted.doing, posted.board_age_s, lines.doing, lines.doing_then, lines))
    if posted.latest and (not posted.doing or posted.latest_age_s < max(posted.board_age_s, FRESH_S)):
        parts.append(_quote(posted.label, posted.latest, posted.latest_age_s, lines.latest, lines.latest_then, lines))
    return " ".join(parts) or lines.nothing_posted.format(label=posted.label)


def _from_faq(words: Sequence[str], boards: Sequence[Posted], lines: Lines, lang: str) -> str | None:
    heard = telling_words(words)
    for posted in boards:
        fits = [(_fit(heard, telling_words(plain(question, lang))), text) for question, text in posted.faq]
        best = max((fit for fit, _ in fits), default=0.0)
        texts = {text for fit, text in fits if fit == best}
        if best >= MIN_COVERED and len(texts) == 1:
            return _quote(posted.label, texts.pop(), posted.board_age_s, lines.faq, lines.faq_then, lines)
    return None


def _fit(heard: set[str], written: set[str]) -> float:
    def among(word: str, others: set[str]) -> bool:
        return word in others or (len(word) >= 5 and any(sounds_like(word, other) for other in others))

    if not heard or heard & DECISIVE != written & DECISIVE or not all(among(word, written) for word in heard):
        return 0.0
    return sum(among(word, heard) for word in written) / len(written)


def _quote(label: str, text: str, age_s: float, fresh: str, old: str, lines: Lines) -> str:
    minutes = round(age_s / 60)
    age = lines.minutes[minutes > 1].format(count=minutes)
    return (fresh if age_s <= FRESH_S else old).format(label=label, text=as_sentence(text), age=age)


def as_sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."
