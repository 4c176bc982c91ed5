"""A call's state: a fold over its log, with no tasks and no audio."""

from collections import deque
from dataclasses import dataclass, field

from ...pipeline.language.entries import merged
from ...pipeline.turn import Halt
from . import events as ev
from .decisions import Decisions
from .latency import Latency
from .recap import Recap
from .steering import Steering

FEED_LINES = 15
CARDS_KEPT = 20
MISSED_KEPT = 200
DEPARTED_KEPT = 8
TOLD_KEPT = 1000
HOUR_S = 3600


@dataclass(frozen=True)
class Kept:
    """A turn that waits for the next agent to join."""

    turn: ev.Turn
    left_by: str = ""
    """The label of the agent that it was for."""


@dataclass
class Agent:
    id: str
    label: str
    joined_seq: int
    reads_from: int
    cursor: int
    session_hash: str = ""
    model: str = ""
    seat: int = 0
    guest_by: str | None = None
    vocabulary: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    greets_on_return: bool = False
    turn_seq: int = 0
    """The last event that would hand its withdrawn says back: any turn, or a tap on a decision of its own."""
    unread_turns: dict[int, ev.Turn | None] = field(default_factory=dict[int, ev.Turn | None])
    """Those of them that are addressed to it. None is for one that no other agent could take over."""
    last_order: int = 0
    """The last of those that the voicebot has not answered, read or not."""
    called_seq: int = 0
    """The last event that asks for an answer of it, and is not the person's words."""
    told: deque[int] = field(default_factory=lambda: deque(maxlen=TOLD_KEPT))
    halt: Halt | None = None
    """It was told to stop, and none of its tools may run."""
    last_halt: int = 0
    resting: bool = False
    inherited: dict[int, str] = field(default_factory=dict[int, str])
    """The turns that were kept for it, each with the label of the agent that left it unread, if one did."""
    notes: tuple[int, ...] = ()
    """Turns of earlier visits that no agent got. They come with its `join`."""
    asked_at: float | None = None
    """When the turn came that it has not answered."""
    ended_seq: int | None = None
    say_ids: dict[str, int] = field(default_factory=dict[str, int])
    held_says: set[int] = field(default_factory=set[int])
    expired_while_away: list[str] = field(default_factory=list[str])
    board: ev.BoardSet | None = None
    board_at: float = 0.0
    doing_since: float = 0.0
    feed: deque[tuple[float, str]] = field(default_factory=lambda: deque(maxlen=FEED_LINES))
    status_requested_at: float = 0.0
    woken_at: float = 0.0
    """By another agent."""
    only_mentioned: bool = False
    """It was woken then by being spoken of, not spoken to."""
    hops: int = 0
    """How many agents woke each other in a row to reach it, since the person last took part."""

    @property
    def has_unread_order(self) -> bool:
        return self.last_order in self.unread_turns


@dataclass
class PendingSay:
    queued: ev.SayQueued
    queued_at: float
    moved: ev.SayMoved | None = None
    """None until it begins."""


@dataclass(frozen=True)
class Card:
    seq: int
    at: float
    label: str
    shown: ev.CardShown


