import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.language.speakable import speakable
from sayline.pipeline.speaking.phrases import MAX_PHRASE_CHARS, phrases


def spoken(text, lang="en"):
    return " ".join(word.spoken for word in speakable(text, lang))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$42.50", "forty-two dollars and fifty cents"),
        ("$1, €0.99 or £3.00.", "one dollar, ninety-nine cents or three pounds."),
        ("$1.5 million", "one point five million dollars"),
        ("1,200 USD", "one thousand two hundred dollars"),
        ("3.14 and .5", "three point one four and zero point five"),
        ("2026-12-25", "December twenty-fifth twenty twenty-six"),
        ("Dec. 3rd, 1999", "December third nineteen ninety-nine"),
        ("25/12/2026", "December twenty-fifth twenty twenty-six"),
        ("at 3:05pm or 9:00", "at three oh five P-M or nine o'clock"),
        ("since 1999, in 2000 ms", "since nineteen ninety-nine, in two thousand milliseconds"),
        ("v1.2.3 took 250ms", "version one point two point three took two hundred and fifty milliseconds"),
        ("Python 3.11", "Python three point eleven"),
        ("1 GB, 50%, -4°C", "one gigabyte, fifty percent, minus four degrees Celsius"),
        ("1/2 of 12/15, 3 * 4", "one half of twelve out of fifteen, three times four"),
        ("3-5 s", "three to five seconds"),
        ("the 2nd of #12", "the second of number twelve"),
        ("007 or 555-1234", "zero zero seven or five five five, one two three four"),
        ("Dr. Lee, e.g. today", "Doctor Lee, for example today"),
    ],
)
def test_prices_decimals_and_dates_are_read_as_a_person_would(text, expected):
    assert spoken(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("42,50 €", "zweiundvierzig Euro fünfzig"),
        ("1 € und 1.200 Euro", "ein Euro und eintausendzweihundert Euro"),
        ("3,5 GB oder 1 s", "drei Komma fünf Gigabyte oder eine Sekunde"),
        ("am 3.5.2026", "am dritten Mai zweitausendsechsundzwanzig"),
        ("1 Datei und 1 Fehler", "eine Datei und ein Fehler"),
        ("der 3. Mai", "der dritte Mai"),
        ("im 2. Versuch", "im zweiten Versuch"),
        ("um 14:30 Uhr", "um vierzehn Uhr dreißig"),
        ("seit 1999", "seit neunzehnhundertneunundneunzig"),
        (
            "z. B. Version 1.2.3 bzw. ca. 2 Mio.",
            "zum Beispiel Version eins Punkt zwei Punkt drei beziehungsweise circa zwei Millionen",
        ),
    ],
)
def test_german_numbers_and_abbreviations(text, expected):
    assert spoken(text, "de") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Done**, _really_ ~~not~~ `now`", "Done, really now"),
        ("# Title\r\n- [x] one\r\n> two\r\n---\r\n1. three", "Title one two one, three"),
        ("Run:\n```sh\nrm -rf /\n```\nThen wait.", "Run: Code block. Then wait."),
        ("See [the docs](https://x.org/a_(b)).", "See the docs."),
        ("At https://user:pw@www.github.com/a?invite=1.", "At github dot com."),
        ("| a | b |\n|---|---|\n| c | d |", "a, b c, d"),
        ("src/main.py has read_file()", "source slash main dot py has read file"),
        ("C# and .NET, a || b, rm *", "C sharp and dot NET, a or b, rm star"),
        ("`rm -rf ~/build`", "rm dash R-F home slash build"),
        ("`rm -rf ~`", "rm dash R-F home"),
        ("`reset HEAD^`", "reset HEAD caret"),
        ("`id <> 5`, `if (count>0)`", "id is not five, if count greater than zero"),
        ("x ≠ 0, x ≤ 5", "x is not zero, x at most five"),
        (">=3 cores", "at least three cores"),
        ("✅ tests ❌ lint ✅ types", "okay: tests not okay: lint okay: types"),
        ("✅ Done", "Done"),
        ("cpu: 500m for 10m rows in 5m", "cpu: five hundred milli for ten million rows in five minutes"),
        ("`$1`", "dollar one"),
        ("[::1]:8080", "localhost port eighty eighty"),
        ("localhost:80", "localhost port eighty"),
        ("Good 🎉👍🏽 ❤️ job", "Good job"),
        ("a [[h@loU]] \x01\x00b", "a h at loU b"),
    ],
)
def test_no_markdown_or_code_symbols_are_read_out(text, expected):
    assert spoken(text) == expected


