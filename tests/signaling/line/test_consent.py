import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sayline.pipeline.language import language_of
from sayline.pipeline.listening.turns import CONTINUES_WITHIN_S
from sayline.pipeline.turn import Timing, Turn
from sayline.signaling.line.consent import ECHO_S, Consent, Verdict, word_in


class Scene:
    def __init__(self, announced=True, lang="en"):
        self.now, self.lang, self.consent, self.turns = 0.0, lang, Consent(0.0, 60.0), []
        if announced:
            self.consent.announced()

    def wait(self, seconds):
        self.now += seconds
        self.consent.tick(self.now)
        self.turns += [turn.text for turn in self.consent.take_ordinary()]
        return self.consent.verdict and self.consent.verdict.outcome

    def speak(self, text, continues=False, doubtful=False, lasting_s=0.5):
        self.consent.sound_started(self.now)
        self.wait(lasting_s)
        held = not text or self.consent.turn(
            Turn(text, continues, Timing(0, 0, 0), doubtful=doubtful), self.lang, self.now
        )
        self.consent.sound_ended()
        self.wait(0)
        self.turns += [] if held else [text]


@pytest.mark.parametrize(
    ("text", "lang", "outcome"),
    [
        *((text, "en", "allowed") for text in ("Allow.", "allow", " ALLOW! ", "“Allow.”")),
        *((text, "de", "allowed") for text in ("Erlauben.", "Allow.")),
        *((text, "en", "denied") for text in ("Deny.", "denied", "No.")),
        *((text, "de", "denied") for text in ("Ablehnen.", "Nein!")),
    ],
)
def test_the_word_decides_once_the_person_has_not_gone_on(text, lang, outcome):
    scene = Scene(lang=lang)
    scene.speak(text)
    assert scene.wait(CONTINUES_WITHIN_S - 0.1) is None
    assert scene.consent.heard == outcome
    scene.wait(0.2)
    assert (scene.consent.verdict, scene.turns) == (Verdict(outcome, "voice", text), [])


@pytest.mark.parametrize(
    "text",
    [
        "Okay.",
        "Yes.",
        "Allow?",
        "Allow...",
        "Allow,",
        "Allow it.",
        "Don't allow.",
        "Okay, allow.",
        "allowed.",
        "Erlauben",
    ],
)
def test_any_other_turn_goes_to_the_agents_and_the_request_runs_to_its_expiry(text):
    scene = Scene()
    scene.speak(text)
    assert (scene.wait(59), scene.turns) == (None, [text])
    assert scene.wait(1) == "expired"


def test_a_doubtful_allow_grants_nothing_and_a_clear_one_still_can():
    scene = Scene()
    scene.speak("Allow.", doubtful=True)
    assert scene.wait(5) is None
    scene.speak("Allow.")
    assert scene.wait(5) == "allowed"


def test_a_word_that_began_before_the_announcement_grants_nothing():
    scene = Scene(announced=False)
    scene.consent.sound_started(0.0)
    scene.consent.announced()
    scene.speak("Allow.")
    assert (scene.wait(60), scene.turns) == ("expired", ["Allow."])


@pytest.mark.parametrize(
    ("text", "continues", "turns"),
    [("Allow me to think.", True, ["Allow me to think."]), ("me to think", False, ["Allow.", "me to think"])],
)
def test_a_word_that_is_continued_is_an_ordinary_turn(text, continues, turns):
    scene = Scene()
    scene.speak("Allow.")
    scene.wait(1.9)
    scene.speak(text, continues, lasting_s=4)
    assert (scene.wait(60), scene.turns) == ("expired", turns)


@pytest.mark.parametrize(("has_words", "outcome"), [(False, "allowed"), (True, None)])
def test_a_noise_after_the_word_only_delays_it_but_a_command_to_the_voice_undoes_it(has_words, outcome):
    scene = Scene()
    scene.speak("Allow.")
    scene.consent.sound_started(scene.now)
    assert scene.wait(5) is None
    if has_words:
        scene.consent.sound_has_words()
    scene.consent.sound_ended()
    assert scene.wait(0) == outcome


@pytest.mark.parametrize(("after_s", "outcome"), [(ECHO_S - 0.1, None), (ECHO_S, "allowed")])
def test_what_may_be_the_echo_of_another_voice_grants_nothing(after_s, outcome):
    scene = Scene()
    scene.consent.other_voice(False, 0.0)
    scene.wait(after_s)
    scene.speak("Allow.")
    assert scene.wait(5) == outcome


def test_no_belongs_to_a_later_question_and_deny_does_not():
    scene = Scene()
    scene.consent.other_question(offers_the_word=False)
    scene.speak("No.")
    assert scene.wait(5) is None
    scene.speak("Deny.")
    assert scene.wait(5) == "denied"


def test_a_word_whose_wait_outlasts_the_request_grants_nothing():
    scene = Scene()
    scene.wait(58.5)
    scene.speak("Allow.")
    assert (scene.wait(5), scene.turns) == ("expired", ["Allow."])


def test_a_tap_on_deny_overrules_a_word_that_is_still_held():
    scene = Scene()
    scene.speak("Allow.")
    assert scene.consent.tap(False, scene.now)
    assert (scene.wait(5), scene.turns) == ("denied", [])


@pytest.mark.parametrize("lang", ["en", "de", "fr"])
def test_no_word_of_the_announcement_is_an_answer(lang):
    assert not any(word_in(word, lang) for word in " ".join(language_of(lang).lines.permission).split())


TEXTS = st.sampled_from(["Allow.", "Allow.", "Okay.", "Yes.", "Allow me.", "No.", ""]) | st.text(max_size=6)
STEPS = st.one_of(
    st.tuples(st.just("speak"), TEXTS, st.booleans(), st.booleans()),
    st.tuples(st.just("wait"), st.sampled_from([0.1, 1.9, 2.1, 25.0])),
    st.tuples(st.just("voice"), st.booleans()),
    st.tuples(st.sampled_from(["announce", "withdraw"])),
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(STEPS, max_size=10))
@example([("announce",), ("speak", "Allow.", False, False), ("speak", "", False, False), ("wait", 2.1)])
def test_whatever_happens_only_a_clear_last_allow_grants_and_a_verdict_is_final(steps):
    scene, announced, voice, last, verdict = Scene(announced=False), False, False, None, None
    for kind, *details in steps:
        if kind == "speak":
            text, continues, doubtful = details
            if text:
                last = (text.strip(".! ").lower(), continues, doubtful, announced, voice), scene.now
            scene.speak(*details)
        elif kind == "wait":
            scene.wait(*details)
        elif kind == "voice":
            scene.consent.other_voice(voice := details[0], scene.now)
        elif kind == "announce":
            announced = True
            scene.consent.announced()
        else:
            scene.consent.withdraw()
        assert verdict in (None, scene.consent.verdict)
        if not verdict and (verdict := scene.consent.verdict) and verdict.outcome == "allowed":
            assert last[0] == ("allow", False, False, True, False)
            assert last[1] + CONTINUES_WITHIN_S <= scene.now < 60
    assert scene.wait(60) is not None
