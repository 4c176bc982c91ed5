"""Reads a stretch of the log as one agent sees it: the first thing worth waking it for, and what came along."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...pipeline.say import MOVES
from . import events as ev
from .call import Agent

Json = dict[str, Any]

END_MESSAGES: dict[ev.EndDetail, str] = {
    "hung_up": "The person hung up.",
    "abandoned": "The person left and did not come back.",
    "unopened": "The link expired before anyone opened it.",
    "time_limit": "The call reached its time limit.",
}
STALE_AFTER_S = 60.0
# What one result carries at most, since building and writing it holds up every call's audio.
MAX_TURNS = 200
MAX_EXTRAS = 1000
_ONLY_IN_NEXT = ("missed", "away_s", "timing_ms", "newer_turns")


@dataclass(frozen=True)
class Reading:
    event: Json | None
    cursor: int
    extras: Json
    more: bool = False
    """It is full, and the rest is for the next one."""
    turns: tuple[int, ...] = ()
    """Where in the log the agent's own turns of it are."""


@dataclass
class _Said:
    """A turn, as its last continuation has it."""

    first: ev.Entry
    turn: ev.Turn
    seqs: list[int]
    for_agent: bool


class Inbox:
    """Takes the entries after `after`, each once and in order, and keeps only what one result needs of them.

    Turns in a row are one event, which ends with the agent's own; any other event stands alone.
    """

    def __init__(self, agent: Agent, after: int, told_through: int = 0, rests: bool = False) -> None:
        """The turns up to `told_through` came with another result. One that `rests` hears of no coming and going."""
        self.seen = after
        self._told_through = told_through
        self._rests = rests
        self._agent = agent
        self._waking: list[tuple[int, _Said | Json]] = []
        """Each with the place in the log at which it begins."""
        self._last: _Said | Json | None = None
        self._extras: list[ev.Entry] = []
        self._posted: set[type] = set()
        self._unspoken: dict[int, list[str]] = {}
        """For each of the turns and taps that are kept."""
        self._replies: dict[int, tuple[_Said, str]] = {}
        self._cut: int | None = None
        """Where the result ends. Later entries can only add to what is known of its event."""
        self._full = self._has_own_turn = self._turn_since_cut = self._over = False
        self._turns_left_out = 0

    @property
    def empty(self) -> bool:
        return not (self._waking or self._extras)

    @property
    def wakes(self) -> bool:
        return bool(self._waking) or self._full

    @property
    def settled(self) -> bool:
        """No later entry can change the reading."""
        if self._over:
            return True
        if self._cut is None or not self._waking:
            return self._full
        first = self._waking[0][1]
        if not isinstance(first, _Said):
            return first["type"] != "decision"
        # Says are handed back with its newest unread turn, and a decision counts all newer turns.
        return self._turn_since_cut and not self._replies and not _answer_for(self._agent, first.turn)

    def take(self, entry: ev.Entry) -> None:
        agent, event = self._agent, entry.event
        if agent.ended_seq is not None and entry.seq > agent.ended_seq:
            self._over = True
            return
        if self._cut is None and (len(self._unspoken) >= MAX_TURNS or len(self._extras) >= MAX_EXTRAS):
            self._cut, self._full = self.seen, True
        match event:
            case ev.Turn() | ev.PassedOn() | ev.Tapped() if entry.seq in agent.told:
                pass
            case ev.PersonCame() | ev.PersonWent() | ev.Restarted() if self._rests:
                pass
            case ev.Turn():
                self._take_turn(entry, event)
            case ev.PassedOn(agent.id, turn=turn):
                self._take_turn(entry, _passed_to(agent, turn))
            case ev.PassedOn(turn=turn) if entry.seq in agent.inherited:
                self._take_turn(entry, _passed_to(agent, turn))
            case ev.Withdrawn(agent.id, texts, "turn", int(turn_seq)) if turn_seq in self._unspoken:
                self._unspoken[turn_seq] += texts
            case ev.SayQueued() | ev.SayMoved():
                self._follow_reply(entry)
            case _ if entry.seq > agent.joined_seq and (news := _news(event, agent)):
                self._add(entry.seq, news)
            case _:
                pass
        if self._cut is None and type(event) not in self._posted and _extras([entry], agent):
            self._extras.append(entry)
            if isinstance(event, ev.BoardSet | ev.ActivityPosted):
                # The first stands for all, since only the newest state is given.
                self._posted.add(type(event))
        self.seen = entry.seq

    def _take_turn(self, entry: ev.Entry, turn: ev.Turn) -> None:
        for_agent = _is_for(self._agent, entry.seq, turn)
        if not (turn.continues and isinstance(said := self._last, _Said)):
            self._add(entry.seq, _Said(entry, turn, [entry.seq], for_agent))
        elif self._cut is None:
            said.turn, said.for_agent = turn, for_agent
            said.seqs.append(entry.seq)
            self._unspoken[entry.seq] = []
        if self._cut is None:
            self._has_own_turn |= for_agent
        else:
            self._turn_since_cut |= for_agent or not self._has_own_turn

    def _add(self, seq: int, item: _Said | Json) -> None:
        in_a_row = isinstance(item, _Said) and isinstance(self._last, _Said)
        if self._cut is None and self._waking and not in_a_row:
            self._cut = self.seen
        if self._cut is None:
            self._waking.append((seq, item))
            self._unspoken[seq] = []
        else:
            self._turns_left_out += isinstance(item, _Said)
        self._last = item

    def _follow_reply(self, entry: ev.Entry) -> None:
        """What the voicebot made of the turns that came before the agent did."""
        match entry.event, self._last:
            case ev.SayQueued(kind="reply", text=text), _Said() as last if last.first.seq in self._unspoken:
                self._replies[entry.seq] = last, text
            case ev.SayMoved(seq, state, chars), _ if seq in self._replies and state not in MOVES:
                asked, text = self._replies.pop(seq)
                if chars and state in ("spoken", "interrupted"):
                    answer = f"{asked.turn.voicebot_answer or ''} {text[:chars]}".strip()
                    asked.turn = replace(asked.turn, voicebot_answer=answer)
            case _:
                pass

    def reading(self, now: float) -> Reading:
        agent, waking = self._agent, self._waking
        turns: list[_Said] = []
        for _, item in waking:
            if not isinstance(item, _Said) or _answer_for(agent, item.turn):
                break
            turns.append(item)
        # What was said to others afterwards is for the next result, so that `text` is the agent's own order.
        in_a_row = len(turns)
        del turns[max((place for place, said in enumerate(turns, 1) if said.for_agent), default=in_a_row) :]
        rest = waking[max(len(turns), 1) :]
        cursor = rest[0][0] - 1 if rest else self.seen if self._cut is None else self._cut

        def shown(said: _Said) -> Json:
            unspoken = [text for seq in said.seqs for text in self._unspoken[seq]]
            repeated = {"repeated": True} if said.for_agent and said.seqs[-1] <= self._told_through else {}
            return _turn(said, agent) | {"unspoken": unspoken} | repeated

        first = waking[0][1] if waking else None
        event = shown(turns[-1]) if turns else shown(first) if isinstance(first, _Said) else first
        if event and len(turns) > 1:
            event |= {"missed": [shown(said) for said in turns[:-1]], "away_s": round(now - turns[0].first.at, 1)}
        if event and len(turns) < in_a_row:
            event["newer_turns"] = in_a_row - len(turns)
        if event and event["type"] == "decision":
            event.setdefault("unspoken", self._unspoken[waking[0][0]])
            event["newer_turns"] = len(rest) + self._turns_left_out
        extras = _extras([entry for entry in self._extras if entry.seq <= cursor], agent)
        own = [seq for said in turns if said.for_agent for seq in said.seqs]
        if event and event["type"] == "decision":
            own = first.seqs if isinstance(first, _Said) else [waking[0][0]]
            event |= {"repeated": True} if own[-1] <= self._told_through else {}
        return Reading(event, cursor, extras, self._full, (*own,))


