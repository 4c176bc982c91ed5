"""Speeds a phrase up without changing its pitch."""

from contextlib import suppress
from typing import Any, cast

import av
import av.filter
import numpy as np

from ..engines.protocols import SPOKEN_RATE_HZ, Chunk, Pcm

# Asked for more, Piper gains little and slurs, and some services do not go further.
MOST_BY_VOICE = 1.2


class Tempo:
    """For one phrase."""

    def __init__(self, speed: float) -> None:
        self.of_voice = speed if speed <= MOST_BY_VOICE else 1.0
        """What to ask the synthesiser for."""
        self._factor = speed / self.of_voice
        self._graph: Any = None
        self._word_ends: list[int] = []
        self._samples = 0

    def add(self, chunk: Chunk) -> Chunk:
        if self._factor == 1:
            return chunk
        self._word_ends = [round(end / self._factor) for end in chunk.word_ends]
        if len(chunk.pcm):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(chunk.pcm[None]), format="flt", layout="mono")
            frame.sample_rate, frame.pts = SPOKEN_RATE_HZ, self._samples
            self._samples += len(chunk.pcm)
            self._graph = self._graph or self._new_graph()
            self._graph.push(frame)
        return Chunk(self._ready(), self._word_ends)

    def finish(self) -> Chunk | None:
        if self._graph is None:
            return None
        self._graph.push(None)
        return Chunk(self._ready(), self._word_ends)

    def _new_graph(self) -> Any:
        graph = cast(Any, av.filter).Graph()
        source = graph.add_abuffer(format="flt", sample_rate=SPOKEN_RATE_HZ, layout="mono")
        graph.link_nodes(source, graph.add("atempo", str(self._factor)), graph.add("abuffersink")).configure()
        return graph

    def _ready(self) -> Pcm:
        parts = [np.zeros(0, np.float32)]
        with suppress(BlockingIOError, EOFError):
            while self._graph:
                parts.append(self._graph.pull().to_ndarray()[0])
        return np.concatenate(parts)