AGENT_LINES = Path(__file__).with_name("agent_lines.txt").read_text("utf-8").strip().split("\n\n")[1:]


@pytest.mark.parametrize(("text", "reading"), [pair.splitlines() for pair in AGENT_LINES])
def test_what_coding_agents_write_is_read_as_a_developer_would(text, reading):
    assert re.findall(r"[\w']+", spoken(text).lower()) == re.findall(r"[\w']+", reading.lower())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Der Build lief 4m 20s.", "Der Build lief vier Minuten zwanzig Sekunden."),
        ("Bei `if (!valid)` hakt es.", "Bei if nicht valid hakt es."),
    ],
)
def test_code_in_german(text, expected):
    assert spoken(text, "de") == expected


def test_the_vocabulary_says_how_a_term_sounds_before_any_rule_does():
    words = speakable("K8s and `k9s`, not ak9s.", "en", ("k8s = kates", "k9s = canines", "Postgres"))
    assert [word.spoken for word in words][:3] == ["kates", "and", "canines,"] and "canines" not in words[-1].spoken


def test_a_script_without_spaces_is_split_at_its_own_marks():
    text = "构建已经完成。现在要合并吗？" * 6
    found = phrases(speakable(text, "zh"))
    assert ["".join(word.spoken for word in phrase.words) for phrase in found] == [
        "构建已经完成。",
        "现在要合并吗？",
    ] * 6
    assert [phrase.words[-1].through for phrase in found] == [*range(7, len(text) + 1, 7)]


def test_other_languages_lose_their_markup_and_keep_their_numbers_and_letters():
    assert spoken("**Ça** coûte 42 🎉 नमस्ते", "fr") == "Ça coûte 42 नमस्ते"


def test_a_written_word_counts_as_spoken_only_after_its_last_spoken_word():
    text = "Pay **$2.50** to Bob."
    assert [text[: word.through] for word in speakable(text, "en")] == [
        *["Pay"] * 5,
        "Pay **$2.50**",
        "Pay **$2.50** to",
        text,
    ]


def test_phrases_end_with_sentences_and_a_long_first_one_is_cut_at_a_comma():
    text = "I looked at the failing tests, and it turns out that the cache was stale. Dr. J. Lee agrees, as do I.\nOK"
    assert [" ".join(word.spoken for word in phrase.words) for phrase in phrases(speakable(text, "en"))] == [
        "I looked at the failing tests,",
        "and it turns out that the cache was stale.",
        "Doctor J. Lee agrees, as do I.",
        "OK",
    ]


PIECES = st.sampled_from(
    [
        *"$€%.,:-/#*_`[]()<>|\n 019",
        "12",
        "2026",
        "000",
        "May",
        "Mai",
        " am ",
        "ms",
        "Dr.",
        "http://",
        "v",
        "th",
        "🎉",
        "٣",
    ]
)


@given(st.lists(PIECES | st.text(max_size=3), max_size=60).map("".join), st.sampled_from(["en", "de", "fr"]))
def test_any_text_gives_clean_words_that_cover_it_in_order(text, lang):
    words = speakable(text, lang)
    through = [word.through for word in words]
    assert through == sorted(through) and through[-1:] in ([], [len(text)])
    assert all(end == 0 or text[end].isspace() or text[end - 1] in "。！？，、；：" for end in through[:-1])
    assert not any(re.search(r"[\x00-\x1f\[\]*_`#<>|$]", word.spoken) for word in words)
    assert [word for phrase in phrases(words) for word in phrase.words] == words


@pytest.mark.parametrize("text", ["a" * 2000, "9" * 2000, "word " * 400, "999,999 " * 250, "1." * 1000])
def test_huge_texts_become_phrases_of_bounded_size(text):
    lengths = [sum(len(word.spoken) + 1 for word in phrase.words) for phrase in phrases(speakable(text, "en"))]
    assert len(lengths) > 5 and max(lengths) <= MAX_PHRASE_CHARS