def own_turns(event: Json | None) -> list[Json]:
    """Those of a reading's event that are for its agent, oldest first, with what was said and no more."""
    turns: list[Json] = [*event.get("missed", ()), event] if event and event["type"] in ("user", "decision") else []
    return [
        {name: value for name, value in turn.items() if name not in _ONLY_IN_NEXT and (name, value) != ("unspoken", [])}
        for turn in turns
        if turn.get("addressed_to_you", True)
    ]


def _news(event: ev.Event, agent: Agent) -> Json | None:
    match event:
        case ev.Withdrawn(agent.id, unspoken, reason, new=new) if reason != "turn":
            return {"type": "revise", "unspoken": list(unspoken), "reason": reason} | ({"new": new} if new else {})
        case ev.Tapped(ev.Answer(agent=agent.id) as answer, text=text):
            return _decision(answer) | {"text": text, "by": "tap"}
        case ev.StatusRequested(agent.id):
            return {"type": "status_request"}
        case ev.Overheard(wakes=wakes) if agent.id in wakes:
            return {"type": "operator"} | _overheard(event, agent)
        case ev.Restarted():
            return {"type": "timeout", "reconnect": True}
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


def _passed_to(agent: Agent, turn: ev.Turn) -> ev.Turn:
    passed = ev.Turn(turn.text, agent.id, by=turn.by, addressed_to=turn.addressed_to)
    return replace(passed, incomplete=turn.incomplete, correction=turn.correction, takes_back=turn.takes_back)


def _is_for(agent: Agent, seq: int, turn: ev.Turn) -> bool:
    """Of the turns from before it came, those that were for whoever comes, or that an agent left unread."""
    was_kept = seq < agent.joined_seq and turn.to is None and not turn.voicebot_answer
    return agent.id in turn.addressees or was_kept or seq in agent.inherited


