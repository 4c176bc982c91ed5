"""How long to wait after a pause, judged from what was said before it.

An audio model (Smart Turn v3.2) called a fifth of finished turns unfinished, and cost 80 ms a pause.
"""

import re
from dataclasses import dataclass

from . import LANGUAGES


@dataclass(frozen=True)
class Wait:
    """Both count from the true end of the person's last word, up to 0.1 s before the detector's.

    They differ because a turn delivered too soon is mended by one that continues it, while an answer
    spoken too soon is heard.
    """

    deliver_s: float
    answer_s: float


# A question, a "please" or a "thanks" hands the floor over.
YIELDED = Wait(0.15, 0.15)
COMPLETE = Wait(0.2, 0.32)
# A short statement, or one that opens with "okay" or "well", often leads up to the point.
LEAD_IN = Wait(0.25, 0.98)
# A name, a place or a greeting may be the whole answer or only its start.
FRAGMENT = Wait(0.3, 1.35)
# People read numbers in groups, and look for the next one in between.
DICTATING = Wait(0.75, 1.25)
# A price or a time of day is whole as it stands, though more often follows.
AMOUNT = Wait(0.3, 0.98)
UNFINISHED = Wait(1.3, 1.7)
# No agent gets a command's words, so "stop ... the server" must not be cut in two. The voice is silent meanwhile.
COMMAND = Wait(0.6, 0.98)

MAX_FRAGMENT_WORDS = 4
MAX_LEAD_IN_WORDS = 5


def wait_after(text: str, lang: str, command: bool = False) -> Wait:
    """`command` says that these words, if they are all, steer the voice and make no turn."""
    is_open = text[:1].isupper() and text[-1:].isalnum()
    # A capital "A" behind a word is a letter, as in "option A", and no article.
    text = re.sub(r"(?<=\w )A\b", "ay", text[-400:]).strip().lower().replace("’", "'")
    if text.endswith("?"):
        return YIELDED
    if text.endswith((",", "...", "…", "-", "–", "—", ":", ";")):
        return UNFINISHED
    words: list[str] = re.findall(r"[\w']+", text)
    if lang not in LANGUAGES or not words:
        return COMMAND if command else COMPLETE
    known = LANGUAGES[lang].cues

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
    # Parakeet closes nearly all speech with a mark, so the lack of one tells. A service may write no marks or capitals.
    if is_open or len(words) <= MAX_LEAD_IN_WORDS or re.match(rf"(?:{known.opener})\b", last_sentence):
        return LEAD_IN
    return COMPLETE
