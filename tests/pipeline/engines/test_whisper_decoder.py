"""The rules for Whisper's next token, on a vocabulary of five words and eighty timestamps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.whisper.decoder import LATEST_START, Special, choose, expected

SPECIAL = Special(end=5, start=6, no_speech=7, first_timestamp=9)
END, T = SPECIAL.end, SPECIAL.first_timestamp


def chosen(before, liked):
    logits = np.full(T + 80, -20.0, np.float32)
    logits[[*liked]] = [*liked.values()]
    return choose(logits, before, SPECIAL)


@pytest.mark.parametrize(
    ("before", "liked", "token"),
    [
        ([], {1: 9, T + LATEST_START + 1: 8, T + 3: 1}, T + 3),
        ([T], {T + 5: 9, 2: 1}, 2),
        ([T + 4, 1], {T + 4: 9, T + 6: 5, 2: 1}, T + 6),
        ([T, 1, T + 6], {2: 9, T + 5: 8, T + 6: 2, END: 1}, T + 6),
        ([T, 1, T + 6], {2: 9, END: 3, T + 6: 2}, END),
        ([T, 1], {2: 1.0, T + 6: 0.6, T + 7: 0.5}, T + 6),
    ],
)
def test_text_stands_between_timestamps_that_rise(before, liked, token):
    assert chosen(before, liked)[0] == token


def test_the_probability_is_among_the_tokens_that_are_allowed():
    assert np.exp(chosen([T], {1: 2.0, 2: 2.0, T + 1: 9.0})[1]) == pytest.approx(0.5)


@given(st.integers(0, 2**32))
def test_whatever_the_model_likes_the_timestamps_never_fall(seed):
    random, tokens = np.random.default_rng(seed), []
    while len(tokens) < 30 and END not in tokens:
        logits = random.normal(0, 3, T + 80).astype(np.float32)
        logits[END + 1 : T] = -np.inf
        token, log_probability = choose(logits, tokens, SPECIAL)
        assert -np.inf < log_probability <= 1e-6
        tokens.append(token)
    stamps = [token for token in tokens if token >= T]
    assert tokens[0] >= T and stamps == sorted(stamps)


@pytest.mark.parametrize(
    ("text", "following"),
    [("", "abcdefgh"), ("ab", "cdefghij"), ("ac", "defghijk"), ("axyb", "cdefghij"), ("ax", ""), ("ah", "")],
)
def test_a_draft_is_picked_up_again_near_the_same_place(text, following):
    assert bytes(expected(b"abcdefghijkl", text.encode())) == following.encode()
