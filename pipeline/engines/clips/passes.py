"""Sees to it that each pass over a turn accounts for all its speech. No I/O, and positions count windows.

Whisper may skip any sentence of a clip that has several, and is as sure of the result as ever. So a pass is
checked against the earlier one, which ended at the pause before: it must have that one's words, and enough
new ones for the new speech. If it may not, the rest is recognised alone. The earlier words and the rest
then show what the pass left out, and that is put back.

A model that times its words needs no earlier pass. Speech that lies in a gap between them is recognised alone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, takewhile

from ..protocols import WINDOW_S, Transcript, Window, Word
from ..voicing import DOUBTFUL_BELOW, LASTS_ABOVE, PRE_ROLL, SURE_ABOVE, is_speech, may_be_speech, windows
from .gaps import gaps, with_others
from .omissions import ends_with_a_repeat, is_too_short, may_leave_out, restored, without_last_repeat

# Less speech than this is one sentence at most.
TWO_SENTENCES = windows(2.0)
# A pass that takes this long, and twice as long as the last, is caught in a loop. It would hold the turn up.
STUCK_AFTER_S = 1.0
# So little speech in a gap is often the drawn-out end of a word, so its words count only up to one in doubt.
SHORT_GAP, SURE_ALONE = windows(0.6), 0.65


@dataclass(eq=False)
class Recognise:
    start: int
    end: int
    guess: bool
    """The person is still speaking, and the result is only for show."""
    asked_at: float
    early: bool = False
    """It ends before its pause has lasted, and silence stands in for the rest."""
    result: Transcript | None = None
    failed: bool = False
    timed: bool = False
    """Its words have the model's own times."""
    waited_s: float = 0.0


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
    gaps: list[Recognise] | None = None
    result: Transcript | None = None
    evidence: str = ""
    """What the next pass is checked against. Where the rest was recognised alone, it is a sentence of its own here."""
    trusted: bool = False
    """Its words are no noise, so no later pass may drop them."""
    incomplete: bool = False

    @property
    def end(self) -> int:
        return self.whole.end

    @property
    def waited_s(self) -> float:
        return sum(request.waited_s for request in self.requests)

    @property
    def requests(self) -> list[Recognise]:
        return [self.whole, *filter(None, [self.rest]), *(self.gaps or ())]


