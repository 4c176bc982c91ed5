"""Finds turns in a stream of speech probabilities. No I/O: it asks for recognition, and is told the result.

Positions count windows. A turn is recognised whole, again after each pause, because pieces recognised
on their own have nearly twice the errors. Only a long turn is settled piece by piece. passes.py
checks each pass against the one before.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from ..engines.clips.passes import (
    BEYOND_DOUBT,
    LASTS_ABOVE,
    PRE_ROLL,
    SURE_ABOVE,
    Abandon,
    Pass,
    Passes,
    Recognise,
    has_words,
    may_be_speech,
    windows,
)
from ..engines.protocols import WINDOW_S, Transcript
from ..language.cues import Wait, wait_after
from ..news import NotUnderstood
from ..turn import Timing, Turn

STARTS_ABOVE = 0.5
# A shorter sound under this confidence is still a turn, but may be a cough, and so decides nothing.
DOUBTFUL_BELOW = 0.4
# Recognition starts this far into each pause.
PAUSE = windows(0.1)
# It is dropped if the person goes on sooner than this. Whisper skips sentences that stand between longer pauses.
CHECKED_PAUSE = windows(0.19)
# After so much speech with no check, a whole sentence could go unnoticed. Then the shortest gap will do for one.
UNCHECKED = windows(2.0)
# Packets this late are the network's doing. After that, no audio counts as silence.
LATE_AUDIO_S = 0.2
CONTINUES_WITHIN_S = 2.0
FIRST_GUESS, GUESS_EVERY = windows(0.7), windows(1.2)
# A piece is settled at a clear pause once it is this long. Later pieces are shorter, to keep the last quick.
FIRST_PIECE, PIECE, CLEAR_PAUSE = windows(8.0), windows(4.0), windows(0.25)
# Then any pause will do, and at last the faintest moment.
LONG_PIECE, MAX_PIECE = windows(12.0), windows(20.0)
# A sound that has had no words in it for so long is a noise that may never end.
GIVE_UP_AFTER = windows(1.8)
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


Heard = SoundStarted | Recognise | Abandon | WordsSoFar | Turn | NoiseEnded | NotUnderstood


@dataclass
class _Sound:
    start: int
    voiced: int = 0
    sure: int = 0
    guessed_to: int = 0
    announced: bool = False
    final: bool = False
    """The person has hung up, so there is nothing to wait for."""


@dataclass
class _Turn:
    start: int
    """Of the audio that is not settled."""
    pieces: list[Pass] = field(default_factory=list[Pass])
    earlier: Pass | None = None
    """The last pass from `start` to a pause after which the person went on."""
    delivered: Pass | None = None
    """The last piece as it stood when the turn was delivered."""
    delivered_sound_at: float = 0.0
    words_so_far: str = ""


class TurnFinder:
    def __init__(self, lang: str, patience: float = 1.0, is_command: Callable[[str], bool] = lambda _: False) -> None:
        self.lang = lang
        self.patience = patience
        self.guessing = False
        """Whether anyone has a use for words while they are being spoken."""
        self._is_command = is_command
        self._outcomes: list[Heard] = []
        self._position = 0
        self._window_at = 0.0
        self._voiced_to = 0
        self._voiced_at = 0.0
        self._faintest = (1.0, 0)
        self._used_to = 0
        self._sound: _Sound | None = None
        self._turn: _Turn | None = None
        self._passes = Passes(lambda outcome: self._outcomes.append(outcome))
        self._pass: Pass | None = None
        self._key_down = False
        self._released_at: float | None = None

    def take_outcomes(self) -> list[Heard]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    @property
    def keep_from(self) -> int:
        """No later request needs audio from before this."""
        return self._passes.keep_from(self._turn.start if self._turn else max(0, self._position - PRE_ROLL))

    def window(self, probability: float, at: float) -> None:
        if probability >= (LASTS_ABOVE if self._sound else STARTS_ABOVE):
            self._voiced(probability, at)
        self._passes.window(probability, self.keep_from)
        self._position += 1
        self._window_at = at
        if self._turn and self._position - self._turn.start > LONG_PIECE:
            self._faintest = min(self._faintest, (probability, self._position))
        self.tick(at)

    def held_up(self, now: float) -> None:
        """The audio until now will come late, and may not be a pause."""
        self._window_at = now

    def recognised(self, request: Recognise, result: Transcript | None, now: float) -> None:
        """With None if the recogniser failed."""
        for done in self._passes.recognised(request, result, now):
            sound, turn = self._sound, self._turn
            if done.incomplete and not done.whole.guess and (done is self._pass or (turn and done in turn.pieces)):
                self._outcomes.append(NotUnderstood())
            if done is self._pass and sound and turn:
                self._take(sound, turn, done)
        self.tick(now)

    def talk_key(self, down: bool, now: float) -> None:
        """While it is down the person has the floor, and no pause ends the turn."""
        if down:
            self._announce(self._begin(now)[0])
        self._released_at = now if self._key_down and not down and self._sound else None
        self._key_down = down

    def finish(self, now: float) -> None:
        """No more audio comes. What is left is recognised at once, and delivered with no wait."""
        self._key_down, self._released_at = False, None
        if self._sound:
            self._sound.final = True
            # Words may have begun since it was dismissed as a noise.
            self._announce(self._sound)
            self.tick(now)

    def give_up(self, now: float) -> None:
        """Ends an open sound with the words known so far, and forgets the turn."""
        sound, turn = self._sound, self._turn
        if sound and turn and sound.announced:
            text = max(turn.words_so_far, self._text(turn, turn.earlier), key=len)
            timing = Timing(0.0, now - self._voiced_at, 0.0)
            rest = Turn(text, turn.delivered is not None, timing, now, incomplete=True)
            self._outcomes.append(rest if text else NoiseEnded())
        self._passes.abandon_all()
        self._sound = self._turn = self._pass = self._released_at = None
        self._key_down, self._used_to = False, self._position

    def answered(self) -> None:
        """Whatever comes next does not continue the last turn."""
        if self._sound is None and self._turn:
            self._turn, self._used_to = None, self._voiced_to

    def tick(self, now: float) -> None:
        sound, turn = self._sound, self._turn
        if sound is None or turn is None:
            if turn and now - turn.delivered_sound_at > CONTINUES_WITHIN_S:
                self.answered()
            return
        quiet_s = (self._position - self._voiced_to) * WINDOW_S + max(0.0, now - self._window_at - LATE_AUDIO_S)
        if sound.final:
            quiet_s = math.inf
        if self._position - turn.start >= MAX_PIECE:
            self._cut(turn, now)
        if quiet_s < PAUSE * WINDOW_S:
            self._guess(sound, turn, now)
        elif not may_be_speech(sound.voiced, sound.sure):
            if not self._key_down and quiet_s >= 2 * PAUSE * WINDOW_S:
                self._end_as_noise(sound, turn)
        elif self._pass is None or self._pass.whole.guess:
            self._ask(turn, guess=False, now=now)
        elif not self._key_down and all(piece.result for piece in (*turn.pieces, self._pass)):
            self._in_pause(sound, turn, self._pass, quiet_s, now)

    def _begin(self, at: float) -> tuple[_Sound, _Turn]:
        start = max(self._used_to, self._position - PRE_ROLL, 0)
        if self._turn is None:
            self._turn, self._faintest = _Turn(start), (1.0, 0)
        if self._sound is None:
            self._sound = _Sound(start, guessed_to=self._position + FIRST_GUESS - GUESS_EVERY)
            self._voiced_to, self._voiced_at = self._position, at
            self._announce(self._sound)
            if (last := self._turn.earlier) and self._is_long_enough(self._turn, last, CLEAR_PAUSE):
                self._settle(self._turn, last)
        return self._sound, self._turn

    def _voiced(self, probability: float, at: float) -> None:
        sound, turn = self._begin(at)
        self._go_on(turn, self._position - self._voiced_to, at)
        sound.voiced += 1
        sound.sure += probability >= SURE_ABOVE
        self._voiced_to, self._voiced_at = self._position + 1, at

    def _go_on(self, turn: _Turn, pause: int, now: float) -> None:
        """The pass that ends in the pause before this window is settled, kept as a check, or dropped."""
        last = self._pass if self._pass and not self._pass.whole.guess else None
        unchecked = self._voiced_to - (turn.earlier.end if turn.earlier else turn.start)
        overdue = pause > 0 and unchecked >= UNCHECKED and self._position - turn.start < LONG_PIECE
        # A slow recogniser must not fall further behind for the sake of checks.
        keeps_up = turn.earlier is None or turn.earlier.result is not None
        if last and self._is_long_enough(turn, last, pause):
            self._settle(turn, last)
        elif keeps_up and (overdue or (last and pause >= CHECKED_PAUSE)):
            turn.earlier, self._pass = last or self._ask(turn, guess=False, now=now), None
        elif last:
            self._abandon(keep=turn.earlier)

    def _cut(self, turn: _Turn, now: float) -> None:
        if self._voiced_to <= turn.start:
            # Only silence, under a talk key that stays down.
            turn.start, turn.earlier = self._position - PRE_ROLL, None
        elif self._pass and not self._pass.whole.guess:
            self._settle(turn, self._pass)
        else:
            cut = self._faintest[1] if self._faintest[1] > turn.start else self._position
            self._settle(turn, self._ask(turn, guess=False, now=now, end=cut))

    def _guess(self, sound: _Sound, turn: _Turn, now: float) -> None:
        busy = self._pass is not None and self._pass.result is None
        if self.guessing and not busy and self._position - sound.guessed_to >= GUESS_EVERY:
            sound.guessed_to = self._position
            self._ask(turn, guess=True, now=now)

    def _take(self, sound: _Sound, turn: _Turn, last: Pass) -> None:
        if not self._is_noise(sound, turn, last):
            self._announce(sound)
            turn.words_so_far = self._text(turn, last)
            self._outcomes.append(WordsSoFar(turn.words_so_far))
        elif last.whole.guess and last.end - sound.start >= GIVE_UP_AFTER and not self._key_down:
            # The floor is given back, but we go on listening: words may have begun since.
            self._dismiss(sound)
            sound.start, sound.sure = last.end - PRE_ROLL, min(sound.sure, self._position - last.end)
            self._turn, self._pass, self._faintest = _Turn(max(sound.start, turn.start)), None, (1.0, 0)

    def _in_pause(self, sound: _Sound, turn: _Turn, last: Pass, quiet_s: float, now: float) -> None:
        if self._is_noise(sound, turn, last):
            self._end_as_noise(sound, turn)
            return
        text = self._text(turn, last)
        if sound.final:
            wait = Wait(0.0, 0.0)
        elif self._released_at is not None:
            wait = Wait(0.0, 0.0)
            if now - self._released_at < RELEASE_S:
                return
        else:
            wait = wait_after(text, self.lang, self._is_command(text))
        if quiet_s >= wait.deliver_s * self.patience:
            asked_at = last.whole.asked_at
            stages_s = asked_at - self._voiced_at, last.answered_at - asked_at, now - last.answered_at
            timing = Timing(*stages_s, last.worker_wait_s, bool(last.result and last.result.full_window))
            quiet_until = self._voiced_at + wait.answer_s * self.patience
            self._announce(sound)
            doubtful = sound.sure < BEYOND_DOUBT and bool(last.result and last.result.confidence < DOUBTFUL_BELOW)
            continues, incomplete = turn.delivered is not None, any(each.incomplete for each in (*turn.pieces, last))
            self._outcomes.append(Turn(text, continues, timing, quiet_until, doubtful, incomplete))
            turn.delivered = turn.earlier = last
            turn.delivered_sound_at, turn.words_so_far = self._voiced_at, text
            last.trusted = bool(last.result and last.result.text)
            self._sound = self._pass = self._released_at = None

    def _announce(self, sound: _Sound) -> None:
        if not sound.announced:
            self._outcomes.append(SoundStarted())
        sound.announced = True

    def _dismiss(self, sound: _Sound) -> None:
        if sound.announced:
            self._outcomes.append(NoiseEnded())
        sound.announced = False

    def _end_as_noise(self, sound: _Sound, turn: _Turn) -> None:
        self._passes.abandon_all()
        self._dismiss(sound)
        self._sound = self._pass = self._released_at = None
        if not turn.delivered:
            self._turn, self._used_to = None, turn.start

    @staticmethod
    def _is_noise(sound: _Sound, turn: _Turn, last: Pass) -> bool:
        """No piece has, or may yet have, words that were not delivered."""
        before = turn.delivered
        fresh = [piece for piece in (*turn.pieces, last) if not before or piece.end > before.end]
        if before and not before.incomplete and any(piece.incomplete for piece in fresh):
            # The agent must learn that more was said.
            return False
        fresh = [piece for piece in fresh if not before or piece.result is not before.result]
        return all(piece.result and not (piece.trusted or has_words(piece.result, sound.sure)) for piece in fresh)

    @staticmethod
    def _is_long_enough(turn: _Turn, piece: Pass, pause: int) -> bool:
        length = piece.end - turn.start
        return length >= LONG_PIECE or (pause >= CLEAR_PAUSE and length >= (PIECE if turn.pieces else FIRST_PIECE))

    @staticmethod
    def _text(turn: _Turn, last: Pass | None) -> str:
        results = [piece.result for piece in (*turn.pieces, last) if piece]
        return " ".join(result.text for result in results if result and result.text)

    def _settle(self, turn: _Turn, piece: Pass) -> None:
        turn.pieces.append(piece)
        turn.start, turn.earlier, self._faintest = piece.end, None, (1.0, 0)
        if self._pass is piece:
            self._pass = None

    def _ask(self, turn: _Turn, guess: bool, now: float, end: int | None = None) -> Pass:
        self._abandon(keep=turn.earlier)
        if not guess and turn.earlier and self._passes.is_stuck(turn.earlier, now):
            stuck, turn.earlier = turn.earlier, turn.earlier.earlier
            self._passes.abandon(stuck, keep=turn.earlier)
        self._pass = self._passes.begin(turn.start, end or self._position, guess, turn.earlier, now)
        return self._pass

    def _abandon(self, keep: Pass | None) -> None:
        self._passes.abandon(self._pass, keep)
        self._pass = None
