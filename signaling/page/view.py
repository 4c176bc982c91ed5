"""A call as its page sees it: the state of the moment, and the events that make up the transcript."""

import time
from itertools import takewhile

from ..calls import events as ev
from ..calls.call import Agent, Call, Card
from ..calls.decisions import Decision
from ..calls.inbox import Json, board_fields
from ..line.line import Line, Live
from ..line.switchboard import Switchboard
from ..sessions import Session
from .stage_files import stage_url

# An agent is between two calls of `next` for about this long when it does nothing else.
BETWEEN_NEXTS_S = 5.0
# A result counts as read only once it has been written, which must not show as a moment of being busy.
ON_ITS_WAY_S = 0.1


def state(switchboard: Switchboard, line: Line, for_owner: bool) -> Json:
    call, live, now = line.call, line.live, time.time()
    agents, stages_ms = call.agents.values(), call.latency.stages_ms
    departed = _departed(call)
    posters = [*departed, *agents]
    return {
        "ready": switchboard.ready,
        "home": call.home,
        "visit": call.visit_seq,
        "recording": switchboard.limits.record,
        "lang": call.lang,
        "langs": switchboard.langs,
        "vocabulary": {
            "terms": (*call.vocabulary, *switchboard.vocabulary.added) if for_owner else call.vocabulary,
            "fixed": switchboard.vocabulary.fixed if for_owner else (),
            "lasting": for_owner,
        },
        "upgrade": switchboard.upgrade and vars(switchboard.upgrade),
        "voicebot": switchboard.voicebot.name,
        "agent_link": switchboard.access.link(call.room, "operator"),
        "connection": live.connection,
        "hearing": live.hearing,
        "failed_hearings": live.failed_hearings,
        "speaking": speaking(live),
        "agents": [
            _agent(call, agent, line.log.sessions[agent.id], now, switchboard.voicebot.holding_s) for agent in agents
        ],
        "departed": [{"id": agent.id, "label": agent.label, "seat": agent.seat} for agent in departed],
        "boards": {agent.id: board_fields(agent.board) | {"at": agent.board_at} for agent in posters if agent.board},
        "feeds": {a.id: [{"text": text, "at": at} for at, text in a.feed] for a in posters if a.feed},
        "cards": [_card(call.room, card) for card in call.cards],
        "decisions": [_decision(decision) for decision in call.decisions.by_id.values()],
        "pinned": call.decisions.pinned and call.decisions.pinned.id,
        "permission": _permission(live),
        "panel": call.panel and {"seq": call.panel[0], "name": call.panel[1]},
        "attention": vars(live.attention),
        "preferred": live.preferred.model_dump(exclude={"voiceprints"}),
        "knows_voice": live.knows_voice,
        "asides": [{"id": each.id, "at": each.at, "text": each.aside.text} for each in live.asides],
        "faint": live.faint,
        "behind": live.behind,
        "ring": live.ring and vars(live.ring),
        "paused": call.steering.state == "paused",
        "conversing": live.conversing,
        "replying": live.replying,
        "small_model": live.small_model,
        "stage": call.stage
        and {"url": stage_url(switchboard.access, call), "saves": live.stage.saves, "refused": live.stage.refused},
        "latency": stages_ms and {"total_ms": sum(stages_ms.values()), "stages_ms": stages_ms},
    }


def speaking(live: Live) -> Json | None:
    say = live.speaking
    return say and {"seq": say.seq, "agent": say.agent, "spoken_chars": say.spoken_chars}


def _departed(call: Call) -> list[Agent]:
    """Those whose board or feed is still there to read. The end of a created call sends all of them away."""
    gone = {agent.id: agent for agent in (*call.departed, *(call.ended_agents.values() if call.ended else ()))}
    return [agent for agent in gone.values() if (agent.board or agent.feed) and agent.id not in call.agents]


def _agent(call: Call, agent: Agent, session: Session, now: float, holding_s: float) -> Json:
    listening = session.waiting_next is not None or now - session.listened_at < ON_ITS_WAY_S
    if standing := session.standing(call, agent, now):
        doing, listening = standing, standing == "listening" or not agent.has_unread_order
    elif agent.unread_turns and not listening:
        doing = "busy"
    # One that has gone back to listening may still answer, but more likely saw no need to.
    elif agent.asked_at is not None and (not listening or now - agent.asked_at < holding_s):
        doing = "thinking"
    else:
        doing = "listening" if listening or now - session.listened_at < BETWEEN_NEXTS_S else "busy"
    waiting = 0 if listening else len(agent.unread_turns)
    return {"id": agent.id, "label": agent.label, "seat": agent.seat, "state": doing, "waiting": waiting}


