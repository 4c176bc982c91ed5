"""Parakeet from a clip to timed words.

It cannot be told the language, and finds it in the speech. In a word or two there is too little to go by, so a short
clip gets a wider search, in which the words that the call's language often has alone are favoured.
"""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...language import LANGUAGES, language_of
from ...language.schema import words as _codes
from ...language.terms import letters, spelled_alike
from ..protocols import HEARD_RATE_HZ, Hints, Pcm, Transcript, Word
from ..spelling import all_terms, with_found
from ..voicing import DOUBTFUL_BELOW
from .bias import WORD_START, Bias, Ids, Tokens
from .features import features
from .network import Graphs
from .search import Emitted, Floats, search
from .sounds import Sounds

IN_LATIN = _codes("cs da de en es et fi fr hr hu it lt lv mt nl pl pt ro sk sl sv")
IN_OTHER_SCRIPTS = _codes("bg el ru uk")
FRAME_S = 0.08
# A longer duration reaches over the pause behind the word.
LAST_TOKEN_FRAMES = 2
# A short clip is padded with silence, or its word is often written twice.
SHORT_S, SHORT_PADDING_S = 1.5, 0.16
SHORT_WIDTH, LONE_BONUS = 2.0, 3.0
MAX_LONE_WORDS = 3
# So few letters of another script are a word or two of the call's own language.
STRAY_LETTERS = 12
# From a word's log probability to its confidence: it is doubtful if the model gives it less than even odds. No word is
# so unlikely that the detector cannot outweigh it.
CERTAIN, PER_DOUBT, LEAST = 0.9, 0.75, -0.5
# But for those that it also writes for a noise.
PER_DOUBT_OF_NOISE, LEAST_OF_NOISE = 2.75, -1.0
# A word that was respelled by its sound is always doubtful.
RESPELLED = 0.3

_OTHER_SCRIPT = re.compile("[\u0370-\u052f]")


@dataclass(frozen=True)
class _Expected:
    bias: Bias
    sounds: Sounds


class Parakeet:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._graphs = Graphs(folder, threads)
        ids: dict[str, int] = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
        tokens = self._tokens = Tokens(sorted(ids, key=ids.__getitem__))
        self._special = np.flatnonzero([text.startswith("<") for text in tokens.texts])
        self._not_latin = np.union1d(
            self._special, np.flatnonzero([*map(bool, map(_OTHER_SCRIPT.search, tokens.texts))])
        )

        @lru_cache(maxsize=8)
        def expected(hints: Hints) -> _Expected:
            terms = all_terms(hints)
            return _Expected(Bias(tokens, terms, hints.lang), Sounds(terms, hints.lang))

        self._expected = expected

    @staticmethod
    def knows(lang: str) -> bool:
        return lang in IN_LATIN | IN_OTHER_SCRIPTS

    def recognise(self, pcm: Pcm, hints: Hints) -> Iterator[Transcript | None]:
        clip_s = len(pcm) / HEARD_RATE_HZ
        padded = np.pad(pcm, (0, round(SHORT_PADDING_S * HEARD_RATE_HZ))) if clip_s < SHORT_S else pcm
        encoded = yield from self._graphs.encode(features(padded))
        yield (yield from self.decode(encoded, clip_s, hints))

    def decode(self, encoded: Floats, clip_s: float, hints: Hints) -> Generator[None, None, Transcript]:
        expected = self._expected(replace(hints, options=(), draft=""))
        yield from expected.sounds.learn()
        best = yield from self._best(encoded, clip_s, hints.lang, expected.bias, self._special)
        if hints.lang in IN_LATIN and 0 < len(_OTHER_SCRIPT.findall(self._text(best))) <= STRAY_LETTERS:
            best = yield from self._best(encoded, clip_s, hints.lang, expected.bias, self._not_latin)
        spelled = self._by_word(best)
        doubts = [-sum(each.log_probability for each in self._voiced(word)) for word in spelled]
        words = [self._word(word, doubt, clip_s, hints.lang) for word, doubt in zip(spelled, doubts, strict=True)]
        texts = [word.text for word in words]
        alike = expected.sounds.alike(texts, doubts, [*spelled_alike(texts, all_terms(hints), hints.lang)])
        words = with_found(words, alike, at_most=RESPELLED)
        if len(words) > MAX_LONE_WORDS and words[-1].text.endswith(","):
            # It ends whole sentences so as often as broken ones, and a comma would hold the turn for over a second.
            words[-1] = replace(words[-1], text=words[-1].text[:-1])
        if _is_for_noise(" ".join(texts), hints.lang):
            # A laugh is no more a word for being written twice.
            words = [replace(word, confidence=min(each.confidence for each in words)) for word in words]
        confidence = float(np.mean([word.confidence for word in words])) if words else LEAST_OF_NOISE
        doubtful = any(word.confidence < DOUBTFUL_BELOW and not _is_for_noise(word.text, hints.lang) for word in words)
        return Transcript(" ".join(word.text for word in words), confidence, words=(*words,), doubtful=doubtful)

    def _best(
        self, encoded: Floats, clip_s: float, lang: str, bias: Bias, banned: Ids
    ) -> Generator[None, None, Sequence[Emitted]]:
        lone = LANGUAGES[lang].terms.lone if lang in LANGUAGES and clip_s < SHORT_S else frozenset[str]()

        found = yield from search(self._graphs, encoded, bias, banned, SHORT_WIDTH if clip_s < SHORT_S else 1.0)
        best, *others = sorted(found, key=lambda each: -each.total)
        if not _is_for_noise(self._text(best.emitted), lang):
            near = (each for each in (best, *others) if each.total > best.total - LONE_BONUS)
            best = next((each for each in near if letters(self._text(each.emitted)) in lone), best)
        return best.emitted

    def _text(self, emitted: Sequence[Emitted]) -> str:
        return "".join(self._tokens.texts[each.token] for each in emitted).replace(WORD_START, " ").strip()

    def _voiced(self, emitted: Sequence[Emitted]) -> list[Emitted]:
        """Punctuation may come long after its word."""
        return [each for each in emitted if self._tokens.letters[each.token]]

    def _by_word(self, emitted: Sequence[Emitted]) -> list[list[Emitted]]:
        words: list[list[Emitted]] = []
        for each in emitted:
            if not words or (self._tokens.starts_word(each.token) and self._voiced(words[-1])):
                words.append([])
            words[-1].append(each)
        return [word for word in words if self._voiced(word)]

    def _word(self, emitted: Sequence[Emitted], doubt: float, clip_s: float, lang: str) -> Word:
        text, voiced = self._text(emitted).replace(" ", ""), self._voiced(emitted)
        per_doubt, least = (PER_DOUBT_OF_NOISE, LEAST_OF_NOISE) if _is_for_noise(text, lang) else (PER_DOUBT, LEAST)
        frames = voiced[0].frame, voiced[-1].frame + min(max(voiced[-1].frames, 1), LAST_TOKEN_FRAMES)
        start_s, end_s = (min(frame * FRAME_S, clip_s) for frame in frames)
        return Word(text, start_s, end_s, max(CERTAIN - per_doubt * doubt, least))


def _is_for_noise(text: str, lang: str) -> bool:
    return all(re.fullmatch(language_of(lang).terms.for_noise, letters(word)) for word in text.split())
