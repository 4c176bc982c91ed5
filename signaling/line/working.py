"""Follows the agents whose clients report their work, and tells the person what becomes of their words meanwhile."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass

from ...pipeline.language import LANGUAGES
from ...pipeline.speaking.opening import opening_of
from ..calls import events as ev
from ..calls.call import Agent
from ..refusal import Refusal
from ..sessions import Standing, Work
from ..storage.log import CallLog
from .bridging import Bridging
from .deeds import feed_line
from .ringing import Ringing
from .says import Says

# If the agent has got it by then, only that is said.
NOTICE_AFTER_S = 0.7
# The same line is in the feed again only after so long.
SAME_LINE_S = 30.0
CARD_CHARS = 20_000


@dataclass
class Working:
    _log: CallLog
    _says: Says
    _bridging: Bridging
    _ringing: Ringing
    _tasks: asyncio.TaskGroup

    def _standing(self, agent: Agent) -> Standing | None:
        return self._log.sessions[agent.id].standing(self._log.call, agent, time.time())

    def at_work(self) -> list[str]:
        """Those that a "stop" would stop."""
        agents = self._log.call.agents.values()
        return [agent.id for agent in agents if self._is_working(agent) or agent.halt]

    def _is_working(self, agent: Agent) -> bool:
        return self._standing(agent) == "working" or self._work(agent).asks

    def _work(self, agent: Agent) -> Work:
        return self._log.sessions[agent.id].work or Work("", "")

    def turn(self, turn: ev.Turn) -> None:
        """It is in the log."""
        call = self._log.call
        for agent in (call.agents[name] for name in turn.addressees if name in call.agents):
            work = self._work(agent)
            work.owes_words = True
            if self._standing(agent) == "stopped":
                self._notify(agent, "stopped", "kept_for_later")
            elif agent.id in turn.halted and not self._is_working(agent):
                self._notify(agent, "halted")
            elif agent.id in turn.halted or (work.state == "working" and (work.in_tool or work.asks)):
                self._tasks.create_task(self._notify_if_waiting(agent, work, agent.last_order, turn))

    async def _notify_if_waiting(self, agent: Agent, work: Work, seq: int, turn: ev.Turn) -> None:
        await asyncio.sleep(NOTICE_AFTER_S)
        if agent.id not in self._log.call.agents or agent.last_order != seq or not self._is_working(agent):
            return
        if agent.id in turn.halted:
            is_running = (work.in_tool or work.subagents) and not work.asks
            self._notify(agent, "halting_after_command" if is_running else "halting")
        elif work.asks:
            if self._log.call.permission and self._bridging.voicebot.bridging:
                self._notify(agent, "request_first")
        elif work.in_tool and (work.listens or agent.has_unread_order) and self._bridging.voicebot.bridging:
            self._notify(agent, "after_command")

    def has_got_turn(self, agent: Agent) -> None:
        if self._bridging.voicebot.bridging:
            self._notify(agent, "has_it")

    def began_tool(self, agent: Agent, tool: str, given: Mapping[str, object]) -> None:
        text = feed_line(tool, given, self._log.call.lang)
        at, last = agent.feed[-1] if agent.feed else (0.0, "")
        if text != last or time.time() - at > SAME_LINE_S:
            self._log.append(ev.ActivityPosted(agent.id, text))

    def rest(self, agent: Agent, text: str, failed: bool) -> None:
        """It has ended its turn, with this text for its chat."""
        work = self._work(agent)
        was_working, in_tool, owed_words = work.state == "working", work.in_tool and not work.asks, work.owes_words
        self._log.set_resting(agent, work, True)
        work.in_tool = work.asks = work.owes_words = False
        self._log.wake()
        if not was_working:
            return
        self._bridging.silences.answered()
        if agent.halt:
            # It may tell what had happened by then.
            self.present_text(agent, text)
            if not work.subagents:
                self._notify(agent, "halted_in_command" if in_tool else "halted")
            return
        if failed:
            self._notify(agent, "failed")
        elif owed_words:
            self.present_text(agent, text)
        if not (agent.has_unread_order or work.subagents):
            self._ringing.ring("blocked" if failed else "done", agent.label)

    def subagent_stopped(self, agent: Agent) -> None:
        if not self._is_working(agent):
            self._notify(agent, "halted")

    def present_text(self, agent: Agent, text: str, title: str = "") -> None:
        """What was written without knowing of a turn is only shown."""
        opening, rest = opening_of(text, self._log.call.lang)
        try:
            if opening and not (agent.halt or self._log.sessions[agent.id].misses_a_turn(agent)):
                self._says.admit(ev.SayQueued(agent.id, opening))
                text = text if title else rest
        except Refusal:
            pass  # The queue is full, and the card has all of it.
        text = text.strip()
        for start in range(0, len(text), CARD_CHARS):
            self._log.append(ev.CardShown(agent.id, "text", title, text[start : start + CARD_CHARS]))

    def _notify(self, agent: Agent, *lines: str) -> None:
        if language := LANGUAGES.get(self._log.call.lang):
            self._bridging.silences.answered()
            self._bridging.say(" ".join(getattr(language.work, line).format(label=agent.label) for line in lines))
