"""A long turn's last pass takes only its tail. Here a sample holds its own time, so a fake model knows its clip."""

import asyncio
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.clips.adapter import ClipAdapter
from sayline.pipeline.engines.clips.tail import Tail
from sayline.pipeline.engines.protocols import WINDOW_S, WINDOW_SAMPLES, Hints, Transcript, Window, Word
from tests.pipeline.fakes import InlineScheduler
from tests.virtual_time import VirtualTime

WORD_S = 0.4


def heard(texts, start_s, end_s):
    """The words that lie wholly in a clip."""
    words = [Word(text, n * WORD_S - start_s, (n + 1) * WORD_S - start_s) for n, text in enumerate(texts)]
    inside = [word for word in words if word.start_s > -0.01 and word.end_s < end_s - start_s + 0.01]
    return Transcript(" ".join(word.text for word in inside), words=(*inside,))


@given(
    st.lists(st.sampled_from(["no", "the", "build"]), min_size=12, max_size=40),
    st.floats(0.1, 1.5),
    st.floats(-0.24, 0.24),
)
def test_no_word_is_lost_or_doubled_at_the_joint_even_where_words_repeat(texts, since_s, slip_s):
    end_s = len(texts) * WORD_S
    if tail := Tail.after(heard(texts, 0, end_s - since_s).words, end_s - since_s):
        rest = heard(texts, tail.start_s, end_s)
        slipped = [replace(word, start_s=word.start_s + slip_s) for word in rest.words]
        if joined := tail.joined(replace(rest, words=slipped)):
            assert joined.text == " ".join(texts)
        else:
            last = len(tail.settled) - 1
            assert texts[last] in (texts[last - 1], texts[last + 1], texts[last - 2], texts[last + 2])
        assert end_s - tail.start_s < since_s + 3.5


def test_a_tail_that_shares_no_word_is_not_joined_and_an_early_doubt_stays():
    texts = [*"abcdefghijklmnop"]
    words = [Word("a", 0.0, WORD_S, 0.1), *heard(texts, 0, 6).words[1:]]
    tail = Tail.after(words, 6)
    assert tail.joined(heard([*"z" * 16], tail.start_s, 6.4)) is None
    assert tail.joined(heard(texts, tail.start_s, 6.4)).doubtful


class Model:
    def __init__(self, texts):
        self.texts, self.lengths_s = texts, []

    async def knows(self, lang):
        return True

    def recognise(self, pcm, hints):
        self.lengths_s.append(len(pcm) / WINDOW_SAMPLES * WINDOW_S)
        yield heard(self.texts, float(pcm[0]), float(pcm[0]) + self.lengths_s[-1])


def test_no_pass_grows_with_the_turn_and_the_turn_is_whole():
    model, clock = Model([f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxy"]), VirtualTime()

    async def speak():
        async with asyncio.TaskGroup() as tasks:
            adapter = ClipAdapter(model, InlineScheduler(), tasks, lambda: Hints("en"), lambda: None)
            adapter.wants_partials = True
            adapter.start_sound(0.0)
            for at in np.arange(0, 10.2, WINDOW_S):
                adapter.hear(Window(np.full(WINDOW_SAMPLES, at, np.float32), float(at < 10)), at)
                adapter.poll(at)
                await asyncio.sleep(WINDOW_S)
            adapter.finalise(10.2)
            await asyncio.sleep(WINDOW_S)
            return adapter.poll(10.3)

    result = clock.run(speak())
    clock.close()
    assert result.final and result.text == " ".join(model.texts) and max(model.lengths_s) < 5
