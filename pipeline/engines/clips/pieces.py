"""Decides which clips of a stream are recognised, and when. No I/O, and positions count windows.

An utterance is recognised whole, again after each pause, because pieces recognised on their own have nearly twice the
errors, and giving Whisper the earlier words as a prompt makes it repeat them. Only a long one is settled piece by
piece. A partial result comes from a guess, which is a pass that ends in mid-speech. passes.py checks each pass against
the one before.
"""

from collections import deque
from collections.abc import Callable, Sequence

from ...news import NotUnderstood
from ..protocols import WINDOW_S, Result, Transcript, Window
from ..voicing import LASTS_ABOVE, PAUSE, PRE_ROLL, windows
from .passes import Abandon, Pass, Passes, Recognise

# A pass is dropped if the person goes on sooner than this. Whisper skips sentences that stand between longer pauses.
CHECKED_PAUSE = windows(0.19)
# After so much speech with no check, a whole sentence could go unnoticed. Then the shortest gap will do for one.
UNCHECKED = windows(2.0)
# A model with short steps begins at the first quiet window, since little is lost if the speech goes on. A short clip is
# quick anyway, and needs what follows its word.
EARLY_FROM = windows(1.5)
FIRST_GUESS, GUESS_EVERY = windows(0.7), windows(1.2)
# A guess that takes longer shows a busy machine. The next then waits for so many times the excess.
SLOW_GUESS_S, SHED_FACTOR = 0.6, 3
# A piece is settled at a clear pause once it is this long. Later pieces are shorter, to keep the last quick.
FIRST_PIECE, PIECE, CLEAR_PAUSE = windows(8.0), windows(4.0), windows(0.25)
# Then any pause will do, and at last the faintest moment.
LONG_PIECE, MAX_PIECE = windows(12.0), windows(20.0)