@dataclass
class Call:
    room: str
    seq: int = 0
    changed_at: float = 0.0
    created_at: float = 0.0
    lang: str = ""
    vocabulary: tuple[str, ...] = ()
    home: bool = False
    verbatim: bool = True
    opened: bool = False
    opened_at: float = 0.0
    warned_of_end: bool = False
    joined: bool = False
    """By any agent, ever."""
    present: bool = False
    away_since: float = 0.0
    ended: ev.EndDetail | None = None
    """Never set for the home call, which only begins another visit."""
    visit_seq: int = 0
    turn_seq: int = 0
    tapped_seq: int = 0
    last_said: tuple[tuple[int, ...], ev.Turn] | None = None
    """The turn that can be taken back, with the places of all its parts."""
    scratched: deque[int] = field(default_factory=lambda: deque(maxlen=TOLD_KEPT))
    attended: ev.Attended = field(default_factory=lambda: ev.Attended(False, False))
    corrections: dict[int, ev.Correction] = field(default_factory=dict[int, ev.Correction])
    """The latest of each turn."""
    unclaimed_from: int = 0
    """Turns after this wait for the next agent to join."""
    unclaimed: dict[int, Kept] = field(default_factory=dict[int, Kept])
    """Those of them that nobody has read or answered."""
    notes: tuple[int, ...] = ()
    """What was still unclaimed when earlier visits ended."""
    in_focus: str | None = None
    """The agent last addressed or heard."""
    agents: dict[str, Agent] = field(default_factory=dict[str, Agent])
    ended_agents: dict[str, Agent] = field(default_factory=dict[str, Agent])
    """Those that were in the call when it ended. They may have events left to read."""
    departed: deque[Agent] = field(default_factory=lambda: deque(maxlen=DEPARTED_KEPT))
    """Those that left this visit. The person may still read their boards, or speak to them by mistake."""
    sessions: dict[str, Agent] = field(default_factory=dict[str, Agent])
    """Both kinds, by the hash of their session."""
    says: dict[int, PendingSay] = field(default_factory=dict[int, PendingSay])
    """Those that have not ended, oldest first."""
    cards: deque[Card] = field(default_factory=lambda: deque(maxlen=CARDS_KEPT))
    panel: tuple[int, ev.Panel] | None = None
    decisions: Decisions = field(default_factory=Decisions)
    permission: int | None = None
    """The request that is open."""
    recap: Recap = field(default_factory=Recap)
    latency: Latency = field(default_factory=Latency)
    steering: Steering = field(default_factory=Steering)
    stage: tuple[int, str] | None = None
    """Where in the log it was mounted, and its file."""
    missed: deque[ev.Entry] = field(default_factory=lambda: deque(maxlen=MISSED_KEPT))
    """Announcements that were not heard out. A hang-up leaves only those that it cut short."""

    rests: dict[int, int] = field(default_factory=dict[int, int])
    """By hour, the last place in the log at which nothing was under way. There it can be cut."""

    def apply(self, entry: ev.Entry) -> None:
        self.seq = entry.seq
        self._take(entry)
        self.changed_at = entry.at
        if not (self.opened or self.says or isinstance(entry.event, ev.Created | ev.Forgot)):
            self.rests[int(entry.at // HOUR_S)] = entry.seq

    def rest_before(self, moment: float) -> int:
        return max((seq for hour, seq in self.rests.items() if (hour + 1) * HOUR_S <= moment), default=0)

    def _take(self, entry: ev.Entry) -> None:
        match entry.event:
            case ev.Created(lang, vocabulary, home, verbatim):
                self.verbatim = verbatim
                self.created_at, self.lang, self.vocabulary, self.home = entry.at, lang, vocabulary, home
            case ev.LanguageChanged(lang):
                self.lang = lang
            case ev.VocabularyChanged(added, removed):
                self.vocabulary = merged(self.vocabulary, added, removed)
            case ev.PersonCame():
                if not self.opened:
                    self.opened_at, self.warned_of_end = entry.at, False
                self.opened = self.present = True
                for agent in self.agents.values():
                    agent.greets_on_return, agent.expired_while_away = False, []
            case ev.PersonWent():
                self.present, self.away_since = False, entry.at
                self.decisions.person_went()
            case ev.Ended() as ended:
                self._end(ended)
            case ev.Forgot(through):
                self._forget(through)
            case ev.AgentJoined() as joined:
                self._join(joined)
            case ev.AgentLeft(agent):
                self._leave(self.agents.pop(agent))
            case ev.Delivered(agent, through):
                if reader := self.agents.get(agent) or self.ended_agents.get(agent):
                    reader.cursor = max(reader.cursor, through)
                    reader.unread_turns = {seq: turn for seq, turn in reader.unread_turns.items() if seq > through}
            case ev.Told(agent, turns):
                if reader := self.agents.get(agent) or self.ended_agents.get(agent):
                    reader.told.extend(turns)
                    reader.unread_turns = {seq: turn for seq, turn in reader.unread_turns.items() if seq not in turns}
            case ev.Scratched(turns):
                self._scratch(turns)
            case ev.Attended() as attended:
                self.attended = attended
            case ev.Rested(agent, resting):
                self.agents[agent].resting = resting
            case ev.Resumed(agent):
                if resumed := self.agents.get(agent) or self.ended_agents.get(agent):
                    resumed.halt = None
            case ev.Turn() as turn:
                self._turn(entry, turn)
            case ev.SayQueued(agent, id=say_id, decision=decision) as queued:
                self.says[entry.seq] = PendingSay(queued, entry.at)
                self.recap.queued(entry.seq, queued, self.present)
                if say_id is not None:
                    self.agents[agent].say_ids[say_id] = entry.seq
                if queued.held:
                    self.agents[agent].held_says.add(entry.seq)
                if decision:
                    self.decisions.by_id[decision].reading = entry.seq
            case ev.SayMoved() as moved:
                self._say_moved(entry, moved)
            case ev.Withdrawn(agent, unspoken, "expired") if not self.present:
                self.agents[agent].expired_while_away += unspoken
            case ev.Withdrawn() | ev.Backchannelled() | ev.Reworded() | ev.Restarted() | ev.Lost():
                pass
            case ev.Overheard(speaker, addressed=addressed, wakes=wakes):
                for woken in (self.agents[agent] for agent in wakes):
                    woken.woken_at, woken.hops = entry.at, max(woken.hops, self.agents[speaker].hops + 1)
                    woken.only_mentioned = woken.id not in (addressed or {})
                    woken.called_seq = woken.called_seq if woken.only_mentioned else entry.seq
            case ev.BoardSet(agent) as board:
                owner = self.agents[agent]
                owner.doing_since = owner.doing_since if owner.board and owner.board.doing else entry.at
                owner.board, owner.board_at = board, entry.at
            case ev.ActivityPosted(agent, text):
                self.agents[agent].feed.append((entry.at, text))
            case ev.StatusRequested(agent):
                self.agents[agent].status_requested_at, self.agents[agent].called_seq = entry.at, entry.seq
            case ev.CardShown(agent) as shown:
                self.cards.append(Card(entry.seq, entry.at, self.agents[agent].label, shown))
            case ev.PanelAsked(panel):
                self.panel = entry.seq, panel
            case ev.DecisionAsked(agent) as asked:
                self.decisions.ask(entry.seq, asked, self.agents[agent].label)
            case ev.DecisionWithdrawn(decision):
                self.decisions.by_id[decision].state = "withdrawn"
            case ev.Tapped(answer):
                self.tapped_seq = entry.seq
                self.decisions.settle(answer, "tap")
                self._ask(self.agents[answer.agent], entry, None)
            case ev.PermissionAsked():
                self.permission = entry.seq
            case ev.PermissionClosed():
                self.permission = None
                self.decisions.uncovered()
            case ev.PassedOn(agent, turn=turn):
                self._ask(self.agents[agent], entry, turn)
            case ev.StageMounted(path):
                self.stage = (entry.seq, path) if path else None
            case event:
                self.steering.apply(entry.seq, event)
                if event == ev.ConversationMoved("ended", "reset") and not self.agents:
                    self.unclaimed_from, self.unclaimed = entry.seq, {}

    def _turn(self, entry: ev.Entry, turn: ev.Turn) -> None:
        for agent in self.agents.values():
            agent.hops, agent.turn_seq = 0, entry.seq
            if turn.continues:
                agent.unread_turns.pop(self.turn_seq, None)
            if agent.id in turn.addressees:
                its_alone = len(turn.addressees) == 1 and not (turn.answer or turn.voicebot_answer)
                agent.unread_turns[entry.seq] = turn if its_alone else None
                agent.asked_at = None if turn.voicebot_answer else entry.at
                if not turn.voicebot_answer:
                    # What follows a stop does not take it back, but is read afterwards. "Stop… the server" does.
                    earlier = "first" if agent.halt and not turn.continues else None
                    agent.last_order, agent.halt = entry.seq, turn.halt if agent.id in turn.halted else earlier
                    agent.last_halt = entry.seq if agent.halt else 0 if turn.continues else agent.last_halt
        if turn.continues:
            self.unclaimed.pop(self.turn_seq, None)
        if not (self.agents or self.steering.active):
            self.unclaimed[entry.seq] = Kept(turn)
        if turn.correction:
            self.corrections[turn.correction.turn] = turn.correction
        if not (turn.correction or turn.takes_back):
            earlier = self.last_said[0] if turn.continues and self.last_said else ()
            self.last_said = (*earlier, entry.seq), turn
        self.turn_seq = entry.seq
        self.in_focus = turn.to if turn.to in self.agents else self.in_focus
        self.decisions.turn(turn, entry.at)
        self.recap.turn()
        self.latency.turn(entry, turn)

    def _scratch(self, turns: tuple[int, ...]) -> None:
        self.scratched.extend(turns)
        self.last_said, self.unclaimed = None, {seq: kept for seq, kept in self.unclaimed.items() if seq not in turns}
        self.decisions.reopen_last()
        for agent in self.agents.values():
            agent.told.extend(turns)
            agent.unread_turns = {seq: turn for seq, turn in agent.unread_turns.items() if seq not in turns}
            if agent.last_order in turns:
                agent.last_order, agent.asked_at = max(agent.unread_turns, default=0), None

    def _ask(self, agent: Agent, entry: ev.Entry, turn: ev.Turn | None) -> None:
        self.in_focus, agent.turn_seq, agent.asked_at = agent.id, entry.seq, entry.at
        agent.unread_turns[entry.seq] = turn
        agent.last_order, agent.halt = entry.seq, agent.halt and "first"

    def _say_moved(self, entry: ev.Entry, moved: ev.SayMoved) -> None:
        say = self.says[moved.say]
        if moved.state == "speaking" and (speaker := self.agents.get(say.queued.agent)):
            self.in_focus = speaker.id
            if say.queued.asked_for and not say.moved:
                speaker.asked_at = None
                self.latency.say_began(say.queued, say.queued_at, entry, moved.synthesis_ms or 0)
        elif moved.state == "speaking" and say.queued.kind == "reply" and not say.moved:
            self.latency.say_began(say.queued, say.queued_at, entry, moved.synthesis_ms or 0)
        if say.queued.kind == "announcement" and moved.state in ("dropped", "interrupted"):
            self.missed.append(ev.Entry(moved.say, say.queued_at, say.queued))
        self.warned_of_end |= say.queued.kind == "warning" and moved.state == "spoken"
        say.moved = moved
        if moved.ends:
            del self.says[moved.say]
        self.decisions.say_moved(entry, say.queued, moved)
        self.recap.moved(moved)

    def holder_of(self, label: str) -> Agent | None:
        return next((agent for agent in self.agents.values() if agent.label.casefold() == label.casefold()), None)

    def _join(self, joined: ev.AgentJoined) -> None:
        agent, self.joined = self.agents.get(joined.agent), True
        if agent:
            del self.sessions[agent.session_hash]
            agent.say_ids, agent.halt, agent.resting = {}, None, False
        else:
            start = self.seq if self.agents else self.unclaimed_from
            agent = self.agents[joined.agent] = Agent(joined.agent, joined.label, self.seq, start, start)
            agent.turn_seq = self.turn_seq
            agent.unread_turns = {seq: kept.turn for seq, kept in self.unclaimed.items()}
            agent.told.extend(self.scratched)
            if self.turn_seq > max(self.unclaimed, default=start) and self.turn_seq not in self.scratched:
                agent.unread_turns[self.turn_seq] = None
            agent.last_order = max(self.unclaimed, default=0)
            agent.inherited = {seq: kept.left_by for seq, kept in self.unclaimed.items()}
            agent.notes, self.notes, self.unclaimed = self.notes, (), {}
        agent.label, agent.session_hash = joined.label, joined.session_hash
        agent.greets_on_return, agent.model, agent.seat = joined.greets_on_return, joined.model, joined.seat
        agent.guest_by, agent.vocabulary, agent.names = joined.guest_by, joined.vocabulary, joined.names
        self.sessions[agent.session_hash] = agent
        self.in_focus = self.in_focus or agent.id

    def _leave(self, agent: Agent) -> None:
        del self.sessions[agent.session_hash]
        self.unclaimed_from = agent.cursor
        if not self.agents:
            self.unclaimed = {
                seq: Kept(turn, agent.inherited.get(seq, agent.label))
                for seq, turn in agent.unread_turns.items()
                if turn
            }
        self.departed.append(agent)
        self.decisions.agent_left(agent.id)
        if self.in_focus == agent.id:
            self.in_focus = next(iter(self.agents), None)

    def _forget(self, through: int) -> None:
        self.rests = {hour: seq for hour, seq in self.rests.items() if seq > through}
        self.missed = deque((entry for entry in self.missed if entry.seq > through), MISSED_KEPT)
        self.notes = tuple(seq for seq in self.notes if seq > through)
        for agent in [agent for agent in self.ended_agents.values() if (agent.ended_seq or 0) <= through]:
            del self.ended_agents[agent.id], self.sessions[agent.session_hash]

    def _end(self, ended: ev.Ended) -> None:
        for agent in self.agents.values():
            agent.ended_seq = self.seq
            self.decisions.agent_left(agent.id)
        self.ended_agents |= self.agents
        self.corrections, self.recap, self.last_said, self.attended = {}, Recap(), None, ev.Attended(False, False)
        self.scratched.clear()
        self.agents, self.in_focus, self.opened, self.present = {}, None, False, False
        if self.home:
            self.visit_seq = self.unclaimed_from = self.seq
            self.unclaimed, self.notes = {}, ended.unread
            self.panel, self.decisions, self.latency = None, Decisions(), Latency()
            self.cards.clear()
            self.departed.clear()
            if ended.detail == "hung_up":
                self.missed = deque((entry for entry in self.missed if entry.seq in ended.cut_off), MISSED_KEPT)
        else:
            self.ended = ended.detail
