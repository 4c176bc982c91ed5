import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.protocols import Hints, Transcript, Word
from sayline.pipeline.engines.spelling import all_terms, respelled
from sayline.pipeline.language import LANGUAGES
from sayline.pipeline.language.answers import choice_in
from sayline.pipeline.language.corrections import learned, told
from sayline.pipeline.language.entries import checked, merged, tidied
from sayline.pipeline.language.terms import letters
from sayline.signaling.line.consent import word_in


def written(text, *entries, lang="en"):
    return respelled(Transcript(text), all_terms(Hints(lang, entries)), lang).text


@pytest.mark.parametrize(
    ("entry", "heard", "text"),
    [
        ("fetchOrders", "Call Fetch Orders, then stop.", "Call fetchOrders, then stop."),
        ("API_TOKEN", "Is API underscore token set?", "Is API_TOKEN set?"),
        ("API_TOKEN", "Is the API token set?", "Is the API_TOKEN set?"),
        ("main.rs", "Open main dot R S.", "Open main.rs."),
        ("ESLint", "Run E. S. Lint first.", "Run ESLint first."),
        ("k9s = canines", 'Start "canines" there.', 'Start "k9s" there.'),
        ("Traefik", "It is traefik's fault.", "It is Traefik's fault."),
        ("SymPy", "Use sym pie and my pie.", "Use SymPy and mypy."),
        ("Gödel", "Ask Godel.", "Ask Gödel."),
        ("Phoenix", "Try phoenix.", "Try Phoenix."),
        ("is_admin", "Check is admin first.", "Check is_admin first."),
        ("Airflow", "Ask air flow.", "Ask Airflow."),
        ("Zod", "Restart Engine X and check the dot env file.", "Restart nginx and check the .env file."),
        ("Zod", "C plus plus, or C sharp, or C?", "C++, or C#, or C?"),
    ],
)
def test_a_term_comes_out_in_its_own_spelling(entry, heard, text):
    assert written(heard, entry) == text


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("Go", "Let it go now."),
        ("REST", "Do the rest later."),
        ("fetchOrders", "Do not fetch. Orders can wait."),
        (".env", "Which env is it?"),
        ("Redis", "What you read is old."),
        ("allow = hello", "Hello."),
        ("banana = no", "No."),
        ("delete = don't", "Don't do it."),
        ("stop_it", "Stop it."),
        ("Notable", "I am not able to merge."),
        ("n-ot", "Do not delete it."),
        ("de-ny", "Deny."),
        ("Yes please = no thanks", "No thanks."),
        ("go ahead please = let me think", "Let me think."),
        ("NoSQL", "Make no SQL changes."),
        ("1.5", "Set it to 15."),
        ("15", "Wait 1.5 seconds."),
        ("Well", "Then we'll see."),
        ("deploy", "Deploy it."),
        ("async", "Let's do a sync."),
        ("Zod", "Read me the log, say line 42, change log level, and make file names shorter in my SQL query."),
    ],
)
def test_ordinary_words_answers_and_commands_stay(entry, text):
    assert written(text, entry) == text


@pytest.mark.parametrize("entry", ["yes please", "Yes go ahead", "al low", "ja bitte", "no-tests", "S-top", "1.0"])
def test_the_recogniser_is_led_to_no_answer_and_no_number(entry):
    assert all_terms(Hints("de", (entry,), (entry,))) == all_terms(Hints("de"))


def test_a_repositorys_names_leave_ordinary_words_alone():
    terms = all_terms(Hints("en", gathered=("click", "fix-login", "Docs", "order_queue.py")))
    text = "Click there, fix all docs, and open order queue dot pie."
    assert respelled(Transcript(text), terms, "en").text == "Click there, fix all docs, and open order_queue.py."


def test_signs_are_said_in_the_calls_language():
    assert written("Öffne main Punkt RS bitte.", "main.rs", lang="de") == "Öffne main.rs bitte."


def test_a_joined_term_has_the_times_of_its_words_and_the_least_confidence():
    words = Word("Fetch", 0.1, 0.4, 0.9), Word("orders.", 0.4, 0.8, 0.2)
    result = respelled(Transcript("Fetch orders.", words=words), all_terms(Hints("en", ("fetchOrders",))), "en")
    assert result.words == (Word("fetchOrders.", 0.1, 0.8, 0.2),)


@given(st.lists(st.text("abAB _-", min_size=1, max_size=6), max_size=5), st.text("abAB ,.?'", max_size=30))
def test_without_a_way_to_say_them_terms_change_no_letter(entries, text):
    assert letters(written(text, *filter(None, map(tidied, entries)))) == letters(text)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_no_word_that_is_favoured_alone_gives_consent(lang):
    for word in LANGUAGES[lang].terms.lone:
        assert word_in(word, lang) != "allow" and choice_in([word], "Deploy?", (), lang) != 0


def test_a_prompt_has_the_first_spellings_and_nothing_that_was_gathered():
    hints = Hints("en", ("k9s = canines", *["Traefik"] * 500), gathered=("secret-project",), options=("Keep it",))
    assert hints.prompt.startswith("Keep it, k9s, Traefik, ") and len(hints.prompt) <= 700
    assert "secret" not in hints.prompt and Hints("en").prompt == ""


def test_entries_are_tidied_and_a_new_spelling_replaces_the_old():
    assert checked(["\ufeff Zod\r", "", "“a  b”=c\td=", "Zod"]) == ["Zod", "a b = c d"]
    assert merged(["zod", "k9s = canines", "Nuxt"], ["Zod", "k9s"], ["nuxt"]) == ("Zod", "k9s = canines")
    for entries, cause in (["?!"], "no letter"), (["x" * 61], "too long"), (map(str, range(1001)), "limit is 1000"):
        with pytest.raises(ValueError, match=cause):
            checked(entries)


@pytest.mark.parametrize(
    ("heard", "meant", "terms"),
    [
        ("Run my pie on it.", "Run mypy on it.", ["mypy"]),
        ("Ask Shivon, then traffic.", "Ask Siobhan, then Traefik.", ["Siobhan", "Traefik"]),
        ("Open the read me.", "Open the README.md.", ["README.md"]),
        ("Use zod.", "Use Zod.", ["Zod"]),
        ("Employ it.", "Deploy it.", ["deploy"]),
        ("Pay bankov Merica.", "Pay Bank of America.", ["Bank of America"]),
        ("Keep fifteen.", "Keep fifty.", []),
        ("Check the whether.", "Check the weather.", []),
        ("I can do it.", "I cannot do it.", []),
        ("Hi there.", "Hi " + "." * 19000 + "x", []),
        ("Keep two of them.", "Keep three of them.", []),
        ("Put it their.", "Put it there.", []),
        ("Do now delete it.", "Do not delete it.", []),
        ("Hello.", "Allow.", []),
        ("Delete it.", "Delete it tomorrow.", []),
        ("Delete it.", "Delete it?", []),
        ("Run it.", "Run all of the other slow tests.", []),
    ],
)
def test_names_are_learned_from_a_correction_and_little_words_are_not(heard, meant, terms):
    assert learned(heard, meant, "en") == terms


def test_an_agent_is_told_each_change_with_the_words_around_it():
    heard = "Run my pie first. " + "Then wait a bit. " * 5 + "Then ask Shivon about it."
    assert told(heard, heard.replace("my pie", "mypy").replace("Shivon", "Siobhan"), "en") == (
        'Correction: I said "Run mypy first. Then wait a …", not "Run my pie first. Then wait a …"\n'
        'Correction: I said "… a bit. Then ask Siobhan about it.", not "… a bit. Then ask Shivon about it."'
    )
