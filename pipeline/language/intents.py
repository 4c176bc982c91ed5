"""What the person meant by a short utterance. Only the whole of it counts: "stop the server" is a turn."""

import re
from enum import Enum, auto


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


_HUM = r"[mh]{2,8}|uh huh|uhuh|a ha|aha|ah|oh|uh|um|äh|ähm"
_ENGLISH = {
    Intent.BACKCHANNEL: rf"{_HUM}|ok|okay|o k|kay|yeah|yes|yep|yup|right|all right|alright|sure|i see|got it|cool|nice",
    Intent.STOP: r"stop|stopp|stop it|stop talking|enough|that's enough|be quiet|quiet|shut up",
    Intent.WAIT: r"wait|hold on|hang on|pause|(?:(?:wait|just) a|one) (?:moment|second|sec|minute)",
    Intent.GO_ON: r"go on|go ahead|continue|carry on|keep going|resume",
    Intent.SKIP: r"skip|skip (?:it|that|this)",
    Intent.SLOWER: r"(?:speak |talk )?(?:a bit |a little )?(?:slower|more slowly)|slow down",
    Intent.FASTER: r"(?:speak |talk )?(?:a bit |a little )?faster|speed up",
    Intent.REPEAT: r"(?:(?:can|could) you )?(?:repeat that|say that again)",
}
_GERMAN = {
    Intent.BACKCHANNEL: r"ja|jaja|jo|genau|gut|klar|alles klar|verstehe|stimmt|richtig|ach so|achso",
    Intent.STOP: r"halt|reicht|(?:das|es) reicht|genug|hör auf|aufhören|ruhe|sei still",
    Intent.WAIT: r"warte|warte (?:mal|kurz)|(?:einen |ein )?(?:moment|augenblick)|moment mal",
    Intent.GO_ON: r"weiter|(?:mach|sprich|red|rede) weiter|weitermachen|fahr fort",
    Intent.SKIP: r"überspringen|überspringe? das",
    Intent.SLOWER: r"(?:sprich )?(?:etwas )?langsamer",
    Intent.FASTER: r"(?:sprich )?(?:etwas )?schneller",
    Intent.REPEAT: r"wiederhole? das|wiederholen|kannst du das wiederholen|sag das noch ?mal|wie bitte",
}
_POLITE = r"please|bitte|ok|okay|oh|uh|um|äh|ähm"
# No command has more words, and the bound keeps the patterns quick.
MAX_WORDS = 8


def _patterns(*languages: dict[Intent, str]) -> dict[Intent, re.Pattern[str]]:
    patterns: dict[Intent, re.Pattern[str]] = {}
    for intent in languages[0]:
        words = "|".join(language[intent] for language in languages)
        polite = "" if intent is Intent.BACKCHANNEL else f"(?:(?:{_POLITE}) )*"
        patterns[intent] = re.compile(f"{polite}(?:(?:{words}) )+{polite}")
    return patterns


# The English words are understood in every call: people mix them in.
_PATTERNS = {"en": _patterns(_ENGLISH), "de": _patterns(_ENGLISH, _GERMAN)}


def intent_of(text: str, lang: str) -> Intent:
    words: list[str] = re.findall(r"[\w']+", text.lower().replace("’", "'"))
    if not words:
        return Intent.NOTHING
    if len(words) <= MAX_WORDS:
        for intent, pattern in _PATTERNS.get(lang, _PATTERNS["en"]).items():
            if pattern.fullmatch(" ".join([*words, ""])):
                return intent
    return Intent.TURN
