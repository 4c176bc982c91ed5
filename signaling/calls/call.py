"""A call's state: a fold over its log, with no tasks and no audio."""

from dataclasses import dataclass, field

from . import events as ev

PENDING_STATES = ("queued", "speaking", "paused")


@dataclass
class Agent:
    id: str
    label: str
    joined_seq: int
    reads_from: int
    cursor: int
    session_hash: str = ""
    has_listened: bool = False
    greets_on_return: bool = False
    addressed_seq: int = 0
    """The last turn that was addressed to it."""
    ended_seq: int | None = None
    active_at: float = 0.0
    """When it last called a tool. This alone is not in the log."""
    say_ids: dict[str, int] = field(default_factory=dict[str, int])
    expired_while_away: list[str] = field(default_factory=list[str])

    @property
    def has_unread_turn(self) -> bool:
        return self.addressed_seq > self.cursor


@dataclass
class PendingSay:
    queued: ev.SayQueued
    state: str = "queued"
    spoken_chars: int = 0


@dataclass
class Call:
    room: str
    seq: int = 0
    created_at: float = 0.0
    lang: str = ""
    vocabulary: tuple[str, ...] = ()
    home: bool = False
    opened: bool = False
    present: bool = False
    away_since: float = 0.0
    ended: ev.EndDetail | None = None
    """Never set for the home call, which only begins another visit."""
    visit_seq: int = 0
    turn_seq: int = 0
    unclaimed_from: int = 0
    """Turns after this wait for the next agent to join."""
    in_focus: str | None = None
    """The agent last addressed or heard."""
    agents: dict[str, Agent] = field(default_factory=dict[str, Agent])
    ended_agents: dict[str, Agent] = field(default_factory=dict[str, Agent])
    """Those that were in the call when it ended. They may have events left to read."""
    sessions: dict[str, Agent] = field(default_factory=dict[str, Agent])
    """Both kinds, by the hash of their session."""
    says: dict[int, PendingSay] = field(default_factory=dict[int, PendingSay])

    def apply(self, entry: ev.Entry) -> None:
        self.seq = entry.seq
        match entry.event:
            case ev.Created(lang, vocabulary, home):
                self.created_at, self.lang, self.vocabulary, self.home = entry.at, lang, vocabulary, home
            case ev.LanguageChanged(lang):
                self.lang = lang
            case ev.PersonCame():
                self.opened = self.present = True
                for agent in self.agents.values():
                    agent.greets_on_return, agent.expired_while_away = False, []
            case ev.PersonWent():
                self.present, self.away_since = False, entry.at
            case ev.Ended(detail):
                self._end(detail)
            case ev.AgentJoined() as joined:
                self._join(joined)
            case ev.AgentLeft(agent):
                self._leave(self.agents.pop(agent))
            case ev.Delivered(agent, through):
                if reader := self.agents.get(agent) or self.ended_agents.get(agent):
                    reader.cursor, reader.has_listened = max(reader.cursor, through), True
            case ev.Turn(to=to):
                self.turn_seq = entry.seq
                if to in self.agents:
                    self.agents[to].addressed_seq = entry.seq
            case ev.SayQueued(agent, id=say_id) as queued:
                self.says[entry.seq] = PendingSay(queued)
                if say_id is not None:
                    self.agents[agent].say_ids[say_id] = entry.seq
            case ev.SayMoved(seq, state, spoken_chars):
                say = self.says[seq] if state in PENDING_STATES else self.says.pop(seq)
                say.state, say.spoken_chars = state, spoken_chars
                if state == "speaking" and say.queued.agent in self.agents:
                    self.in_focus = say.queued.agent
            case ev.Withdrawn(agent, unspoken, "expired") if not self.present:
                self.agents[agent].expired_while_away += unspoken
            case ev.Withdrawn() | ev.Backchannelled():
                pass

    def holder_of(self, label: str) -> Agent | None:
        return next((agent for agent in self.agents.values() if agent.label.casefold() == label.casefold()), None)

    def _join(self, joined: ev.AgentJoined) -> None:
        agent = self.agents.get(joined.agent)
        if agent:
            del self.sessions[agent.session_hash]
            agent.has_listened, agent.say_ids = False, {}
        else:
            start = self.seq if self.agents else self.unclaimed_from
            agent = self.agents[joined.agent] = Agent(joined.agent, joined.label, self.seq, start, start)
            agent.addressed_seq = self.turn_seq
        agent.label, agent.session_hash = joined.label, joined.session_hash
        agent.greets_on_return = joined.greets_on_return
        self.sessions[agent.session_hash] = agent
        self.in_focus = self.in_focus or agent.id

    def _leave(self, agent: Agent) -> None:
        del self.sessions[agent.session_hash]
        self.unclaimed_from = agent.cursor
        if self.in_focus == agent.id:
            self.in_focus = next(iter(self.agents), None)

    def _end(self, detail: ev.EndDetail) -> None:
        for agent in self.agents.values():
            agent.ended_seq = self.seq
        self.ended_agents |= self.agents
        self.agents, self.in_focus, self.opened, self.present = {}, None, False, False
        if self.home:
            self.visit_seq = self.unclaimed_from = self.seq
        else:
            self.ended = detail
