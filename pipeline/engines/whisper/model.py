"""Whisper on a short window.

Stock Whisper encodes 30 s however short the clip, and that is most of its time. A shorter window works
as well, except that it sometimes fails to stop. A guard catches that and tries a longer one, and at last the full one.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import ctranslate2
import faster_whisper.feature_extractor
import faster_whisper.tokenizer
import numpy as np
import tokenizers

from ...language import LANGUAGES
from ..protocols import HEARD_RATE_HZ, Hints, Pcm, Transcript
from .decoder import Decoded, GreedyDecoder, Special

FRAMES_PER_S = 100
FULL_WINDOW_S = 30.0
TIMESTAMP_STEP_S = 0.02
# So near the end of a clip there is time for one short word at most.
LAST_WORD_S, LAST_WORD_TOKENS = 0.4, 3
# Half of the decoder's context.
MAX_VOCABULARY_TOKENS = 220
# The mean log probability less twice the probability of no speech, where noises and lone words part.
TOSS_UP = -1.75
# The shortest window tells a faint word from a noise less well, so under this confidence a longer one decides.
SURE_ABOVE = 0.6
# The sentences that it invents for a noise score far lower than the single words.
SENTENCE_WORDS, SENTENCE_SURE_ABOVE = 3, 0.4

_SIGN_OFFS = "|".join(language.prose.sign_offs for language in LANGUAGES.values())
# What Whisper writes for coughs and clatter, and the sign-offs that it learned from subtitles.
NOT_SPEECH = re.compile(
    r"\W*+(?:(?>a?h?-?choo+|a+h+|o+h+|u+g?h+|u+m+|hah?|you|the)\W*+)*+"
    rf"|.*(?:{_SIGN_OFFS}).*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Effort:
    min_window_s: float
    margin_s: float
    """Silence after the clip. With less, the decoder does not see that the speech has ended."""
    beam_size: int
    silence_padding: bool
    """Pad with the features of silence. Otherwise with zeros, as faster-whisper does."""


QUICK = Effort(min_window_s=3.0, margin_s=0.8, beam_size=1, silence_padding=True)
ROOMY = Effort(min_window_s=8.0, margin_s=2.0, beam_size=1, silence_padding=True)
# The small models know other languages less well, and lose several points on the quick setting.
CAREFUL = Effort(min_window_s=15.0, margin_s=5.0, beam_size=5, silence_padding=False)
FULL = Effort(min_window_s=FULL_WINDOW_S, margin_s=0.0, beam_size=5, silence_padding=False)


class Whisper:
    def __init__(
        self, folder: Path, at_once: int = 1, threads: int = 1, decoder: Path | None = None, device: str = "cpu"
    ) -> None:
        """It takes `at_once` clips, each on `threads` cores. `decoder` is for the CPU only."""
        self._greedy = decoder and GreedyDecoder(decoder, threads)
        self._model = cast(Any, ctranslate2).models.Whisper(
            str(folder),
            device=device,
            # Not every GPU computes in 8 bits.
            compute_type="int8" if device == "cpu" else "auto",
            inter_threads=at_once,
            intra_threads=threads,
        )
        self._vocabulary = cast(Any, tokenizers).Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._extractor = cast(Any, faster_whisper.feature_extractor).FeatureExtractor(self._model.n_mels)

    def knows(self, lang: str) -> bool:
        return lang == "en" or bool(self._model.is_multilingual and self._vocabulary.token_to_id(f"<|{lang}|>"))

    def recognise(self, pcm: Pcm, hints: Hints) -> Iterator[Transcript | None]:
        tokenizer = cast(Any, faster_whisper.tokenizer).Tokenizer(
            self._vocabulary, self._model.is_multilingual, "transcribe", hints.lang
        )
        prompt: list[int] = tokenizer.sot_sequence
        if hints.prompt:
            names = tokenizer.encode(f" {hints.prompt}")
            prompt = [tokenizer.sot_prev, *names[:MAX_VOCABULARY_TOKENS], *prompt]
        clip_s = len(pcm) / HEARD_RATE_HZ
        # More than anyone says in that time, so reaching it means a loop.
        budget = min(round(16 + 9 * clip_s), 220)

        draft: Sequence[int] = tokenizer.encode(f" {hints.draft}") if hints.draft else ()
        english = (QUICK, ROOMY) if self._greedy else (ROOMY,)
        for effort in (*(english if hints.lang == "en" else (CAREFUL,)), FULL):
            encoded = self._model.encode(self._features(pcm, effort))
            yield None
            if self._greedy and effort.beam_size == 1:
                special = Special(tokenizer.eot, tokenizer.sot, tokenizer.no_speech, tokenizer.timestamp_begin)
                clip_end = special.first_timestamp + math.ceil(clip_s / TIMESTAMP_STEP_S)
                result = yield from self._greedy.decode(np.array(encoded)[0], prompt, special, budget, clip_end, draft)
            else:
                result = self._search(encoded, prompt, effort, budget)
            tokens = up_to_clip_end(result.tokens, tokenizer.timestamp_begin, clip_s)
            text: str = tokenizer.decode(tokens).strip()
            looped = len(tokens) >= budget - 1 or repeats(text)
            invented = len(tokens) >= budget - 1 or NOT_SPEECH.fullmatch(text)
            confidence = -1.0 if invented else result.mean_log_probability - 2 * result.no_speech_probability - TOSS_UP
            sure_above = SENTENCE_SURE_ABOVE if len(text.split()) >= SENTENCE_WORDS else SURE_ABOVE
            if effort is FULL or not (looped or (effort is QUICK and (confidence < sure_above or doubled(text)))):
                yield Transcript(text, confidence, full_window=effort is FULL)
                return
            draft = [token for token in tokens if token < tokenizer.eot]
            yield None

    def _search(self, encoded: Any, prompt: list[int], effort: Effort, budget: int) -> Decoded:
        (result,) = self._model.generate(
            encoded,
            [prompt],
            beam_size=effort.beam_size,
            # CTranslate2 generates at most half of this, and at most what the prompt leaves of it.
            max_length=max(2 * budget, len(prompt) + budget),
            return_scores=True,
            return_no_speech_prob=True,
        )
        return Decoded(result.sequences_ids[0], result.scores[0], result.no_speech_prob)

    def _features(self, pcm: Pcm, effort: Effort) -> Any:
        window_s = min(FULL_WINDOW_S, max(effort.min_window_s, len(pcm) / HEARD_RATE_HZ + effort.margin_s))
        frames = 2 * math.ceil(window_s * FRAMES_PER_S / 2)
        clip = self._extractor(pcm)[:, :frames]
        # The extractor puts silence 80 dB under the clip's peak, which is 2 on its scale.
        padding = max(clip.max() - 2.0, -1.5) if effort.silence_padding else 0.0
        features = np.full((1, len(clip), frames), padding, np.float32)
        features[0, :, : clip.shape[1]] = clip
        return cast(Any, ctranslate2).StorageView.from_array(features)


def up_to_clip_end(tokens: Sequence[int], first_timestamp: int, clip_s: float) -> Sequence[int]:
    """Cuts off a stretch of text for which the clip has no time left, and all after it."""
    stamps = [index for index, token in enumerate(tokens) if token >= first_timestamp]
    for start, end in pairwise([*stamps, len(tokens)]):
        left_s = clip_s - (tokens[start] - first_timestamp) * TIMESTAMP_STEP_S
        if start and (left_s <= 0 or (left_s < LAST_WORD_S and end - start - 1 > LAST_WORD_TOKENS)):
            return tokens[:start]
    return tokens


def repeats(text: str) -> bool:
    """Whether it looks like a loop: a word five times, a few words three times, or a sentence twice."""
    words: list[str] = re.findall(r"\w+", text.lower())
    for length in range(1, len(words) // 2 + 1):
        needed, run = length * (4 if length == 1 else 2 if length < 4 else 1), 0
        for word, earlier in zip(words[length:], words, strict=False):
            run = run + 1 if word == earlier else 0
            if run >= needed:
                return True
    return False


def doubled(text: str) -> bool:
    """Whether it says the same twice, or nearly. People do that too, but the shortest window invents it."""
    words: list[str] = re.findall(r"\w+", text.lower())
    half = len(words) // 2
    # Its second go at a sentence may differ from the first, so it is enough that a third of the words come again.
    length = max(3, math.ceil(len(words) / 3))
    runs = [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]
    return (half > 1 and words[:half] == words[half:]) or len(set(runs)) < len(runs)
