"""What the person meant by a short utterance. Only the whole of it counts: "stop the server" is a turn."""

import re
from enum import Enum, auto

from . import language_of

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
    }
    for intent, pattern in patterns.items() if len(words) <= MAX_WORDS else ():
        polite = "" if intent is Intent.BACKCHANNEL else f"(?:(?:{known.polite}) )*"
        if re.fullmatch(f"{polite}(?:(?:{pattern}) )+{polite}", " ".join([*words, ""])):
            return intent
    return Intent.TURN
