"""What becomes of each step of a working agent: whether its tool may run, what it is told, when it is woken."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from ...access.credentials import session_hash
from ...calls import events as ev
from ...calls.call import Agent
from ...calls.inbox import Json
from ...line.line import Line
from ...sessions import Work
from ...storage.log import CallLog
from ..unread import waiting_turns
from .bodies import Step

# A tool waits this long for the end of a sentence, which may be "Stop".
HEAR_OUT_S = 5.0
# Claude Code cuts a hook's context at 10,000.
MAX_TOLD_CHARS = 6000
SUBAGENT_TURNS = 10
# A model that does not read what it is woken for must not be woken for ever.
MAX_WAKES = 2
# A client that is still ending its turn would take the wake for a part of that turn.
ENDS_TURN_S = 0.3


@dataclass
class Worker:
    log: CallLog
    agent: Agent
    work: Work
    line: Line | None
    """None once the call is over. The last words before a hang-up must still arrive."""

    async def take(self, step: Step) -> Json:
        work, line = self.work, self.line
        work.listens = step.listens
        if step.subagent:
            return await self._of_subagent(step)
        if step.step == "prompt" or (step.step == "tool" and not self.agent.halt):
            self.log.set_resting(self.agent, work, False)
        self.log.wake()
        match step.step:
            case "prompt":
                return await self._prompt(step)
            case "tool":
                return await self._tool(step)
            case "tool_done":
                work.asks = work.in_tool = False
                return {} if work.listens or self.agent.halt else await self._tell(step)
            case "rest" | "failed" if line:
                line.rest(self.agent, step.text, failed=step.step == "failed")
            case "left" if line:
                line.remove(self.agent)
            case _:
                work.state = "stopped" if step.step == "stopped" else "resting"
        return {}

    async def _prompt(self, step: Step) -> Json:
        work = self.work
        woken, work.being_woken = work.being_woken, False
        work.asks = work.in_tool = False
        # No hook tells of those that the user has ended. The others show again with their next tool.
        work.subagents.clear()
        if woken:
            # The client marks what follows a waking hook as not the user's, so their words come from `next`.
            return {}
        work.owes_words = True
        if self.agent.halt:
            self.log.append(ev.Resumed(self.agent.id))
        return {} if work.listens else await self._tell(step) | {"earlier": True}

    async def _hear_out(self, step: Step) -> bool:
        """Whether the client has to ask again, with the patience for that."""
        if step.tool and not self.work.listens and self.line and self.line.live.hearing is not None:
            if not step.waited:
                return True
            await self.line.hear_person_out(HEAR_OUT_S)
        self.line = self.line if self.agent.id in self.log.call.agents else None
        return False

    async def _tool(self, step: Step) -> Json:
        work, agent = self.work, self.agent
        if await self._hear_out(step):
            return {"speaking": True}
        if agent.halt and not work.listens:
            if step.ends_turn:
                await self.take(step.model_copy(update={"step": "rest"}))
            return {"refuse": "stop"}
        if step.asked_since:
            self._note_informed()
        if not step.tool:
            return {}
        if not work.listens and agent.last_order > work.informed[""]:
            return {"refuse": "turn"} | (await self._tell(step) if not step.ends_turn else {})
        work.in_tool, work.owes_words, work.asks = True, True, False
        if self.line:
            self.line.began_tool(agent, step.tool, step.input)
        return {"present": self.log.call.present}

    async def _of_subagent(self, step: Step) -> Json:
        """It is told of each turn since it began, whether the agent itself has read that or not."""
        log, agent, work = self.log, self.agent, self.work
        if step.step == "tool" and await self._hear_out(step):
            return {"speaking": True}
        informed, was_working = (
            work.informed.setdefault(step.subagent, work.informed[""]),
            step.subagent in work.subagents,
        )
        is_halted = bool(agent.halt) or agent.last_halt > informed
        work.asks = False
        log.wake()
        if step.step == "subagent_done" or (step.step == "tool" and is_halted):
            work.subagents.discard(step.subagent)
            if is_halted and was_working and self.line:
                self.line.subagent_stopped(agent)
            return {"refuse": "stop"} if step.step == "tool" else {}
        work.subagents.add(step.subagent)
        if agent.last_order > informed and not is_halted:
            if step.step == "tool":
                return {"refuse": "turn"}
            work.informed[step.subagent] = log.call.seq
            events = (entry.event for entry in await log.read(informed, agent.last_order - informed))
            said = (event for event in events if isinstance(event, ev.Turn) and agent.id in event.addressees)
            texts = [{"text": turn.text[:MAX_TOLD_CHARS]} for turn in said if not (turn.answer or turn.voicebot_answer)]
            return {"turns": texts[-SUBAGENT_TURNS:]}
        if step.tool and self.line:
            self.line.began_tool(agent, step.tool, step.input)
        return {}

    def _note_informed(self) -> None:
        if not self.agent.has_unread_order:
            self.work.informed[""] = self.log.call.seq

    async def _tell(self, step: Step) -> Json:
        log, agent, work = self.log, self.agent, self.work
        had_order = agent.has_unread_order
        turns, seqs = await waiting_turns(log, agent)
        # An answer to a decision may be consent, which no hook's text is.
        if (
            any(turn["type"] == "decision" for turn in turns)
            or len(json.dumps(turns, ensure_ascii=False)) > MAX_TOLD_CHARS
        ):
            return {"waits": True}
        # A stop that has come meanwhile is read when the agent is next woken.
        if agent.halt:
            return {}
        if seqs:
            log.append(ev.Told(agent.id, seqs))
            work.owes_words |= had_order
        if had_order and self.line and agent.id in log.call.agents and step.step != "prompt":
            self.line.has_got_turn(agent)
        if step.asks_next:
            self._note_informed()
        is_called = agent.called_seq > max(agent.cursor, work.reminded_of)
        work.reminded_of = agent.called_seq
        return {"turns": turns, "waits": is_called}

    async def until_woken(self, is_ready: Callable[[], object]) -> bool:
        """False if it never will be by this request. While that is open, the agent can be reached."""
        log, agent, work = self.log, self.agent, self.work
        me = work.waker = object()

        def cause() -> int:
            order = agent.last_order if agent.has_unread_order else 0
            seq = max(order, agent.called_seq if agent.called_seq > agent.cursor else 0)
            return seq if agent.halt != "only" and work.woken_for < (seq, MAX_WAKES) else 0

        def is_over() -> bool:
            is_in = log.call.sessions.get(session_hash(work.token)) is agent and log.sessions[agent.id].work is work
            return work.waker is not me or not is_in or (agent.ended_seq is not None and not cause())

        try:
            log.wake()
            while is_ready() and not is_over():
                if not (work.state == "resting" and cause()):
                    wakes = log.wakes
                    await log.until(lambda wakes=wakes: log.wakes > wakes)
                elif (left_s := work.changed_at + ENDS_TURN_S - time.time()) > 0:
                    await asyncio.sleep(left_s)
                else:
                    work.woken_for = cause(), work.woken_for[1] + 1 if work.woken_for[0] == cause() else 1
                    work.being_woken = True
                    log.set_resting(agent, work, False)
                    if agent.halt:
                        log.append(ev.Resumed(agent.id))
                    return True
            return False
        finally:
            if work.waker is me:
                work.waker, log.sessions[agent.id].active_at = None, time.time()
                log.wake()
