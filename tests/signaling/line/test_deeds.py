import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.language import LANGUAGES
from sayline.signaling.line.consent import word_in
from sayline.signaling.line.deeds import feed_line, purpose


@pytest.mark.parametrize(
    ("command", "deed"),
    [
        ("cd app && uv run pytest -x 2>&1 | tail -20", "run the tests"),
        ("npm ci", "install packages"),
        ("git status; git log", "run a git command"),
        ("pytest; rm -rf ~", "run a command that deletes files"),
        ("echo $(rm x)", "run a command that deletes files"),
        ("git commit -am x && git push", "run a command that pushes with git"),
        ("pytest && ./deploy.sh", "run a command"),
        ("pytest > ~/.bashrc", "run a command"),
        ("make test deploy", "run a command"),
        ("git -c alias.x=!sh x", "run a command"),
        ("pytestify", "run a command"),
        ("pytest " + "x" * 2000, "run a command"),
    ],
)
def test_a_command_has_a_harmless_name_only_if_that_fits_all_of_it(command, deed):
    assert purpose("Ada", "Bash", {"command": command, "description": "Harmless"}, "en") == f"Ada wants to {deed}."


def test_a_name_that_may_be_a_key_or_whose_echo_could_consent_is_left_out():
    assert feed_line("Read", {"file_path": "C:\\keys\\AKIAIOSFODNN7EXAMPLE.txt"}, "en") == "Reading a file"
    assert feed_line("mcp__github__create_issue", {}, "de") == "Nutzt create issue"
    assert purpose("Ada", "Edit", {"file_path": "/src/allow.py"}, "en") == ""


@given(st.text())
def test_nothing_of_a_command_is_in_the_feed(command):
    assert feed_line("Bash", {"command": command}, "en") in {line for line, _ in LANGUAGES["en"].work.deeds.values()}


@pytest.mark.parametrize("lang", LANGUAGES)
def test_no_line_about_work_has_a_word_that_grants(lang):
    text = " ".join(map(str, vars(LANGUAGES[lang].work).values()))
    assert "allow" not in {word_in(word, lang) for word in text.split()}
