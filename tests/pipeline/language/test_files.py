"""What every language's file must keep to, beyond its types."""

import re
import subprocess
import sys
from dataclasses import MISSING, fields, is_dataclass

import pytest

from sayline.pipeline.language import ENGLISH, LANGUAGES, schema
from sayline.pipeline.language.answers import YES, choice_in
from sayline.pipeline.language.intents import Intent, intent_of


def test_no_default_hides_a_gap():
    kinds = [kind for kind in vars(schema).values() if is_dataclass(kind)]
    assert schema.Language in kinds
    assert {(field.default, field.default_factory) for kind in kinds for field in fields(kind)} == {(MISSING, MISSING)}


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_pattern_is_valid_and_none_matches_everything(lang):
    parts = [part for part in vars(LANGUAGES[lang]).values() if isinstance(part, schema.Mixed | schema.Cues)]
    patterns = [value for part in parts for value in vars(part).values() if isinstance(value, str)]
    assert patterns and not [pattern for pattern in patterns if re.fullmatch(pattern, "")]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_line_has_the_same_blanks_as_in_english(lang):
    def blanks(language):
        lines = vars(language.lines) | vars(language.privacy)
        return {name: sorted(re.findall(r"\{.*?\}", str(line))) for name, line in lines.items()}

    assert blanks(LANGUAGES[lang]) == blanks(ENGLISH)


@pytest.mark.parametrize("lang", ["en", "de", "fr"])
def test_english_words_count_in_every_call_and_german_ones_in_a_german_call(lang):
    assert intent_of("Stop, please.", lang) is Intent.STOP and choice_in(["yes"], "", (), lang) == YES
    assert (intent_of("Stop, bitte.", lang) is Intent.STOP) is (lang == "de")
    assert (choice_in(["ja"], "", (), lang) == YES) is (lang == "de")


def test_the_languages_load_no_library_since_the_settings_read_them():
    libraries = "{'num2words', 'jellyfish', 'numpy'}"
    script = f"import sys, sayline.pipeline.language; print(sorted({libraries} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True).strip() == "[]"
