"""Tells our own voice, coming back through the microphone, from the person's.

A loudspeaker, a room and a codec change a voice's waveform and colour, but leave its harmonics where
they were. So the fine structure of each window's spectrum is compared with what was played at every
plausible delay. That works from the first word, with nothing to learn. Once the delay and the level of
the echo are known, whatever is no louder than the echo should be is taken for echo too.

A person at the voice's pitch has much the same harmonics. What tells them apart is that the microphone was quiet
while the voice played, so it cannot now be so loud with its echo.
"""

import numpy as np
from numpy.typing import NDArray

from ..engines.protocols import HEARD_RATE_HZ, SPOKEN_RATE_HZ, WINDOW_S, WINDOW_SAMPLES, Pcm

Floats = NDArray[np.float32]

# The round trip through a phone with a Bluetooth speaker.
MAX_DELAY_S = 0.8
HOP_S = 0.008
JITTER_HOPS = round(0.15 / HOP_S)
# A frame each way.
MIN_DELAY_HOPS = round(0.04 / HOP_S)
DELAYS = round(MAX_DELAY_S / HOP_S) + 2 * JITTER_HOPS
RING = DELAYS + 2 * JITTER_HOPS
HOPS_PER_WINDOW = round(WINDOW_S / HOP_S)
PLAYED_WINDOW = WINDOW_SAMPLES * SPOKEN_RATE_HZ // HEARD_RATE_HZ
PLAYED_HOP = round(HOP_S * SPOKEN_RATE_HZ)
# About 200 Hz to 4 kHz, which the smallest loudspeaker still plays.
BINS = slice(6, 126)
BANDS = 8
ENVELOPE_BINS = 9
SILENT_POWER = 1e-9

# Likeness is a cosine, averaged over the last few windows (recent) and the last second (lasting).
RECENT_DECAY, LASTING_DECAY = 0.6, 0.97
ECHO_ABOVE = 0.45
LOCKED_ABOVE = 0.3
# A room goes on sounding after the voice: this much of the power is left a window later.
REVERB_DECAY = 0.5
# How much louder than the expected echo a window must be, to be the person's.
MARGIN = 3.0
# Until the first say has shown whether there is an echo, one window is too little to judge by.
PROOF_WINDOWS = 3
# A window this much louder than the quiet before it allows keeps only a share of its likeness.
# It keeps some, since an echo can also begin in the middle of a say.
TOO_LOUD, TOO_LOUD_SHARE = 30.0, 0.6
# What a quiet moment has shown fades by 14 dB a second, while there is a voice to echo.
LOSS_DECAY = 0.9


_TAPERS = {size: (np.hanning(size) / size).astype(np.float32) for size in (WINDOW_SAMPLES, PLAYED_WINDOW)}


