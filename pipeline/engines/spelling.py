"""Gives a transcript's terms their own spelling, whichever recogniser wrote it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..language.jargon import JARGON
from ..language.terms import Found, Term, by_key, spelled_alike
from .protocols import Hints, Transcript, Word

# For terms that nobody listed, of the pull that a listed one has.
GATHERED_WEIGHT = 0.6


def weighted_terms(hints: Hints) -> list[tuple[Mapping[str, Term], float]]:
    """Each lot by its letters."""
    lots = (hints.vocabulary, 1.0), (hints.gathered, GATHERED_WEIGHT), (JARGON, GATHERED_WEIGHT)
    return [(by_key(entries, hints.lang), weight) for entries, weight in lots]


def all_terms(hints: Hints) -> Mapping[str, Term]:
    return by_key((*hints.vocabulary, *hints.gathered, *JARGON), hints.lang)


def respelled(transcript: Transcript, terms: Mapping[str, Term]) -> Transcript:
    texts = [word.text for word in transcript.words] or transcript.text.split()
    found = [*spelled_alike(texts, terms)]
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
