"""The search and its bias, on a network that reads each frame's probabilities off the frame itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.parakeet.bias import Bias, Tokens
from sayline.pipeline.engines.parakeet.search import MAX_TOKENS_A_FRAME, search
from sayline.pipeline.engines.parakeet.sounds import Sounds
from sayline.pipeline.language.terms import by_key, spelled_alike

TEXTS = ["▁ask", "▁cl", "▁Cl", "oud", "aude", "au", "se", "▁de", ".", "cl", "▁un"]
TOKENS = Tokens(TEXTS)


class Scripted:
    blank, durations = len(TEXTS), (0, 1, 2)

    def start(self):
        return np.zeros(1, np.float32)

    def predict(self, tokens, states):
        return np.zeros((len(tokens), 1), np.float32), states

    def join(self, summed):
        return summed[:, :-3], summed[:, -3:]


def frame(likely, lasts=1):
    row = np.full(len(TEXTS) + 4, 1e-9)
    for text, probability in likely.items():
        row[TEXTS.index(text) if text else len(TEXTS)] = probability
    row[len(TEXTS) + 1 + lasts] = 1
    return np.log(row, dtype=np.float32)


def best(frames, *entries, banned=()):
    steps = search(Scripted(), np.array(frames), Bias(TOKENS, by_key(entries, "en"), "en"), np.array(banned, int))
    try:
        while True:
            next(steps)
    except StopIteration as done:
        return max(done.value, key=lambda each: each.total).emitted


def heard(frames, *entries, **more):
    return "".join(TEXTS[each.token] for each in best(frames, *entries, **more)).replace("▁", " ").strip()


def cloud(odds):
    return [frame({"▁ask": 1}), frame({"▁cl": 1}), frame({"oud": 1 - odds, "aude": odds}), frame({"": 1})]


def test_a_term_wins_over_a_likelier_word_but_not_over_a_sure_one():
    assert [heard(cloud(0.02)), heard(cloud(0.02), "Claude")] == ["ask cloud", "ask claude"]
    assert heard(cloud(0.0001), "Claude") == "ask cloud"


def test_a_term_that_is_only_begun_or_that_a_word_goes_on_from_gains_nothing():
    begun = [frame({"▁cl": 1}), frame({"oud": 0.6, "au": 0.4}), frame({"": 1})]
    assert heard(begun, "Claude") == "cloud"
    assert heard([*cloud(0.3)[:3], frame({"se": 1})], "Claude") == "ask cloudse"


def test_a_word_that_ends_in_a_term_is_not_split():
    assert heard([frame({"▁un": 1}), frame({"cl": 0.9, "▁cl": 0.1}), frame({"aude": 1})], "Claude") == "unclaude"


def test_a_term_may_be_cut_and_spaced_in_any_way():
    assert heard([frame({"▁cl": 1}), frame({"oud": 0.9, "au": 0.1}), frame({"▁de": 1})], "Claude") == "clau de"


def test_each_token_has_its_frame_and_its_own_probability_in_any_case():
    frames = [
        frame({"": 1}, lasts=2),
        frame({".": 1}),
        frame({"▁cl": 0.5, "▁Cl": 0.4}),
        frame({"aude": 0.1, "oud": 0.9}),
    ]
    first, second = best(frames, "Claude")
    assert (first.frame, second.frame) == (2, 3)
    assert np.exp([first.log_probability, second.log_probability]) == pytest.approx([0.9, 0.1], rel=1e-3)


def test_a_banned_token_is_never_written():
    assert heard(cloud(0.02), banned=[TEXTS.index("oud")]) == "ask claude"


@given(st.lists(st.tuples(st.sampled_from([*TEXTS, ""]), st.integers(0, 2)), min_size=1, max_size=8))
def test_it_ends_however_long_the_network_stays_on_a_frame(script):
    emitted = best([frame({text: 1}, lasts) for text, lasts in script], "Claude")
    assert len(emitted) <= (MAX_TOKENS_A_FRAME + 1) * len(script)
    assert [each.frame for each in emitted] == sorted(each.frame for each in emitted)


@pytest.mark.parametrize(
    ("text", "doubt", "found"),
    [
        ("Try Solero next.", 1.0, ["Silero"]),
        ("Try Solero next.", 0.001, ["Silero"]),
        ("Try Salerno next.", 0.001, []),
        ("Ask the carpenter next.", 0.001, []),
        ("Look at Carpenter next.", 0.001, ["Karpenter"]),
        ("Run it with Knox.", 0.001, ["Nox."]),
        ("Ask Coer next.", 0.5, ["Koa"]),
        ("Ask And Jarlie, please.", 0.8, ["Anjali,"]),
        ("Try the paper next.", 0.1, []),
        ("Try both Sileros next.", 2.0, []),
        ("Try Poster SQL next.", 0.5, ["PostgreSQL"]),
        ("Try Silero and next.", 3.0, []),
        ("Try unSilero next.", 2.0, []),
        ("Try Kafka next.", 3.0, []),
        ("Make it a sync call.", 3.0, []),
        ("It is not a fire.", 3.0, []),
    ],
)
def test_a_word_is_respelled_by_its_sound_as_far_as_the_model_doubted_it(text, doubt, found):
    listed = "Silero", "Anjali", "Piper", "notifier", "SQL", "PostgreSQL", "Karpenter", "Nox", "Koa", "async"
    terms, words = by_key(listed, "en"), text.split()
    sounds = Sounds(terms, "en")
    list(sounds.learn())
    assert [
        each.text for each in sounds.alike(words, [doubt] * len(words), [*spelled_alike(words, terms, "en")])
    ] == found
