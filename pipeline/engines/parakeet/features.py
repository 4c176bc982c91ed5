"""What Parakeet's encoder reads: a log-mel spectrum every 10 ms, with each band normalised over the clip."""

from typing import Any, cast

import faster_whisper.feature_extractor
import numpy as np

from ..protocols import HEARD_RATE_HZ, Pcm

BANDS, FFT_SAMPLES, HANN_SAMPLES, HOP_SAMPLES = 128, 512, 400, 160
PRE_EMPHASIS = np.float32(0.97)
LEAST_POWER, LEAST_DEVIATION = np.float32(2**-24), np.float32(1e-5)

_HANN = np.pad(np.hanning(HANN_SAMPLES), (FFT_SAMPLES - HANN_SAMPLES) // 2).astype(np.float32)
# Slaney's filters, as Whisper has them too.
_FILTERS: Pcm = (
    cast(Any, faster_whisper.feature_extractor)
    .FeatureExtractor.get_mel_filters(HEARD_RATE_HZ, FFT_SAMPLES, BANDS)
    .astype(np.float32)
)


def features(pcm: Pcm) -> Pcm:
    """A row for each hop, of which there must be two."""
    emphasised = np.pad(np.append(pcm[:1], pcm[1:] - PRE_EMPHASIS * pcm[:-1]), FFT_SAMPLES // 2)
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, FFT_SAMPLES)[::HOP_SAMPLES][: len(pcm) // HOP_SAMPLES]
    spectra = np.fft.rfft(frames * _HANN)
    levels = np.log((spectra.real**2 + spectra.imag**2) @ _FILTERS.T + LEAST_POWER)
    return ((levels - levels.mean(axis=0)) / (levels.std(axis=0, ddof=1) + LEAST_DEVIATION)).astype(np.float32)
