"""Keeps other voices from the turn finder. It has no clock and no I/O, and lengths count windows.

It learns the person's voice from their turns, and until then lets everything through. After that:

- A sound that is about as loud as the person passes at once, so that they interrupt as quickly as ever. It is judged
  when it pauses or has lasted a second, and taken back if it proves to be another voice.
- A fainter one is held until it grows loud, pauses or has lasted long enough to judge. Then it passes late, or the
  finder gets silence in its place.
- While other voices are about, "loud" also means louder than they are, and their sound holds no turn open.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..engines.protocols import Pcm, Window
from ..engines.voicing import LASTS_ABOVE, PAUSE, windows
from ..turn import Voiceprint
from .steady_noise import SteadyNoise
from .voiceprint import level_db, odds_by_sound, odds_of_another, print_of, typical

PRINTS_KEPT = 9
# It judges once it has so many turns, and so much speech in them.
LEAST_PRINTS, LEAST_VOICED_S = 2, 2.0
SHORTEST_PRINT, LONGEST_PRINT = windows(0.4), windows(4.0)
# What was learned so far was someone else, if a turn makes that look so unlike the person.
MISLEARNED_ODDS = 3.0
# A fainter turn that sounds so unlike them teaches nothing, or each voice that slipped through would let in more.
UNLEARNED_ODDS = 1.0

LOUD_WITHIN_DB = 12.0
# Of the loudest window over a voice's level.
PEAK_OVER_DB = 3.0
# Over the other voices' level: what begins a sound, and what keeps one going.
STARTS_OVER_DB, LASTS_OVER_DB = 5.0, 1.0
# They are about for so long after they were last heard, not counting the person's own speech.
OTHERS_LAST = windows(5.0)
# Other voices make another one more likely. Next to the person's words, a faint sound must also be unlike them.
OTHERS_ODDS, UNLIKE_ODDS = 1.3, 0.3
GOING_ON = windows(2.0)

JUDGED_AFTER, JUDGED_EVERY, TRUSTED_AFTER, TRUSTED_ODDS = windows(1.0), windows(0.25), windows(2.0), -1.0
HELD_AT_MOST, HELD_PAUSE = windows(1.5), windows(0.35)
# A few soft words may be how the person begins.
LEAD_IN_PAUSE = windows(0.7)
# A soft onset or ending beside a loud window is the person's.
ONSET, ENDING = windows(0.2), windows(0.16)
# Among other voices, a gap in the person's speech keeps its audio for so long, since it may have a soft word.
GAP = windows(0.5)
# The detector finds gaps in a faint voice where it has none.
ASIDE_PAUSE, LONGEST_ASIDE = windows(1.0), windows(8.0)


@dataclass(frozen=True)
class Passed:
    window: Window
    at: float


class TakenBack:
    """The sound that has been passing is not the person's."""


@dataclass(frozen=True, eq=False)
class Other:
    """A stretch of another voice."""

    pcm: Pcm
    voiceprint: Voiceprint


Outcome = Passed | TakenBack | Other


