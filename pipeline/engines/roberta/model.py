"""RoBERTa, trained on SQuAD 2: it marks the words of a passage that answer a question, or finds that none do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import tokenizers

from ..onnx.session import OnnxSession

MAX_TOKENS = 256


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    """Both count characters of the passage."""
    margin: float
    """The log of how much likelier it is that these words are the answer than that there is none."""


class Roberta:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._session = OnnxSession(folder / "model.onnx", threads)
        # Only the rows that are used come into memory.
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._tokenizer = cast(Any, tokenizers).Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def extract(self, question: str, passage: str) -> Span:
        encoded = self._tokenizer.encode(question, passage)
        embedded = self._embeddings[encoded.ids].astype(np.float32)[None]
        logits = self._session.run({"embedded": embedded, "positions": np.arange(len(encoded), dtype=np.int64)})[0][0]
        inside = [index for index, part in enumerate(encoded.sequence_ids) if part == 1]
        scores = logits[inside, :1] + logits[inside, 1]
        scores[np.tril_indices(len(inside), -1)] = -np.inf
        first, last = divmod(int(scores.argmax()), len(inside))
        # The first token stands for "no answer".
        margin = float(scores[first, last] - logits[0].sum())
        return Span(encoded.offsets[inside[first]][0], encoded.offsets[inside[last]][1], margin)
