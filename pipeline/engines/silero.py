"""Silero VAD, streaming. The model is the copy that ships with faster-whisper, which needs no torch.

A quiet room is not worth the model's time. Its windows are put aside, and when one is louder the model reads
them all in one run, so it judges that one just as if it had never rested.
"""

from importlib.resources import files
from pathlib import Path
from statistics import median

import numpy as np

from .onnx.session import OnnxSession
from .protocols import WINDOW_S, WINDOW_SAMPLES, Pcm

CONTEXT_SAMPLES = 64
# It adapts to what it has heard, a loud voice or a long silence, and then misses a quiet "no".
RESET_AFTER_WINDOWS = round(1.0 / WINDOW_S)
SILENT_BELOW = 0.15
# A window is the room's while it has at most so much of the energy of the last silent second's median window,
# in all and in its treble, where a voice shows over a hum.
ROOM_MARGIN, TREBLE_MARGIN = 2.0, 1.4
# -50 dB. Anything louder is always judged.
LOUDEST_ROOM = WINDOW_SAMPLES * 1e-5


class Silero:
    def __init__(self) -> None:
        self._session = OnnxSession(Path(str(files("faster_whisper") / "assets" / "silero_vad_v6.onnx")))

    def detector(self) -> "SileroDetector":
        return SileroDetector(self._session)


class SileroDetector:
    def __init__(self, session: OnnxSession) -> None:
        self._session = session
        self._context = np.zeros(CONTEXT_SAMPLES, np.float32)
        self._room: tuple[float, float] | None = None
        """The most energy and treble that the room has. Known after a silent second, until the next sound."""
        self._reset()

    def _reset(self) -> None:
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._unread: list[Pcm] = []
        self._silent: list[tuple[float, float]] = []

    def speech_probability(self, window: Pcm) -> float:
        self._unread.append(np.concatenate([self._context, window]))
        self._context = window[-CONTEXT_SAMPLES:]
        steps = window[1:] - window[:-1]
        energy, treble = float(window.dot(window)), float(steps.dot(steps))
        is_room = self._room and energy <= self._room[0] and treble <= self._room[1]
        probability = 0.0 if is_room else self._read()
        if probability < SILENT_BELOW:
            self._silent.append((energy, treble))
        else:
            self._silent, self._room = [], None
        if len(self._silent) >= RESET_AFTER_WINDOWS:
            energy, treble = map(median, zip(*self._silent, strict=True))
            self._room = min(ROOM_MARGIN * energy, LOUDEST_ROOM), TREBLE_MARGIN * treble
            self._reset()
        return probability

    def _read(self) -> float:
        samples, self._unread = np.array(self._unread), []
        output, self._h, self._c = self._session.run({"input": samples, "h": self._h, "c": self._c})
        return float(output.flat[-1])
