import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.clips.passes import Abandon, Recognise
from sayline.pipeline.engines.clips.pieces import Pieces
from sayline.pipeline.engines.protocols import WINDOW_S, Transcript, Window
from sayline.pipeline.language import cues
from sayline.pipeline.listening.turns import NoiseEnded, SoundStarted, TurnFinder
from sayline.pipeline.turn import Turn


class Room:
    """Plays words to a turn finder, and recognises the ones that it asks for."""

    def __init__(self, recognition_s=0.1, **options):
        self.recogniser = Pieces(self.carry_out)
        self.finder, self.recognition_s = TurnFinder(self.recogniser, "en", **options), recognition_s
        self.tape, self.pending, self.requests, self.ended, self.started = [], [], [], [], 0
        self.recognise = lambda words: Transcript(" ".join(words))

    @property
    def now(self):
        return len(self.tape) * WINDOW_S

    def sound(self, seconds, probability, word=None):
        for index in range(max(1, round(seconds / WINDOW_S))):
            self.tape.append(word if index == 0 else None)
            self.finder.hear(Window(word if index == 0 else None, probability), self.now)
            self.collect()
            while self.pending and self.pending[0].asked_at + self.recognition_s <= self.now:
                self.answer()

    def answer(self):
        request = self.pending.pop(0)
        words = [word for word in self.tape[request.start : request.end] if word]
        self.recogniser.recognised(request, self.recognise(words), self.now)
        self.finder.tick(self.now)
        self.collect()

    def hang_up(self):
        """No time passes, and no audio comes."""
        self.finder.finish(self.now)
        self.collect()
        while self.pending:
            self.answer()

    def give_up(self):
        self.finder.give_up(self.now)
        self.collect()

    def carry_out(self, order):
        match order:
            case Recognise(start, end):
                assert start < end <= len(self.tape) and (end - start) * WINDOW_S < 28
                assert [window.pcm for window in self.recogniser._passes.audio(start, end)] == self.tape[start:end]
                self.pending.append(order), self.requests.append(order)
            case Abandon(request):
                self.pending.remove(request)

    def collect(self):
        for outcome in self.finder.take_outcomes():
            match outcome:
                case SoundStarted():
                    self.started += 1
                case NoiseEnded():
                    self.ended.append((self.now, Turn("")))
                case Turn():
                    self.ended.append((self.now, outcome))

    def speak(self, text):
        for word in text.split():
            self.sound(0.3, 0.95, word)

    def pause(self, seconds):
        self.sound(seconds, 0.0)

    @property
    def turns(self):
        return [(ended.text, ended.continues) for _, ended in self.ended if ended.text]

    @property
    def words(self):
        """As an agent has them."""
        texts = []
        for text, continues in self.turns:
            texts[len(texts) - continues :] = [text]
        return " ".join(texts).split()


def test_recognition_starts_in_the_pause_and_includes_what_came_before_the_detector_fired():
    room = Room()
    room.pause(1), room.sound(0.2, 0.2, "Is"), room.speak("it done?")
    room.pause(0.1)
    assert (len(room.requests), room.turns) == (1, [])
    room.pause(1)
    assert (len(room.requests), room.turns) == (1, [("Is it done?", False)])


def test_going_on_at_once_drops_the_recognition_and_the_turn_is_recognised_whole():
    room = Room(recognition_s=0.3)
    room.speak("Is it"), room.pause(0.15), room.speak("done?"), room.pause(1)
    assert room.turns == [("Is it done?", False)]
    assert room.requests[0].result is None


def test_a_trailing_and_waits_for_more():
    room = Room()
    room.speak("Rename it and"), room.pause(1.1), room.speak("run the tests."), room.pause(1)
    assert room.turns == [("Rename it and run the tests.", False)]


@pytest.mark.parametrize(
    ("pause_s", "second"), [(1.8, ("Delete it. No, rename it.", True)), (2.2, ("No, rename it.", False))]
)
def test_going_on_within_two_seconds_continues_the_turn(pause_s, second):
    room = Room()
    room.speak("Delete it."), room.pause(pause_s), room.speak("No, rename it."), room.pause(1)
    assert room.turns == [("Delete it.", False), second]


def test_a_cough_after_a_turn_does_not_deliver_it_again_and_it_can_still_be_continued():
    room = Room()
    room.speak("Delete it."), room.pause(0.5), room.sound(0.3, 0.9), room.pause(0.6)
    assert room.turns == [("Delete it.", False)]
    room.speak("No, wait."), room.pause(1)
    assert room.turns[1:] == [("Delete it. No, wait.", True)]


