"""The parts of the engines that need no model."""

import pytest

from sayline.pipeline.engines import espeak
from sayline.pipeline.engines.piper.model import phonemes_through_each
from sayline.pipeline.engines.whisper.model import doubled, repeats, up_to_clip_end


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


def test_a_few_words_twice_are_in_doubt():
    assert doubled("11 a.m. 11 a.m.") and doubled("Thank you. thank you")
    assert not any(map(doubled, ("", "Bye bye.", "Thank you, thank you all.", "Run it again.")))


@pytest.mark.parametrize(
    ("text", "in_doubt"),
    [
        ("While I did the last deployment fail, why did the last deployment fail?", True),
        ("Open the log file. Open the log files.", True),
        ("Can you run the tests again? Run the tests again.", True),
        ("I want to see the logs, and then I want to go home.", False),
        ("Start the server and stop the server.", False),
    ],
)
def test_a_sentence_that_comes_again_in_nearly_the_same_words_is_in_doubt(text, in_doubt):
    assert doubled(text) == in_doubt


@pytest.mark.parametrize(
    ("from_s", "tail", "kept"),
    [(2.0, [1, 2, 3, 4], True), (2.7, [5, 6], True), (2.7, [1, 2, 3, 4], False), (3.0, [5], False)],
)
def test_text_that_the_clip_has_no_time_for_is_cut_but_a_short_last_word_is_not(from_s, tail, kept):
    stamp = 1000 + round(from_s * 50)
    tokens = up_to_clip_end([1000, 1, 2, stamp, stamp, *tail, 1200], 1000, clip_s=3.0)
    assert [token for token in tokens if token < 1000] == [1, 2, *tail * kept]


def test_word_ends_are_found_where_espeak_joins_or_splits_words():
    phrase = "ɪnðə ɹˈuːm, fˈɔːɹɾi tˈuː."
    counts = phonemes_through_each(["ˈɪn", "ðˈiː", "ɹˈuːm,", "", "fˈɔːɹɾi tˈuː."], phrase)
    assert [phrase[:count] for count in counts] == ["ɪn", "ɪnðə", "ɪnðə ɹˈuːm", "ɪnðə ɹˈuːm", phrase[:-1]]


def test_espeaks_voice_is_set_only_when_it_changes():
    english, before = espeak.sentences_of("Wand", "en-us"), espeak._bridge.set_voice.cache_info().misses
    assert espeak.sentences_of("Wand", "en-us") == english != espeak.sentences_of("Wand", "de")
    assert espeak.sentences_of("Wand", "en-us") == english
    assert espeak._bridge.set_voice.cache_info().misses == before + 2
