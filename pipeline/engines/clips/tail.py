"""Makes a pass over a long turn cost no more than one over its last seconds. Times count from the clip's start.

The early words are taken from an earlier pass, and only the rest is recognised, with some of them before it. The two
are joined at a word that both have. With 0.6 s and 1 s for the two lengths below, it makes a fifth more errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ...language.terms import letters
from ..protocols import Transcript, Word
from ..voicing import DOUBTFUL_BELOW

# A word is final once so much has followed it, and the rest needs so much before it.
SETTLED_AFTER_S, CONTEXT_S = 1.0, 1.5
BEFORE_WORD_S = 0.08
# A smaller saving is not worth the risk of a second pass.
LEAST_SAVED_S = 0.6
# The joint is at one of the last few settled words, which the two passes put within this of each other.
JOINT_WITHIN_WORDS, SLIP_S = 3, 0.25
# In "no no no" the nearest may be the wrong one, so a word with a repeat so near is no joint.
REPEAT_S = 0.4


@dataclass(frozen=True)
class Tail:
    settled: Sequence[Word]
    start_s: float

    @staticmethod
    def after(words: Sequence[Word], heard_s: float) -> "Tail | None":
        """From the words of a pass over the first `heard_s`."""
        settled = [word for word in words if word.end_s < heard_s - SETTLED_AFTER_S]
        starts_s = [word.start_s - BEFORE_WORD_S for word in settled if word.start_s <= settled[-1].end_s - CONTEXT_S]
        return Tail(settled, starts_s[-1]) if starts_s and starts_s[-1] >= LEAST_SAVED_S else None

    def joined(self, rest: Transcript) -> Transcript | None:
        """`rest` is of the audio from `start_s`. None if they have no word to be joined at."""
        later = [
            replace(word, start_s=word.start_s + self.start_s, end_s=word.end_s + self.start_s) for word in rest.words
        ]
        for kept in reversed(range(len(self.settled))[-JOINT_WITHIN_WORDS:]):
            joint = self.settled[kept]
            # Not its first word, which has a capital that the whole may lack.
            alike = [place for place, word in enumerate(later) if place and letters(word.text) == letters(joint.text)]
            near = [place for place in alike if abs(later[place].start_s - joint.start_s) < SLIP_S + REPEAT_S]
            if len(near) == 1 and abs(later[near[0]].start_s - joint.start_s) < SLIP_S:
                words = (*self.settled[:kept], *later[near[0] :])
                return replace(
                    rest,
                    text=" ".join(word.text for word in words),
                    confidence=fmean(word.confidence for word in words),
                    words=words,
                    doubtful=rest.doubtful or any(word.confidence < DOUBTFUL_BELOW for word in words[:kept]),
                )
        return None
