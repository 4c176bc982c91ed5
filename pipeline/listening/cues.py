"""How long to wait after a pause, judged from what was said before it."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Wait:
    """Both count from the person's last sound.

    They differ because a turn delivered too soon is mended by one that continues it, while an answer
    spoken too soon is heard.
    """

    deliver_s: float
    answer_s: float


ASKED = Wait(0.2, 0.2)
COMPLETE = Wait(0.25, 0.55)
# A name, a place or a greeting may be the whole answer or only its start.
FRAGMENT = Wait(0.3, 1.15)
# People read numbers and spell names in groups.
DICTATING = Wait(0.8, 1.15)
UNFINISHED = Wait(1.4, 1.6)


@dataclass(frozen=True)
class _Words:
    never_last: str
    """No sentence ends with one of these."""
    digits: str
    opener: str
    """What people say before they come to the point."""
    whole_answer: str
    clause: str
    """A sign that a few words are a clause, and not only a name."""


_WORDS = {
    "en": _Words(
        never_last="and|or|but|because|if|unless|although|whether|than|the|a|an|my|your|our|their|its|of|to|with"
        "|from|for|at|into|is|it's|i|i'm|i'd|i'll|we|we're|let's|um|uh|er|erm|hmm|like|also|just|very",
        digits="zero|oh|one|two|three|four|five|six|seven|eight|nine",
        opener=r"hi|hello|hey|so|well|listen|look|actually|(?:my name is|my name's|this is)(?: \S+){1,3}",
        whole_answer="yes|yeah|yep|no|nope|sure|please|thanks|bye|goodbye|correct|exactly|done|stop|wait",
        clause="i|you|he|she|it|we|they|me|us|them|that|this|there|is|are|was|were|be|has|have|had|do|does|did"
        r"|can|will|would|should|the|\w+'\w+|\w{2,}ed",
    ),
    "de": _Words(
        never_last="und|oder|aber|weil|dass|wenn|ob|sondern|als|der|die|den|dem|des|eine|einen|einem|einer"
        "|mein|meine|meinen|für|von|vom|zum|zur|im|am|beim|äh|ähm|hm|also",
        digits="null|eins|zwei|zwo|drei|vier|fünf|sechs|sieben|acht|neun",
        opener=r"hi|hallo|hey|guten (?:tag|morgen)|(?:mein name ist|ich heiße|hier ist)(?: \S+){1,3}",
        whole_answer="ja|nein|doch|genau|bitte|danke|tschüss|richtig|fertig|stopp|warte",
        clause="ich|du|er|sie|es|wir|ihr|mir|mich|das|die|der|den|ist|sind|war|hat|habe|kann|wird|soll",
    ),
}
MAX_FRAGMENT_WORDS = 4


def wait_after(text: str, lang: str) -> Wait:
    text = text[-200:].strip().lower().replace("’", "'")
    if text.endswith("?"):
        return ASKED
    if text.endswith((",", "...", "…", "-", "–", "—", ":", ";")):
        return UNFINISHED
    known = _WORDS.get(lang)
    words: list[str] = re.findall(r"[\w']+", text)
    if known is None or not words:
        return COMPLETE
    if re.fullmatch(known.never_last, words[-1]):
        return UNFINISHED
    if re.fullmatch(rf"\d+|{known.digits}", words[-1]):
        return DICTATING
    if re.search(rf"(?:^|[.,!?] )(?:{known.opener})$", text.rstrip(".!")):
        return FRAGMENT
    if len(words) <= MAX_FRAGMENT_WORDS and not any(
        re.fullmatch(f"{known.whole_answer}|{known.clause}", word) for word in words
    ):
        return FRAGMENT
    return COMPLETE
