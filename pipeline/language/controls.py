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
    reader = _Reader(lang, names)
    parts: list[str | Control] = []
    said: list[str] = []
    clauses = [clause for clause in _CLAUSE.findall(text) if clause.strip()]
    for place, clause in enumerate(clauses):
        control, kept = reader.control_in(clause), len(said)
        # "Oops. Scratch that" is about the order before it, and not about the "oops".
        while control and kept and reader.is_nothing(said[kept - 1]):
            if control is not Control.SCRATCH and _ends_sentence(said[kept - 1]):
                break
            kept -= 1
        if control and reader.counts(control, said[:kept], clause, clauses[place + 1 :], thinking):
            # The thought is for whoever was asked to wait for it.
            named = reader.named("".join([*said[kept:], clause])) if control is Control.THINK else ()
            parts += ["".join(said[:kept]), control, *(f"{name}:" for name in named[:1])]
            said, thinking = [], thinking or control is Control.THINK
        else:
            said.append(clause)
    rest = "".join(said)
    if thinking and (before := reader.before_go_ahead(rest)):
        parts += [before, Control.GO_AHEAD]
    elif not (parts and all(map(reader.is_nothing, said))):
        parts.append(rest)
    tidied = (part.strip().rstrip(",;") if isinstance(part, str) and len(parts) > 1 else part for part in parts)
    return [part for part in tidied if part]


class _Reader:
    def __init__(self, lang: str, names: tuple[str, ...]) -> None:
        self._lang, self._names = lang, names
        known = self._known = language_of(lang).controls
        self._around = "|".join([known.aside, *(re.escape(" ".join(plain(name, lang))) for name in names)])
        self._patterns = {
            Control.STOP_LISTENING: known.stop_listening,
            Control.START_LISTENING: known.start_listening,
            Control.THINK: known.think,
            Control.GO_AHEAD: f"{known.go_ahead}|{known.over}",
            Control.SCRATCH: known.scratch,
            Control.NAMES_ONLY: known.names_only,
            Control.EVERYTHING: known.everything,
        }

    def control_in(self, clause: str) -> Control | None:
        around = f"(?:(?:{self._around}) )*"
        found = (
            each for each, words in self._patterns.items() if self._is(clause, f"{around}(?:(?:{words}) )+{around}")
        )
        return next(found, None)

    def is_nothing(self, clause: str) -> bool:
        is_name = len(clause) <= MAX_CLAUSE_CHARS and not find_names(clause, self._names, self._lang).rest
        return is_name or self._is(clause, f"(?:(?:{self._around}) )+")

    def named(self, text: str) -> tuple[str, ...]:
        return find_names(text, self._names, self._lang).mentioned

    def counts(self, control: Control, before: list[str], clause: str, after: list[str], thinking: bool) -> bool:
        is_last = all(map(self.is_nothing, after))
        match control:
            case Control.GO_AHEAD:
                return thinking and is_last and not self._is_condition(before)
            case Control.THINK:
                # "Let me think, the blue one" has its answer already.
                return is_last or _ends_sentence(clause)
            case Control.SCRATCH:
                return True
            case _:
                # Not "If the port is taken, stop listening", nor "Stop listening, then close the socket".
                goes_on = not (is_last or _ends_sentence(clause)) and self._opens(after[0], self._known.goes_on)
                return not goes_on and (not before or _ends_sentence(before[-1]))

    def before_go_ahead(self, text: str) -> str:
        """A recogniser may leave the comma out."""
        end = re.search(rf"(?i) (?:{self._known.go_ahead})[.!]?\s*$", text)
        before = text[: end.start()] if end else ""
        last = "".join(plain(before[-MAX_CLAUSE_CHARS:], self._lang)[-1:]).replace("'", "")
        is_governed = re.fullmatch(self._known.governs, last) or self._is_condition(_CLAUSE.findall(before)[:-1])
        return "" if is_governed else before

    def _is_condition(self, clauses: list[str]) -> bool:
        return bool(clauses) and not _ends_sentence(clauses[-1]) and self._opens(clauses[-1], self._known.condition)

    def _opens(self, clause: str, pattern: str) -> bool:
        return self._is(clause[:MAX_CLAUSE_CHARS], f"(?:(?:{self._known.aside}) )?(?:{pattern}) .*")

    def _is(self, clause: str, pattern: str) -> bool:
        return len(clause) <= MAX_CLAUSE_CHARS and bool(
            re.fullmatch(pattern, " ".join([*plain(clause, self._lang), ""]))
        )


def begins_with_name(text: str, names: tuple[str, ...], lang: str) -> bool:
    """Not with "everyone", which is as likely said to the room."""
    naming, words = find_names(text[: 4 * MAX_CLAUSE_CHARS], names, lang), plain(text[: 4 * MAX_CLAUSE_CHARS], lang)
    before = next((place for place, word in enumerate(naming.rest) if word != words[place]), len(naming.rest))
    return bool(naming.addressed) and language_of(lang).names.openers.issuperset(words[:before])


def _ends_sentence(clause: str) -> bool:
    return clause.rstrip().endswith((".", "!", "?", "…"))