class Bystanders:
    def __init__(self) -> None:
        self.prints: tuple[Voiceprint, ...] = ()
        self.lets_all_speak = False
        self._own: Voiceprint | None = None
        self._outcomes: list[Outcome] = []
        self._position = 0
        self._noise = SteadyNoise()
        self._voiced_at = self._loud_at = self._trusted_at = -GOING_ON
        self._loud_db = self._peak_db = 0.0
        """What counts as loud in the sound that is passing, and its loudest window."""
        self._passed = deque[Window](maxlen=LONGEST_PRINT)
        self._unlearned: list[Window] = []
        """The sound before, whose turn may still be on its way."""
        self._untrusted = 0
        """So many of the newest of those may yet be taken back."""
        self._held: list[Passed] = []
        self._stood_in = 0
        """For so many of those, the finder has had silence."""
        self._other: list[Window] = []
        self._others_db, self._others_left = 0.0, 0

    @property
    def holds_up(self) -> bool:
        """The finder is not getting its windows, and must not take that for a pause."""
        return len(self._held) > self._stood_in

    @property
    def knows_person(self) -> bool:
        return self._own is not None

    def take_outcomes(self) -> list[Outcome]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    # Learning

    def know(self, prints: Sequence[Voiceprint]) -> None:
        self.prints = (*prints[-PRINTS_KEPT:],)
        own = typical(self.prints) if len(self.prints) >= LEAST_PRINTS else None
        self._own, self._others_left = own if own and own.voiced_s >= LEAST_VOICED_S else None, 0

    def learn(self) -> bool:
        """What has passed last was a turn. Whether that taught it anything."""
        heard = [*self._passed] or self._unlearned
        self._unlearned, self._untrusted, self._trusted_at = [], 0, self._loud_at
        self._passed.clear()
        if self.lets_all_speak or self._others_left or _voiced(heard) < SHORTEST_PRINT:
            return False
        new = print_of(heard)
        own = self._own
        was_another = own and odds_of_another(own, new) > MISLEARNED_ODDS and new.decay_db > own.decay_db
        if own and new.level_db < own.level_db and odds_by_sound(new, own, self._noise.floor_db) > UNLEARNED_ODDS:
            return False
        self.know([new] if was_another else [*self.prints, new])
        return True

    # Hearing

    def hear(self, window: Window, at: float, is_person: bool = False) -> None:
        """`is_person` is true while they hold the talk key."""
        self._position += 1
        self._noise.hear(level_db(window.pcm))
        quiet, is_voiced = self._position - self._voiced_at - 1, window.probability >= LASTS_ABOVE
        self._voiced_at = self._position if is_voiced else self._voiced_at
        since_loud = self._position - self._loud_at
        self._others_left -= self._others_left > 0 and since_loud > GAP
        if self._own is None or self.lets_all_speak or is_person:
            self.release()
            self._loud_at = self._position if is_voiced else self._loud_at
            self._pass(window, at, trusted=True)
        elif is_voiced and self._is_loud(window, self._own):
            self._open(self._own)
            self._peak_db = max(self._peak_db, level_db(window.pcm))
            self._pass(window, at)
            self._judge_passed(self._own, pauses=False)
        elif self._held or self._begins_apart(window, quiet):
            self._hold(Passed(window, at), self._own)
        else:
            is_theirs = not self._others_left or since_loud <= ENDING
            self._pass(window if is_theirs else replace(window, probability=0.0), at)
            pauses = self._position - self._voiced_at == PAUSE or (self._others_left and since_loud == ENDING + PAUSE)
            self._other += [window] if self._other and since_loud > GOING_ON else []
            self._judge_passed(self._own, bool(pauses))
        if self._position - self._voiced_at >= ASIDE_PAUSE or (not self._held and len(self._other) >= LONGEST_ASIDE):
            self._tell_other()

    def release(self) -> None:
        """What is held passes unjudged."""
        held, self._held, self._stood_in = self._held, [], 0
        for each in held:
            self._pass(each.window, each.at)

    def drop_held(self) -> None:
        self._held, self._stood_in, self._other = [], 0, []

    def finish(self) -> None:
        """No more audio comes."""
        if self._held and self._own:
            self._judge_held(self._own)
        self._tell_other()

    def _is_loud(self, window: Window, own: Voiceprint) -> bool:
        is_passing = self._position - self._loud_at <= GAP
        least_db = self._loud_db if self._position - self._loud_at <= GOING_ON else own.level_db - LOUD_WITHIN_DB
        over_db = LASTS_OVER_DB if is_passing else STARTS_OVER_DB
        if self._others_left and self._noise.now_db < self._others_db + over_db:
            return False
        return level_db(window.pcm) >= least_db

    def _begins_apart(self, window: Window, quiet: int) -> bool:
        if self._others_left:
            return self._position - self._loud_at > GAP and window.probability >= LASTS_ABOVE
        return quiet >= PAUSE and window.probability >= LASTS_ABOVE

    def _pass(self, window: Window, at: float, trusted: bool = False) -> None:
        self._outcomes.append(Passed(window, at))
        if self._position - self._loud_at > GOING_ON:
            self._unlearned = [*self._passed] or self._unlearned
            self._passed.clear()
            self._untrusted = 0
        elif self._position - self._voiced_at <= HELD_PAUSE:
            self._passed.append(window)
            self._untrusted = 0 if trusted else self._untrusted + 1

    def _open(self, own: Voiceprint) -> None:
        """The loud window that comes next may follow a soft start of the same words, or another voice."""
        before = [each.window for each in self._held[:-ONSET]]
        if self._is_another(before, own, beside_person=True):
            self._set_aside(len(before))
        if self._position - self._loud_at > GOING_ON:
            self._loud_db = self._peak_db = own.level_db - LOUD_WITHIN_DB
            self._passed.clear()
            self._untrusted = 0
        self._loud_at = self._position
        self.release()

    def _hold(self, held: Passed, own: Voiceprint) -> None:
        self._held.append(held)
        if self._others_left:
            self._stand_in(len(self._held))
        pause = self._position - self._voiced_at
        if len(self._held) >= HELD_AT_MOST or pause in (HELD_PAUSE, LEAD_IN_PAUSE):
            self._judge_held(own, may_wait=len(self._held) < HELD_AT_MOST and pause < LEAD_IN_PAUSE)

    def _judge_held(self, own: Voiceprint, may_wait: bool = False) -> None:
        heard = [each.window for each in self._held]
        goes_on = self._position - len(heard) - self._trusted_at <= GOING_ON
        if not _voiced(heard) or self._is_another(heard, own, goes_on):
            if may_wait and not self._is_another(heard, own, beside_person=True):
                return
            if _voiced(heard) >= SHORTEST_PRINT:
                self._judge_its_start(own)
            self._set_aside(len(heard))
            return
        self._tell_other()
        self._loud_db = self._peak_db = min(own.level_db, print_of(heard).level_db) - LOUD_WITHIN_DB
        self._loud_at = self._trusted_at = self._voiced_at
        self.release()
        self._untrusted = 0

    def _judge_passed(self, own: Voiceprint, pauses: bool) -> None:
        has_grown = self._position - self._voiced_at <= HELD_PAUSE
        is_due = pauses or (has_grown and self._untrusted >= JUDGED_AFTER and self._untrusted % JUDGED_EVERY == 0)
        if not is_due or self._position - self._loud_at > GOING_ON:
            return
        if self._position - self._untrusted - self._trusted_at <= GOING_ON:
            # The person's words must stay, but a voice that has come after them need not hold the turn open.
            self._trusted_at, last = self._position, [*self._passed][-JUDGED_AFTER:]
            # They raise their voice in a loud room.
            raised = replace(own, level_db=max(own.level_db, self._peak_db - PEAK_OVER_DB))
            if _voiced(last) >= SHORTEST_PRINT and self._is_another(last, raised, beside_person=True):
                self._note_others(print_of(last))
            return
        heard = [*self._passed][-self._untrusted :]
        odds = odds_of_another(print_of(heard), own, self._noise.floor_db) if _voiced(heard) else 0.0
        if odds > 0:
            self._take_back(heard)
        elif (odds < TRUSTED_ODDS and _voiced(heard) >= SHORTEST_PRINT) or self._untrusted >= TRUSTED_AFTER:
            self._trusted_at, self._untrusted = self._position, 0

    def _judge_its_start(self, own: Voiceprint) -> None:
        """What is held is another voice. Its first syllable may have been loud, and too short to tell."""
        heard, since = [*self._passed][-self._untrusted :], self._position - len(self._held)
        is_open = (
            self._untrusted and since - self._loud_at <= GAP and since - self._untrusted - self._trusted_at > GOING_ON
        )
        if is_open and _voiced(heard) and odds_of_another(print_of(heard), own, self._noise.floor_db) + OTHERS_ODDS > 0:
            self._take_back(heard)

    def _take_back(self, heard: Sequence[Window]) -> None:
        self._outcomes.append(TakenBack())
        self._other += heard
        self._note_others(print_of(heard))
        self._passed.clear()
        self._untrusted, self._loud_at = 0, self._position - GOING_ON - 1

    def _is_another(self, heard: Sequence[Window], own: Voiceprint, beside_person: bool) -> bool:
        if not _voiced(heard):
            return False
        found, more = print_of(heard), OTHERS_ODDS * bool(self._others_left)
        is_unlike = not beside_person or odds_by_sound(found, own, self._noise.floor_db) + more > UNLIKE_ODDS
        return is_unlike and odds_of_another(found, own, self._noise.floor_db) + more > 0

    def _stand_in(self, count: int) -> None:
        for held in self._held[self._stood_in : count]:
            self._outcomes.append(Passed(Window(np.zeros_like(held.window.pcm), 0.0), held.at))
        self._stood_in = max(self._stood_in, count)

    def _set_aside(self, count: int) -> None:
        self._stand_in(count)
        heard = [each.window for each in self._held[:count]]
        self._held, self._stood_in = self._held[count:], self._stood_in - count
        self._other += heard
        if _voiced(heard) >= SHORTEST_PRINT:
            self._note_others(print_of(heard))

    def _note_others(self, heard: Voiceprint) -> None:
        # It rises at once and falls slowly, so that the loudest of them sets it.
        fading_db = self._others_db - 1.0 if self._others_left else heard.level_db
        self._others_db, self._others_left = max(heard.level_db, fading_db), OTHERS_LAST

    def _tell_other(self) -> None:
        heard, self._other = self._other, []
        if _voiced(heard) >= PAUSE:
            self._outcomes.append(Other(np.concatenate([window.pcm for window in heard]), print_of(heard)))


def _voiced(heard: Sequence[Window]) -> int:
    return sum(window.probability >= LASTS_ABOVE for window in heard)