def _card(room: str, card: Card) -> Json:
    shown = card.shown
    return {
        "seq": card.seq,
        "at": card.at,
        "agent": shown.agent,
        "label": card.label,
        "kind": shown.kind,
        "title": shown.title,
        "text": shown.text,
        "image": shown.image and f"/r/{room}/images/{shown.image}",
    }


def _decision(decision: Decision) -> Json:
    asked = decision.asked
    return {
        "id": decision.id,
        "number": asked.number,
        "agent": asked.agent,
        "label": decision.label,
        "question": asked.question,
        "options": asked.options,
        "recommend": asked.recommend,
        "state": decision.state,
        "choice": decision.answer and decision.answer.choice,
        "by": decision.by,
    }


def _permission(live: Live) -> Json | None:
    if not (shown := live.permission):
        return None
    request = shown.request
    return {
        "id": shown.seq,
        "label": request.agent.label,
        "tool": request.tool,
        "folder": request.folder,
        "fields": request.fields,
        "expires_at": shown.expires_at,
        "by_voice": shown.consent.may_hear_allow,
        "heard": shown.consent.heard,
        "behind": live.permissions_behind,
    }


def pending_through(call: Call, through: int) -> list[Json]:
    """The says that have not finished, for a reader that starts after they were queued."""
    earlier = takewhile(lambda seq: seq <= through, call.says)
    entries = (ev.Entry(seq, call.says[seq].queued_at, call.says[seq].queued) for seq in earlier)
    return [shown for entry in entries if (shown := event(entry))]


def missed_before(call: Call) -> list[Json]:
    """Announcements of an earlier visit that were not heard out, or that still play for a listener."""
    dropped = [
        (entry, ev.Entry(entry.seq, entry.at, ev.SayMoved(entry.seq, "dropped", 0, None)))
        for entry in call.missed
        if entry.seq < call.visit_seq
    ]
    missed = [shown for entries in dropped for entry in entries if (shown := event(entry))]
    return missed + pending_through(call, call.visit_seq)


def event(entry: ev.Entry) -> Json | None:
    match entry.event:
        case ev.Turn(correction=ev.Correction(turn, _, meant, learned), answer=reopened):
            shown = {"type": "corrected", "turn": turn, "text": meant, "learned": learned, "reopened": bool(reopened)}
        case ev.Turn(takes_back=str()) | ev.SayQueued(kind="sample"):
            return None
        case ev.Scratched(turns):
            shown = {"type": "scratched", "turn": turns[-1]}
        case ev.Turn(text, continues=continues, by=by, addressed_to=labels, answer=answer):
            shown = {"type": "turn", "text": text, "continues": continues, "by": by, "addressed_to": labels}
            if entry.event.incomplete:
                shown |= {"incomplete": True}
            if answer and answer.verdict != "other":
                shown |= {"decided": {"number": answer.number, "choice": answer.choice, "option": answer.option}}
        case ev.AgentJoined(agent, label, seat=seat):
            shown = {"type": "joined", "agent": agent, "label": label, "seat": seat}
        case ev.AgentLeft(agent):
            shown = {"type": "left", "agent": agent}
        case ev.SayQueued(agent, text, kind=kind):
            shown = {"type": "say", "seq": entry.seq, "agent": agent, "text": text, "kind": kind}
        case ev.Reworded(seq, text):
            shown = {"type": "reworded", "seq": seq, "text": text}
        case ev.SayMoved(seq, moved_to, spoken_chars, reworded_chars=reworded_chars):
            spoken_chars = spoken_chars if reworded_chars is None else reworded_chars
            shown = {"type": "say_moved", "seq": seq, "state": moved_to, "spoken_chars": spoken_chars}
        case ev.Tapped(answer, question, options):
            shown = {"type": "tapped", "number": answer.number, "question": question, "options": options}
            shown |= {"choice": answer.choice}
        case ev.PermissionAsked(agent, tool):
            shown = {"type": "permission_asked", "agent": agent, "tool": tool}
        case ev.PermissionClosed(_, outcome, by, text):
            shown = {"type": "permission_closed", "outcome": outcome, "by": by, "text": text}
        case ev.ConversationMoved("ended", "reset"):
            shown = {"type": "reset"}
        case ev.Ended(unread=unread):
            shown = {"type": "ended", "unread": unread}
        case ev.Forgot(through):
            shown = {"type": "forgot", "through": through}
        case _:
            return None
    return {"seq": entry.seq, **shown, "at": entry.at}
