"""Everything that can happen in a call.

These are the stored format: a class's name is the row's `kind` and its fields are the row's JSON. Add
fields only with a default, and rename nothing without a migration in storage/database.py.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from ...pipeline.say import ASKED_FOR, MOVES, Kind
from ...pipeline.turn import Halt

EndDetail = Literal["hung_up", "abandoned", "unopened", "time_limit"]
CardKind = Literal["text", "code", "link", "image"]
Panel = Literal["cards", "board", "log", "decisions", "none"]
PermissionOutcome = Literal["allowed", "denied", "expired", "withdrawn"]

# In place of an agent's id.
VOICEBOT = "voicebot"


@dataclass(frozen=True)
class Created:
    lang: str
    vocabulary: tuple[str, ...] = ()
    home: bool = False
    verbatim: bool = True


@dataclass(frozen=True)
class LanguageChanged:
    lang: str


@dataclass(frozen=True)
class VocabularyChanged:
    """The call's own. That of the home call is the one that lasts, which is in no log."""

    added: tuple[str, ...]
    removed: tuple[str, ...] = ()


@dataclass(frozen=True)
class PersonCame:
    greeted_by: tuple[str, ...] = ()
    expired: dict[str, list[str]] | None = None
    """By agent, the texts that expired while the person was away."""


@dataclass(frozen=True)
class PersonWent:
    pass


@dataclass(frozen=True)
class Restarted:
    pass


@dataclass(frozen=True)
class Forgot:
    """Of the home call's events up to this one, only its settings are left."""

    through: int


@dataclass(frozen=True)
class Lost:
    """Stands for an event that is damaged in the database, or for a stretch of them that ends here."""

    cause: str


LOST_END = Lost("the end of a call or visit")


@dataclass(frozen=True)
class Ended:
    detail: EndDetail
    unread: tuple[int, ...] = ()
    """Turns that were kept for an agent that never came, in this visit or an earlier one."""
    cut_off: tuple[int, ...] = ()
    """Announcements that the end cut short."""


@dataclass(frozen=True)
class AgentJoined:
    """With the id of an agent in the call, a newcomer takes its place."""

    agent: str
    label: str
    session_hash: str
    greets_on_return: bool = False
    model: str = ""
    seat: int = 0
    """Chooses its voice and its colour."""
    guest_by: str | None = None
    """Marks the invite of one that came without the owner key."""
    vocabulary: tuple[str, ...] = ()
    """A guest's, which counts for this call only."""
    names: tuple[str, ...] = ()
    """From its repository."""


@dataclass(frozen=True)
class AgentLeft:
    agent: str


@dataclass(frozen=True)
class Delivered:
    """The agent has the events up to this one."""

    agent: str
    through: int


@dataclass(frozen=True)
class Told:
    """The agent has got these turns in the middle of its work, so `next` leaves them out."""

    agent: str
    turns: tuple[int, ...]


@dataclass(frozen=True)
class Rested:
    """An agent whose client reports on it has ended its turn, or begun one."""

    agent: str
    resting: bool


@dataclass(frozen=True)
class Resumed:
    """An agent that was told to stop may work again."""

    agent: str


@dataclass(frozen=True)
class Answer:
    """To a decision. It is part of an event, not one itself."""

    decision: str
    agent: str
    number: int
    verdict: Literal["yes", "no", "option", "other"]
    choice: int | None
    option: str | None


@dataclass(frozen=True)
class Correction:
    """It is part of an event, not one itself."""

    turn: int
    heard: str
    meant: str
    learned: tuple[str, ...]
    """What was new to the vocabulary."""


@dataclass(frozen=True)
class Turn:
    text: str
    to: str | None
    """The agent that it is addressed to; None while there is none, or if it is for the voicebot alone."""
    continues: bool = False
    by: Literal["voice", "typed"] = "voice"
    timing_ms: dict[str, int] | None = None
    named: tuple[str, ...] = ()
    """The agents that it addresses by name."""
    addressed_to: tuple[str, ...] = ()
    """Their labels, and the voicebot's name."""
    answer: Answer | None = None
    voicebot_answer: str | None = None
    incomplete: bool = False
    """Some of its speech could not be recognised."""
    worker_wait_ms: int = 0
    """A part of its recognition."""
    full_window: bool = False
    correction: Correction | None = None
    halt: Halt | None = None
    halted: tuple[str, ...] = ()
    """The agents that were working when it told them to stop."""
    takes_back: str | None = None
    """It only tells those who had read this turn that it no longer holds."""

    @property
    def addressees(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.to, *self.named) if self.to else ()))


@dataclass(frozen=True)
class Scratched:
    """The person has taken a turn back, with all that it continued. Whoever has not read it never does."""

    turns: tuple[int, ...]


@dataclass(frozen=True)
class Attended:
    """It is stored, so that no restart opens a microphone that was told not to listen."""

    deaf: bool
    names_only: bool


@dataclass(frozen=True)
class Backchannelled:
    text: str


@dataclass(frozen=True)
class SayQueued:
    """Its own number in the log is the say's `seq`."""

    agent: str
    text: str
    mode: str = "append"
    kind: Kind = "say"
    id: str | None = None
    decision: str | None = None
    """The one that it reads aloud."""
    held: bool = False
    """It was written without knowing of a turn, and is never played."""
    place: int | None = None
    """The say whose place in the queue it took."""

    @property
    def asked_for(self) -> bool:
        return self.kind in ASKED_FOR


