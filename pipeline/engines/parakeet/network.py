"""Parakeet's three graphs on ONNX Runtime."""

import json
from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..onnx.session import OnnxSession
from .search import Floats

SUBSAMPLING = 8
# A stage for this many frames makes a step of about 30 ms on two cores.
STEP_FRAMES = 120


class Graphs:
    def __init__(self, folder: Path, threads: int) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.blank: int = config["blank_token_id"]
        self.durations: Sequence[int] = config["durations"]
        self._stages = config["encoder_config"]["num_hidden_layers"] + 2
        self._heads = config["encoder_config"]["num_attention_heads"]
        self._state_size: int = 2 * config["num_decoder_layers"] * config["decoder_hidden_size"]
        # Its products are large, so spinning gains nothing, and beside one busy process it nearly doubles the time.
        self._encoder = OnnxSession(folder / "encoder.onnx", threads, spins=False)
        # Their runs are too short to share out.
        self._predictor, self._joint = OnnxSession(folder / "predictor.onnx"), OnnxSession(folder / "joint.onnx")
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")

    def encode(self, features: Floats) -> Generator[None, None, Floats]:
        frames = np.arange(-(-len(features) // SUBSAMPLING))
        distances: NDArray[np.int64] = np.tile(frames[-1] - frames[:, None] + frames, (1, self._heads, 1, 1))
        stages = max(1, STEP_FRAMES // len(frames))
        x: Floats = features[None]
        for first in range(0, self._stages, stages):
            x = self._step(x, distances, first, first + stages)
            yield
        return x[0]

    def _step(self, x: Floats, distances: NDArray[np.int64], first: int, last: int) -> Floats:
        bounds = {"first": np.array([first], np.int64), "last": np.array([last], np.int64)}
        return self._encoder.run({"x": x, "distances": distances, **bounds})[0]

    def start(self) -> Floats:
        return np.zeros(self._state_size, np.float32)

    def predict(self, tokens: Sequence[int], states: Floats) -> Sequence[Floats]:
        return self._predictor.run({"embedded": self._embeddings[tokens].astype(np.float32), "state": states})

    def join(self, summed: Floats) -> Sequence[Floats]:
        return self._joint.run({"summed": summed})
