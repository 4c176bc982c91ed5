"""What the voicebot says of sayline, and the word rules around its models."""

import pytest

from sayline.cli.assembly import setup_of
from sayline.cli.settings import Settings
from sayline.pipeline.voicebot.fitting import could_answer, has_the_kind, is_of_another
from sayline.pipeline.voicebot.questions import questions_in
from sayline.pipeline.voicebot.sentences import whole_facts_in

SERVICE = "http://127.0.0.1:9/v1"
STT = {"stt_url": SERVICE, "stt_model": "m"}
TTS = {"tts_url": SERVICE, "tts_model": "m", "tts_voice": "v"}
WORKERS = {"speech_url": SERVICE, "speech_key": "k"}
ELEVENLABS = {"elevenlabs_voice": "v", "elevenlabs_key": "k"}


def answer(question, lang="en", **settings):
    setup = setup_of(Settings(**settings))
    return " ".join(line for asked in questions_in(question, lang) for line in setup.on_privacy(asked, lang))


@pytest.mark.parametrize(
    "question",
    [
        "Are you recording me?",
        "are you recording",
        "Is this call being recorded?",
        "Wait, is this recorded?",
        "Am I being recorded.",
        "Are we being taped?",
        "Do you keep any audio?",
        "Do you save what I say?",
        "Is my voice stored?",
        "Tell me whether this call is recorded.",
        "Is this conversation private?",
    ],
)
def test_whether_audio_is_kept_follows_the_setting(question):
    recorded, unrecorded = answer(question, record=True), answer(question)
    assert "This call is recorded" in recorded and "No audio" not in recorded
    assert "No audio is kept" in unrecorded and "is recorded" not in unrecorded


@pytest.mark.parametrize("question", ["Nimmst du mich auf?", "Wird das aufgezeichnet?", "Werde ich aufgenommen?"])
def test_so_it_does_in_german(question):
    assert "wird aufgezeichnet" in answer(question, "de", record=True)
    assert "keinen Ton" in answer(question, "de")


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({}, {"no speech service"}),
        (STT, {"to be recognised"}),
        (TTS, {"no speech service", "to be spoken"}),
        (ELEVENLABS, {"no speech service", "to be spoken"}),
        (WORKERS, {"to be recognised", "to be spoken"}),
        ({"llm_url": SERVICE}, {"no speech service", "language model"}),
        ({"notes_url": "redis://127.0.0.1:9"}, {"no speech service", "Redis"}),
        ({"turn_url": "turn:127.0.0.1:9", "turn_secret": "s"}, {"no speech service", "relay"}),
    ],
)
def test_it_names_each_place_that_the_call_goes_to_and_no_other(settings, told):
    places = {"no speech service", "to be recognised", "to be spoken", "language model", "Redis", "relay"}
    said = answer("Is my voice sent to the cloud?", **settings)
    assert {place for place in places if place in said} == told


@pytest.mark.parametrize("settings", [STT, TTS, WORKERS, ELEVENLABS])
def test_with_a_service_it_does_not_claim_to_work_offline(settings):
    assert "works offline" in setup_of(Settings()).on("offline")[0]
    assert "needs a connection" in setup_of(Settings(**settings)).on("offline")[0]


@pytest.mark.parametrize(("days", "told"), [(0, "until someone deletes it"), (1, "for one day"), (7, "for 7 days")])
def test_it_says_how_long_the_text_is_kept(days, told):
    assert told in answer("How long is this conversation stored?", keep_days=days)


@pytest.mark.parametrize(
    "question",
    [
        "Does the app record calls?",
        "Does it store my voice notes?",
        "How long is the session kept?",
        "Can you keep this call short?",
        "How do I record a macro?",
        "Can you hear me?",
    ],
)
def test_a_question_about_something_else_is_left_to_the_brief(question):
    assert answer(question) == ""


@pytest.mark.parametrize(
    ("turn", "questions"),
    [
        ("when is the release", ["When is the release?"]),
        ("Hi there. Delta, could you tell me where it is?", ["Where it is?"]),
        ("Tell me the price.", ["What is the price?"]),
        ("The release date, please.", ["When is the release?"]),
        ("Who is the lead, and where does she work?", ["Who is the lead?", "Where does she work?"]),
        ("That is great. I have a dog. Have a nice day. What a mess.", []),
    ],
)
def test_questions_are_found_however_they_are_put(turn, questions):
    assert questions_in(turn, "en") == questions


@pytest.mark.parametrize(
    ("question", "fitting", "unfitting"),
    [
        ("When did it break?", "It broke on 3 May.", "It broke because of a storm."),
        ("When does the lease start?", "It starts next week.", "The lease runs for two years."),
        ("How long is the flight?", "It takes about two hours.", "The flight is on Monday."),
        ("How much is the flight?", "The flight is $90.", "The flight leaves at six."),
        ("How many are coming?", "Eighty guests are invited.", "They come at six."),
    ],
)
def test_a_fact_must_hold_the_kind_of_thing_that_is_asked_for(question, fitting, unfitting):
    assert has_the_kind(question, fitting, "en") and not has_the_kind(question, unfitting, "en")


def test_another_word_before_the_same_noun_makes_another_thing():
    assert is_of_another("When is the winter sale?", "The summer sale is in July.", "en")
    assert not is_of_another("When is the sale?", "The summer sale is in July.", "en")


def test_a_cause_is_not_who_mended_it():
    assert not could_answer("Who mended the leak?", "The leak was caused by ", "a loose pipe")
    assert could_answer("Who caused the leak?", "The leak was caused by ", "the plumber")


def test_a_job_is_not_where_someone_works():
    assert not could_answer("Where does Ann work?", "Ann is ", "the data manager")
    assert could_answer("Where does Ann work?", "Ann works in ", "the basement")


def test_a_pronoun_keeps_the_sentence_that_it_refers_to():
    assert whole_facts_in("Ann leads. She is in Rome. Tom drives.", "en") == [
        "Ann leads.",
        "Ann leads. She is in Rome.",
        "Tom drives.",
    ]