@pytest.mark.parametrize("more", ["No.", "No, on second thoughts I would much rather that you keep it."])
def test_words_that_the_recogniser_skips_after_a_pause_are_heard_on_their_own(more):
    room = Room()
    room.recogniser.wants_partials = True
    room.recognise = lambda words: Transcript(" ".join(words[:2] if "Delete" in words else words))
    room.speak("Delete it."), room.pause(1), room.speak(more), room.pause(2)
    assert room.turns[1:] == [(f"Delete it. {more}", True)]


@pytest.mark.parametrize(("probability", "turns"), [(0.6, 0), (0.9, 1)])
def test_the_detector_tips_the_balance_when_the_recogniser_is_unsure(probability, turns):
    room = Room()
    room.recognise = lambda words: Transcript("Yeah.", confidence=-0.2)
    room.sound(0.2, probability), room.pause(2)
    assert len(room.turns) == turns


def test_a_knock_is_not_even_recognised():
    room = Room()
    room.sound(0.1, 0.6), room.pause(1)
    assert (room.requests, [ended.text for _, ended in room.ended]) == ([], [""])


@pytest.mark.parametrize(("text", "turns"), [("Oh", 0), ("a long and mumbled sentence", 1)])
def test_a_doubtful_result_is_noise_unless_there_was_plenty_of_speech(text, turns):
    room = Room()
    room.recognise = lambda words: Transcript(" ".join(words), confidence=-1.0)
    room.speak(text), room.pause(2)
    assert len(room.turns) == turns


@pytest.mark.parametrize("breath_s", [0.4, 0.15, 0.0])
def test_a_three_minute_monologue_is_whole_and_only_its_tail_is_left_at_the_end(breath_s):
    room = Room(recognition_s=0.5)
    words = [f"w{n}x" for n in range(600)]
    for start in range(0, 600, 10):
        room.speak(" ".join(words[start : start + 10]))
        if breath_s:
            room.pause(breath_s)
    room.pause(2)
    assert room.turns == [(" ".join(words), False)]
    assert (room.requests[-1].end - room.requests[-1].start) * WINDOW_S < (7 if breath_s > 0.3 else 20)


def test_patience_stretches_the_wait():
    room = Room(patience=4.0)
    room.speak("That is all there is to it."), room.pause(0.7)
    assert room.turns == []
    room.pause(0.2)
    assert room.ended[0][1].quiet_until == pytest.approx(7 * 9 * WINDOW_S + 4 * cues.COMPLETE.answer_s)


def test_the_talk_key_holds_the_turn_through_any_pause_and_its_release_ends_it():
    room = Room()
    room.finder.talk_key(True, room.now)
    room.pause(45), room.speak("Is it done?"), room.pause(45), room.speak("If so then and"), room.pause(0.1)
    assert (room.started, room.ended) == (1, [])
    room.finder.talk_key(False, room.now)
    room.pause(0.3)
    assert room.turns == [("Is it done? If so then and", False)]


def test_a_sound_just_before_the_talk_key_is_let_go_loses_no_words():
    room = Room()
    room.finder.talk_key(True, room.now)
    room.speak("Yes."), room.pause(25)
    room.finder.talk_key(False, room.now)
    room.pause(1)
    assert room.turns == [("Yes.", False)]


STEPS = st.one_of(
    st.tuples(st.just("speak"), st.sampled_from([1, 2, 5, 30, 75])),
    st.tuples(st.just("pause"), st.sampled_from([0.03, 0.1, 0.15, 0.3, 0.6, 1.5, 2.5, 21])),
    st.tuples(st.just("noise"), st.sampled_from([(0.06, 0.6), (0.4, 0.9), (3.0, 0.6)])),
    st.tuples(st.just("key"), st.booleans()),
    st.tuples(st.just("answered"), st.none()),
)


@given(st.lists(STEPS, max_size=14), st.sampled_from([0.05, 0.4, 1.5]), st.booleans())
def test_every_word_is_delivered_once_and_in_order_and_every_sound_ends(steps, recognition_s, guessing):
    room = Room(recognition_s)
    room.recogniser.wants_partials = guessing
    said = []
    for kind, value in steps:
        match kind:
            case "speak":
                said += (words := [f"w{len(said) + n}x" for n in range(value)])
                room.speak(" ".join(words))
            case "pause":
                room.pause(value)
            case "noise":
                room.sound(*value)
            case "key":
                room.finder.talk_key(value, room.now)
            case "answered":
                room.finder.answered()
    room.finder.talk_key(False, room.now)
    room.pause(8)
    assert room.words == said
    assert room.started == len(room.ended)


