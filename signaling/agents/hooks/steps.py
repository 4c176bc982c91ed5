"""What becomes of each step of a working agent: whether its tool may run, and which turns it is told of."""

import json
import time
from dataclasses import dataclass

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
        if step.step == "prompt" or (step.step == "tool" and not (step.subagent or self.agent.halt)):
            work.state, work.changed_at = "working", time.time()
        self.log.wake()
        match step.step:
            case "prompt":
                return await self._prompt(step)
            case "tool":
                return await self._tool(step)
            case "tool_done":
                work.asks, work.in_tool = False, work.in_tool and bool(step.subagent)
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
        if woken:
            # The client marks what follows a waking hook as not the user's, so their words come from `next`.
            return {}
        work.owes_words = True
        if self.agent.halt:
            self.log.append(ev.Resumed(self.agent.id))
        return {} if work.listens else await self._tell(step) | {"earlier": True}

    async def _tool(self, step: Step) -> Json:
        work, agent = self.work, self.agent
        if step.tool and not work.listens and self.line and self.line.live.hearing is not None:
            if not step.waited:
                return {"speaking": True}
            await self.line.hear_person_out(HEAR_OUT_S)
        line = self.line if agent.id in self.log.call.agents else None
        if agent.halt and not work.listens:
            if step.ends_turn and not step.subagent:
                await self.take(step.model_copy(update={"step": "rest"}))
            return {"refuse": "stop"}
        if step.asked_since:
            self._note_informed(step)
        if not step.tool:
            return {}
        if not work.listens and self._is_uninformed(step):
            return {"refuse": "turn"} | (await self._tell(step) if not step.ends_turn else {})
        if not step.subagent:
            work.in_tool, work.owes_words, work.asks = True, True, False
        if line:
            line.began_tool(agent, step.tool, step.input)
        return {"present": self.log.call.present}

    def _is_uninformed(self, step: Step) -> bool:
        """Its model chose this tool without knowing of a turn."""
        informed = self.work.informed
        is_behind = self.agent.last_order > informed.get(step.subagent, informed[""])
        return is_behind and (not step.subagent or self.agent.has_unread_order)

    def _note_informed(self, step: Step) -> None:
        if not self.agent.has_unread_order:
            self.work.informed[step.subagent] = self.log.call.seq

    async def _tell(self, step: Step) -> Json:
        """A subagent is told too, but the turns stay for the agent itself."""
        log, agent, work = self.log, self.agent, self.work
        seen, had_order = log.call.seq, agent.has_unread_order
        turns, seqs = await waiting_turns(log, agent, work.informed.get(step.subagent, 0) if step.subagent else 0)
        is_long = len(json.dumps(turns, ensure_ascii=False)) > MAX_TOLD_CHARS
        if step.subagent:
            work.informed[step.subagent] = seen
            return {"turns": [turn for turn in turns if turn["type"] == "user"]} if had_order and not is_long else {}
        # An answer to a decision may be consent, which no hook's text is.
        if is_long or any(turn["type"] == "decision" for turn in turns):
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
            self._note_informed(step)
        is_called = agent.called_seq > max(agent.cursor, work.reminded_of)
        work.reminded_of = agent.called_seq
        return {"turns": turns, "waits": is_called}
