"""What a detector's probabilities and a sound's pitch say of speech. Lengths count windows."""

import numpy as np

from .protocols import HEARD_RATE_HZ, WINDOW_S, WINDOW_SAMPLES, Pcm


def windows(seconds: float) -> int:
    return round(seconds / WINDOW_S)


# A window is voiced from the first of these, but it takes the second to start a sound.
LASTS_ABOVE, STARTS_ABOVE = 0.35, 0.5
# A sound that stays under this needs more length to be worth recognising.
SURE_ABOVE = 0.7
# Enough to begin a sound, and too little to be sure of it: the recogniser decides.
MAY_BE_SPEECH = 0.6
SHORTEST_WORD, UNSURE_BUT_LONG = windows(0.06), windows(0.16)
# What each sure window adds to the recogniser's confidence, and the most that they add.
SURE_CREDIT, MAX_CREDIT = 0.08, 0.64
# So much sure speech is never thrown away, whatever the recogniser thinks of it.
BEYOND_DOUBT = windows(0.7)
# A shorter sound under this confidence is still a turn, but may be a cough, and so decides nothing.
DOUBTFUL_BELOW = 0.4
# The detector fires after a soft onset has begun.
PRE_ROLL = windows(0.32)
# A shorter gap is a part of the speech.
PAUSE = windows(0.1)
PITCH_LAGS = np.arange(HEARD_RATE_HZ // 350, HEARD_RATE_HZ // 70)


def may_be_speech(voiced: int, sure: int) -> bool:
    return voiced >= (SHORTEST_WORD if sure else UNSURE_BUT_LONG)


def is_speech(confidence: float, sure: int) -> bool:
    """From the recogniser's confidence in some words, and the windows that the detector was sure of."""
    return sure >= BEYOND_DOUBT or confidence + min(sure * SURE_CREDIT, MAX_CREDIT) > 0


def periodicity(pcm: Pcm) -> float:
    """Of whole windows, the loud ones counting most. It is near 1 for a vowel, and a knock or a hiss has little."""
    rows = pcm.reshape(-1, WINDOW_SAMPLES)
    spectra = np.fft.rfft(rows - rows.mean(axis=1, keepdims=True), 2 * WINDOW_SAMPLES)
    correlation = np.fft.irfft(np.abs(spectra) ** 2)
    peaks = (correlation[:, PITCH_LAGS] * WINDOW_SAMPLES / (WINDOW_SAMPLES - PITCH_LAGS)).max(axis=1)
    return float(peaks.sum() / (correlation[:, 0].sum() + 1e-9))
