"""Any mix of says, modes, agents, speech and time, judged by the audio that comes out."""

from itertools import count, product
from string import ascii_lowercase

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from sayline.pipeline.floor.floor import Rules
from sayline.pipeline.news import SayChanged, Withdrew
from sayline.pipeline.say import MOVES, Mode, State
from sayline.pipeline.turn import Turn
from tests.pipeline.scene import Scene

AGENTS = st.sampled_from(["ada", "bob", "cy"])
UTTERANCES = ["", "Mhm.", "Stop.", "Wait.", "Go on.", "Skip.", "Slower.", "Repeat that.", "Is it done?", "Delete the"]
WORDS = ["Q" + "".join(letters) for letters in product(ascii_lowercase, repeat=2)]


class Talking(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scene = Scene(Rules(expiry_s=4.0, hold_s=1.0))
        self.says, self.owner, self.word_numbers = [], {}, count()
        self.states, self.handed_back, self.ended_at_frame = {}, {}, {}
        self.news_read, self.listeners = 0, False

    @rule(
        agent=AGENTS,
        mode=st.sampled_from(Mode),
        sentences=st.lists(st.integers(1, 4), min_size=1, max_size=2),
        end=st.sampled_from(".?"),
        unread_turn=st.booleans(),
    )
    def say(self, agent, mode, sentences, end, unread_turn):
        text = " ".join(" ".join(WORDS[next(self.word_numbers)] for _ in range(n)) + end for n in sentences)
        say = self.scene.say(text, mode, agent, unread_turn)
        self.says.append(say)
        self.owner |= dict.fromkeys(text.split(), say)

    @rule(words=st.integers(1, 6))
    def fill(self, words):
        text = " ".join(WORDS[next(self.word_numbers)] for _ in range(words))
        self.says.append(self.scene.say(text, agent="voicebot", kind="bridging"))

    @rule(words=st.integers(1, 6))
    def announce(self, words):
        text = " ".join(WORDS[next(self.word_numbers)] for _ in range(words))
        self.says.append(self.scene.say(text, agent="voicebot", kind="announcement"))

    @rule(on=st.booleans())
    def listen(self, on):
        self.listeners = on
        self.come_or_go(self.scene.talk.floor.present)

    @rule(on=st.booleans())
    def pause(self, on):
        self.scene.floor("set_paused", on)

    @rule(data=st.data())
    def cancel(self, data):
        seq = data.draw(st.integers(1, len(self.says) + 1))
        self.scene.floor("cancel", seq)

    @invariant()
    def filler_only_finishes_its_word_beside_a_real_say(self):
        pending = [say for say in self.says if say.state in MOVES]
        if not all(say.filler or say.held_until is not None for say in pending):
            assert all(say.state is State.SPEAKING for say in pending if say.filler)

    @rule(seconds=st.sampled_from([0.02, 0.06, 0.14, 0.3, 0.7, 2.0]))
    def wait(self, seconds):
        self.scene.wait(seconds)

    @rule(text=st.sampled_from(UTTERANCES), seconds=st.sampled_from([0.06, 0.3, 1.0]))
    def speak(self, text, seconds):
        self.scene.person(text, seconds)

    @rule(agent=AGENTS, leaves=st.booleans())
    def read_or_leave(self, agent, leaves):
        self.scene.floor("agent_left" if leaves else "turn_read", agent)

    @rule(present=st.booleans())
    def come_or_go(self, present):
        self.scene.do(lambda: self.scene.talk.set_audience(present, self.listeners))

    @rule()
    def type(self):
        self.scene.do(lambda: self.scene.talk.typed(Turn("Typed.")))

    @invariant()
    def one_voice_at_a_time_and_no_say_ends_twice(self):
        for news in self.scene.news[self.news_read :]:
            if isinstance(news, SayChanged):
                assert news.state in MOVES.get(self.states.get(news.say, State.QUEUED), ())
                self.states[news.say] = news.state
                assert list(self.states.values()).count(State.SPEAKING) <= 1
                if news.state not in MOVES:
                    self.ended_at_frame[news.say] = len(self.scene.frames)
            elif isinstance(news, Withdrew):
                assert not self.handed_back.keys() & set(news.says)
                self.handed_back |= {say: say.unspoken for say in news.says}
        self.news_read = len(self.scene.news)

    def teardown(self):
        try:
            self.come_or_go(True), self.pause(False)
            # "Wait" holds an announcement for good.
            self.scene.wait(2.0), self.type()
            self.scene.wait(2.0)
            for _ in range(20):
                if any(say.state in MOVES for say in self.says):
                    self.scene.wait(2.0)
            self.one_voice_at_a_time_and_no_say_ends_twice()
            self.check_the_audio()
        finally:
            self.scene.clock.close()

    def check_the_audio(self):
        played = self.scene.played().split()
        for say in self.says:
            words = say.text.split()
            heard = [word for word in words if word in played]
            counted = say.text[: say.spoken_chars].split()
            assert say.state not in MOVES, "Every say ends"
            assert not set(words) & set(self.scene.played(self.ended_at_frame[say]).split())
            if say.state in (State.REPLACED, State.DROPPED):
                assert heard == []
            # The word that was cut may have begun, and does not count.
            assert heard in (counted, words[: len(counted) + 1])
            assert (say.state is State.SPOKEN) == (counted == words)
            if say in self.handed_back:
                assert counted + self.handed_back[say].split() == words
            else:
                assert say.state in (State.SPOKEN, State.REPLACED), "No words vanish"


TestTalking = Talking.TestCase
TestTalking.settings = settings(max_examples=120, stateful_step_count=30)
