import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.speaking.opening import MAX_OPENING_CHARS, OPENING_CHARS, opening_of

LONG = "It was the cache, which e.g. kept old rows. " * 10


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("All done.", ("All done.", "")),
        ("## Summary\r\n\r\nTwo things changed:\r\n- a\r\n- b", ("Two things changed:", "- a\r\n- b")),
        ("```sh\nls\n```", ("", "```sh\nls\n```")),
        ("Done.\n\nShall I push?", ("Done. Shall I push?", "")),
        ("Done.\n\nSee the log. Shall I push?", ("Done. Shall I push?", "See the log. Shall I push?")),
        (LONG, (LONG[:219], LONG[220:-1])),
    ],
)
def test_the_opening_is_whole_sentences_of_prose_and_a_last_question(text, parts):
    assert opening_of(text, "en") == parts


@given(st.lists(st.sampled_from(["word ", "End. ", "\n\n", "\n- ", "```", "why?", "x" * 300])).map("".join))
def test_no_word_is_lost_and_the_opening_is_short(text):
    opening, rest = opening_of(text, "en")
    assert len(opening) <= MAX_OPENING_CHARS + OPENING_CHARS + 1
    assert all((opening + rest).count(word) >= text.count(word) for word in ("word", "End", "why", "x"))
