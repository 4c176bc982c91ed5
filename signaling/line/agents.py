"""The agents on a line: their coming and going, and their decisions."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from ...pipeline.driver import Driver
from ...pipeline.engines.protocols import ModelError
from ...pipeline.engines.speech import Engines
from ...pipeline.language import LANGUAGES
from ...pipeline.language.answers import choices, reading_of
from ...pipeline.language.names import is_reserved
from ..calls import events as ev
from ..calls.call import Agent
from ..calls.decisions import Decision, id_of
from ..refusal import Refusal
from ..sessions import Session
from ..storage.log import CallLog
from .bridging import Bridging
from .conversing import Conversing
from .limits import Limits
from .requests import Newcomer
from .says import Says

MAX_OPEN_DECISIONS = 10
STATUS_REQUEST_EVERY_S = 8.0


@dataclass
class Agents:
    _log: CallLog
    _driver: Driver
    _engines: Engines
    _says: Says
    _bridging: Bridging
    _conversing: Conversing
    _limits: Limits
    _tasks: asyncio.TaskGroup

    def join(self, new: Newcomer) -> Agent:
        call = self._log.call
        name, label = self._place_for(new)
        taken, known = {other.seat for other in call.agents.values()}, call.agents.get(name)
        seat = known.seat if known else next(seat for seat in count() if seat not in taken)
        if known and not new.resume:
            # It may be another agent of the same name, which must not get consent to what it never asked.
            for decision in [each for each in call.decisions.open if each.asked.agent == name]:
                self.withdraw(decision)
        greets_later = new.greet and not call.present
        joined = ev.AgentJoined(name, label, new.session_hash, greets_later, new.model, seat, new.guest_by)
        self._log.append(replace(joined, vocabulary=new.vocabulary, names=new.names))
        agent = call.agents[name]
        self._log.sessions[name] = Session(in_use=False, listened_at=time.time())
        self.changed()
        self._tasks.create_task(self._warm_voice(seat))
        if new.greet:
            self._bridging.silences.needs_no_announcing(name)
            if call.present:
                self.greet(name)
        elif not known:
            self._bridging.silences.joined_silently(name, time.time())
        return agent

    def _place_for(self, new: Newcomer) -> tuple[str, str]:
        """Its id and its label."""
        call, wanted = self._log.call, "Agent" if is_reserved(new.label) else new.label
        holder = call.holder_of(wanted)
        # One that waited for the person at the same time is another agent, and no earlier try of this one.
        if holder and (new.resume or not (self._log.sessions[holder.id].in_use or holder.joined_seq > new.asked_at)):
            return holder.id, wanted
        if len(call.agents) >= self._limits.max_agents:
            raise Refusal(429, f"The call has {len(call.agents)} agents, the limit. One must leave first.")
        label, number = wanted, 1
        while call.holder_of(label) or label.casefold() == self._bridging.voicebot.name.casefold():
            number += 1
            label = f"{wanted} {number}"
        return secrets.token_hex(4), label

    async def _warm_voice(self, seat: int) -> None:
        # If it cannot be had, its first say fails and reports that.
        with suppress(ModelError):
            await self._engines.voice(self._log.call.lang, seat)

    def greet(self, agent: str) -> None:
        language, label = LANGUAGES.get(self._log.call.lang), self._log.call.agents[agent].label
        hello = language.lines.greeting.format(label=label) if language else f"{label}."
        self._says.submit_once(ev.SayQueued(agent, hello, kind="greeting"))

    def left(self, agent: Agent) -> None:
        """Its says must have ended."""
        self._log.append(ev.AgentLeft(agent.id))
        self._log.sessions.pop(agent.id, None)
        self.changed()
        for turn in filter(None, agent.unread_turns.values()):
            if heir := self._log.call.in_focus:
                self._log.append(ev.PassedOn(heir, agent.label, turn))
            else:
                self._conversing.turn(replace(turn, continues=False))

    def changed(self) -> None:
        # What the voicebot was about to say of who is here no longer holds.
        self._says.cancel("bridging")
        self._conversing.follow()

    def request_status(self, name: str) -> None:
        agent = self._log.call.agents.get(name)
        if agent and time.time() - agent.status_requested_at >= STATUS_REQUEST_EVERY_S:
            self._log.append(ev.StatusRequested(name))

    def ask(self, agent: Agent, question: str, options: Sequence[str], recommend: int | None) -> Decision:
        call = self._log.call
        if sum(decision.asked.agent == agent.id for decision in call.decisions.open) >= MAX_OPEN_DECISIONS:
            raise Refusal(429, f"You have {MAX_OPEN_DECISIONS} open decisions, the limit. Withdraw one, or wait.")
        self._says.require_room()
        number = call.decisions.count + 1
        text, heard_at = reading_of(number, question, options, recommend, call.lang)
        name = id_of(self._log.append(ev.DecisionAsked(agent.id, number, question, (*options,), recommend, heard_at)))
        self._says.submit(ev.SayQueued(agent.id, text, decision=name))
        return call.decisions.by_id[name]

    def withdraw(self, decision: Decision) -> None:
        self._log.append(ev.DecisionWithdrawn(decision.id))
        with self._driver.changing() as floor:
            floor.cancel(decision.reading)

    def tap(self, name: str, choice: int) -> None:
        decision = self._log.call.decisions.by_id.get(name)
        if decision and decision.answer and decision.answer.choice == choice:
            return  # A double tap.
        if decision is None or decision.state != "open":
            raise Refusal(409, "That decision is no longer open.")
        asked = decision.asked
        buttons = choices(asked.options, self._log.call.lang)
        if choice >= len(buttons):
            raise Refusal(422, "That decision has no such option.")
        self._log.append(ev.Tapped(decision.answered_with(choice), asked.question, asked.options, buttons[choice]))
        with self._driver.changing() as floor:
            floor.cancel(decision.reading)
            floor.tapped(asked.agent)
