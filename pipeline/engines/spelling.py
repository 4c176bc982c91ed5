"""Gives a transcript's terms their own spelling, whichever recogniser wrote it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from ..language import language_of
from ..language.jargon import JARGON
from ..language.ordinary import ranks
from ..language.terms import Found, Term, by_key, spelled_alike
from .protocols import Hints, Transcript, Word


def all_terms(hints: Hints) -> Mapping[str, Term]:
    """By their letters. The first time takes a moment, so it is not for the event loop."""
    return _all_terms(hints.vocabulary, hints.gathered, hints.lang)


@lru_cache(maxsize=32)
def _all_terms(vocabulary: tuple[str, ...], gathered: tuple[str, ...], lang: str) -> Mapping[str, Term]:
    ranks(lang)
    unasked = (*JARGON, *language_of(lang).terms.borrowed, *gathered)
    return {**by_key(unasked, lang, listed=False), **by_key(vocabulary, lang)}


def respelled(transcript: Transcript, terms: Mapping[str, Term], lang: str) -> Transcript:
    texts = [word.text for word in transcript.words] or transcript.text.split()
    found = [*spelled_alike(texts, terms, lang)]
    if not found:
        return transcript
    words = with_found(transcript.words or [Word(text, 0.0, 0.0) for text in texts], found)
    return replace(transcript, text=" ".join(word.text for word in words), words=(*words,) if transcript.words else ())


def with_found(words: Sequence[Word], found: Iterable[Found], at_most: float = 1.0) -> list[Word]:
    """A term is as sure as the least of the words that it replaces, or `at_most`."""
    words = [*words]
    for each in sorted(found, key=lambda each: -each.start):
        old = words[each.start : each.end]
        confidence = min(at_most, *(word.confidence for word in old))
        words[each.start : each.end] = [Word(each.text, old[0].start_s, old[-1].end_s, confidence)]
    return words
