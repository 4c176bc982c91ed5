"""The voicebot's own conversation: its state, its brief and its history. Part of the fold."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ...pipeline.voicebot.mind import Message
from . import events as ev

# No model is given as many. Half go at a time, so that the start of the history seldom moves.
MAX_MESSAGES = 256


@dataclass
class Steering:
    steered: bool = False
    client: str = ""
    """The stdio client that steered last."""
    client_since: int = 0
    state: Literal["idle", "active", "paused"] = "idle"
    active: bool = False
    """The voicebot holds the conversation, as no agent does."""
    began_after: int = 0
    """Where the current conversation starts in the log, or else where the last one ended."""
    staged_early: bool = False
    """The stage has sent something since the last conversation, which belongs to the next."""
    watched_seq: int = 0
    """The last event that the steering agent is told of."""
    blocks: dict[str, str] = field(default_factory=dict[str, str])
    history: list[Message] = field(default_factory=list[Message])

    def apply(self, seq: int, event: ev.SteeringEvent) -> None:
        if watched(event):
            self.watched_seq = seq
        match event:
            case ev.Steered(client):
                self.steered = True
                if client:
                    self.client, self.client_since = client, seq
            case ev.StageSent() | ev.Troubled("html") if self.state == "idle" and not self.staged_early:
                self.staged_early, self.began_after = True, seq - 1
            case ev.ConversationMoved("started"):
                self.state, self.began_after = "active", self.began_after if self.staged_early else seq - 1
            case ev.ConversationMoved("ended"):
                self.state, self.began_after, self.blocks, self.history = "idle", seq, {}, []
                self.staged_early = False
            case ev.ConversationMoved(to):
                self.state = "paused" if to == "paused" else "active"
            case ev.VoicebotTook(active):
                self.active = active
            case ev.Briefed(blocks):
                self.blocks |= blocks
            case ev.Remembered(role, text, continues, origin) if origin != "script":
                if continues and self.history and self.history[-1].role == role:
                    self.history.pop()
                self.history.append(Message(role, text))
                if len(self.history) > MAX_MESSAGES:
                    del self.history[: MAX_MESSAGES // 2]
            case _:
                pass


def watched(event: ev.Event) -> dict[str, Any] | None:
    """As the steering agent sees it."""
    match event:
        case ev.ConversationMoved(to, reason):
            return {"type": f"conversation.{to}"} | ({"reason": reason} if reason else {})
        case ev.VoicebotTook(True):
            return {"type": "agent.activate"}
        case ev.VoicebotTook(False, cleared):
            return {"type": "agent.deactivate", "cleared": cleared}
        case ev.Remembered(role, text, continues, origin) if origin != "injected":
            return {"type": "transcript.item", "role": role, "text": text} | ({"continues": True} if continues else {})
        case ev.Troubled(part, message):
            return {"type": f"{part}.error", "message": message}
        case ev.StageSent("message", payload):
            return {"type": "html.message", "payload": payload}
        case ev.StageSent("click", dict(target)):
            return {"type": "html.click", **target}
        case _:
            return None
