"""The parts of the engines that need no model."""

import pytest

from sayline.pipeline.engines.piper import phonemes_through_each
from sayline.pipeline.engines.whisper import repeats, up_to_clip_end


@pytest.mark.parametrize(
    ("text", "is_loop"),
    [
        ("I need to check it. I need to check it.", True),
        ("Thank you. Thank you. Thank you.", True),
        ("no no no no no no", True),
        ("No, no, no, not that one.", False),
        ("You too, bye bye.", False),
        ("", False),
    ],
)
def test_the_guard_tells_a_loop_from_emphasis(text, is_loop):
    assert repeats(text) == is_loop


def test_text_after_the_end_of_the_clip_is_cut():
    def at(seconds):
        return 1000 + round(seconds * 50)

    tokens = [at(0), 1, at(1), at(1), 2, at(2.9), at(2.9), 1, 2, at(6)]
    assert up_to_clip_end(tokens, 1000, clip_s=3.0) == tokens[:5]


def test_word_ends_are_found_where_espeak_joins_or_splits_words():
    phrase = "ɪnðə ɹˈuːm, fˈɔːɹɾi tˈuː."
    counts = phonemes_through_each(["ˈɪn", "ðˈiː", "ɹˈuːm,", "", "fˈɔːɹɾi tˈuː."], phrase)
    assert [phrase[:count] for count in counts] == ["ɪn", "ɪnðə", "ɪnðə ɹˈuːm", "ɪnðə ɹˈuːm", phrase[:-1]]
