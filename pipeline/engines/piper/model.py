"""Piper, streaming: the flow and the vocoder run in chunks, so a phrase starts to play while the rest is made."""

import copy
import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, chain, repeat
from pathlib import Path
from typing import Any, cast

import numpy as np
import soxr
from numpy.typing import NDArray
from piper.config import PhonemeType, PiperConfig
from piper.phoneme_ids import phonemes_to_ids

from .. import espeak
from ..onnx.session import OnnxSession
from ..protocols import SILENT_BELOW, SPOKEN_RATE_HZ, Chunk, ModelError, Pcm

# A frame is about 12 ms. The first chunk is short, to start soon. Later ones waste less on overlap, and each is made
# in about half the time that the one before it plays.
FIRST_CHUNKS_FRAMES = (12, 32, 48)
CHUNK_FRAMES = 96
# How far the vocoder looks to each side. With this overlap, chunks join as if made in one piece.
OVERLAP_FRAMES = 12
# The same for the flow: sixteen layers that each look two frames.
FLOW_OVERLAP_FRAMES = 32
# Past the first chunks it takes this many frames more than are needed, which is the rest of most phrases.
FLOW_AHEAD_FRAMES = 160
# Piper's own peak normalisation needs the whole sentence, so each voice gets one gain for this level.
LEVEL_RMS = 0.1
# Kept in front of the first audible sample and behind the last, for a soft consonant's sake.
LEAD_S, TAIL_S = 0.004, 0.07
CALIBRATION = "One, two, three, four. Alfa, bravo, delta, echo, hotel, india."


class Piper:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_bytes()))
        if self._config.phoneme_type != PhonemeType.ESPEAK:
            raise ModelError(f"The voice in {folder} does not use eSpeak phonemes. Choose one that does.")
        # Threads that spin would take the core that the event loop needs.
        self._front, self._flow, self._vocoder = (
            OnnxSession(folder / f"{part}.onnx", threads, spins=False) for part in ("front", "flow", "vocoder")
        )
        self._speaker = np.array([self._config.default_speaker_id], np.int64)
        self._gain = self._pitch = 1.0
        sample = np.concatenate([chunk.pcm for chunk in self.synthesise(CALIBRATION.split(), 1.0)])
        self._gain = LEVEL_RMS / float(np.sqrt(np.mean(sample**2)))

    def shifted(self, pitch: float) -> "Piper":
        """Another speaker from the same model. Resampling moves the formants with the pitch, and costs nothing more."""
        other = copy.copy(self)
        other._pitch = pitch
        return other

    def synthesise(self, words: Sequence[str], speed: float) -> Iterator[Chunk]:
        config = self._config
        phonemes = self._phonemes(" ".join(words))
        if not phonemes:
            return
        ids = phonemes_to_ids(phonemes, config.phoneme_id_map)
        scales = [config.noise_scale, config.length_scale * self._pitch / speed, config.noise_w_scale]
        prior, durations = self._front.run(
            {
                "input": np.array([ids], np.int64),
                "input_lengths": np.array([len(ids)], np.int64),
                "scales": np.array(scales, np.float32),
                "sid": self._speaker,
            }
        )
        # Each phoneme's ids are followed by one for padding, and two ids open the phrase.
        id_counts = list(accumulate((len(config.phoneme_id_map[p]) + 1 for p in phonemes), initial=2))
        frame_ends = np.cumsum(durations.ravel())
        samples_per_frame = config.hop_length * SPOKEN_RATE_HZ / (config.sample_rate * self._pitch)
        counts = phonemes_through_each([self._phonemes(word) for word in words], phonemes)
        ends = [round(frame_ends[id_counts[count] - 1] * samples_per_frame) for count in counts]

        skipped, started, held = 0, False, np.zeros(0, np.float32)
        for pcm in self._vocode(prior):
            # Silence is held back until sound follows it, since how long it lasts at the end is up to chance.
            held = np.concatenate([held, pcm])
            if not len(audible := np.flatnonzero(np.abs(held) > SILENT_BELOW)):
                continue
            start = 0 if started else max(0, int(audible[0]) - round(LEAD_S * SPOKEN_RATE_HZ))
            skipped, started = skipped + start, True
            sound, held = held[start : audible[-1] + 1], held[audible[-1] + 1 :]
            yield Chunk(sound, [max(0, end - skipped) for end in ends])
        if started:
            yield Chunk(held[: round(TAIL_S * SPOKEN_RATE_HZ)], [max(0, end - skipped) for end in ends])

    def _phonemes(self, text: str) -> list[str]:
        config = self._config
        sentences = espeak.sentences_of(text, config.espeak_voice, config.vowel_clusters)
        joined = [phoneme for sentence in sentences if sentence for phoneme in (" ", *sentence)][1:]
        return [phoneme for phoneme in joined if phoneme in config.phoneme_id_map]

    def _vocode(self, prior: NDArray[np.float32]) -> Iterator[Pcm]:
        hop, total = self._config.hop_length, prior.shape[2]
        latent = prior[:, :, :0]
        resampler = cast(Any, soxr).ResampleStream(self._config.sample_rate * self._pitch, SPOKEN_RATE_HZ, 1)
        start, sizes = 0, chain(FIRST_CHUNKS_FRAMES, repeat(CHUNK_FRAMES))
        while start < total:
            end = min(total, start + (size := next(sizes)))
            if latent.shape[2] < (needed := min(total, end + OVERLAP_FRAMES)):
                more = self._flow_part(prior, latent.shape[2], needed + FLOW_AHEAD_FRAMES * (size == CHUNK_FRAMES))
                latent = np.concatenate([latent, more], axis=2)
            left = max(0, start - OVERLAP_FRAMES)
            (audio,) = self._vocoder.run({"latent": latent[:, :, left : end + OVERLAP_FRAMES], "sid": self._speaker})
            own = audio.ravel()[(start - left) * hop : (end - left) * hop]
            yield np.clip(resampler.resample_chunk(own * self._gain, last=end == total), -1.0, 1.0)
            start = end

    def _flow_part(self, prior: NDArray[np.float32], start: int, end: int) -> NDArray[np.float32]:
        left = max(0, start - FLOW_OVERLAP_FRAMES)
        around = prior[:, :, left : end + FLOW_OVERLAP_FRAMES]
        (latent,) = self._flow.run({"prior": around, "mask": np.ones_like(around[:, :1]), "sid": self._speaker})
        return latent[:, :, start - left : end - left]


def phonemes_through_each(words: Sequence[Sequence[str]], phrase: Sequence[str]) -> list[int]:
    """For each word, how many of the phrase's phonemes have passed when it ends.

    Spaces cannot tell: eSpeak joins "in the" into one word and reads "42" as two. So the words' own
    phonemes are matched against those of the phrase.
    """
    silent = set(" ,.;:!?ˈˌ")
    sounds = [(index, phoneme) for index, phoneme in enumerate(phrase) if phoneme not in silent]
    alone = [[phoneme for phoneme in word if phoneme not in silent] for word in words]
    matcher = SequenceMatcher(None, [p for word in alone for p in word], [p for _, p in sounds], autojunk=False)
    passed = [0]
    for _, from_start, from_end, to_start, to_end in matcher.get_opcodes():
        length = from_end - from_start
        passed += [to_start + round((to_end - to_start) * step / length) for step in range(1, length + 1)]
    passed[-1] = len(sounds)
    return [sounds[passed[end] - 1][0] + 1 if passed[end] else 0 for end in accumulate(map(len, alone))]
