"""The spoken controls of the listening. It stands between the turn finder and the floor, and has no clock and no I/O.

    state       begun by          what the floor is told                       ended by
    listening                     all, or only turns that begin with a name
    thinking    "let me think"    one sound, through every pause               "go ahead", "over" or "stop"
    deaf        "stop listening"  nothing                                      "start listening", or a name

"Scratch that" drops what was said just before it, if that is still here, and otherwise asks the call to.
"""

import re
from dataclasses import replace
from functools import lru_cache

from ..language import language_of
from ..language.controls import Control, begins_with_name, parts_of
from ..language.intents import halt_in
from ..language.words import plain
from ..news import Aside, Attention, NotUnderstood, ScratchAsked
from ..turn import Turn
from .turns import Heard, NoiseEnded, SoundStarted, WordsSoFar


class Scratched:
    """Something has been taken back."""


class Settled:
    """Nothing that comes next continues the last words."""


Outcome = Heard | Attention | Aside | ScratchAsked | Scratched | Settled


class HandsFree:
    def __init__(self, lang: str) -> None:
        self.lang = lang
        self.names: tuple[str, ...] = ()
        self.awaits_consent = False
        """The word that answers a permission request then needs no name."""
        self.attention = Attention()
        self._thought: list[Turn] = []
        self._taken: list[str] = []
        """The words of the last turn that has gone out."""
        self._may_grow = False
        """The finder may continue the thought's last part."""

    def is_control(self, text: str) -> bool:
        """It ends on one."""
        return _ends_on_control(text, self.lang, self.names, self.attention.thinking)

    def hear(self, report: Heard, is_command: bool = False) -> list[Outcome]:
        """`is_command` says that a turn's words would steer the voice."""
        if isinstance(report, Turn):
            return self._turn(report, is_command)
        if self.attention.deaf or (self.attention.thinking and isinstance(report, NoiseEnded)):
            return []
        if isinstance(report, NotUnderstood) and self.attention.thinking:
            self._thought = [replace(part, incomplete=True) for part in self._thought]
        if isinstance(report, WordsSoFar) and self._thought:
            earlier = self._thought[: -1 if self._may_grow and report.continues else None]
            return [WordsSoFar(" ".join([*(part.text for part in earlier), report.text]))]
        return [report]

    def set(self, attention: Attention, cuts_short: bool = False) -> list[Outcome]:
        """By the page, or the end of the call. A thought that it ends is delivered. If cut short, it is doubtful."""
        before, self.attention = self.attention, attention
        if before == attention:
            return []
        ended = self._end_thought(cuts_short or attention.deaf) if before.thinking and not attention.thinking else []
        return [*ended, *([NoiseEnded()] if attention.deaf and not ended else []), Settled(), attention]

    def _turn(self, turn: Turn, is_command: bool) -> list[Outcome]:
        parts = parts_of(turn.text, self.lang, self.names, self.attention.thinking)
        if self.attention.thinking and turn.continues and self._may_grow:
            turn = replace(turn, continues=self._thought.pop().continues)
        elif self.attention.thinking or self.attention.deaf:
            turn = replace(turn, continues=False)
        outcomes: list[Outcome] = []
        said: Turn | None = None
        for place, part in enumerate(parts or [turn.text]):
            if isinstance(part, str):
                outcomes += self._take(said, False) if said else []
                said = replace(turn, text=part, continues=turn.continues and place == 0)
                continue
            if part is Control.SCRATCH and not self.attention.deaf:
                outcomes += self._scratch(said, turn.text if parts == [part] else "")
            elif part is Control.THINK and not self.attention.deaf:
                self._thought += filter(None, [said])
                outcomes += self.set(replace(self.attention, thinking=True))
            else:
                is_out = said and said.continues and plain(said.text, self.lang) == self._taken
                is_new = self.attention.thinking or not is_out
                outcomes += [*(self._take(said, False) if said and is_new else ()), *self._obey(part, turn)]
            said = None
        outcomes += self._take(said, is_command and len(parts) == 1) if said else []
        is_plain = len(parts) <= 1 and said is not None
        self._may_grow = is_plain and self.attention.thinking
        if self.attention.thinking:
            return [*outcomes, *[Settled()] * (not is_plain), WordsSoFar(self._text() or "…")]
        return outcomes if is_plain else [*outcomes, NoiseEnded(), Settled()]

    def _take(self, said: Turn, is_command: bool) -> list[Outcome]:
        attention, words = self.attention, plain(said.text, self.lang)
        stops = len(words) <= 3 and halt_in(words, said.text, self.lang) == "only"
        self._taken = [*words]
        if attention.thinking:
            self._thought.append(said)
            return self.set(replace(attention, thinking=False)) if stops else []
        if not (attention.deaf or attention.names_only):
            return [said]
        is_named = begins_with_name(said.text, self.names, self.lang)
        if attention.deaf:
            return [*self.set(replace(attention, deaf=False)), SoundStarted(), said] if is_named else [Settled()]
        consent = language_of(self.lang).consent
        answers = self.awaits_consent and re.fullmatch(f"{consent.allow}|{consent.deny}", " ".join(words))
        return [said] if is_named or is_command or stops or answers else [NoiseEnded(), Settled(), Aside(said.text)]

    def _obey(self, control: Control, turn: Turn) -> list[Outcome]:
        attention = self.attention
        if attention.deaf:
            return self.set(replace(attention, deaf=False)) if control is Control.START_LISTENING else []
        match control:
            case Control.STOP_LISTENING:
                return self.set(replace(attention, deaf=True, thinking=False))
            case Control.GO_AHEAD:
                self._thought = [replace(part, timing=turn.timing, quiet_until=0.0) for part in self._thought]
                return self.set(replace(attention, thinking=False))
            case Control.NAMES_ONLY | Control.EVERYTHING:
                return self.set(replace(attention, names_only=control is Control.NAMES_ONLY)) or [self.attention]
            case _:
                # It was listening already, and says so.
                return [attention]

    def _scratch(self, said: Turn | None, words: str) -> list[Outcome]:
        dropped = said or (self._thought.pop() if self._thought else None)
        return [Scratched()] if dropped and not dropped.continues else [Scratched(), ScratchAsked(words)]

    def _text(self) -> str:
        return " ".join(part.text for part in self._thought)

    def _end_thought(self, is_unfinished: bool) -> list[Outcome]:
        text, parts, self._thought = self._text(), self._thought, []
        if not parts:
            return [NoiseEnded()]
        doubts = {name: any(getattr(part, name) for part in parts) for name in ("doubtful", "incomplete")}
        doubts["doubtful"] |= is_unfinished
        return [replace(parts[-1], text=text, continues=parts[0].continues, **doubts)]


# The finder asks in every window of a pause.
@lru_cache(maxsize=64)
def _ends_on_control(text: str, lang: str, names: tuple[str, ...], thinking: bool) -> bool:
    return any(isinstance(part, Control) for part in parts_of(text, lang, names, thinking)[-1:])