@pytest.mark.parametrize(
    ("lang", "wait", "texts"),
    [
        ("en", cues.YIELDED, "What is it for?|Run it again, please.|Thank you very much."),
        ("en", cues.COMPLETE, "Run all the tests on the main branch.|I would rather go with option A."),
        ("en", cues.LEAD_IN, "Yes.|I found the bug.|Okay, that is the first of them."),
        ("en", cues.FRAGMENT, "Hello.|New York."),
        ("en", cues.DICTATING, "The port is 80.|It starts with seven|Pay $5 to account 1234."),
        ("en", cues.AMOUNT, "The bill is $1,350.|Monday at 11 a.m.|At five o'clock"),
        ("en", cues.AMOUNT, "At ten o'clock|Meet me at 10:30.|That is $50!|At 11am.|At 10:30 PM."),
        ("en", cues.COMPLETE, "That is exactly the place where I am."),
        (
            "en",
            cues.UNFINISHED,
            "Rename it and|I think, um.|If it fails,|It is the...|The amount is.|It needs a.|That failed. A",
        ),
        ("de", cues.YIELDED, "Läuft der Test?|Noch einmal, bitte."),
        ("de", cues.COMPLETE, "Starte den Server auf dem Laptop neu.|Ich suche schon lange meine Uhr."),
        ("de", cues.AMOUNT, "Morgen um 9 Uhr."),
        ("de", cues.UNFINISHED, "Lösch die Datei und|Ich glaube, äh"),
        ("fr", cues.COMPLETE, "Bonjour."),
    ],
)
def test_what_was_said_decides_the_wait(lang, wait, texts):
    assert {text: cues.wait_after(text, lang) for text in texts.split("|")} == dict.fromkeys(texts.split("|"), wait)


@pytest.mark.parametrize(
    ("text", "confidence", "doubtful"), [("Yes.", 0.3, True), ("Yes.", 0.5, False), ("Yes, do it.", 0.3, False)]
)
def test_a_short_sound_of_low_confidence_is_a_doubtful_turn(text, confidence, doubtful):
    room = Room()
    room.recognise = lambda words: Transcript(" ".join(words), confidence)
    room.speak(text), room.pause(2)
    assert [(ended.text, ended.doubtful) for _, ended in room.ended] == [(text, doubtful)]


def test_audio_that_is_held_up_is_no_pause():
    room = Room()
    room.speak("please start the")
    for tenths in range(40):
        room.finder.held_up(room.now + tenths / 10)
        room.finder.tick(room.now + tenths / 10 + 0.05)
    assert room.finder.take_outcomes() == room.requests == []

    room.speak("server.")
    room.pause(3)
    assert room.turns == [("please start the server.", False)]


@pytest.mark.parametrize("key_down", [False, True])
def test_hanging_up_delivers_an_unfinished_sentence_at_once_and_later_turns_wait_as_before(key_down):
    room = Room(patience=4.0)
    room.finder.talk_key(key_down, room.now)
    room.speak("Rename it and")
    room.hang_up()
    assert room.turns == [("Rename it and", False)]

    room.give_up()
    room.speak("Test it and"), room.pause(4)
    assert room.turns[1:] == []
    room.pause(2)
    assert room.turns[1:] == [("Test it and", False)]


def test_hanging_up_recognises_words_that_began_in_a_dismissed_noise():
    room = Room()
    room.recogniser.wants_partials = True
    room.sound(2.2, 0.6), room.speak("Stop.")
    assert (room.started, len(room.ended)) == (1, 1)
    room.finder.finish(room.now)
    room.collect()
    assert (room.started, len(room.ended)) == (2, 1)
    room.hang_up()
    assert room.turns == [("Stop.", False)]


def test_giving_up_delivers_the_words_so_far_as_incomplete_and_nothing_later():
    room = Room()
    room.recogniser.wants_partials = True
    room.speak("Delete all the branches")
    room.give_up()
    room.pause(5)
    assert [(ended.text, ended.incomplete) for _, ended in room.ended] == [("Delete all the", True)]


def test_hanging_up_and_giving_up_in_silence_report_nothing():
    room = Room()
    room.speak("Is it done?"), room.pause(1)
    room.hang_up(), room.give_up()
    room.speak("Hello?"), room.pause(1)
    assert [(ended.text, ended.continues) for _, ended in room.ended] == [("Is it done?", False), ("Hello?", False)]


def test_giving_up_just_after_a_piece_is_settled_leaves_the_next_turn_whole():
    room = Room(patience=4.0)
    room.speak("and " * 30), room.pause(0.26), room.sound(0.03, 0.95)
    room.give_up()
    room.pause(1), room.speak("Is it done?"), room.pause(3)
    assert room.turns[1:] == [("Is it done?", False)]


def test_a_guess_is_not_taken_back_while_its_piece_is_still_being_recognised():
    room = Room()
    room.recogniser.wants_partials = True
    room.finder.talk_key(True, room.now)
    room.speak("Delete all the branches")
    room.recognition_s = 100
    room.pause(21)
    room.give_up()
    assert room.turns == [("Delete all the", False)]
