"""Gives listeners a copy of every frame that goes out."""

from collections import deque
from collections.abc import Callable

import numpy as np

from .audio import FRAME_SAMPLES, Audio, Pcm

# Each transport keeps its own time, so copies wait a moment. More than this would be lasting delay.
MAX_WAITING_FRAMES = 4


class Fanout:
    """As `Audio`, it is for the person's transport. While there is none, the first listener sets the pace."""

    def __init__(self, audio: Audio, has_person: Callable[[], bool]) -> None:
        self.has_person = has_person
        self.listeners: list[Listener] = []
        self._audio = audio

    def hear(self, pcm: Pcm, at: float) -> None:
        self._audio.hear(pcm, at)

    def pull(self, at: float) -> Pcm:
        frame = self._audio.pull(at)
        for listener in self.listeners:
            listener.frames.append(frame)
        return frame


class Listener:
    """It gets frames while it is among its fanout's `listeners`."""

    def __init__(self, fanout: Fanout) -> None:
        self.frames: deque[Pcm] = deque(maxlen=MAX_WAITING_FRAMES)
        self._fanout = fanout

    def hear(self, pcm: Pcm, at: float) -> None:
        pass

    def pull(self, at: float) -> Pcm:
        fanout = self._fanout
        if not self.frames and not fanout.has_person() and fanout.listeners[:1] == [self]:
            fanout.pull(at)
        return self.frames.popleft() if self.frames else np.zeros(FRAME_SAMPLES, np.float32)
