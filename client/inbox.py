"""What `next` has told, and the program has not taken yet. No I/O."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Any, Literal

State = Literal["queued", "speaking", "paused", "spoken", "interrupted", "replaced", "dropped", "failed"]


@dataclass(frozen=True)
class Decision:
    """The answer to a `decide`. Only the verdicts `yes` and `option` are consent."""

    id: str
    verdict: Literal["yes", "no", "option", "other"]
    option: str | None


@dataclass(frozen=True)
class Turn:
    """What the person said, typed or tapped."""

    text: str
    by: Literal["voice", "typed", "tap"]
    addressed_to: tuple[str, ...]
    addressed_to_you: bool
    continues: bool
    """It is the whole of the last spoken turn that you got, and replaces it."""
    unspoken: tuple[str, ...]
    """Texts of yours that it withdrew."""
    decision: Decision | None
    voicebot_answer: str | None
    newer_turns: int = 0
    """So many are known to wait behind it. Read them before you act."""
    incomplete: bool = False
    """Some of what they said could not be recognised."""
    corrects: tuple[str, str] | None = None
    """An earlier turn as it was heard, and as the person has corrected it."""
    takes_back: str | None = None
    """An earlier turn that the person has withdrawn."""
    stop: Literal["only", "first"] | None = None
    """It tells you to stop the work that you have reported, and says only that, or that first."""


@dataclass(frozen=True)
class Event:
    """Any result of `next` that is not a turn, such as `status_request`."""

    type: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Receipt:
    text: str
    state: State = "queued"
    spoken_chars: int = 0

    @property
    def heard(self) -> str:
        return self.text[: self.spoken_chars]

    @property
    def final(self) -> bool:
        return self.state not in ("queued", "speaking", "paused")


class Inbox:
    def __init__(self) -> None:
        self.unread: deque[Turn | Event] = deque()
        self.turns_taken = 0
        """Of those that are addressed to this agent."""
        self._turns_on_server = 0

    def add(self, result: dict[str, Any]) -> None:
        match result["type"]:
            case "user" | "decision":
                for fields in (*result.get("missed", ()), result):
                    self._add_turn(_turn(fields))
                self._turns_on_server = result.get("newer_turns", 0)
            case "timeout" | "superseded":
                pass
            case kind:
                self.unread.append(Event(kind, result))

    def _add_turn(self, turn: Turn) -> None:
        if turn.continues and self.unread and isinstance(part := self.unread[-1], Turn) and part.by != "tap":
            self.unread.pop()
            turn = replace(turn, continues=part.continues, unspoken=part.unspoken + turn.unspoken)
        self.unread.append(turn)

    def take(self) -> Turn | Event:
        item = self.unread.popleft()
        if isinstance(item, Event):
            return item
        self.turns_taken += item.addressed_to_you
        return replace(item, newer_turns=self._turns_on_server + sum(isinstance(each, Turn) for each in self.unread))

    def withdraws(self, text: str, turns_known: int) -> bool:
        """Whether a turn has come that the text was written without. If that is unread, it takes the text along."""
        for place, item in reversed([*enumerate(self.unread)]):
            if isinstance(item, Turn) and item.addressed_to_you:
                self.unread[place] = replace(item, unspoken=(*item.unspoken, text))
                return True
        return self.turns_taken > turns_known


def _turn(fields: dict[str, Any]) -> Turn:
    decision = Decision(fields["id"], fields["verdict"], fields["option"]) if fields["type"] == "decision" else None
    return Turn(
        fields["text"],
        fields["by"],
        tuple(fields.get("addressed_to", ())),
        decision is not None or fields["addressed_to_you"],
        fields.get("continues", False) and not fields.get("start_unread"),
        tuple(fields["unspoken"]),
        decision,
        fields.get("voicebot_answer"),
        incomplete=fields.get("incomplete", False),
        corrects=(corrects["heard"], corrects["meant"]) if (corrects := fields.get("corrects")) else None,
        takes_back=fields.get("takes_back"),
        stop=fields.get("stop"),
    )
