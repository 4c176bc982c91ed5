"""Records a line to an Ogg Opus file: the person on the left, the voice on the right."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
import soxr
from av.error import FFmpegError

from .audio import HEARD_RATE_HZ, SPOKEN_RATE_HZ, Audio, Pcm

log = logging.getLogger(__name__)

BLOCK_FRAMES = 50
# The person's side is written this much later, so that a packet that is late leaves no hole in it.
LAG_SAMPLES = HEARD_RATE_HZ // 2
MAX_WAITING_BLOCKS = 60

# Encoding and the disk must never hold up a frame. Its work is finished before the process exits.
_thread = ThreadPoolExecutor(1, "recorder")


class Recorder:
    """As `Audio`, it passes everything through. Between `start` and `stop` it also keeps it."""

    def __init__(self, audio: Audio, deaf: Callable[[], bool]) -> None:
        self._audio = audio
        self._deaf = deaf
        self._file: _File | None = None
        self._heard: list[Pcm] = []
        self._played: list[Pcm] = []
        self._writes: list[Future[None]] = []

    def start(self, path: Path) -> None:
        self.stop()
        self._file = _File(path)

    def stop(self) -> None:
        if self._file:
            self._hand_over(self._file)
            _thread.submit(self._file.close)
        self._file = None

    def hear(self, pcm: Pcm, at: float) -> None:
        if self._file:
            self._heard.append(np.zeros_like(pcm) if self._deaf() else pcm)
            self._hand_over_when_due(self._file)
        self._audio.hear(pcm, at)

    def pull(self, at: float) -> Pcm:
        frame = self._audio.pull(at)
        if self._file:
            self._played.append(frame)
            self._hand_over_when_due(self._file)
        return frame

    def _hand_over_when_due(self, file: "_File") -> None:
        if len(self._played) < BLOCK_FRAMES and len(self._heard) < 2 * BLOCK_FRAMES:
            return
        self._hand_over(file)
        if len(self._writes) > MAX_WAITING_BLOCKS:
            log.error("The recording %s ends here, because the disk does not keep up.", file.path)
            self.stop()

    def _hand_over(self, file: "_File") -> None:
        self._writes = [write for write in self._writes if not write.done()]
        self._writes.append(_thread.submit(file.write, self._heard, self._played))
        self._heard, self._played = [], []


class _File:
    """Only the recorder's thread touches it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container: Any = None
        self._failed = False
        self._resampler = cast(Any, soxr).ResampleStream(SPOKEN_RATE_HZ, HEARD_RATE_HZ, 1)
        self._person = self._voice = np.zeros(0, np.float32)
        self._samples = 0

    def write(self, heard: list[Pcm], played: list[Pcm]) -> None:
        self._person = np.concatenate([self._person, *heard])
        voice = self._resampler.resample_chunk(np.concatenate([np.zeros(0, np.float32), *played]))
        self._voice = np.concatenate([self._voice, voice])
        self._encode(max(len(self._person), len(self._voice)) - LAG_SAMPLES)

    def close(self) -> None:
        self._encode(max(len(self._person), len(self._voice)), last=True)

    def _encode(self, samples: int, last: bool = False) -> None:
        """The side that has less, such as a muted sender's, is filled with silence."""
        block = np.zeros((2, max(samples, 0)), np.float32)
        for row, side in zip(block, (self._person, self._voice), strict=True):
            row[: len(side)] = side[: len(row)]
        self._person, self._voice = self._person[block.shape[1] :], self._voice[block.shape[1] :]
        if self._failed or not (block.size or self._container):
            return
        try:
            self._container = self._container or self._open()
            (stream,) = self._container.streams
            if block.size:
                frame = av.AudioFrame.from_ndarray(block.T.reshape(1, -1).copy(), format="flt", layout="stereo")
                frame.sample_rate, frame.pts = HEARD_RATE_HZ, self._samples
                self._samples += block.shape[1]
                self._container.mux(stream.encode(frame))
            if last:
                self._container.mux(stream.encode())
                self._container.close()
        except (OSError, FFmpegError) as error:
            self._failed = True
            log.error("The recording %s ends here: %s", self.path, error)

    def _open(self) -> Any:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.path.touch(0o600)
        # Flushed page by page, so that a crash leaves a file that plays.
        container = cast(Any, av).open(f"file:{self.path}", "w", "ogg", container_options={"flush_packets": "1"})
        container.add_stream("libopus", HEARD_RATE_HZ, layout="stereo", format="flt", bit_rate=48_000)
        return container
