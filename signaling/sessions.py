"""What only this process knows of an agent's session. None of it is in the log."""

import time
from dataclasses import dataclass, field
from typing import Literal

from .calls.call import Agent, Call

Standing = Literal["working", "listening", "waiting", "resting", "stopped"]

# What wakes a client is a process of its own, which takes a moment to start.
WAKER_STARTS_S = 15.0


@dataclass
class Work:
    """An agent as its client's hooks report it."""

    client: str
    """The client's own id of its session. No other one's hooks act for this agent."""
    token: str
    """The session itself, for a model that has to be reminded of it."""
    listens: bool = False
    """A program takes its turns from `next` all the while, so no hook has to."""
    state: Literal["working", "resting", "stopped"] = "working"
    changed_at: float = field(default_factory=lambda: time.time())
    in_tool: bool = False
    subagents: set[str] = field(default_factory=set[str])
    """Those at work. They may go on while the agent itself rests."""
    asks: bool = False
    """Its client waits for a permission or an answer."""
    informed: dict[str, int] = field(default_factory=dict[str, int])
    """By subagent, and "" for the agent itself: its model's last request knew of the turns up to here."""
    owes_words: bool = False
    """It has worked or been spoken to since its last say."""
    waker: object | None = None
    woken_for: tuple[int, int] = (0, 0)
    """An event, and how often it has woken the agent."""
    being_woken: bool = False
    reminded_of: int = 0


@dataclass
class Session:
    in_use: bool = True
    """Until it is, the result of its `join` may have been lost, and a retry takes over."""
    active_at: float = field(default_factory=lambda: time.time())
    """When it last called a tool."""
    told_through: int = 0
    """Another tool's result has brought it the turns up to this one, which `next` has yet to deliver."""
    waiting_next: object | None = None
    listened_at: float = 0.0
    listened_at_when_held: float | None = None
    """What `listened_at` was when its client was last kept from stopping."""
    nothing_for_it: range = range(0)
    """Cursors from which the log is known to hold nothing for it, up to the last of them."""
    work: Work | None = None

    def hook(self, client: str, token: str, call: Call, agent: Agent) -> Work:
        """Its work from now on is that of this client's session."""
        if self.work is None or self.work.client != client:
            state = "resting" if agent.resting else "working"
            self.work = Work(client, token, state=state, informed={"": 0 if agent.has_unread_order else call.seq})
        return self.work

    def standing(self, call: Call, agent: Agent, now: float) -> Standing | None:
        """None if its client does not report on it."""
        if (work := self.work) is None:
            return None
        unwakeable = not (work.waker or work.listens) and now - work.changed_at > WAKER_STARTS_S
        if work.state == "stopped" or (work.state == "resting" and unwakeable):
            return "stopped"
        if work.state == "resting" and not work.subagents:
            return "waiting" if any(each.asked.agent == agent.id for each in call.decisions.open) else "resting"
        if work.asks:
            return "waiting"
        return "listening" if self.waiting_next and not (work.listens or work.in_tool or work.subagents) else "working"

    def misses_a_turn(self, agent: Agent) -> bool:
        """What it writes now is written without knowing of one."""
        return next(reversed(agent.unread_turns), 0) > self.told_through
