"""Sees to it that each pass over a turn accounts for all its speech. No I/O, and positions count windows.

Whisper may skip any sentence of a clip that has several, and is as sure of the result as ever. So a pass is
checked against the earlier one, which ended at the pause before: it must have that one's words, and enough
new ones for the new speech. If it may not, the rest is recognised alone. The earlier words and the rest
then show what the pass left out, and that is put back.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..protocols import WINDOW_S, Transcript
from .omissions import ends_with_a_repeat, is_too_short, may_leave_out, restored


def windows(seconds: float) -> int:
    return round(seconds / WINDOW_S)


LASTS_ABOVE = 0.35
# A sound that stays under this needs more length to be worth recognising.
SURE_ABOVE = 0.7
SHORTEST_WORD, UNSURE_BUT_LONG = windows(0.06), windows(0.16)
# What each sure window adds to the recogniser's confidence, and the most that they add.
SURE_CREDIT, MAX_CREDIT = 0.08, 0.64
# So much sure speech is never thrown away, whatever the recogniser thinks of it.
BEYOND_DOUBT = windows(0.7)
# The detector fires after a soft onset has begun.
PRE_ROLL = windows(0.32)
# Less speech than this is one sentence at most.
TWO_SENTENCES = windows(2.0)
# A pass that takes this long, and twice as long as the last, is caught in a loop. It would hold the turn up.
STUCK_AFTER_S = 1.0


def may_be_speech(voiced: int, sure: int) -> bool:
    return voiced >= (SHORTEST_WORD if sure else UNSURE_BUT_LONG)


def has_words(result: Transcript, sure: int) -> bool:
    """`sure` counts the windows that the detector was sure of."""
    credit = min(sure * SURE_CREDIT, MAX_CREDIT)
    return bool(result.text) and (sure >= BEYOND_DOUBT or result.confidence + credit > 0)


@dataclass(eq=False)
class Recognise:
    start: int
    end: int
    guess: bool
    """The person is still speaking, and the result is only for show."""
    asked_at: float
    result: Transcript | None = None
    failed: bool = False
    worker_wait_s: float = 0.0


@dataclass(frozen=True)
class Abandon:
    request: Recognise


@dataclass(eq=False)
class Pass:
    """The words of some audio, from as many requests as it takes."""

    whole: Recognise
    earlier: "Pass | None"
    """One with the same start and an earlier end."""
    may_split: bool
    rest: Recognise | None = None
    """Of the audio after the earlier one."""
    result: Transcript | None = None
    evidence: str = ""
    """What the next pass is checked against. Where the rest was recognised alone, it is a sentence of its own here."""
    answered_at: float = 0.0
    trusted: bool = False
    """Its words are no noise, so no later pass may drop them."""
    incomplete: bool = False

    @property
    def end(self) -> int:
        return self.whole.end

    @property
    def worker_wait_s(self) -> float:
        return self.whole.worker_wait_s + (self.rest.worker_wait_s if self.rest else 0.0)


class Passes:
    def __init__(self, tell: Callable[[Recognise | Abandon], None]) -> None:
        self._tell = tell
        self._open: list[Pass] = []
        """An earlier one comes before those that wait for it."""
        self._probabilities: list[float] = []
        self._first = 0
        self._took_s = math.inf

    def window(self, probability: float, keep_from: int) -> None:
        self._probabilities.append(probability)
        del self._probabilities[: keep_from - self._first]
        self._first = keep_from

    def keep_from(self, position: int) -> int:
        """`position`, unless an open pass may ask for audio from before it."""
        return min([position, *(each.whole.start for each in self._open)])

    def begin(self, start: int, end: int, guess: bool, earlier: Pass | None, now: float) -> Pass:
        begun = Pass(Recognise(start, end, guess, now), earlier, may_split=not guess)
        if self._count(start, end, LASTS_ABOVE):
            self._open.append(begun)
            self._tell(begun.whole)
        else:
            # Whisper invents words for silence.
            begun.result, begun.answered_at = Transcript(""), now
        return begun

    def abandon(self, unwanted: Pass | None, keep: Pass | None) -> None:
        """With those that it waits for, back to `keep`."""
        while unwanted and unwanted is not keep and unwanted in self._open:
            self._open.remove(unwanted)
            for request in (unwanted.whole, unwanted.rest):
                if request and request.result is None:
                    self._tell(Abandon(request))
            unwanted = unwanted.earlier

    def abandon_all(self) -> None:
        while self._open:
            self.abandon(self._open[-1], keep=None)

    def is_stuck(self, this: Pass, now: float) -> bool:
        return this.whole.result is None and now - this.whole.asked_at > max(STUCK_AFTER_S, 2 * self._took_s)

    def recognised(self, request: Recognise, result: Transcript | None, now: float) -> list[Pass]:
        """Gives the passes that now have their result."""
        request.result, request.failed = result or Transcript(""), result is None
        self._took_s = now - request.asked_at
        for each in [*self._open]:
            self._check(each, now)
            each.answered_at = now
        done = [each for each in self._open if each.result]
        self._open = [each for each in self._open if not each.result]
        return done

    def _check(self, this: Pass, now: float) -> None:
        whole, earlier = this.whole, this.earlier
        if whole.result is None or (earlier and earlier.result is None):
            return
        known = earlier.result if earlier and earlier.trusted else None
        if earlier is None or known is None:
            if not (this.may_split and self._split(this, whole.result, now)):
                self._accept(this, whole.result)
        elif this.rest:
            if this.rest.result:
                self._choose(this, whole.result, earlier, known, this.rest, this.rest.result)
        elif self._is_speech(whole) and not may_leave_out(
            whole.result.text, earlier.evidence, self._voice_s(earlier.end, this.end)
        ):
            self._accept(this, whole.result)
        else:
            voiced = [at for at in range(earlier.end, this.end) if self._probability(at) >= LASTS_ABOVE]
            if may_be_speech(len(voiced), self._count(earlier.end, this.end, SURE_ABOVE)):
                this.rest = Recognise(max(earlier.end, voiced[0] - PRE_ROLL), this.end, whole.guess, now)
                self._tell(this.rest)
            else:
                self._mend(this, known, earlier.incomplete)

    def _split(self, this: Pass, result: Transcript, now: float) -> bool:
        """With no earlier pass, only a lack of words shows an omission. Then one is made, up to the faintest moment."""
        start, end = this.whole.start, this.end
        sure = [at for at in range(start, end) if self._probability(at) >= SURE_ABOVE]
        if this.whole.failed or len(sure) < TWO_SENTENCES or not is_too_short(result.text, len(sure) * WINDOW_S):
            return False
        cut = min(range(sure[len(sure) // 4], sure[-len(sure) // 4]), key=self._probability)
        this.earlier, this.may_split = Pass(Recognise(start, cut, False, now), None, may_split=False), False
        self._open.insert(self._open.index(this), this.earlier)
        self._tell(this.earlier.whole)
        return True

    def _choose(
        self, this: Pass, whole: Transcript, earlier: Pass, known: Transcript, rest: Recognise, added: Transcript
    ) -> None:
        if not self._is_speech(rest):
            self._mend(this, known, earlier.incomplete or rest.failed)
            this.evidence = earlier.evidence
            return
        evidence = f"{earlier.evidence}\n{added.text}"
        adds_words = self._is_speech(this.whole) and not is_too_short(whole.text, 0.0, known.text)
        if adds_words and not ends_with_a_repeat(whole.text):
            # Where the whole has words at all, they are the better ones.
            self._accept(this, replace(whole, text=restored(whole.text, evidence)))
        else:
            self._mend(this, replace(added, text=f"{known.text} {added.text}"), earlier.incomplete)
        this.evidence = evidence

    def _accept(self, this: Pass, result: Transcript) -> None:
        this.result, this.trusted, this.incomplete = result, self._is_speech(this.whole), this.whole.failed
        this.evidence, this.earlier = result.text, None

    @staticmethod
    def _mend(this: Pass, result: Transcript, incomplete: bool) -> None:
        this.result, this.trusted, this.incomplete = result, True, incomplete
        this.evidence, this.earlier = result.text, None

    def _is_speech(self, request: Recognise) -> bool:
        return bool(request.result and has_words(request.result, self._count(request.start, request.end, SURE_ABOVE)))

    def _voice_s(self, start: int, end: int) -> float:
        return self._count(start, end, SURE_ABOVE) * WINDOW_S

    def _count(self, start: int, end: int, above: float) -> int:
        return sum(each >= above for each in self._probabilities[start - self._first : end - self._first])

    def _probability(self, position: int) -> float:
        return self._probabilities[position - self._first]
