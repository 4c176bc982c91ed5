"""Figures from measurements."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, cast

import jiwer
import numpy as np
import whisper_normalizer.basic
import whisper_normalizer.english
from rapidfuzz.distance import Levenshtein


@cache
def normaliser(lang: str) -> Callable[[str], str]:
    """Whisper's own, under which "$135" and "one hundred and thirty five dollars" are the same."""
    if lang == "en":
        return cast(Any, whisper_normalizer.english).EnglishTextNormalizer()
    return cast(Any, whisper_normalizer.basic).BasicTextNormalizer()


def word_errors(pairs: Iterable[tuple[str, str]], lang: str) -> float | None:
    """In percent of all the words said. Each pair is what was said and what was heard."""
    plain = [(normaliser(lang)(said).strip(), normaliser(lang)(heard).strip()) for said, heard in pairs]
    if not plain:
        return None
    return round(100 * jiwer.wer([said for said, _ in plain], [heard for _, heard in plain]), 1)


def sentences_missing(said: str, heard: str, lang: str) -> int:
    """Those for most of whose words there is nothing at all, not even a wrong word."""
    sentences = [words for each in re.split(r"(?<=[.!?])\s", said) if (words := normaliser(lang)(each).split())]
    edits = Levenshtein.editops([word for words in sentences for word in words], normaliser(lang)(heard).split())
    gone = {edit.src_pos for edit in edits if edit.tag == "delete"}
    bounds = pairwise(accumulate(map(len, sentences), initial=0))
    return sum(len(gone & {*range(start, end)}) > 0.75 * (end - start) for start, end in bounds)


def percentile_ms(seconds: Iterable[float | None], percent: int) -> int | None:
    """None stands for what was never measured, and is left out."""
    values = [value for value in seconds if value is not None]
    return round(1000 * float(np.percentile(values, percent))) if values else None
