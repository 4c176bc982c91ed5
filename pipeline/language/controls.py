"""Finds the words that steer the listening, in what may also hold an order."""

import re
from enum import Enum, auto

from . import language_of
from .names import find_names
from .words import plain

# No control has more, and the bound keeps the patterns quick.
MAX_CLAUSE_CHARS = 80
_CLAUSE = re.compile(r"(?:[^,;.!?…]|[,;.!?…](?=[^\s,;.!?…]))*[,;.!?…]*\s*")


class Control(Enum):
    STOP_LISTENING = auto()
    START_LISTENING = auto()
    THINK = auto()
    GO_AHEAD = auto()
    SCRATCH = auto()
    NAMES_ONLY = auto()
    EVERYTHING = auto()


def parts_of(text: str, lang: str, names: tuple[str, ...] = (), thinking: bool = False) -> list[str | Control]:
    """The controls, and the text between them. "Go ahead" is one only at the end of a thought."""
    known = language_of(lang).controls
    patterns = {
        Control.STOP_LISTENING: known.stop_listening,
        Control.START_LISTENING: known.start_listening,
        Control.THINK: known.think,
        Control.GO_AHEAD: f"{known.go_ahead}|{known.over}",
        Control.SCRATCH: known.scratch,
        Control.NAMES_ONLY: known.names_only,
        Control.EVERYTHING: known.everything,
    }

    def is_just(clause: str, pattern: str) -> bool:
        around = f"(?:(?:{known.aside}) )*"
        words = " ".join([*plain(clause, lang), ""]) if len(clause) <= MAX_CLAUSE_CHARS else "…"
        return bool(re.fullmatch(f"{around}(?:(?:{pattern}) )+{around}", words))

    def is_nothing(clause: str) -> bool:
        is_short = len(clause) <= MAX_CLAUSE_CHARS
        return is_just(clause, known.aside) or (is_short and not find_names(clause, names, lang).rest)

    parts: list[str | Control] = []
    said: list[str] = []
    clauses = [clause for clause in _CLAUSE.findall(text) if clause.strip()]
    for place, clause in enumerate(clauses):
        control = next((control for control, pattern in patterns.items() if is_just(clause, pattern)), None)
        is_last, kept = place == len(clauses) - 1, len(said)
        while control and kept and not _ends_sentence(said[kept - 1]) and is_nothing(said[kept - 1]):
            kept -= 1
        match control:
            case Control.GO_AHEAD:
                counts = thinking and is_last
            case Control.THINK:
                # "Let me think, the blue one" has its answer already.
                counts = is_last or _ends_sentence(clause)
            case Control.SCRATCH:
                counts = True
            case _:
                # Not "If the port is taken, stop listening".
                counts = not kept or _ends_sentence(said[kept - 1])
        if control and counts:
            parts += ["".join(said[:kept]), control]
            said, thinking = [], thinking or control is Control.THINK
        else:
            said.append(clause)
    rest = "".join(said)
    # A recogniser may leave the comma out.
    if thinking and (end := re.search(rf"(?i) (?:{known.go_ahead})[.!]?\s*$", rest)):
        parts += [rest[: end.start()], Control.GO_AHEAD]
    elif not (parts and is_nothing(rest)):
        parts.append(rest)
    tidied = (part.strip().rstrip(",;") if isinstance(part, str) and len(parts) > 1 else part for part in parts)
    return [part for part in tidied if part]


def begins_with_name(text: str, names: tuple[str, ...], lang: str) -> bool:
    naming, words = find_names(text[: 4 * MAX_CLAUSE_CHARS], names, lang), plain(text[: 4 * MAX_CLAUSE_CHARS], lang)
    before = next((place for place, word in enumerate(naming.rest) if word != words[place]), len(naming.rest))
    return bool(naming.addressed or naming.everyone) and language_of(lang).names.openers.issuperset(words[:before])


def _ends_sentence(clause: str) -> bool:
    return clause.rstrip().endswith((".", "!", "?", "…"))
