import time
from contextlib import closing
from functools import partial
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from sayline.pipeline.floor.say_queue import SayQueue, Traits
from sayline.pipeline.say import MOVES, Mode, Say, State
from tests.pipeline.scene import Scene
from tests.steps import SLACK_STEPS, steps

KINDS = st.sampled_from(["say", "goodbye", "bridging", "announcement"])
TIMES = st.integers(0, 4).map(float)


class QueueBesideList(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.queue, self.list, self.made, self.seqs = SayQueue(), [], [], count(1)

    def after_urgent(self):
        return sum(say.mode is Mode.URGENT for say in self.list)

    @rule(
        agent=st.sampled_from("ab"),
        mode=st.sampled_from(Mode),
        kind=KINDS,
        reworded=st.booleans(),
        held_until=st.none() | TIMES,
        waited=TIMES,
    )
    def add(self, agent, mode, kind, reworded, held_until, waited):
        say = Say(
            next(self.seqs),
            agent,
            "",
            mode,
            kind,
            being_reworded=reworded,
            held_until=held_until,
            waited_before_s=waited,
        )
        replaces = mode in (Mode.OVERWRITE, Mode.REVISE)
        replaced = [old for old in self.list if replaces and old.agent == agent and not old.started]
        places = [self.list.index(old) for old in replaced if old.mode is not Mode.URGENT]
        self.list.insert(self.after_urgent() if mode is Mode.URGENT else min(places, default=len(self.list)), say)
        self.made.append(say)

        assert self.queue.add(say) == replaced
        for old in replaced:
            self.queue.move(old, State.REPLACED), self.list.remove(old)

    @precondition(lambda self: self.list)
    @rule(data=st.data(), begins=st.booleans())
    def move(self, data, begins):
        say = data.draw(st.sampled_from(self.list))
        state = State.SPEAKING if begins and not say.started else data.draw(st.sampled_from(sorted(MOVES[say.state])))
        if state not in MOVES:
            self.list.remove(say)
        elif not say.started and say.mode is not Mode.URGENT:
            self.list.remove(say), self.list.insert(self.after_urgent(), say)
        self.queue.move(say, state)

    @rule(now=TIMES)
    def find_held_past(self, now):
        due = [say for say in self.list if say.held_until is not None and say.held_until <= now]
        assert self.queue.in_order(self.queue.held_past(now)) == due

    @precondition(lambda self: self.list)
    @rule(data=st.data())
    def reword(self, data):
        self.queue.reworded(say := data.draw(st.sampled_from(self.list)), "Other words.")
        assert (say.text, say.being_reworded) == ("Other words.", False)

    @invariant()
    def both_give_the_same_answers(self):
        queue = self.queue
        for chosen in (
            lambda _: True,
            lambda say: say.agent == "a",
            *(lambda say, n=n: not say[n] for n in range(2, len(Traits._fields))),
        ):
            expected = [say for say in self.list if chosen(Traits.of(say))]
            assert ([*queue.where(chosen)], queue.first(chosen)) == (expected, next(iter(expected), None))
        assert (len(queue), queue.in_order(self.made)) == (len(self.list), self.list)
        assert all(queue.get(say.seq) is (say if say in self.list else None) for say in self.made)
        assert queue.waiting_since(2) == [say for say in self.list if say.waited_before_s <= 2 and not say.announcement]


TestQueueBesideList = QueueBesideList.TestCase
TestQueueBesideList.settings = settings(max_examples=40, stateful_step_count=30, deadline=None)


def on_the_floor(change, *arguments):
    def act(talk):
        with talk.changing() as floor:
            getattr(floor, change)(*(each() if callable(each) else each for each in arguments))

    return act


OPERATIONS = {mode.value: on_the_floor("submit", partial(Say, 9999, "bob", "more", mode)) for mode in Mode} | {
    "a frame": lambda talk: talk.pull(time.monotonic()),
    "has it says": lambda talk: talk.floor.has_says,
    "cancel": on_the_floor("cancel", 7),
    "a turn is read": on_the_floor("turn_read", "bob"),
    "an agent leaves": on_the_floor("agent_left", "bob"),
    "the person goes": lambda talk: talk.set_audience(False, False),
}


@pytest.mark.parametrize("held", [False, True], ids=["speaking", "held"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_thousand_waiting_says_take_no_more_work_than_ten(operation, held):
    def work(waiting):
        scene = Scene()
        says = [Say(seq, "ada", "one two three") for seq in range(2, waiting + 2)]
        scene.do(lambda: [on_the_floor("submit", say, held)(scene.talk) for say in says])
        scene.say("mine", agent="bob")
        scene.wait(0.1)
        with closing(scene.clock):
            return scene.do(lambda: steps(lambda: OPERATIONS[operation](scene.talk)))

    assert 0 < work(1000) < work(10) + SLACK_STEPS
