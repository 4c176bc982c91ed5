"""From Opus's 48 kHz to the 16 kHz that is heard. FFmpeg's resampler would cost more than the decoding."""

import numpy as np
from numpy.typing import NDArray

from ..audio import Pcm

FACTOR = 3
# A low-pass with the shape of FFmpeg's own, and a delay of 1 ms.
TAPS, CUTOFF, KAISER_BETA = 97, 0.97, 9.0
# It divides every length that a packet can have.
BLOCK = 24
PAST = TAPS - 1


def _weights() -> Pcm:
    """What each sample of a block, and of the past before it, adds to each of the block's outputs."""
    taps = np.sinc(CUTOFF / FACTOR * (np.arange(TAPS) - TAPS // 2)) * np.kaiser(TAPS, KAISER_BETA)
    weights = np.zeros((PAST + BLOCK, BLOCK // FACTOR), np.float32)
    for output, oldest in enumerate(range(0, BLOCK, FACTOR)):
        weights[oldest : oldest + TAPS, output] = taps / taps.sum() / 32768
    return weights


_WEIGHTS = _weights()


class Downsampler:
    def __init__(self) -> None:
        self._past = np.zeros(PAST, np.float32)

    def add(self, samples: NDArray[np.int16]) -> Pcm:
        pcm = np.concatenate([self._past, samples], dtype=np.float32)
        self._past = pcm[-PAST:]
        shape, strides = (len(samples) // BLOCK, PAST + BLOCK), (BLOCK * pcm.itemsize, pcm.itemsize)
        return np.ndarray(shape, np.float32, pcm, strides=strides).dot(_WEIGHTS).ravel()
