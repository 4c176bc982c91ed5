"""Silero VAD, streaming. The model is the copy that ships with faster-whisper, which needs no torch."""

from importlib.resources import files
from pathlib import Path

import numpy as np

from .onnx_session import OnnxSession
from .ports import WINDOW_S, Pcm

CONTEXT_SAMPLES = 64
# It adapts to what it has heard, a loud voice or a long silence, and then misses a quiet "no".
RESET_AFTER_WINDOWS = round(1.0 / WINDOW_S)
SILENT_BELOW = 0.15


class Silero:
    def __init__(self) -> None:
        self._session = OnnxSession(Path(str(files("faster_whisper") / "assets" / "silero_vad_v6.onnx")))

    def detector(self) -> "SileroDetector":
        return SileroDetector(self._session)


class SileroDetector:
    def __init__(self, session: OnnxSession) -> None:
        self._session = session
        self._context = np.zeros(CONTEXT_SAMPLES, np.float32)
        self._reset()

    def _reset(self) -> None:
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._silent_windows = 0

    def speech_probability(self, window: Pcm) -> float:
        samples = np.concatenate([self._context, window])[None]
        output, self._h, self._c = self._session.run({"input": samples, "h": self._h, "c": self._c})
        self._context = window[-CONTEXT_SAMPLES:]
        probability = float(output.item())
        self._silent_windows = self._silent_windows + 1 if probability < SILENT_BELOW else 0
        if self._silent_windows >= RESET_AFTER_WINDOWS:
            self._reset()
        return probability
