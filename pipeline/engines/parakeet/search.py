"""A narrow beam search over a transducer that gives each token with its duration. Scores are natural logarithms.

Where the model is sure, one hypothesis is left and it costs what a greedy search does. Those that end alike are
joined, so a doubt about one word does not slow down the rest.
"""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .bias import Bias, Ids, Place

Floats = NDArray[np.float32]

HYPOTHESES, BEAM = 10, 6.0
# How far under the best token or duration another is still tried, and how many tokens.
TOKEN_BEAM, DURATION_BEAM, TOKENS = 3.0, 1.5, 6
# Writing nothing would otherwise beat any word whose spelling is in doubt. A token gets none if it is among
# the last few, or a noise would fill up with one word.
PER_TOKEN, REPEAT_WITHIN = 0.5, 3
JOINED_BY_TOKENS = 2
MAX_TOKENS_A_FRAME = 10
# About 20 ms of work.
STEP_ROUNDS = 32


class Network(Protocol):
    blank: int
    durations: Sequence[int]

    def start(self) -> Floats:
        """The predictor's state before any token."""
        ...

    def predict(self, tokens: Sequence[int], states: Floats) -> Sequence[Floats]:
        """A row of each for every token: what the joint takes, and the next state."""
        ...

    def join(self, summed: Floats) -> Sequence[Floats]:
        """A row of each for every row: the tokens' log probabilities, and the durations'."""
        ...


@dataclass(frozen=True)
class Emitted:
    token: int
    frame: int
    frames: int
    log_probability: float
    """The model's own, with no bonus, and whatever the case of its letters."""


@dataclass(eq=False)
class _Text:
    """A sequence of tokens, shared by all the ways to time it."""

    tokens: tuple[int, ...]
    place: Place
    state: Floats
    """Before the last token, until `predicted` is known."""
    predicted: Floats | None = None
    longer: dict[int, "_Text"] = field(default_factory=dict[int, "_Text"])


@dataclass
class _Hypothesis:
    text: _Text
    frame: int
    score: float
    emitted: tuple[Emitted, ...]

    @property
    def total(self) -> float:
        return self.score + self.text.place.kept + self.text.place.pending


@dataclass(frozen=True)
class Decoded:
    emitted: Sequence[Emitted]
    total: float


def search(
    network: Network, encoded: Floats, bias: Bias, banned: Ids, width: float = 1.0
) -> Generator[None, None, list[Decoded]]:
    """`width` scales the beam."""
    live = [_Hypothesis(_Text((network.blank,), Place(), network.start()), 0, 0.0, ())]
    rounds = 0
    while (frame := min(each.frame for each in live)) < len(encoded):
        due = [each for each in live if each.frame == frame]
        tokens, durations = network.join(encoded[frame] + _predictions(network, [each.text for each in due]))
        tokens[:, banned] = -np.inf
        live = [each for each in live if each.frame > frame]
        for each, by_token, by_duration in zip(due, tokens, durations, strict=True):
            live += _longer(network, bias, each, by_token, by_duration, len(encoded), width)
        live = _best(live, width)
        if (rounds := rounds + 1) % STEP_ROUNDS == 0:
            yield
    return [Decoded(each.emitted, each.score + bias.at_end(each.text.place)) for each in live]


def _predictions(network: Network, texts: Sequence[_Text]) -> Floats:
    if new := [text for text in texts if text.predicted is None]:
        results = network.predict([text.tokens[-1] for text in new], np.stack([text.state for text in new]))
        for text, predicted, state in zip(new, *results, strict=True):
            text.predicted, text.state = predicted, state
    return np.stack([text.predicted for text in texts if text.predicted is not None])


def _longer(
    network: Network, bias: Bias, before: _Hypothesis, by_token: Floats, by_duration: Floats, end: int, width: float
) -> Iterator[_Hypothesis]:
    text, least = before.text, by_token.max() - TOKEN_BEAM * width
    offered, gains = bias.offers(text.place)
    likely = np.flatnonzero(by_token > least)
    helped = by_token[offered] + gains
    count = round(TOKENS * width)
    chosen: set[int] = {
        *likely[np.argsort(-by_token[likely])[:count]].tolist(),
        *offered[helped > least][np.argsort(-helped[helped > least])[:count]].tolist(),
    }
    stuck = len(before.emitted) >= MAX_TOKENS_A_FRAME and before.emitted[-MAX_TOKENS_A_FRAME].frame == before.frame
    lasting = [(network.durations[at], float(by_duration[at])) for at in range(len(by_duration))]
    lasting = [each for each in lasting if each[1] > by_duration.max() - DURATION_BEAM * width]
    for token in chosen:
        score = in_any_case = float(by_token[token])
        if token != network.blank:
            in_any_case = float(np.logaddexp.reduce(by_token[bias.tokens.twins[token]]))
        if token != network.blank and token not in text.longer:
            text.longer[token] = _Text((*text.tokens, token), bias.after(text.place, token), text.state)
        for frames, timing in lasting:
            frame = min(before.frame + max(frames, token == network.blank or stuck), end)
            if token == network.blank:
                yield _Hypothesis(text, frame, before.score + score + timing, before.emitted)
            else:
                emitted = (*before.emitted, Emitted(token, before.frame, frames, in_any_case))
                reward = 0.0 if token in text.tokens[-REPEAT_WITHIN:] else PER_TOKEN
                yield _Hypothesis(text.longer[token], frame, before.score + score + timing + reward, emitted)


def _best(hypotheses: list[_Hypothesis], width: float) -> list[_Hypothesis]:
    joined: dict[object, _Hypothesis] = {}
    for each in sorted(hypotheses, key=lambda each: -each.total):
        text = each.text
        better = joined.setdefault((each.frame, text.tokens[-JOINED_BY_TOKENS:], text.place.prefix), each)
        if better is not each and better.text is text:
            better.score = float(np.logaddexp(better.score, each.score))
    best = sorted(joined.values(), key=lambda each: -each.total)[: round(HYPOTHESES * width)]
    best = [each for each in best if each.total > best[0].total - BEAM * width]
    # Terms that are only begun must not crowd out what the model itself would write.
    own = max(joined.values(), key=lambda each: each.score + each.text.place.kept)
    return best if any(each is own for each in best) else [*best, own]
