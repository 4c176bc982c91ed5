"""MiniLM: a sentence as a vector, near to those of like meaning."""

from pathlib import Path
from typing import Any, cast

import numpy as np
import tokenizers
from numpy.typing import NDArray

from .onnx.session import OnnxSession

MAX_TOKENS = 128


class MiniLm:
    def __init__(self, folder: Path) -> None:
        self._session = OnnxSession(folder / "model_quantized.onnx")
        self._tokenizer = cast(Any, tokenizers).Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def embed(self, text: str) -> NDArray[np.float32]:
        """Of length 1."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
