import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.protocols import SPOKEN_RATE_HZ, Chunk
from sayline.pipeline.speaking.head_start import HeadStart

# Piper's, on an idle machine: how long each chunk takes, and how long it lasts.
CHUNKS = [(0.05, 0.14), (0.03, 0.37), (0.04, 0.55), (0.09, 1.1), (0.07, 1.1), (0.1, 1.1), (0.07, 1.1)]


def released(slowdown, cores=1.0):
    """When each chunk may play, and its length."""
    head_start, now, found = HeadStart(0.0, 0.0), 0.0, []
    for took_s, lasts_s in CHUNKS:
        now += took_s * slowdown
        found += [
            (now, chunk)
            for chunk in head_start.add(Chunk(np.zeros(round(lasts_s * SPOKEN_RATE_HZ)), []), now, cores * now)
        ]
    found += [(now, chunk) for chunk in head_start.rest()]
    return [(at, len(chunk.pcm) / SPOKEN_RATE_HZ) for at, chunk in found]


def test_an_idle_machine_plays_the_first_chunk_at_once():
    assert released(1)[0] == (0.05, 0.14)


@given(st.floats(0.2, 12))
def test_up_to_twelve_times_slower_a_phrase_plays_whole_and_with_no_gap(slowdown):
    chunks = released(slowdown)
    playhead = chunks[0][0]
    for at, lasts_s in chunks:
        assert at <= playhead
        playhead += lasts_s
    assert [lasts_s for _, lasts_s in chunks] == [lasts_s for _, lasts_s in CHUNKS]


def test_a_slow_machine_starts_at_the_first_chunk_and_a_loaded_one_at_the_second():
    assert (released(2.5)[0][0], released(2.5, cores=0.5)[0][0]) == (0.125, 0.2)
