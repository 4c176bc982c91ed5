"""Whisper's greedy decoder on ONNX Runtime: a token takes a third of CTranslate2's time, and a run can be given up."""

import json
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..onnx.session import OnnxSession

# About 25 ms of work.
STEP_TOKENS = 8
# In timestamps: the first text starts within a second.
LATEST_START = 50
# So many tokens of a draft are checked in one pass, and so far may the text have slipped against it.
DRAFT_TOKENS, DRAFT_SLIP = 8, 3

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Special:
    """Token ids. Text comes before `end`, and timestamps come last."""

    end: int
    start: int
    no_speech: int
    first_timestamp: int


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    mean_log_probability: float
    no_speech_probability: float


class GreedyDecoder:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._memory = OnnxSession(folder / "memory.onnx", threads)
        self._step = OnnxSession(folder / "step.onnx", threads)
        # Only the rows that are used come into memory.
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._embedding_steps = np.load(folder / "embedding_steps.npy")
        self._positions = np.load(folder / "positions.npy")
        config = json.loads((folder / "config.json").read_bytes())
        self._never = np.array(config.get("suppress_ids") or [], np.intp)

    def decode(
        self,
        encoded: Floats,
        prompt: Sequence[int],
        special: Special,
        budget: int,
        last_timestamp: int,
        draft: Sequence[int] = (),
    ) -> Generator[None, None, Decoded]:
        """It stops at `budget` tokens, or when a stretch of text ends at or after `last_timestamp`.

        A pass mostly waits for its weights to come from memory, so it also reads the tokens that `draft` expects.
        What follows from one counts only if that token is then chosen, so a draft changes nothing but rounding.
        It saves a tenth of the recognition.
        """
        window = min(len(prompt) + budget, len(self._positions))
        caches = [
            (name, name.replace("past", "present"), np.zeros((1, shape[1], window, shape[3]), np.float32))
            for name, shape in self._step.shapes().items()
            if name.startswith("past")
        ]
        run = self._step.in_place(caches, "logits", self._memory.named_results({"encoded": encoded}))

        def read(fresh: Sequence[int], known: int, wanted: Sequence[int]) -> Floats:
            length, ids = known + len(fresh), list(fresh)
            embedded = self._embeddings[ids] * self._embedding_steps[ids] + self._positions[known:length]
            return run(
                {
                    "embedded": embedded[None],
                    "last_position": np.array([length - 1], np.int32),
                    "length": np.array([length], np.int32),
                    "wanted": np.array(wanted, np.int64),
                }
            )[0]

        at_start, logits = read(prompt, 0, [prompt.index(special.start), len(prompt) - 1])
        no_speech = float(np.exp(at_start[special.no_speech] - _log_sum(at_start)))
        tokens: list[int] = []
        total, yielded_at = 0.0, 0
        ahead: list[tuple[int, Floats]] = []
        while True:
            logits[self._never] = -np.inf
            token, log_probability = choose(logits, tokens, special)
            total += log_probability
            if token == special.end:
                break
            tokens.append(token)
            if len(prompt) + len(tokens) >= window or (len(tokens) > 1 and token >= last_timestamp):
                break
            if not ahead or ahead[0][0] != token:
                if len(tokens) - yielded_at >= STEP_TOKENS:
                    yielded_at = len(tokens)
                    yield
                known = len(prompt) + len(tokens) - 1
                fresh = [token, *expected(draft, [each for each in tokens if each < special.end])][: window - known]
                ahead = list(zip(fresh, read(fresh, known, range(len(fresh))), strict=True))
            _, logits = ahead.pop(0)
        return Decoded(tokens, total / len(tokens), no_speech)


def expected(draft: Sequence[int], text: Sequence[int]) -> Sequence[int]:
    """How the draft goes on, if it has the text's last token at about the same place."""
    for slip in sorted(range(-DRAFT_SLIP, DRAFT_SLIP + 1), key=abs):
        at = len(text) + slip
        if not text or (0 < at <= len(draft) and draft[at - 1] == text[-1]):
            return draft[at : at + DRAFT_TOKENS]
    return ()


def choose(logits: Floats, before: Sequence[int], special: Special) -> tuple[int, float]:
    """The next token and its log probability. Each stretch of text stands between two timestamps, which rise."""
    first = special.first_timestamp
    logits[first - 1] = -np.inf
    text, stamps = logits[:first], logits[first:]
    if not before:
        text[:] = stamps[LATEST_START + 1 :] = -np.inf
    elif before[-1] < first:
        stamps[: max(before) - first + 1] = -np.inf
    elif len(before) == 1 or before[-2] >= first:
        stamps[:] = -np.inf
    else:
        text[: special.end] = stamps[: before[-1] - first] = -np.inf
    # A timestamp's probability is spread over its neighbours.
    if _log_sum(stamps) > text.max():
        text[:] = -np.inf
    token = int(logits.argmax())
    return token, float(logits[token]) - _log_sum(logits)


def _log_sum(logits: Floats) -> float:
    peak = float(logits.max())
    # What lies further below the peak adds nothing, and is nearly all of it.
    return peak + float(np.log(np.exp(logits[logits > peak - 16] - peak).sum())) if peak > -np.inf else peak
