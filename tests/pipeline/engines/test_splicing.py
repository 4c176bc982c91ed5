"""A take's level rises by one for each word, so a sample tells at which place in the words it is."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sayline.pipeline.engines.protocols import Chunk
from sayline.pipeline.engines.worker.splicing import FADE_SAMPLES, Splicer

WORDS = 4
LENGTHS = st.lists(st.integers(8000, 30_000), min_size=WORDS, max_size=WORDS)


def take(lengths, chunk_samples):
    ends = np.cumsum(lengths).tolist()
    pcm = 10 + np.interp(np.arange(ends[-1] + 1000), [0, *ends], range(WORDS + 1)).astype(np.float32)
    return [Chunk(pcm[at : at + chunk_samples], ends) for at in range(0, len(pcm), chunk_samples)]


def joined(broken, whole):
    splicer, chunks = Splicer(), []
    for part in broken:
        chunks += [*map(splicer.add, part), splicer.break_off()]
    return [chunk for chunk in (*chunks, *map(splicer.add, whole), splicer.finish()) if chunk]


def test_an_unbroken_take_is_unchanged_and_its_first_chunk_is_not_held_back():
    whole = take([9000] * WORDS, 5000)
    chunks = joined([], whole)
    assert np.array_equal(np.concatenate([c.pcm for c in chunks]), np.concatenate([c.pcm for c in whole]))
    assert len(chunks[0].pcm) == 5000 - FADE_SAMPLES and chunks[-1].word_ends == whole[0].word_ends


def test_the_joint_is_between_two_words_when_enough_has_come():
    chunks = joined([take([9000] * WORDS, 5000)[:2]], take([3000] * WORDS, 5000))
    assert chunks[-1].word_ends == [9000, *(9000 + FADE_SAMPLES + 3000 * n for n in (1, 2, 3))]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(LENGTHS, st.integers(0, 6)), max_size=3), LENGTHS, st.integers(1000, 30_000))
def test_whenever_takes_break_nothing_is_lost_or_doubled_or_clicks_and_word_ends_stay_true(broken, last, size):
    chunks = joined([take(lengths, size)[:count] for lengths, count in broken], take(last, size))
    pcm = np.concatenate([chunk.pcm for chunk in chunks])
    assert np.abs(np.diff(pcm)).max() < 2 * 14 / FADE_SAMPLES
    fading = np.convolve(pcm < 9.99, np.ones(2 * FADE_SAMPLES + 1), "same") > 0
    places = pcm[~fading] - 10
    assert np.diff(places).min() > -0.002 and np.diff(places).max() < 0.046 * len(broken) + 0.001
    assert places[0] < 0.01 and places[-1] > WORDS - 0.046 * len(broken) - 0.001
    for word, end in enumerate(chunks[-1].word_ends, 1):
        assert fading[end] or abs(pcm[end] - 10 - word) < 0.002
