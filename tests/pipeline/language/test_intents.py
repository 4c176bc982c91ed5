import pytest

from sayline.pipeline.language.intents import halt_in
from sayline.pipeline.language.words import plain


@pytest.mark.parametrize(
    ("halt", "texts"),
    [
        ("only", "Stop.|STOP!|No, wait, stop.|Stop, stop, stop.|Please stop that now.|Abort.|Hör auf!|Stopp, bitte."),
        ("only", "Delete the folder. No, wait, stop.|That's wrong, stop.|Can you stop?|Stop what you're doing."),
        ("first", "Stop it please, that's wrong"),
        (None, "If a test fails, stop."),
        ("first", "Stop, don't push that.|stop don't push that|Stop. That is the wrong file.|Halt, nicht löschen."),
        (None, "Stop the server.|Don't stop.|Stop talking.|Be quiet.|Wait.|Stop it after the tests, then deploy.|"),
    ],
)
def test_stop_halts_work_only_when_it_is_not_about_something_else(halt, texts):
    found = {text: halt_in(plain(text, "de"), text, "de") for text in texts.split("|")}
    assert found == dict.fromkeys(found, halt)