class Passes:
    def __init__(self, tell: Callable[[Recognise | Abandon], None]) -> None:
        self.timed = False
        """Whether the model gave times with its last words."""
        self._tell = tell
        self._open: list[Pass] = []
        """An earlier one comes before those that wait for it."""
        self._windows: list[Window] = []
        self._first = 0
        self._took_s = math.inf

    def hear(self, window: Window, keep_from: int) -> None:
        """Older audio is kept only while an open pass may ask for it."""
        keep_from = min([keep_from, *(each.whole.start for each in self._open)])
        del self._windows[: keep_from - self._first]
        self._first = keep_from
        self._windows.append(window)

    def audio(self, start: int, end: int) -> list[Window]:
        return self._windows[start - self._first : end - self._first]

    def begin(self, whole: Recognise, earlier: Pass | None) -> Pass:
        begun = Pass(whole, earlier, may_split=not whole.guess)
        if self._above(whole.start, whole.end, LASTS_ABOVE):
            self._open.append(begun)
            self._tell(begun.whole)
        else:
            # Whisper invents words for silence.
            begun.result = Transcript("")
        return begun

    def abandon(self, unwanted: Pass | None, keep: Pass | None) -> None:
        """With those that it waits for, back to `keep`."""
        while unwanted and unwanted is not keep and unwanted in self._open:
            self._open.remove(unwanted)
            for request in unwanted.requests:
                if request.result is None:
                    self._tell(Abandon(request))
            unwanted = unwanted.earlier

    def abandon_all(self) -> None:
        while self._open:
            self.abandon(self._open[-1], keep=None)

    def is_stuck(self, this: Pass, now: float) -> bool:
        return this.whole.result is None and now - this.whole.asked_at > max(STUCK_AFTER_S, 2 * self._took_s)

    def recognised(self, request: Recognise, result: Transcript | None, now: float) -> list[Pass]:
        """Gives the passes that now have their result."""
        if result and result.text:
            self.timed = request.timed = bool(result.words)
        request.result, request.failed = self._timed(result or Transcript(""), request), result is None
        self._took_s = now - request.asked_at
        for each in [*self._open]:
            self._check(each, now)
        done = [each for each in self._open if each.result]
        self._open = [each for each in self._open if not each.result]
        return done

    def _check(self, this: Pass, now: float) -> None:
        whole, earlier = this.whole, this.earlier
        if whole.result is None or (earlier and earlier.result is None):
            return
        known = earlier.result if earlier and earlier.trusted else None
        if whole.timed and (known is None or self._is_speech(whole)):
            self._fill(this, whole.result, known, now)
        elif earlier is None or known is None:
            if not (this.may_split and self._split(this, whole.result, now)):
                self._accept(this, whole.result)
        elif this.rest:
            if this.rest.result:
                self._choose(this, whole.result, earlier, known, this.rest, this.rest.result)
        elif self._is_speech(whole) and not may_leave_out(
            whole.result.text, earlier.evidence, self._sure(earlier.end, this.end) * WINDOW_S
        ):
            self._accept(this, whole.result)
        else:
            voiced = self._above(earlier.end, this.end, LASTS_ABOVE)
            if may_be_speech(len(voiced), self._sure(earlier.end, this.end)):
                this.rest = Recognise(max(earlier.end, voiced[0] - PRE_ROLL), this.end, whole.guess, now)
                self._tell(this.rest)
            else:
                self._mend(this, known, earlier.incomplete)

    def _fill(self, this: Pass, result: Transcript, known: Transcript | None, now: float) -> None:
        """A cough in a gap is often given a word, so only sure ones are taken."""
        start, guess = this.whole.start, this.whole.guess
        words = with_others(result.words, _sure_words(known))
        if this.gaps is None:
            found = [] if guess else gaps(words, self._above(start, this.end, SURE_ABOVE), start, this.end)
            this.gaps = [Recognise(gap.start, gap.stop, guess, now) for gap in found]
            for request in this.gaps:
                self._tell(request)
        if all(request.result for request in this.gaps):
            words = with_others(words, [word for request in this.gaps for word in self._found_in(request)])
            self._accept(this, replace(result, text=" ".join(word.text for word in words), words=(*words,)))
            this.incomplete = any(request.failed for request in this.gaps)

    def _found_in(self, gap: Recognise) -> list[Word]:
        if gap.result and self._sure(gap.start, gap.end) < SHORT_GAP:
            return [*takewhile(lambda word: word.confidence >= SURE_ALONE, gap.result.words)]
        return _sure_words(gap.result)

    def _split(self, this: Pass, result: Transcript, now: float) -> bool:
        """With no earlier pass, only a lack of words shows an omission. Then one is made, up to the faintest moment."""
        start, end = this.whole.start, this.end
        sure = self._above(start, end, SURE_ABOVE)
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
            text = restored(whole.text, evidence)
            mended = self._timed(replace(whole, text=text, words=()), this.whole)
            self._accept(this, whole if text == whole.text else mended)
        else:
            both = replace(added, text=f"{known.text} {added.text}", words=known.words + added.words)
            self._mend(this, both, earlier.incomplete)
        this.evidence = evidence

    def _accept(self, this: Pass, result: Transcript) -> None:
        this.result, this.trusted, this.incomplete = result, self._is_speech(this.whole), this.whole.failed
        this.evidence, this.earlier = without_last_repeat(result.text), None

    @staticmethod
    def _mend(this: Pass, result: Transcript, incomplete: bool) -> None:
        this.result, this.trusted, this.incomplete = result, True, incomplete
        this.evidence, this.earlier = result.text, None

    def _timed(self, result: Transcript, clip: Recognise) -> Transcript:
        """With words, timed from the start of the stream."""
        if result.words:
            offset_s = clip.start * WINDOW_S
            words = [
                replace(word, start_s=word.start_s + offset_s, end_s=word.end_s + offset_s) for word in result.words
            ]
        else:
            words = _spread(result, self._above(clip.start, clip.end, LASTS_ABOVE) or [clip.start])
        return replace(result, words=tuple(words))

    def _is_speech(self, request: Recognise) -> bool:
        result = request.result
        return bool(result and result.text and is_speech(result.confidence, self._sure(request.start, request.end)))

    def _sure(self, start: int, end: int) -> int:
        return len(self._above(start, end, SURE_ABOVE))

    def _above(self, start: int, end: int, probability: float) -> list[int]:
        return [at for at, window in enumerate(self.audio(start, end), start) if window.probability >= probability]

    def _probability(self, position: int) -> float:
        return self._windows[position - self._first].probability


def _sure_words(result: Transcript | None) -> list[Word]:
    return [word for word in result.words if word.confidence >= DOUBTFUL_BELOW] if result else []


def _spread(result: Transcript, voiced: list[int]) -> list[Word]:
    """Each word gets a share of the voiced windows, by its length."""
    texts = result.text.split()
    letters = sum(map(len, texts))
    words: list[Word] = []
    for text, (before, through) in zip(texts, pairwise(accumulate(map(len, texts), initial=0)), strict=True):
        first = len(voiced) * before // letters
        last = max(first, len(voiced) * through // letters - 1)
        words.append(Word(text, voiced[first] * WINDOW_S, (voiced[last] + 1) * WINDOW_S, result.confidence))
    return words