def _answer_for(agent: Agent, turn: ev.Turn) -> ev.Answer | None:
    return turn.answer if turn.answer and turn.answer.agent == agent.id else None


def _turn(said: _Said, agent: Agent) -> Json:
    turn = said.turn
    answer = _answer_for(agent, turn)
    fields: Json = (_decision(answer) if answer else {"type": "user"}) | {
        "text": turn.text,
        "by": turn.by,
        "continues": turn.continues,
        "addressed_to": list(turn.addressed_to),
        "addressed_to_you": said.for_agent,
    }
    first = said.first.event
    left = first.left if isinstance(first, ev.PassedOn) else agent.inherited.get(said.seqs[-1])
    optional: Json = {"passed_on_from": left, "timing_ms": turn.timing_ms, "voicebot_answer": turn.voicebot_answer}
    optional["corrects"] = turn.correction and {"heard": turn.correction.heard, "meant": turn.correction.meant}
    optional["takes_back"] = turn.takes_back
    optional["incomplete"], optional["stop"] = turn.incomplete, agent.id in turn.halted and turn.halt
    # What it continues was never delivered, so it replaces nothing that the agent has.
    optional["start_unread"] = turn.continues and isinstance(first, ev.Turn) and not first.continues
    return fields | {name: value for name, value in optional.items() if value}


def _decision(answer: ev.Answer) -> Json:
    return {
        "type": "decision",
        "id": answer.decision,
        "number": answer.number,
        "verdict": answer.verdict,
        "option": answer.option,
    }


def _overheard(say: ev.Overheard, agent: Agent) -> Json:
    addressed = say.addressed or {}
    return {
        "speaker": say.label,
        "op": say.agent,
        "model": say.model,
        "text": say.text,
        "addressed_to": [*addressed.values()],
        "addressed_to_you": agent.id in addressed,
        "to_human": not addressed,
    }


def _extras(entries: Sequence[ev.Entry], agent: Agent) -> Json:
    receipts: dict[int, Json] = {}
    lists: dict[str, list[Any]] = {"backchannels": [], "agent_said": [], "operators_said": []}
    posted: Json = {}
    for entry in entries:
        match entry.event:
            case ev.SayMoved(seq, state, spoken_chars, agent.id, synthesis_ms):
                receipt = receipts.setdefault(seq, {})
                receipt |= {"seq": seq, "state": state, "spoken_chars": spoken_chars}
                if synthesis_ms is not None:
                    receipt["synthesis_ms"] = synthesis_ms
            case ev.Overheard(ev.VOICEBOT, text=text):
                lists["agent_said"].append(text)
            case _ if entry.seq < agent.joined_seq:
                pass
            case ev.Lost():
                posted["damaged"] = "Some stored events are damaged and left out. If you miss a turn, ask the person."
            case ev.Backchannelled(text):
                lists["backchannels"].append(text)
            case ev.Overheard(speaker, again=False) as say if speaker != agent.id:
                lists["operators_said"].append(_overheard(say, agent))
            case ev.BoardSet(agent.id):
                posted |= _board_now(agent)
            case ev.ActivityPosted(agent.id):
                posted |= _activity_now(agent)
            case ev.AgentJoined(agent.id):
                posted |= _board_now(agent) | _activity_now(agent)
            case _:
                pass
    lists["say_status"] = [*receipts.values()]
    return {name: news for name, news in lists.items() if news} | posted


def board_fields(board: ev.BoardSet) -> Json:
    faq = [{"q": question, "a": answer} for question, answer in board.faq]
    return {"doing": board.doing, "open": [*board.open], "done": [*board.done], "faq": faq, "emoji": board.emoji}


def _board_now(agent: Agent) -> Json:
    return {"board_now": board_fields(agent.board)} if agent.board else {}


def _activity_now(agent: Agent) -> Json:
    return {"activity_now": [text for _, text in agent.feed]} if agent.feed else {}


def staleness(agent: Agent, now: float) -> Json:
    """The person is looking at a board that says that work is going on, and it has stopped moving."""
    if not (agent.board and agent.board.doing) or agent.ended_seq is not None:
        return {}
    status_age_s = now - agent.board_at
    activity_age_s = now - (agent.feed[-1][0] if agent.feed else agent.doing_since)
    old = [name for name, age_s in (("status", status_age_s), ("activity", activity_age_s)) if age_s > STALE_AFTER_S]
    if not old:
        return {}
    message = (
        f"The person sees news of you that is over {STALE_AFTER_S:.0f} s old. "
        f"Call {' and '.join(f'`{name}`' for name in old)}, or clear `doing` if you are idle."
    )
    error = {"status_age_s": round(status_age_s), "activity_age_s": round(activity_age_s), "message": message}
    return {"stale_error": error} | _board_now(agent) | _activity_now(agent)