class Pieces:
    """A Recogniser that tells which clips it needs, and is given their transcripts."""

    def __init__(self, tell: Callable[[Recognise | Abandon], None]) -> None:
        self.wants_partials = False
        self._passes = Passes(tell)
        self._results: deque[Result | NotUnderstood] = deque()
        self._in_utterance = self._in_sound = False
        self._position = self._voiced_to = self._guessed_to = 0
        self._pieces: list[Pass] = []
        self._start = 0
        """Of the audio after the pieces, which is not settled."""
        self._faintest = (1.0, 0)
        self._earlier: Pass | None = None
        """The last pass from there to a pause after which the person went on."""
        self._pass: Pass | None = None
        """The newest, from there too."""

    def hear(self, window: Window, now: float) -> None:
        self._passes.hear(window, keep_from=self._start)
        if self._in_sound and window.probability >= LASTS_ABOVE:
            self._go_on(self._position - self._voiced_to, now)
            self._voiced_to = self._position + 1
        self._position += 1
        is_first_quiet = self._in_sound and self._position == self._voiced_to + 1
        if is_first_quiet and self._passes.timed and self._position - self._start >= EARLY_FROM:
            self._ask(guess=False, now=now, early=True)
        if not self._in_utterance:
            self._start = max(self._start, self._position - PRE_ROLL)
        elif self._position - self._start > LONG_PIECE:
            self._faintest = min(self._faintest, (window.probability, self._position))

    def start_sound(self, start_s: float) -> None:
        if not self._in_utterance:
            self._in_utterance, self._start = True, max(self._start, windows(start_s))
        if not self._in_sound:
            self._in_sound, self._voiced_to = True, self._position
            self._guessed_to = self._position + FIRST_GUESS - GUESS_EVERY
            if self._earlier and self._is_long_enough(self._earlier, CLEAR_PAUSE):
                self._settle(self._earlier)

    def finalise(self, now: float) -> None:
        begun = self._finalising
        if self._is_final(last := begun if begun and begun.whole.early else self._ask(guess=False, now=now)):
            self._tell_result(last)

    def end_sound(self, delivered: bool) -> None:
        if delivered and (last := self._pass):
            self._earlier, last.trusted = last, bool(last.result and last.result.text)
        else:
            self._passes.abandon_all()
        self._in_sound, self._pass = False, None

    def end_utterance(self) -> None:
        self._passes.abandon_all()
        self._results.clear()
        self._in_utterance, self._pieces, self._faintest = False, [], (1.0, 0)
        self._earlier = self._pass = None

    def poll(self, now: float) -> Result | NotUnderstood | None:
        if self._in_sound and not self._results:
            if self._position - self._start >= MAX_PIECE:
                self._cut(now)
            self._guess(now)
        return self._results.popleft() if self._results else None

    def text_so_far(self) -> str:
        return _text([*self._pieces, self._earlier])

    def recognised(self, request: Recognise, result: Transcript | None, now: float) -> None:
        """With None if the recogniser failed."""
        if request.guess and (over_s := now - request.asked_at - SLOW_GUESS_S) > 0:
            self._guessed_to = max(self._guessed_to, self._position + windows(SHED_FACTOR * over_s) - GUESS_EVERY)
        finished = self._passes.recognised(request, result, now)
        done = [each for each in finished if each is self._pass or each in self._pieces]
        self._results += [NotUnderstood() for each in done if each.incomplete and not each.whole.guess]
        if (last := self._pass) and (last in done or (done and self._is_final(last))):
            self._tell_result(last)

    @property
    def _finalising(self) -> Pass | None:
        return self._pass if self._pass and not self._pass.whole.guess else None

    def _is_final(self, last: Pass) -> bool:
        return not last.whole.guess and all(each.result for each in (*self._pieces, last))

    def _tell_result(self, last: Pass) -> None:
        passes, newest = [*self._pieces, last], last.result
        assert newest
        trusted_to_s = [word.end_s for each in passes if each.trusted and each.result for word in each.result.words]
        due_to_s = [each.end * WINDOW_S for each in passes if not each.result]
        result = Result(
            _text(passes),
            newest.confidence,
            newest.full_window,
            tuple(word for each in passes if each.result for word in each.result.words),
            any(each.result.doubtful for each in passes if each.result),
            final=self._is_final(last),
            end_s=last.end * WINDOW_S,
            speech_to_s=max([0.0, *trusted_to_s, *due_to_s]),
            lost_to_s=max((each.end * WINDOW_S for each in passes if each.incomplete), default=0.0),
            waited_s=last.waited_s,
        )
        self._results.append(result)

    def _go_on(self, pause: int, now: float) -> None:
        """The pass that ends in the pause before this window is settled, kept as a check, or dropped."""
        last, earlier = self._finalising, self._earlier
        unchecked = self._voiced_to - (earlier.end if earlier else self._start)
        overdue = pause > 0 and unchecked >= UNCHECKED and self._position - self._start < LONG_PIECE
        # A slow recogniser must not fall further behind for the sake of checks.
        keeps_up = earlier is None or earlier.result is not None
        is_check = overdue or (last and pause >= CHECKED_PAUSE)
        if last and pause >= PAUSE and self._is_long_enough(last, pause):
            self._settle(last)
        # With word times, a pass is not worth finishing for a check's sake.
        elif keeps_up and ((last and last.result and pause >= PAUSE) if self._passes.timed else is_check):
            self._earlier, self._pass = last or self._ask(guess=False, now=now), None
        elif last:
            self._passes.abandon(last, keep=earlier)
            self._pass = None

    def _cut(self, now: float) -> None:
        if self._voiced_to <= self._start:
            # Only silence, under a talk key that stays down.
            self._start, self._earlier = self._position - PRE_ROLL, None
        elif last := self._finalising:
            self._settle(last)
            self.finalise(now)
        else:
            cut = self._faintest[1] if self._faintest[1] > self._start else self._position
            self._settle(self._ask(guess=False, now=now, end=cut))

    def _guess(self, now: float) -> None:
        speaking = self._position - self._voiced_to < PAUSE
        busy = self._finalising or (self._pass and not self._pass.result)
        if self.wants_partials and speaking and not busy and self._position - self._guessed_to >= GUESS_EVERY:
            self._guessed_to = self._position
            self._ask(guess=True, now=now)

    def _is_long_enough(self, piece: Pass, pause: int) -> bool:
        length = piece.end - self._start
        return length >= LONG_PIECE or (pause >= CLEAR_PAUSE and length >= (PIECE if self._pieces else FIRST_PIECE))

    def _settle(self, piece: Pass) -> None:
        self._pieces.append(piece)
        self._start, self._earlier, self._faintest = piece.end, None, (1.0, 0)
        if self._pass is piece:
            self._pass = None

    def _ask(self, guess: bool, now: float, end: int | None = None, early: bool = False) -> Pass:
        self._passes.abandon(self._pass, keep=self._earlier)
        if not guess and (stuck := self._earlier) and self._passes.is_stuck(stuck, now):
            self._earlier = stuck.earlier
            self._passes.abandon(stuck, keep=self._earlier)
        self._pass = self._passes.begin(Recognise(self._start, end or self._position, guess, now, early), self._earlier)
        return self._pass


def _text(passes: Sequence[Pass | None]) -> str:
    return " ".join(each.result.text for each in passes if each and each.result and each.result.text)