@dataclass(frozen=True)
class SayMoved:
    say: int
    state: str
    spoken_chars: int
    agent: str | None
    """Who gets the receipt: nobody for a greeting or a repeat, which no agent asked for, or at a phrase's end."""
    synthesis_ms: int | None = None
    reworded_chars: int | None = None
    """How far its other wording was played, if it has one."""
    worker_wait_ms: int = 0
    """A part of `synthesis_ms`."""

    @property
    def ends(self) -> bool:
        return self.state not in MOVES


@dataclass(frozen=True)
class Reworded:
    say: int
    text: str


@dataclass(frozen=True)
class Withdrawn:
    agent: str
    unspoken: tuple[str, ...]
    reason: Literal["turn", "revised", "user_stop", "expired"]
    turn: int | None = None
    new: str | None = None


@dataclass(frozen=True)
class Overheard:
    """What was played of a say, for the agents that did not write it."""

    agent: str
    label: str
    model: str
    text: str
    addressed: dict[str, str] | None = None
    """Labels, by agent."""
    wakes: tuple[str, ...] = ()
    again: bool = False
    """It is in the log already, and comes again only to wake an agent that could not be woken then."""


@dataclass(frozen=True)
class PassedOn:
    """A turn whose agent left without reading it."""

    agent: str
    left: str
    """The label of the one that left."""
    turn: Turn


@dataclass(frozen=True)
class BoardSet:
    agent: str
    doing: str = ""
    open: tuple[str, ...] = ()
    done: tuple[str, ...] = ()
    faq: tuple[tuple[str, str], ...] = ()
    emoji: str = ""


@dataclass(frozen=True)
class ActivityPosted:
    agent: str
    text: str


@dataclass(frozen=True)
class StatusRequested:
    agent: str


@dataclass(frozen=True)
class CardShown:
    agent: str
    kind: CardKind
    title: str
    text: str
    image: str | None = None
    """Its name in the store, which cannot be guessed."""


@dataclass(frozen=True)
class PanelAsked:
    panel: Panel


@dataclass(frozen=True)
class DecisionAsked:
    agent: str
    number: int
    question: str
    options: tuple[str, ...]
    recommend: int | None
    heard_at_chars: int
    """So much of its reading must have been played before speech can answer it."""


@dataclass(frozen=True)
class DecisionWithdrawn:
    decision: str


@dataclass(frozen=True)
class Tapped:
    answer: Answer
    question: str
    options: tuple[str, ...]
    text: str
    """What the button said."""


@dataclass(frozen=True)
class PermissionAsked:
    """Its own number in the log is the request's id. The tool's input may hold secrets, and is not kept."""

    agent: str
    tool: str
    folder: str


@dataclass(frozen=True)
class PermissionClosed:
    request: int
    outcome: PermissionOutcome
    by: Literal["tap", "voice", "typed"] | None = None
    text: str = ""
    """The word that was spoken or typed."""


@dataclass(frozen=True)
class Steered:
    client: str = ""
    """The stdio client to which the steering events are pushed from here on."""


@dataclass(frozen=True)
class ConversationMoved:
    to: Literal["started", "paused", "resumed", "ended"]
    reason: str = ""


@dataclass(frozen=True)
class VoicebotTook:
    """It took up the conversation, or gave it up."""

    active: bool
    cleared: bool = False


@dataclass(frozen=True)
class Briefed:
    blocks: dict[str, str]


@dataclass(frozen=True)
class Remembered:
    """A line of the voicebot's conversation. A scripted one is told to the steering agent, but not to the model."""

    role: Literal["user", "assistant", "system"]
    text: str
    continues: bool = False
    origin: Literal["said", "injected", "script"] = "said"
    source: str = ""


@dataclass(frozen=True)
class Troubled:
    part: Literal["conversation", "browser.audio", "html"]
    message: str


@dataclass(frozen=True)
class StageMounted:
    path: str | None


@dataclass(frozen=True)
class StageSent:
    kind: Literal["message", "click"]
    payload: JsonValue


SteeringEvent = Steered | ConversationMoved | VoicebotTook | Briefed | Remembered | Troubled | StageSent

Event = (
    Created
    | LanguageChanged
    | VocabularyChanged
    | PersonCame
    | PersonWent
    | Restarted
    | Forgot
    | Lost
    | Ended
    | AgentJoined
    | AgentLeft
    | Delivered
    | Told
    | Rested
    | Resumed
    | Turn
    | Scratched
    | Attended
    | Backchannelled
    | SayQueued
    | SayMoved
    | Withdrawn
    | Overheard
    | PassedOn
    | BoardSet
    | ActivityPosted
    | StatusRequested
    | CardShown
    | PanelAsked
    | DecisionAsked
    | DecisionWithdrawn
    | Tapped
    | PermissionAsked
    | PermissionClosed
    | Reworded
    | StageMounted
    | SteeringEvent
)


@dataclass(frozen=True)
class Entry:
    seq: int
    at: float
    """Seconds since the epoch."""
    event: Event
