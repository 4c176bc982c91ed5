"""The rule for one permission request: what grants it, what denies it, and when it expires. No I/O and no clock."""

import re
from dataclasses import dataclass
from typing import Literal

from ...pipeline.language import language_of
from ...pipeline.listening.turns import CONTINUES_WITHIN_S
from ...pipeline.turn import Turn
from ..calls import events as ev

# A voice may come back through the microphone for this long after it was played.
ECHO_S = 1.0

_Word = Literal["allow", "deny", "no"]


def word_in(text: str, lang: str) -> _Word | None:
    """The whole text must be it. A question mark, a comma or an ellipsis leaves it open."""
    bare = text.strip().strip("\"'“”„").rstrip("! ").removesuffix(".").rstrip()
    known = language_of(lang).consent
    patterns: dict[_Word, str] = {"deny": known.deny, "no": known.no, "allow": known.allow}
    return next((word for word, pattern in patterns.items() if re.fullmatch(pattern, bare.casefold())), None)


@dataclass(frozen=True)
class Verdict:
    outcome: ev.PermissionOutcome
    by: Literal["tap", "voice", "typed"] | None = None
    text: str = ""


@dataclass
class _Held:
    """A spoken word that decides, unless the person goes on."""

    turn: Turn
    verdict: Verdict
    until: float
    went_on: bool = False


class Consent:
    def __init__(self, now: float, expires_at: float) -> None:
        self.verdict: Verdict | None = None
        self.expires_at = expires_at
        self.may_hear_allow = True
        """False once something that an agent controls could play the word unnoticed."""
        self._announced = False
        self._other_voice_until = now
        self._asked_since = self._word_is_an_option = False
        self._sounding = self._began_announced = self._began_in_quiet = False
        self._held: _Held | None = None
        self._ordinary: list[Turn] = []

    @property
    def heard(self) -> ev.PermissionOutcome | None:
        return self._held and self._held.verdict.outcome

    @property
    def deadline(self) -> float:
        """When `tick` next has something to do."""
        return min(self._held.until, self.expires_at) if self._held and not self._sounding else self.expires_at

    def take_ordinary(self) -> list[Turn]:
        """Words that were held and decided nothing. They are turns like any other."""
        turns, self._ordinary = self._ordinary, []
        return turns

    # What is played

    def announced(self) -> None:
        if not self._announced:
            self._announced, self._asked_since = True, False

    def other_voice(self, sounding: bool, now: float) -> None:
        self._other_voice_until = float("inf") if sounding else now + ECHO_S
        self._began_in_quiet &= not sounding

    def other_question(self, offers_the_word: bool) -> None:
        self._asked_since = True
        self._word_is_an_option |= offers_the_word

    # The person

    def sound_started(self, now: float) -> None:
        if self._sounding:
            return
        self.tick(now)
        self._sounding, self._began_announced = True, self._announced
        self._began_in_quiet = now >= self._other_voice_until

    def sound_has_words(self) -> None:
        if self._held:
            self._held.went_on = True

    def sound_ended(self) -> None:
        self._sounding = self._began_announced = False
        if self._held and self._held.went_on:
            self._release()

    def turn(self, turn: Turn, lang: str, now: float) -> bool:
        """Whether it is held. One that continues a held word has that word in it."""
        self.tick(now)
        went_on = self._held is not None or turn.continues
        if turn.continues:
            self._held = None
        self._release()
        outcome = self._outcome_of(turn.text, lang)
        self._word_is_an_option = False
        if self.verdict or not outcome or went_on or not (turn.may_decide and turn.timing and self._began_announced):
            return False
        if outcome == "allowed" and not (self._began_in_quiet and self.may_hear_allow):
            return False
        self._held = _Held(turn, Verdict(outcome, "voice", turn.text), now + CONTINUES_WITHIN_S)
        return True

    def typed(self, text: str, lang: str, now: float) -> bool:
        """Whether it decided."""
        outcome = self._outcome_of(text, lang)
        return outcome is not None and self._decide(Verdict(outcome, "typed", text), now)

    def person_went(self) -> None:
        """They may have been going on, so a word that is held decides nothing."""
        self._release()

    def tap(self, allow: bool, now: float) -> bool:
        return self._decide(Verdict("allowed" if allow else "denied", "tap"), now)

    # Its end

    def withdraw(self) -> Verdict:
        """A verdict that there is already stands."""
        self._release()
        self.verdict = self.verdict or Verdict("withdrawn")
        return self.verdict

    def tick(self, now: float) -> None:
        if self.verdict or now < self.deadline:
            return
        if self._held and now < self.expires_at:
            self.verdict, self._held = self._held.verdict, None
        else:
            self._release()
            self.verdict = Verdict("expired")

    def _outcome_of(self, text: str, lang: str) -> Literal["allowed", "denied"] | None:
        match word_in(text, lang):
            case "allow" if not self._word_is_an_option:
                return "allowed"
            case "deny":
                return "denied"
            case "no" if self._announced and not self._asked_since:
                return "denied"
            case _:
                return None

    def _decide(self, verdict: Verdict, now: float) -> bool:
        if self.verdict or now >= self.expires_at:
            return False
        self.verdict, self._held = verdict, None
        return True

    def _release(self) -> None:
        if self._held:
            self._ordinary.append(self._held.turn)
        self._held = None
