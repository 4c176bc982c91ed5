"""Reads a stretch of the log as one agent sees it: the first thing worth waking it for, and what came along."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import events as ev
from .call import Agent

Json = dict[str, Any]

END_MESSAGES: dict[ev.EndDetail, str] = {
    "hung_up": "The person hung up.",
    "abandoned": "The person left and did not come back.",
    "unopened": "The link expired before anyone opened it.",
}


@dataclass(frozen=True)
class Reading:
    event: Json | None
    cursor: int
    extras: Json


def read(entries: Sequence[ev.Entry], agent: Agent, after: int, now: float) -> Reading:
    """`entries` are all those after `after`. Turns in a row are one event; any other event stands alone."""
    entries = [entry for entry in entries if agent.ended_seq is None or entry.seq <= agent.ended_seq]
    taken: list[ev.Entry] = []
    turns: list[tuple[ev.Entry, ev.Turn]] = []
    event: Json | None = None
    for entry in entries:
        if isinstance(entry.event, ev.Turn):
            if event:
                break
            turns.append((entry, entry.event))
        elif entry.seq > agent.joined_seq and (news := _waking(entry.event, agent)):
            if event or turns:
                break
            event = news
        taken.append(entry)
    if turns:
        event = _user(turns, entries, agent, now)
    return Reading(event, taken[-1].seq if taken else after, _extras(taken, agent))


def _waking(event: ev.Event, agent: Agent) -> Json | None:
    match event:
        case ev.Withdrawn(agent.id, unspoken, reason, new=new) if reason != "turn":
            return {"type": "revise", "unspoken": list(unspoken), "reason": reason} | ({"new": new} if new else {})
        case ev.PersonWent():
            return {"type": "human_left"}
        case ev.PersonCame(greeted_by, expired):
            unspoken = (expired or {}).get(agent.id, [])
            return {"type": "human_rejoined", "greeted": agent.id in greeted_by, "unspoken": unspoken}
        case ev.LanguageChanged():
            return {"type": "context"}
        case ev.Ended(detail):
            return {"type": "ended", "detail": detail, "message": END_MESSAGES[detail]}
        case _:
            return None


def _user(turns: Sequence[tuple[ev.Entry, ev.Turn]], entries: Sequence[ev.Entry], agent: Agent, now: float) -> Json:
    withdrawn: dict[int | None, list[str]] = {}
    for entry in entries:
        if isinstance(entry.event, ev.Withdrawn) and entry.event.agent == agent.id:
            withdrawn.setdefault(entry.event.turn, []).extend(entry.event.unspoken)

    piled: list[Json] = []
    for entry, turn in turns:
        replaced: list[str] = piled.pop()["unspoken"] if turn.continues and piled else []
        piled.append(
            {
                "type": "user",
                "text": turn.text,
                "by": turn.by,
                "continues": turn.continues,
                "addressed_to": [],
                "addressed_to_you": turn.to == agent.id or entry.seq < agent.joined_seq,
                "unspoken": replaced + withdrawn.get(entry.seq, []),
            }
            | ({"timing_ms": turn.timing_ms} if turn.timing_ms else {})
        )
    *missed, newest = piled
    if not missed:
        return newest
    addressed = any(turn["addressed_to_you"] for turn in piled)
    return newest | {
        "missed": missed,
        "away_s": round(now - turns[0][0].at, 1),
        "addressed_to_you": addressed,
    }


def _extras(entries: Sequence[ev.Entry], agent: Agent) -> Json:
    receipts: dict[int, Json] = {}
    backchannels: list[str] = []
    for entry in entries:
        match entry.event:
            case ev.SayMoved(seq, state, spoken_chars, agent.id, synthesis_ms):
                receipt = receipts.setdefault(seq, {})
                receipt |= {"seq": seq, "state": state, "spoken_chars": spoken_chars}
                if synthesis_ms is not None:
                    receipt["synthesis_ms"] = synthesis_ms
            case ev.Backchannelled(text) if entry.seq > agent.joined_seq:
                backchannels.append(text)
            case _:
                pass
    return {name: news for name, news in (("say_status", [*receipts.values()]), ("backchannels", backchannels)) if news}
