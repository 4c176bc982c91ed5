"""What the person meant by a short utterance. Only the whole of it counts: "stop the server" is a turn."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from ..turn import Halt
from . import language_of
from .schema import fold
from .words import plain

# No command has more words, and the bound keeps the patterns quick.
MAX_WORDS = 8


class Intent(Enum):
    NOTHING = auto()
    BACKCHANNEL = auto()
    STOP = auto()
    WAIT = auto()
    GO_ON = auto()
    SKIP = auto()
    SLOWER = auto()
    FASTER = auto()
    REPEAT = auto()
    MISSED = auto()
    TURN = auto()


def intent_of(text: str, lang: str) -> Intent:
    words: list[str] = re.findall(r"[\w']+", text.lower().replace("’", "'"))
    if not words:
        return Intent.NOTHING
    known = language_of(lang).intents
    patterns = {
        Intent.BACKCHANNEL: known.backchannel,
        Intent.STOP: known.stop,
        Intent.WAIT: known.wait,
        Intent.GO_ON: known.go_on,
        Intent.SKIP: known.skip,
        Intent.SLOWER: known.slower,
        Intent.FASTER: known.faster,
        Intent.REPEAT: known.repeat,
        Intent.MISSED: known.missed,
    }
    for intent, pattern in patterns.items() if len(words) <= MAX_WORDS else ():
        polite = "" if intent is Intent.BACKCHANNEL else f"(?:(?:{known.polite}) )*"
        if re.fullmatch(f"{polite}(?:(?:{pattern}) )+{polite}", " ".join([*words, ""])):
            return intent
    return Intent.TURN


def halt_in(words: Sequence[str], text: str, lang: str) -> Halt | None:
    """Whether it tells a working agent to stop. `words` are the plain ones of `text`, without its address."""
    # "Delete the folder. No, wait, stop" and "That's wrong, stop", but not "If it fails, stop".
    *before, last = re.split(r"(?<=[.!?])\s+", text[-200:].strip())[-1].split(",")
    is_conditional = not language_of(lang).intents.conditions.isdisjoint(plain(" ".join(before), lang))
    ends_on_it = not is_conditional and _opening_halt(plain(last, lang), last, lang) == "only"
    return "only" if ends_on_it else _opening_halt(words, text, lang)


def _opening_halt(words: Sequence[str], text: str, lang: str) -> Halt | None:
    known = language_of(lang)
    halt, aside = fold(known.intents.halt), fold(f"{known.intents.polite}|{known.intents.before_halt}")
    said = " ".join([*words[: 2 * MAX_WORDS], ""])
    if not (opening := re.match(f"(?:(?:{aside}) )*(?:{halt}) (?:(?:{halt}|{aside}) )*", said)):
        return None
    if not (rest := words[len(opening[0].split()) :]):
        return "only"
    # "Stop, that's wrong" and "stop don't push", but not "stop the server".
    stands_apart = re.match(rf"(?:[\w'@]+\W+){{0,4}}?(?:{halt})(?: (?:{aside}))*\s*[,.!;:—]", fold(text).lstrip(" @"))
    return "first" if stands_apart or rest[0] in known.answers.negations else None
