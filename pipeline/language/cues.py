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


# A question, a "please" or a "thanks" hands the floor over.
YIELDED = Wait(0.15, 0.15)
COMPLETE = Wait(0.2, 0.32)
# A short statement, or one that opens with "okay" or "well", often leads up to the point.
LEAD_IN = Wait(0.25, 0.88)
# A name, a place or a greeting may be the whole answer or only its start.
FRAGMENT = Wait(0.3, 1.25)
# People read numbers in groups, and look for the next one in between.
DICTATING = Wait(0.75, 1.15)
# A price or a time of day is whole as it stands, though more often follows.
AMOUNT = Wait(0.3, 0.88)
UNFINISHED = Wait(1.3, 1.6)
# No agent gets a command's words, so "stop ... the server" must not be cut in two. The voice is silent meanwhile.
COMMAND = Wait(0.6, 0.88)

MAX_FRAGMENT_WORDS = 4
MAX_LEAD_IN_WORDS = 5


@dataclass(frozen=True)
class _Words:
    """Each is a pattern."""

    never_last: str
    yielding: str
    number: str
    time: str
    introduction: str
    opener: str
    clause: str
    """A sign that a few words are a clause or a whole answer, and not only a name."""


_WORDS = {
    "en": _Words(
        never_last="and|or|but|because|if|unless|although|whether|than|the|a|an|my|your|our|their|its|of|to|with"
        "|from|for|at|into|is|it's|i|i'm|i'd|i'll|we're|let's|um|uh|er|erm|hmm|also|just|very",
        yielding="please|thanks|thank you(?: (?:very|so) much)?|bye|goodbye",
        number="zero|oh|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve",
        time="a ?m|p ?m|o'clock",
        introduction="my name is|my name's",
        opener="okay|ok|alright|all right|right|sure|so|well|oh|yes|yeah|listen|look|actually",
        clause="yes|yeah|yep|no|nope|sure|correct|exactly|done|stop|wait|i|you|he|she|it|we|they|me|us|them|that"
        r"|this|there|is|are|was|were|be|has|have|had|do|does|did|can|will|would|should|the|\w+'\w+|\w{2,}ed",
    ),
    "de": _Words(
        never_last="und|oder|aber|weil|dass|wenn|ob|sondern|als|der|die|den|dem|des|eine|einen|einem|einer"
        "|mein|meine|meinen|für|von|vom|zum|zur|im|am|beim|äh|ähm|hm|also",
        yielding="bitte|danke|danke schön|dankeschön|vielen dank|tschüss|wiederhören",
        number="null|eins|zwei|zwo|drei|vier|fünf|sechs|sieben|acht|neun|zehn|elf|zwölf",
        time="uhr",
        introduction="mein name ist|ich heiße|hier ist",
        opener="okay|ok|also|gut|ja|klar|na|naja|nun|hör mal|pass auf",
        clause="ja|nein|doch|genau|richtig|fertig|stopp|warte|ich|du|er|sie|es|wir|ihr|mir|mich|das|die|der|den"
        "|ist|sind|war|hat|habe|kann|wird|soll",
    ),
}


def wait_after(text: str, lang: str, command: bool = False) -> Wait:
    """`command` says that these words, if they are all, steer the voice and make no turn."""
    # A capital "A" behind a word is a letter, as in "option A", and no article.
    text = re.sub(r"(?<=\w )A\b", "ay", text[-400:]).strip().lower().replace("’", "'")
    if text.endswith("?"):
        return YIELDED
    if text.endswith((",", "...", "…", "-", "–", "—", ":", ";")):
        return UNFINISHED
    known = _WORDS.get(lang)
    words: list[str] = re.findall(r"[\w']+", text)
    if known is None or not words:
        return COMMAND if command else COMPLETE

    def ends_with(pattern: str) -> bool:
        return re.search(rf"(?:^| )(?:{pattern})$", " ".join(words)) is not None

    if ends_with(known.yielding):
        return YIELDED
    if ends_with(known.never_last):
        return UNFINISHED
    if command:
        return COMMAND
    number = rf"\d+|{known.number}"
    if ends_with(rf"(?:{number}) ?(?:{known.time})") or re.search(r"(?:[$€£][\d,.]+|\d:\d\d)[.!]?$", text):
        return AMOUNT
    if ends_with(number):
        return DICTATING
    if ends_with(rf"(?:{known.introduction})(?: \S+){{1,3}}"):
        return Wait(FRAGMENT.deliver_s, UNFINISHED.answer_s)
    if len(words) <= MAX_FRAGMENT_WORDS and not any(re.fullmatch(known.clause, word) for word in words):
        return FRAGMENT
    last_sentence = re.split(r"[.!?] ", text)[-1]
    if len(words) <= MAX_LEAD_IN_WORDS or re.match(rf"(?:{known.opener})\b", last_sentence):
        return LEAD_IN
    return COMPLETE
