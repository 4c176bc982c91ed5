"""Finds turns in a microphone's windows. It has no clock and no I/O, and positions count windows.

It decides when a sound starts, when to ask the recogniser for a final result, whether the sound was a noise, and when
a turn ends or continues. How the words are found is the recogniser's affair.

    state       what it is                           what ends it                          next
    idle        no sound, and no turn to continue    a voiced window, or the talk key      sounding
    sounding    the person has the floor             a pause                               asked
                                                     a pause, after too little for a word  as after a noise
    asked       a final result is due, or has come   a voiced window                       sounding
                                                     no new words in it: a noise           idle, or delivered
                                                     as much quiet as its words call for   delivered
    delivered   the turn is out, but may go on       a voiced window, or the talk key      sounding
                                                     an answer, or CONTINUES_WITHIN_S      idle

`_sound` is set while sounding or asked. `_delivered` is set from a delivery until idle, and makes the next turn a
continuation. No sound ends while the talk key is down. One that goes on with no words in it is dismissed: the floor is
told that it has ended, but it is still followed, and starts anew if words come.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from ..engines.protocols import WINDOW_S, Recogniser, Result, Window
from ..engines.voicing import (
    BEYOND_DOUBT,
    DOUBTFUL_BELOW,
    LASTS_ABOVE,
    PAUSE,
    PRE_ROLL,
    STARTS_ABOVE,
    SURE_ABOVE,
    is_speech,
    may_be_speech,
    windows,
)
from ..language.cues import Wait, wait_after
from ..language.terms import letters
from ..news import NotUnderstood
from ..turn import Timing, Turn

# Packets this late are the network's doing. After that, no audio counts as silence.
LATE_AUDIO_S = 0.2
CONTINUES_WITHIN_S = 2.0
# A sound that has had no words in it for so long is a noise that may never end.
DISMISS_AFTER = windows(1.8)
# The key's release overtakes the last audio.
RELEASE_S = 0.15


@dataclass(frozen=True)
class SoundStarted:
    pass


class NoiseEnded:
    """The sound had no words in it."""


@dataclass(frozen=True)
class WordsSoFar:
    text: str
    continues: bool = field(default=False, compare=False)
    """They begin with the last turn."""


Heard = SoundStarted | WordsSoFar | Turn | NoiseEnded | NotUnderstood


@dataclass
class _Sound:
    start: int
    voiced: int = 0
    sure: int = 0
    announced: bool = False
    asked_at: float | None = None
    final: Result | None = None
    answered_at: float = 0.0
    released_at: float | None = None
    last: bool = False
    """The person has hung up, so there is nothing to wait for."""


class TurnFinder:
    def __init__(
        self,
        recogniser: Recogniser,
        lang: str,
        patience: float = 1.0,
        is_command: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self.lang = lang
        self.patience = patience
        self._recogniser = recogniser
        self._is_command = is_command
        self._outcomes: list[Heard] = []
        self._position = self._voiced_to = self._used_to = 0
        self._window_at = self._voiced_at = 0.0
        self._key_down = False
        self._sound: _Sound | None = None
        self._words_so_far = ""
        self._delivered: Result | None = None
        self._delivered_sound_at = 0.0

    def take_outcomes(self) -> list[Heard]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def hear(self, window: Window, at: float) -> None:
        if window.probability >= (LASTS_ABOVE if self._sound else STARTS_ABOVE):
            sound = self._begin(at)
            sound.voiced += 1
            sound.sure += window.probability >= SURE_ABOVE
            sound.asked_at = sound.final = None
            self._voiced_to, self._voiced_at = self._position + 1, at
        self._recogniser.hear(window, at)
        self._position += 1
        self._window_at = at
        self.tick(at)

    def held_up(self, now: float) -> None:
        """The audio until now will come late, and may not be a pause."""
        self._window_at = now

    def talk_key(self, down: bool, now: float) -> None:
        """While it is down the person has the floor, and no pause ends the turn."""
        if down:
            self._announce(self._begin(now))
        if self._sound:
            self._sound.released_at = now if self._key_down and not down else None
        self._key_down = down

    def finish(self, now: float) -> None:
        """No more audio comes. What is left is recognised at once, and delivered with no wait."""
        self._key_down = False
        if self._sound:
            self._sound.last = True
            # Words may have begun since it was dismissed as a noise.
            self._announce(self._sound)
            self.tick(now)

    def give_up(self, now: float) -> None:
        """Ends an open sound with the words known so far, and forgets the turn."""
        if self._sound and self._sound.announced:
            text = max(self._words_so_far, self._recogniser.text_so_far(), key=len)
            rest = Turn(
                text, self._delivered is not None, Timing(0.0, now - self._voiced_at, 0.0), now, incomplete=True
            )
            self._outcomes.append(rest if text else NoiseEnded())
        if self._sound:
            self._end_sound(delivered=False)
        self._end_turn()
        self._key_down, self._used_to = False, self._position

    @property
    def is_sounding(self) -> bool:
        return self._sound is not None

    def unanswered_s(self, now: float) -> float:
        """How long the recogniser has owed a final result."""
        sound = self._sound
        return now - sound.asked_at if sound and sound.asked_at is not None and not sound.final else 0.0

    def take_back(self) -> None:
        """The open sound was not the person's."""
        if self._sound and not self._key_down:
            self._end_as_noise(self._sound)
            self._end_turn()
            self._used_to = self._position

    def answered(self) -> None:
        """Whatever comes next does not continue the last turn."""
        if self._delivered and not self._sound:
            self._end_turn()
            self._used_to = self._voiced_to

    def tick(self, now: float) -> None:
        while told := self._recogniser.poll(now):
            if isinstance(told, NotUnderstood):
                self._outcomes.append(told)
            elif self._sound:
                self._take(self._sound, told, now)
        if not (sound := self._sound):
            if now - self._delivered_sound_at > CONTINUES_WITHIN_S:
                self.answered()
            return
        quiet_s = (self._position - self._voiced_to) * WINDOW_S + max(0.0, now - self._window_at - LATE_AUDIO_S)
        if sound.last:
            quiet_s = math.inf
        if quiet_s < PAUSE * WINDOW_S:
            return
        if not may_be_speech(sound.voiced, sound.sure):
            if not self._key_down and quiet_s >= 2 * PAUSE * WINDOW_S:
                self._end_as_noise(sound)
        elif sound.asked_at is None:
            sound.asked_at = now
            self._recogniser.finalise(now)
        elif sound.final and not self._key_down:
            if self._is_noise(sound, sound.final):
                self._end_as_noise(sound)
            elif (wait := self._wait(sound, sound.final.text, now)) and quiet_s >= wait.deliver_s * self.patience:
                self._deliver(sound, sound.final, sound.asked_at, wait, now)

    def _begin(self, at: float) -> _Sound:
        if self._sound is None:
            self._sound = _Sound(max(self._used_to, self._position - PRE_ROLL))
            self._voiced_to, self._voiced_at = self._position, at
            self._recogniser.start_sound(self._sound.start * WINDOW_S)
            self._announce(self._sound)
        return self._sound

    def _take(self, sound: _Sound, result: Result, now: float) -> None:
        end, asked = windows(result.end_s), sound.asked_at is not None
        # One that was on its way when the person went on lacks their last words.
        if result.final and asked and end >= self._voiced_to:
            sound.final, sound.answered_at = result, now
        if not self._is_noise(sound, result):
            self._announce(sound)
            self._words_so_far = result.text
            self._outcomes.append(WordsSoFar(result.text, self._delivered is not None))
        elif end - sound.start >= DISMISS_AFTER and not (asked or self._key_down):
            self._dismiss(sound)
            sound.start, sound.sure = end - PRE_ROLL, min(sound.sure, self._position - end)
            self._end_turn()
            self._recogniser.start_sound(sound.start * WINDOW_S)

    def _is_noise(self, sound: _Sound, result: Result) -> bool:
        """It neither has, nor may yet have, words that were not delivered."""
        before = self._delivered
        if before and before.lost_to_s < before.end_s < result.lost_to_s:
            # The agent must learn that more was said.
            return False
        since_s = _delivered_to_s(before, result) if before else 0.0
        has_words = any(word.end_s > since_s and is_speech(word.confidence, sound.sure) for word in result.words)
        return not has_words and result.speech_to_s <= since_s

    def _wait(self, sound: _Sound, text: str, now: float) -> Wait | None:
        """None while audio from before the key's release may still come."""
        if sound.last:
            return Wait(0.0, 0.0)
        if sound.released_at is not None:
            return None if now - sound.released_at < RELEASE_S else Wait(0.0, 0.0)
        return wait_after(text, self.lang, self._is_command(text))

    def _deliver(self, sound: _Sound, final: Result, asked_at: float, wait: Wait, now: float) -> None:
        stages_s = asked_at - self._voiced_at, sound.answered_at - asked_at, now - sound.answered_at
        turn = Turn(
            final.text,
            continues=self._delivered is not None,
            timing=Timing(*stages_s, final.waited_s, final.full_window),
            quiet_until=self._voiced_at + wait.answer_s * self.patience,
            doubtful=final.doubtful or (sound.sure < BEYOND_DOUBT and final.confidence < DOUBTFUL_BELOW),
            incomplete=final.lost_to_s > 0,
        )
        self._announce(sound)
        self._outcomes.append(turn)
        self._delivered, self._delivered_sound_at, self._words_so_far = final, self._voiced_at, final.text
        self._end_sound(delivered=True)

    def _end_as_noise(self, sound: _Sound) -> None:
        self._dismiss(sound)
        self._end_sound(delivered=False)
        if not self._delivered:
            self._end_turn()

    def _end_sound(self, delivered: bool) -> None:
        self._sound = None
        self._recogniser.end_sound(delivered)

    def _end_turn(self) -> None:
        self._delivered, self._words_so_far = None, ""
        self._recogniser.end_utterance()

    def _announce(self, sound: _Sound) -> None:
        if not sound.announced:
            self._outcomes.append(SoundStarted())
        sound.announced = True

    def _dismiss(self, sound: _Sound) -> None:
        if sound.announced:
            self._outcomes.append(NoiseEnded())
        sound.announced = False


def _delivered_to_s(delivered: Result, later: Result) -> float:
    """With a noise behind it, the last word is often timed past the end of the audio that it was found in."""
    last = letters(delivered.words[-1].text) if delivered.words else ""
    times = sum(letters(word.text) == last for word in delivered.words)
    again = [word for word in later.words if letters(word.text) == last][:times]
    return max([delivered.end_s, *(word.end_s for word in again if word.start_s < delivered.end_s)])
