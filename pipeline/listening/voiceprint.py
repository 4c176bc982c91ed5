"""What sets the person's voice apart from others in the room: its level, how quickly it dies away, and its colour.

A voice at the microphone stops when the mouth does, and one from across the room rings on. That holds whatever a
browser's gain control does to the level. A speaker embedding from Parakeet's fourth layer tells voices apart better
than their colour does (equal error rates of 3 to 9% against 11 to 14%), but takes 40 ms and a second of speech.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..engines.protocols import WINDOW_S, WINDOW_SAMPLES, Pcm, Window
from ..engines.voicing import LASTS_ABOVE
from ..turn import Voiceprint

# The decay is measured in frames of 16 ms that are 8 ms apart, in six bands that a telephone has too.
FRAME_SAMPLES, HOP_SAMPLES = 256, 128
DECAY_BANDS = (3, 8, 14, 22, 32, 44, 58)
SMOOTHED_HOPS, DECAY_HOPS = 4, 8
DECAY_RANGE_DB = 35.0
COLOUR_BANDS = sorted({round(3 * (224 / 3) ** (band / 24)) for band in range(25)})
COLOUR_RANGE_DB, LOUD_WITHIN_DB = 55.0, 12.0

# Each cue gives log odds that it is another voice: a slope from where it says nothing, and the least and most.
# The level alone can tell. The others only can together, so that noise behind the person does not shut them out.
FAINTER_DB, PER_FAINTER_DB, BY_LEVEL = 14.0, 0.4, (-3.0, 3.0)
DECAY_DB, DECAY_MARGIN_DB, PER_DECAY_DB, BY_DECAY = 15.5, 3.0, 0.5, (-1.5, 2.5)
COLOUR_DB, PER_COLOUR_DB, BY_COLOUR = 4.0, 0.8, (-1.5, 1.5)
# A few words have a colour of their own, and too few endings to show a decay.
WORDS_COLOUR_DB, SURE_AFTER_S = 1.0, 0.35
# A steady noise fills a voice's endings and changes its colour, by so much for each dB that the voice is less than
# clear of it. But a sound that does not stand out at all is that noise, as a crowd's is.
CLEAR_DB, MASKED_DECAY, MASKED_COLOUR, STANDS_OUT_DB = 28.0, 0.55, 0.25, (10.5, 13.0)
# Someone who has lately spoken softly will again, so their level is at most this far over their softest turn's.
OVER_SOFTEST_DB = 4.0

_FRAME_TAPER, _WINDOW_TAPER = (np.hanning(size).astype(np.float32) for size in (FRAME_SAMPLES, WINDOW_SAMPLES))


def level_db(pcm: Pcm) -> float:
    return float(10 * np.log10(pcm.dot(pcm) / len(pcm) + 1e-12))


def print_of(heard: Sequence[Window]) -> Voiceprint:
    """One of the windows must be voiced."""
    pcm = np.array([window.pcm for window in heard])
    voiced = pcm[[window.probability >= LASTS_ABOVE for window in heard]]
    levels = 10 * np.log10((voiced**2).mean(axis=1) + 1e-12)
    level = float(np.percentile(levels, 90))
    colour = _bands_db(voiced[levels > level - LOUD_WITHIN_DB] * _WINDOW_TAPER, COLOUR_BANDS)
    colour = np.maximum(colour, colour.max(axis=1, keepdims=True) - COLOUR_RANGE_DB).mean(axis=0)
    return Voiceprint(level, _decay_db(pcm.ravel()), (*(colour - colour.mean()).tolist(),), len(voiced) * WINDOW_S)


def _bands_db(frames: Pcm, edges: Sequence[int]) -> Pcm:
    power = np.abs(np.fft.rfft(frames)[:, : edges[-1]]) ** 2
    return 10 * np.log10(np.add.reduceat(power, edges[:-1], axis=1) + 1e-12)


def _decay_db(pcm: Pcm) -> float:
    frames = np.lib.stride_tricks.sliding_window_view(pcm, FRAME_SAMPLES)[::HOP_SAMPLES]
    if len(frames) < SMOOTHED_HOPS + DECAY_HOPS:
        return DECAY_DB
    bands = _bands_db(frames * _FRAME_TAPER, DECAY_BANDS)
    bands = np.maximum(bands, bands.max(axis=0) - DECAY_RANGE_DB)
    smooth = np.lib.stride_tricks.sliding_window_view(bands, SMOOTHED_HOPS, axis=0).mean(axis=-1)
    return float(np.percentile(smooth[:-DECAY_HOPS] - smooth[DECAY_HOPS:], 97))


def typical(prints: Sequence[Voiceprint]) -> Voiceprint:
    level, decay = np.median([(each.level_db, each.decay_db) for each in prints], axis=0).tolist()
    level = min(level, min(each.level_db for each in prints) + OVER_SOFTEST_DB)
    colour = np.average([each.colour_db for each in prints], axis=0, weights=[each.voiced_s for each in prints])
    return Voiceprint(level, decay, (*colour.tolist(),), sum(each.voiced_s for each in prints))


def odds_of_another(heard: Voiceprint, own: Voiceprint, floor_db: float = -math.inf) -> float:
    """As a logarithm: above 0, it is more likely someone else. `floor_db` is that of the room's steady noise."""
    by_level = _within(PER_FAINTER_DB * (own.level_db - heard.level_db - FAINTER_DB), BY_LEVEL)
    return by_level + odds_by_sound(heard, own, floor_db)


def odds_by_sound(heard: Voiceprint, own: Voiceprint, floor_db: float) -> float:
    clear_db = heard.level_db - floor_db
    masked_db = max(0.0, CLEAR_DB - clear_db) * float(np.interp(clear_db, STANDS_OUT_DB, (0.0, 1.0)))
    # The person's own microphone may be a distant one.
    rings_db = min(DECAY_DB - MASKED_DECAY * masked_db, own.decay_db - DECAY_MARGIN_DB) - heard.decay_db
    differs_db = float(np.abs(np.subtract(heard.colour_db, own.colour_db)).mean())
    differs_db -= COLOUR_DB + WORDS_COLOUR_DB / heard.voiced_s**0.5 + MASKED_COLOUR * masked_db
    odds = _within(PER_DECAY_DB * rings_db, BY_DECAY) + _within(PER_COLOUR_DB * differs_db, BY_COLOUR)
    return odds * min(1.0, heard.voiced_s / SURE_AFTER_S)


def _within(odds: float, limits: tuple[float, float]) -> float:
    return min(max(odds, limits[0]), limits[1])