def _less_envelope() -> Floats:
    """The matrix that takes from each bin the mean of those around it."""
    same = np.eye(BINS.stop - BINS.start, dtype=np.float32)
    padded = np.pad(same, ((ENVELOPE_BINS // 2,) * 2, (0, 0)), mode="edge")
    return same - np.mean([padded[shift : shift + len(same)] for shift in range(ENVELOPE_BINS)], axis=0)


_LESS_ENVELOPE = _less_envelope()
_SILENCE = np.zeros(PLAYED_WINDOW, np.float32)


def _power(samples: Pcm) -> Floats:
    spectrum = np.fft.rfft(samples * _TAPERS[len(samples)])[BINS]
    return (np.abs(spectrum) ** 2).astype(np.float32)


def _bands(power: Floats) -> Floats:
    return power.reshape(BANDS, -1).sum(axis=1)


def _fine_structure(power: Floats) -> Floats:
    """The spectrum less its envelope, as a unit vector. Silence has none."""
    if power.sum() < SILENT_POWER:
        return np.zeros_like(power)
    # The floor keeps the valleys, which are mostly noise, from counting for much.
    fine = _LESS_ENVELOPE @ np.log(power + power.max() * 1e-4)
    return fine / (np.sqrt(fine @ fine) + 1e-6)


class EchoGate:
    def __init__(self) -> None:
        bins = BINS.stop - BINS.start
        self._unread = np.zeros(PLAYED_WINDOW - PLAYED_HOP, np.float32)
        # Rings of what was played, by hop.
        self._fine = np.zeros((RING, bins), np.float32)
        self._bands = np.zeros((RING, BANDS), np.float32)
        self._played_hops = RING
        self._sounded_at = -RING
        self._sounded_hops = 0
        self._unlike_run = 0
        # The hop that was being played when the current window arrived, free of the network's jitter.
        self._anchor = 0
        self._recent = _Likeness(RECENT_DECAY)
        self._lasting = _Likeness(LASTING_DECAY)
        self._heard_sum = self._played_sum = self._reverb = np.zeros(BANDS, np.float32)
        self._loss = _Loss()

    def played(self, frame: Pcm) -> None:
        if self._played_hops - self._sounded_at > RING and not (
            np.count_nonzero(frame) or np.count_nonzero(self._unread)
        ):
            # The rings hold only silence, so there is nothing to do but count.
            hops, left = divmod(len(self._unread) + len(frame) - (PLAYED_WINDOW - PLAYED_HOP), PLAYED_HOP)
            self._played_hops += hops
            self._unread = _SILENCE[: PLAYED_WINDOW - PLAYED_HOP + left]
            return
        self._unread = np.concatenate([self._unread, frame])
        while len(self._unread) >= PLAYED_WINDOW:
            samples, slot = self._unread[:PLAYED_WINDOW], self._played_hops % RING
            if samples.any():
                power = _power(samples)
                self._fine[slot], self._bands[slot] = _fine_structure(power), _bands(power)
                self._sounded_at = self._played_hops
                self._sounded_hops += 1
            else:
                self._fine[slot] = self._bands[slot] = 0.0
            self._played_hops += 1
            self._unread = self._unread[PLAYED_HOP:]

    def is_echo(self, window: Pcm, voiced: bool) -> bool:
        self._anchor += HOPS_PER_WINDOW
        if abs(self._anchor - self._played_hops) > JITTER_HOPS:
            self._anchor = self._played_hops
        if self._played_hops - self._sounded_at > DELAYS:
            # The loss is kept, or a word that starts with the next say would have nothing to tell it from an echo.
            self._recent = _Likeness(RECENT_DECAY)
            self._unlike_run = PROOF_WINDOWS * voiced
            return False

        hops = self._anchor + JITTER_HOPS - np.arange(DELAYS)
        exists = (hops < self._played_hops - MIN_DELAY_HOPS)[:, None]
        played_bands = self._bands[hops % RING] * exists
        power = _power(window)
        heard = _bands(power)
        likeness = (self._fine @ _fine_structure(power))[hops % RING] * exists[:, 0]
        likeness[self._loss.too_loud(float(heard.sum()), played_bands.sum(axis=1))] *= TOO_LOUD_SHARE
        loudness = float(np.sqrt(heard.sum()))
        recent = self._recent.add(likeness, loudness)

        delay = int(self._lasting.mean.argmax())
        locked = self._lasting.mean[delay] > LOCKED_ABOVE
        # The delay wanders a little, so the loudest of its neighbours counts.
        source = played_bands[max(0, delay - 2) : delay + 3].max(axis=0)
        self._reverb = np.maximum(source, self._reverb * REVERB_DECAY)
        expected = self._reverb * self._heard_sum / (self._played_sum + SILENT_POWER)
        no_louder = np.maximum(heard - MARGIN * expected, 0.0).sum() < 0.3 * heard.sum()

        echo = bool(recent.max() > ECHO_ABOVE or (locked and no_louder))
        if echo or not locked:
            self._lasting.add(likeness, loudness)
        if recent[delay] > LOCKED_ABOVE:
            self._heard_sum = self._heard_sum * LASTING_DECAY + heard
            self._played_sum = self._played_sum * LASTING_DECAY + played_bands[delay]
        self._unlike_run = self._unlike_run + (not echo) if voiced else 0
        return echo or (self._sounded_hops < DELAYS and 0 < self._unlike_run < PROOF_WINDOWS)


class _Loss:
    """For each delay, how much of its power the voice must lose on its way to the microphone."""

    def __init__(self) -> None:
        self._heard = 0.0
        self._played = self._at_least = np.zeros(DELAYS, np.float32)

    def too_loud(self, heard: float, played: Floats) -> NDArray[np.bool_]:
        """Takes in a window. Gives the delays at which even the loudest of what was played cannot explain it."""
        ruled_out = heard * self._at_least > TOO_LOUD * played.max()
        self._heard = self._heard * RECENT_DECAY + heard + SILENT_POWER
        self._played = self._played * RECENT_DECAY + played
        self._at_least = np.maximum(self._at_least * LOSS_DECAY, self._played / self._heard)
        return ruled_out


class _Likeness:
    """A fading mean for each delay, in which loud windows count for more."""

    def __init__(self, decay: float) -> None:
        self._decay = decay
        self._weight = 0.0
        self.mean = np.zeros(DELAYS, np.float32)

    def add(self, likeness: Floats, weight: float) -> Floats:
        self._weight = self._weight * self._decay + weight
        self.mean += (likeness - self.mean) * weight / (self._weight + 1e-9)
        return self.mean
