"""A call's decisions, and which of them the next turn may answer. Part of the fold."""

from dataclasses import dataclass, field, replace
from typing import Literal

from . import events as ev

CLOSED_KEPT = 20
# After an unclear answer, so many more turns may still name an option.
TURNS_TO_CLARIFY = 3


@dataclass(eq=False)
class Decision:
    id: str
    asked: ev.DecisionAsked
    label: str
    state: Literal["open", "answered", "withdrawn"] = "open"
    answer: ev.Answer | None = None
    by: Literal["tap", "voice", "typed"] | None = None
    reading: int = 0
    """The say that reads it aloud."""
    heard: bool = False
    """Its question has been read out."""
    read_at: int = 0
    """Where in the log its reading last began."""
    talked_past: bool = False
    """Another question was asked after it, or another agent spoke, and a bare "yes" belongs to that."""
    talked_on: bool = False
    """Something was said after it, which an "okay" may only acknowledge."""

    def answered_with(self, choice: int | None) -> ev.Answer:
        options = self.asked.options
        verdict = "other" if choice is None else "option" if options else ("yes", "no")[choice]
        option = options[choice] if options and choice is not None else None
        return ev.Answer(self.id, self.asked.agent, self.asked.number, verdict, choice, option)


@dataclass(frozen=True)
class Unclear:
    """A decision that got an unclear answer, which a clear one may follow."""

    decision: Decision
    turns_left: int
    takes_yes: bool
    """Nothing has come between that a bare yes or no could belong to."""
    asked_back: bool
    """That answer was a question, so what its agent says next is about the decision."""
    at: float
    """When either last spoke."""


@dataclass
class Decisions:
    by_id: dict[str, Decision] = field(default_factory=dict[str, Decision])
    count: int = 0
    read_aloud: list[Decision] = field(default_factory=list[Decision])
    """Since the last turn."""
    before_last_turn: list[Decision] = field(default_factory=list[Decision])
    """What `read_aloud` was then, for a turn that continues it."""
    closed_by_last_turn: Decision | None = None
    asked_over: bool = False
    """The last question since the last turn was no decision, and a bare "yes" belongs to that."""
    unclear: Unclear | None = None
    unclear_before_last_turn: Unclear | None = None

    @property
    def open(self) -> list[Decision]:
        return [decision for decision in self.by_id.values() if decision.state == "open"]

    @property
    def pinned(self) -> Decision | None:
        """The one that the page shows: the last to be read aloud, or else the next."""
        return max(self.open, key=lambda decision: decision.read_at, default=None)

    def ask(self, seq: int, asked: ev.DecisionAsked, label: str) -> Decision:
        self.count = asked.number
        for old in [decision for decision in self.by_id.values() if decision.state != "open"][:-CLOSED_KEPT]:
            del self.by_id[old.id]
        decision = self.by_id[id_of(seq)] = Decision(id_of(seq), asked, label)
        return decision

    def say_moved(self, entry: ev.Entry, say: ev.SayQueued, moved: ev.SayMoved) -> None:
        decision = self.by_id.get(say.decision or "")
        if moved.state == "speaking" and say.kind != "repeat":
            if decision:
                decision.read_at, self.asked_over = entry.seq, False
            elif "?" in say.text:
                self.asked_over = True
            for earlier in self.read_aloud:
                earlier.talked_on = earlier is not decision
                asks = decision or "?" in say.text or say.kind == "permission"
                if asks or say.agent not in (earlier.asked.agent, ev.VOICEBOT):
                    earlier.talked_past = earlier is not decision
            if self.unclear and (decision or "?" in say.text or say.kind == "permission"):
                self.unclear = None
            elif self.unclear and say.kind != "bridging":
                explains = self.unclear.asked_back and say.agent == self.unclear.decision.asked.agent
                self.unclear = replace(self.unclear, takes_yes=explains, asked_back=explains, at=entry.at)
            if decision and decision not in self.read_aloud:
                self.read_aloud.append(decision)
        if decision and moved.spoken_chars >= decision.asked.heard_at_chars:
            decision.heard = True

    def turn(self, turn: ev.Turn, at: float) -> None:
        if not turn.continues:
            self.before_last_turn, self.unclear_before_last_turn = self.read_aloud, self.unclear
        else:
            self.reopen_last()
        if turn.correction and turn.answer and (misheard := self.by_id.get(turn.answer.decision)):
            misheard.state, misheard.answer, misheard.by = "open", None, None
        self.read_aloud, self.asked_over = [], False
        self.closed_by_last_turn = self.settle(turn.answer, turn.by) if turn.answer else None
        self.unclear = self._left_unclear(turn, at)

    def reopen_last(self) -> None:
        """The turn that closed it no longer stands."""
        if (closed := self.closed_by_last_turn) and closed.state == "answered":
            closed.state, closed.answer, closed.by = "open", None, None
        self.closed_by_last_turn = None

    def _left_unclear(self, turn: ev.Turn, at: float) -> Unclear | None:
        asked_back, earlier = turn.text.rstrip().endswith("?"), self.unclear_before_last_turn
        if turn.answer:
            decision = self.by_id.get(turn.answer.decision)
            is_unclear = decision and decision.heard and turn.answer.verdict == "other"
            return (
                Unclear(decision, TURNS_TO_CLARIFY, not asked_back, asked_back, at) if decision and is_unclear else None
            )
        if earlier and earlier.turns_left > 1 and turn.to == earlier.decision.asked.agent:
            return Unclear(earlier.decision, earlier.turns_left - 1, False, False, at)
        return None

    def person_went(self) -> None:
        self.read_aloud, self.unclear = [], None

    def uncovered(self) -> None:
        """A permission request that lay over them has gone. A "yes" that comes too late for it is not for them."""
        self.unclear = self.unclear_before_last_turn = None
        for decision in (*self.read_aloud, *self.before_last_turn):
            decision.talked_past = True

    def settle(self, answer: ev.Answer, by: Literal["tap", "voice", "typed"]) -> Decision | None:
        """An `other` may be about something else, so it leaves the decision open."""
        decision = self.by_id.get(answer.decision)
        if decision is None or answer.verdict == "other":
            return None
        decision.state, decision.answer, decision.by = "answered", answer, by
        return decision

    def agent_left(self, agent: str) -> None:
        for decision in self.open:
            if decision.asked.agent == agent:
                decision.state = "withdrawn"
        if self.closed_by_last_turn and self.closed_by_last_turn.asked.agent == agent:
            self.closed_by_last_turn = None


def id_of(seq: int) -> str:
    return f"d{seq}"
