import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.language.answers import NO, YES, by_number, choice_in
from sayline.pipeline.language.words import plain


def choice(text, options=(), question="Deploy the fix to staging now?", lang="en", okay_is_yes=True):
    return choice_in(plain(text, lang), question, options, lang, okay_is_yes)


@pytest.mark.parametrize(
    ("verdict", "texts"),
    [
        (
            YES,
            "Yes.|YES|Yeah, go ahead.|Sure, do it.|Okay.|Yes, please.|Yes, deploy it.|Yes, let's do it",
        ),
        (YES, "Ja.|Ja, mach das.|Na klar.|Auf jeden Fall!|Natürlich.|Ja, bitte."),
        (NO, "No.|Nope.|No, thanks.|No, don't.|Don't deploy.|Don’t do it.|Not now.|Of course not.|Nein.|Lieber nicht."),
        (NO, "Nein, danke.|Mach das nicht.|Auf keinen Fall."),
        (
            None,
            "Mhm.|Maybe.|Yes, but not today.|Yes and no.|No, yes.|No problem.|I'm not sure.|Yes, delete the backups.",
        ),
        (
            None,
            "Yes, not the fix.|Don't do it, okay.|Ja, aber erst morgen.|Klar nicht.|Right.|I don't know.|Yesterday.",
        ),
    ],
)
def test_yes_and_no_count_only_when_every_word_fits(verdict, texts):
    assert {text: choice(text, lang="de") for text in texts.split("|")} == dict.fromkeys(texts.split("|"), verdict)


@pytest.mark.parametrize(
    ("question", "text", "verdict"),
    [
        ("Soll ich die Datenbank löschen?", "Na ja...", None),
        ("Soll ich das Release bauen?", "Ich mach das", None),
        ("Soll ich mergen?", "Ist das in Ordnung", None),
        ("Soll ich die Datei löschen?", "Ja, lösch sie.", YES),
        ("Can I force push to main?", "I can do that.", None),
        ("Delete the backups now instead of tomorrow?", "Yes, tomorrow.", None),
        ("Should I delete the old branch or keep it?", "Okay, keep it", None),
        ("Merge?", "Is that okay.", None),
        ("Merge?", "Okay, um", None),
        ("Merge?", "Um, okay.", YES),
    ],
)
def test_the_questions_own_words_and_fillers_make_no_consent(question, text, verdict):
    assert choice(text, question=question, lang="de") == verdict


def test_where_okay_may_mean_something_else_only_a_plain_yes_counts():
    assert [choice(text, okay_is_yes=False) for text in ("Okay.", "Sounds good.", "Yes.", "No.")] == [
        None,
        None,
        YES,
        NO,
    ]


@pytest.mark.parametrize(
    ("options", "answers"),
    [
        (
            ["Postgres", "SQLite", "Redis"],
            {
                **dict.fromkeys(
                    ["Postgres.", "post gres", "Postgress.", "Let's go with Postgres.", "The first one."], 0
                ),
                **dict.fromkeys(["SQL light.", "Option two.", "Number 2", "Nimm SQLite, bitte.", "Die zweite."], 1),
                **dict.fromkeys(["The last one.", "Yes, Redis.", "Das dritte."], 2),
                **dict.fromkeys(["Not Postgres.", "Postgres or Redis.", "Yes.", "Postgres is slow.", "Neither."], None),
            },
        ),
        (
            ["Deploy to staging", "Deploy to production"],
            {"Staging.": 0, "To production.": 1, "Deploy.": None, "The third.": None},
        ),
        (["Merge", "Don't merge"], {"Merge.": 0, "Merge it.": 0, "Don't merge it.": 1, "Purge.": None, "No.": 1}),
        (["Install", "Skip"], {"Uninstall.": None, "Don't install.": None, "Ship.": None}),
        (["Commit", "Revert"], {"Comment.": None, "Commit it.": 0}),
        (["Now", "Later"], {"No.": None, "Not now.": None, "Do it now.": 0}),
        (["4 workers", "1 worker"], {"Four.": 0, "One.": 1, "Two.": None, "The first.": 0, "Option 2": 1}),
        (["Yes, all", "Only new ones", "No"], {"Yes.": 0, "No.": 2, "Only the new ones.": 1}),
        (["C", "C++"], {"C.": 0, "C plus plus.": 1, "C#": None, "The second one.": 1}),
        (
            ["Staging", "Production"],
            dict.fromkeys(["Just a second.", "A second", "One second.", "Just one", "Well, first"]),
        ),
        (["Delete the branch", "Keep it"], {"I want the branch.": None, "Delete.": 0, "Keep the branch.": None}),
        (["Skip the tests", "Fix them"], {"Do the tests": None, "Skip.": 0, "Fix the tests.": None}),
        (["1.5 GB", "3 GB"], {"15 GB": None, "5 GB": None, "1 GB": None, "1.5": 0, "Three.": 1}),
    ],
)
def test_an_option_is_chosen_by_its_words_its_sound_or_its_place(options, answers):
    assert {text: choice(text, options, "Which one?", "de") for text in answers} == answers


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Decision 2, yes.", (2, ["yes"], True)),
        ("Decision to, no.", (2, ["no"], True)),
        ("Okay, for decision number three, Postgres.", (3, ["postgres"], True)),
        ("Yes to decision one.", (1, ["yes"], True)),
        ("Entscheidung fünf: nein", (5, ["nein"], True)),
        ("Number 12 yes", (12, ["yes"], False)),
        ("Number two.", None),
        ("Yes.", None),
    ],
)
def test_a_decision_is_found_by_its_number(text, found):
    assert by_number(plain(text, "de"), "de") == found


@given(
    st.lists(st.sampled_from(["yes", "okay", "sure", "do", "it", "please", "deploy", "fix", "ja"]), max_size=6),
    st.data(),
)
def test_nothing_with_a_negation_or_a_strange_word_in_it_is_consent(words, data):
    spoiler = data.draw(st.sampled_from(["no", "not", "don't", "never", "nicht", "nein", "but", "tomorrow", "if"]))
    words.insert(data.draw(st.integers(0, len(words))), spoiler)
    assert choice(" ".join(words), lang="de") != YES
    assert choice(" ".join(words), ["Deploy", "Revert"], lang="de") is None


@pytest.mark.parametrize(
    ("chosen", "texts"),
    [
        (
            1,
            "I think the project folder makes most sense.|I'd say the project.|Project folder sounds good.",
        ),
        (
            1,
            "We should just use the project.|Project it is.|Ich denke, der zweite ergibt am meisten Sinn.",
        ),
        (None, "I don't think the project folder makes sense.|I think the project folder makes no sense."),
        (None, "I guess the project folder.|Probably the project folder.|The project folder is fine.|I think so."),
        (None, "I think the project folder makes most sense, if it exists.|I think the home folder is too full."),
    ],
)
def test_an_opinion_chooses_unless_it_hedges_or_rules_out(chosen, texts):
    options = ("Home folder", "Project folder")
    found = {text: choice(text, options, "Where should it go?", "de") for text in texts.split("|")}
    assert found == dict.fromkeys(found, chosen)


def test_an_opinion_alone_is_no_yes():
    texts = "Yes, I think that's a good idea.", "That makes sense.", "Okay, that makes sense.", "I think so."
    assert [choice(text) for text in texts] == [YES, None, None, None]
