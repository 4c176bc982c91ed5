"""What the tools that put something on the page do."""

import secrets

from ..calls import events as ev
from ..calls.call import Agent
from ..calls.decisions import id_of
from ..calls.inbox import Json
from ..line.line import Line
from ..line.switchboard import Switchboard
from ..line.wording import reading_of
from ..refusal import Refusal
from . import page_arguments as arguments
from .listening import unread_turns
from .sessions import Caller, open_session
from .tools import require_room_in_queue

MAX_OPEN_DECISIONS = 10


class Showing:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard

    async def status(self, given: arguments.Status, caller: Caller) -> Json:
        line, agent = await open_session(self._board, given.session)
        faq = tuple((entry.q, entry.a) for entry in given.faq)
        line.log.append(ev.BoardSet(agent.id, given.doing, tuple(given.open), tuple(given.done), faq, given.emoji))
        await line.log.written()
        return {"ok": True}

    async def activity(self, given: arguments.Activity, caller: Caller) -> Json:
        line, agent = await open_session(self._board, given.session)
        line.log.append(ev.ActivityPosted(agent.id, given.text))
        await line.log.written()
        return {"ok": True}

    async def show(self, given: arguments.Show, caller: Caller) -> Json:
        line, agent = await open_session(self._board, given.session)
        image = None
        if given.image:
            image = secrets.token_hex(16)
            await line.log.put_picture(image, given.image)
            # The call may have ended meanwhile.
            line, agent = await open_session(self._board, given.session)
        if given.kind:
            line.log.append(ev.CardShown(agent.id, given.kind, given.title, given.text, image))
        if given.panel:
            line.log.append(ev.PanelAsked(given.panel))
        await line.log.written()
        return {"ok": True}

    async def decide(self, given: arguments.Decide, caller: Caller) -> Json:
        line, agent = await open_session(self._board, given.session)
        result = _withdraw(line, agent, given.withdraw) if given.withdraw else self._ask(line, agent, given)
        await line.log.written()
        return {"ok": True} | result | await unread_turns(line.log, agent, caller)

    def _ask(self, line: Line, agent: Agent, given: arguments.Decide) -> Json:
        call = line.call
        if sum(decision.asked.agent == agent.id for decision in call.decisions.open) >= MAX_OPEN_DECISIONS:
            raise Refusal(429, f"You have {MAX_OPEN_DECISIONS} open decisions, the limit. Withdraw one, or wait.")
        require_room_in_queue(call, self._board.limits.max_says)
        number, options = call.decisions.count + 1, tuple(given.options)
        text, heard_at = reading_of(call.lang, number, given.question, options, given.recommended)
        asked = ev.DecisionAsked(agent.id, number, given.question, options, given.recommended, heard_at)
        decision = id_of(line.log.append(asked))
        seq = line.says.submit(ev.SayQueued(agent.id, text, decision=decision)).seq
        return {"id": decision, "number": number, "seq": seq, "held": seq in agent.held_says}


def _withdraw(line: Line, agent: Agent, name: str) -> Json:
    decision = line.call.decisions.by_id.get(name)
    if decision is None or decision.asked.agent != agent.id:
        own = ", ".join(each.id for each in line.call.decisions.open if each.asked.agent == agent.id)
        raise Refusal(422, f"withdraw: you have no decision with this id. Your open ones: {own or 'none'}.")
    if decision.state == "open":
        line.withdraw(decision)
    return {"id": decision.id, "number": decision.asked.number, "state": decision.state}
