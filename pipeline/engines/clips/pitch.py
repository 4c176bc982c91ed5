"""A second opinion for when the recogniser is unsure: a voice has a pitch, and a tick or a knock has none."""

import numpy as np

from ..protocols import HEARD_RATE_HZ, WINDOW_SAMPLES, Pcm

LAGS = np.arange(HEARD_RATE_HZ // 350, HEARD_RATE_HZ // 70)
# About three seconds, which keeps it to a millisecond.
MAX_WINDOWS = 96
# Vowels are more periodic than this, and most noises less.
NEUTRAL = 0.53
SLOPE, MAX_CREDIT = 3.0, 0.3


def pitch_credit(pcm: Pcm) -> float:
    """What to add to a transcript's confidence. The loudest windows count most."""
    windows = pcm.reshape(-1, WINDOW_SAMPLES)[-MAX_WINDOWS:]
    spectra = np.fft.rfft(windows - windows.mean(axis=1, keepdims=True), 2 * WINDOW_SAMPLES)
    correlation = np.fft.irfft(np.abs(spectra) ** 2)
    peaks = (correlation[:, LAGS] * WINDOW_SAMPLES / (WINDOW_SAMPLES - LAGS)).max(axis=1)
    periodicity = float(peaks.sum() / (correlation[:, 0].sum() + 1e-9))
    return min(max(SLOPE * (periodicity - NEUTRAL), -MAX_CREDIT), MAX_CREDIT)
