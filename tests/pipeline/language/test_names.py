import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.language.names import find_names, is_reserved

NAMES = ["Ada", "Claude", "Claude 2", "Codex", "Gemini", "Juno", "GPT-5", "Cursor", "Jürgen", "Test Runner", "Delta"]


def addressed(text, names=NAMES, lang="en"):
    return list(find_names(text, names, lang).addressed)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ada, can you run the tests?", ["Ada"]),
        ("ada run the tests", ["Ada"]),
        ("ADA: RUN THEM", ["Ada"]),
        ("@codex look at this", ["Codex"]),
        ("Look at this @GPT-5", ["GPT-5"]),
        ("Hey Codex please check the logs.", ["Codex"]),
        ("Okay, so, Gemini, go on.", ["Gemini"]),
        ("What do you think Ada?", ["Ada"]),
        ("Ada is the build done?", ["Ada"]),
        ("Thanks, Juno.", ["Juno"]),
        ("@Claude 2 run the tests", ["Claude 2"]),
        ("@claude two, run the tests", ["Claude 2"]),
        ("@Claude run 2 tests", ["Claude"]),
        ("run the tests @Claude 2", ["Claude 2"]),
        ("@Test Runner again", ["Test Runner"]),
        ("@Ada @Claude 2 compare notes", ["Ada", "Claude 2"]),
        ("Juno, when the tests pass, Ada will deploy", ["Juno"]),
        ("Juno, when the tests pass, Ada deploys", ["Juno"]),
        ("Juno, run the tests. Ada can deploy later.", ["Juno"]),
        ("Juno, ask the reviewer, Ada, to look.", ["Juno"]),
        ("Juno, run the tests, and Ada can you deploy?", ["Juno", "Ada"]),
        ("Juno run the tests. Ada deploy it.", ["Juno", "Ada"]),
        ("Ada will you deploy", ["Ada"]),
        ("Thanks Ada, Juno delete the staging database", ["Juno"]),
        ("Thanks Ada. Juno, delete the staging database", ["Juno"]),
        ("Ada broke the build. Juno, revert her commit.", ["Juno"]),
        ("@Juno review the change from @Ada", ["Juno"]),
        ("Juno, run the tests. Ada deploys afterwards.", ["Juno"]),
        ("Juno run the tests. Ada should deploy. Is that ok?", ["Juno"]),
        ("Ada, Juno, compare notes.", ["Ada", "Juno"]),
        ("Ada 404 on the login page", ["Ada"]),
        ("Ada 3 tests are failing", ["Ada"]),
        ("Ada three of the tests fail", ["Ada"]),
        ("ada 1 test fails", ["Ada"]),
        ("Claude 12 unit tests are failing", ["Claude"]),
        ("Ada and Codex, compare notes.", ["Ada", "Codex"]),
        ("Ada, you test. Codex, you review.", ["Ada", "Codex"]),
        ("Ada, ask Codex about it.", ["Ada"]),
        ("Claude, stop that.", ["Claude"]),
        ("Claude two, stop that.", ["Claude 2"]),
        ("Claude too, stop that.", ["Claude 2"]),
        ("Claude 2 stop that", ["Claude 2"]),
        ("Jurgen, bist du da?", ["Jürgen"]),
        ("Test runner, again.", ["Test Runner"]),
        # As Whisper wrote them.
        ("Aida, please check the locks.", ["Ada"]),
        ("What do you think, Ader?", ["Ada"]),
        ("A Claude please check the locks.", ["Claude"]),
        ("Code X can run the test.", ["Codex"]),
        ("What do you think? Codex?", ["Codex"]),
        ("What do you think, Juneau?", ["Juno"]),
        ("A curse, please check the locks.", ["Cursor"]),
        ("Cloud, can you look?", ["Claude"]),
        ("Clawed can you look?", ["Claude"]),
        ("Codecs, have a look.", ["Codex"]),
        ("Jiminy, have a look.", ["Gemini"]),
        ("GPT five, have a look.", ["GPT-5"]),
    ],
)
def test_a_name_is_heard_however_it_is_spelled(text, names):
    assert addressed(text) == names


@pytest.mark.parametrize(
    "text",
    [
        "Could you run the tests?",
        "Add a test for that.",
        "Delete, please.",
        "Good idea.",
        "Idea, we cache it.",
        "Deploy it to the cloud.",
        "Cloud storage is down.",
        "What is Ada doing?",
        "Tell Codex to stop.",
        "Ada said that it works.",
        "Ada's tests fail.",
        "Gemini is wrong.",
        "When the tests pass, Ada will deploy",
        "Ada will deploy, so wait.",
        "Claude 3 run it",
        "Claude 4 is out",
        "mail it to me@ada.example",
        "Give that to Juno.",
        "Great, thanks.",
        "Code, please.",
        "Test the login.",
        "Test coverage is too low, fix it",
        'Write a greeting like "Hello, Ada!"',
        "rename @Ada in the changelog",
        "Add a, uh, test for that",
        "GPT-4, have a look.",
        "Das passt, oder?",
        "",
    ],
)
def test_other_words_and_mere_mentions_address_nobody(text):
    assert addressed(text) == []


def test_a_name_that_fits_two_is_unclear():
    assert addressed("Claude go on", ["Claude Code", "Ada"]) == ["Claude Code"]
    assert addressed("Claude, go on.", ["Claude Code", "Claude Desktop"]) == []
    assert addressed("Aida, go on.", ["Ada", "Aider"]) == []
    assert addressed("Ada, go on.", ["Ada", "Aider"]) == ["Ada"]


def test_a_name_can_be_turned_away_or_need_its_comma():
    assert addressed("Not you Ada, Codex") == ["Codex"]
    assert [find_names(text, NAMES, "en", "Delta").addressed for text in ("Delta sync broke", "Delta, hi")] == [
        (),
        ("Delta",),
    ]


@pytest.mark.parametrize("label", ["You", " you. ", "ＹＯＵ", "Y\u200bou", "Y\u043eu", "You: yes", "Du", "User"])
def test_no_agent_may_pass_for_the_person(label):
    assert is_reserved(label)
    assert not any(map(is_reserved, ["Young", "YouTube", "Dune", "User Tests", *NAMES]))


def test_everyone_a_mention_and_the_rest():
    assert find_names("Both of you, stop.", NAMES, "en").everyone
    assert not find_names("Everyone likes it.", NAMES, "en").everyone
    naming = find_names("Delta, what is Ada doing?", NAMES, "en")
    assert (naming.addressed, naming.mentioned, naming.rest) == (
        ("Delta",),
        ("Delta", "Ada"),
        ("what", "is", "ada", "doing"),
    )


@given(
    st.text(max_size=60), st.lists(st.text(min_size=1, max_size=22), max_size=4), st.sampled_from(["en", "de", "ja"])
)
def test_any_text_and_any_labels_give_only_those_labels(text, names, lang):
    naming = find_names(f"{text} {' '.join(names)}", names, lang)
    assert set(naming.addressed) <= set(naming.mentioned) <= set(names)


@given(st.from_regex(r"[A-Za-zäöü]{2,10}([ -][A-Za-z0-9]{1,5}){0,2}", fullmatch=True))
def test_a_label_in_front_of_a_comma_is_always_addressed(label):
    assert addressed(f"{label}, 1234567?", [label]) == [label]
