"""Answers a question from what the agents have posted, in their words, or not at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..language import language_of
from ..language.names import name_for
from ..language.schema import Lines
from ..language.words import as_sentence, keywords, keywords_in, sounds_like

# An older board is read out with its age.
FRESH_S = 60.0
MAX_QUESTION_WORDS = 40
# Of an faq question's telling words, the person may leave out the rest. They may add none.
MIN_COVERED = 2 / 3


@dataclass(frozen=True)
class Posted:
    """What one agent has put on its board and its feed."""

    label: str
    doing: str = ""
    faq: Sequence[tuple[str, str]] = ()
    board_age_s: float = 0.0
    latest: str = ""
    latest_age_s: float = 0.0
    standing: str = ""
    """A sentence on whether it is working, if its client reports that."""


def answer(
    words: Sequence[str], text: str, everyone: Sequence[Posted], addressed: Sequence[str], lang: str
) -> str | None:
    """`words` are the turn's `text` without its address, and `addressed` the labels of the agents that it goes to."""
    if not words or len(words) > MAX_QUESTION_WORDS:
        return None
    known, lines, said = language_of(lang).boards, language_of(lang).lines, " ".join(words)
    if "?" in text or not known.asking.isdisjoint(words[:2]):
        # Those that were asked come first, for a question that is on two boards.
        boards = sorted(everyone, key=lambda posted: posted.label not in addressed)
        if not re.search(known.request, said) and (found := _from_faq(words, boards, lines, lang)):
            return found
    match = re.fullmatch(f"(?:(?:{known.lead}) )*(?:{known.doing})(?: (?:{known.now}))*", said)
    if match is None:
        return None
    who = next(filter(None, match.groups()))
    if who in known.you | known.everyone:
        # With nothing to tell, these are better left to the agents.
        meant = [posted for posted in everyone if who in known.everyone or posted.label in addressed]
        return " ".join(_doing(posted, lines) for posted in meant if _has_news(posted)) or None
    label = name_for(who.split(), [posted.label for posted in everyone], lang)
    return next((_doing(posted, lines) for posted in everyone if posted.label == label), None)


def _has_news(posted: Posted) -> bool:
    return bool(posted.standing or posted.doing or posted.latest)


def _doing(posted: Posted, lines: Lines) -> str:
    parts = [posted.standing] if posted.standing else []
    if posted.doing:
        parts.append(_quote(posted.label, posted.doing, posted.board_age_s, lines.doing, lines.doing_then, lines))
    if posted.latest and (not posted.doing or posted.latest_age_s < max(posted.board_age_s, FRESH_S)):
        parts.append(_quote(posted.label, posted.latest, posted.latest_age_s, lines.latest, lines.latest_then, lines))
    return " ".join(parts) or lines.nothing_posted.format(label=posted.label)


def _from_faq(words: Sequence[str], boards: Sequence[Posted], lines: Lines, lang: str) -> str | None:
    heard = set(keywords(words, lang))
    for posted in boards:
        fits = [(_fit(heard, keywords_in(question, lang), lang), text) for question, text in posted.faq]
        best = max((fit for fit, _ in fits), default=0.0)
        texts = {text for fit, text in fits if fit == best}
        if best >= MIN_COVERED and len(texts) == 1:
            return _quote(posted.label, texts.pop(), posted.board_age_s, lines.faq, lines.faq_then, lines)
    return None


def _fit(heard: set[str], written: set[str], lang: str) -> float:
    def among(word: str, others: set[str]) -> bool:
        return word in others or (len(word) >= 5 and any(sounds_like(word, other) for other in others))

    decisive = language_of(lang).keywords.decisive
    if not heard or heard & decisive != written & decisive or not all(among(word, written) for word in heard):
        return 0.0
    return sum(among(word, heard) for word in written) / len(written)


def _quote(label: str, text: str, age_s: float, fresh: str, old: str, lines: Lines) -> str:
    minutes = round(age_s / 60)
    age = lines.minutes[minutes > 1].format(count=minutes)
    return (fresh if age_s <= FRESH_S else old).format(label=label, text=as_sentence(text), age=age)
