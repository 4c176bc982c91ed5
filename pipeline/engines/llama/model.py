"""A small language model, in steps short enough to schedule, that never reads the same tokens twice.

It is not on CTranslate2, which can cache only a fixed prompt and runs a whole reply as one job.
"""

import threading
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import Path
from typing import Any, cast

import numpy as np
import tokenizers

from ..onnx.session import OnnxSession

# A step over so many takes about a tenth of a second.
STEP_TOKENS = 24


class Llama:
    def __init__(self, folder: Path, threads: int = 1, device: str = "cpu") -> None:
        file, graph, self.cache_type = folder / "model.onnx", None, np.float32
        if device == "cuda":
            # Imported late, since the onnx package takes memory that a CPU has no use for.
            from .convert_for_cuda import with_half_attention

            graph, self.cache_type = with_half_attention(file), np.float16
        self.session = OnnxSession(file, threads, device, graph)
        # Only the rows that are used come into memory.
        self.embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self.window_tokens = self.session.shapes()["past0"][2]
        self._tokenizer = cast(Any, tokenizers).Tokenizer.from_file(str(folder / "tokenizer.json"))
        # Text that spells a control token stays text.
        self._tokenizer.encode_special_tokens = True
        self._start: int = self._tokenizer.token_to_id("<|im_start|>")
        self.end: int = self._tokenizer.token_to_id("<|im_end|>")

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens)

    def opening(self, role: str, text: str = "") -> list[int]:
        return [self._start, *self.encode(f"{role}\n{text}")]

    def message(self, role: str, text: str) -> list[int]:
        return [*self.opening(role, text), self.end, *self.encode("\n")]


class Reader:
    """The cache of one conversation. A step that was given up may still be running, so steps take a lock."""

    def __init__(self, model: Llama) -> None:
        self.read: list[int] = []
        self._embeddings = model.embeddings
        self._lock = threading.Lock()
        buffers = [
            (name, name.replace("past", "present"), np.zeros(shape, model.cache_type))
            for name, shape in model.session.shapes().items()
            if name.startswith("past")
        ]
        self._run = model.session.in_place(buffers, "logits")

    def step(self, text: Sequence[int], draft: Sequence[int] = ()) -> list[int]:
        """The likeliest tokens to follow `text`, or none if there is more of it to read first.

        A draft is checked in the same pass. As far as it is right it comes back, which changes only the time taken.
        """
        with self._lock:
            known = len(cast(Any, commonprefix)([self.read, list(text[:-1])]))
            whole = len(text) - known <= STEP_TOKENS
            fresh = [*text[known:], *draft] if whole else [*text[known : known + STEP_TOKENS]]
            del self.read[known:]
            logits = self._run(
                {
                    "embedded": self._embeddings[fresh].astype(np.float32)[None],
                    "last_position": np.array([known + len(fresh) - 1], np.int32),
                    "length": np.array([known + len(fresh)], np.int32),
                    "wanted": np.arange(len(fresh) - 1 - (len(draft) if whole else 0), len(fresh), dtype=np.int64),
                }
            )
            self.read += fresh
        chosen: list[int] = logits[0].argmax(axis=1).tolist()
        return chosen[: len(cast(Any, commonprefix)([chosen, list(draft)])) + 1] if whole else []
