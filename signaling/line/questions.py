"""Puts a question of an agent's client to the person, as a decision for which the agent waits."""

from collections.abc import Callable
from dataclasses import dataclass

from ...pipeline.driver import Driver
from ...pipeline.listening.turns import CONTINUES_WITHIN_S
from ..calls import events as ev
from ..calls.call import Agent
from ..calls.decisions import Decision
from ..storage.log import CallLog
from .requests import Reply

# After an unclear answer, a clear one has this long to follow.
CLARIFY_S = 5.0


@dataclass
class Questions:
    _log: CallLog
    _driver: Driver

    async def reply_to(self, decision: Decision, agent: Agent, is_moot: Callable[[], bool]) -> Reply | None:
        """None if the person said something before they had heard it, or if it is moot."""
        log, floor, asked_at = self._log, self._driver.floor, decision.reading

        def settled_as() -> object:
            return decision.state, agent.last_order, floor.hearing is None

        await log.until(lambda: agent.last_order > asked_at or decision.state != "open" or is_moot())
        while not is_moot() and decision.state != "withdrawn":
            before, is_open = settled_as(), decision.state == "open"
            # "Yes" may yet become "Yes, but".
            wait_s = CLARIFY_S if is_open else CONTINUES_WITHIN_S if decision.by == "voice" else 0
            is_speaking = wait_s and floor.hearing is not None
            if not await log.until(
                lambda before=before: settled_as() != before or is_moot(), None if is_speaking else wait_s
            ):
                return await self._take(decision, agent, asked_at)
        return None

    async def _take(self, decision: Decision, agent: Agent, after: int) -> Reply | None:
        """The turns that it is made of do not come a second time. Any others do."""
        answer, parts = decision.answer, list[tuple[list[int], ev.Turn | ev.Tapped]]()
        for entry in await self._log.read(after):
            match entry.event:
                case ev.Turn(continues=continues) as turn if agent.id in turn.addressees:
                    earlier = parts.pop()[0] if continues and parts else []
                    parts.append(([*earlier, entry.seq], turn))
                case ev.Tapped(ev.Answer(decision=decision.id)) as tap:
                    parts.append(([entry.seq], tap))
                case _:
                    pass
        # Whatever came after the answer may take it back.
        answer = answer if parts and parts[-1][1].answer == answer else None
        if answer:
            parts = [(seqs, part) for seqs, part in parts if part.answer == answer]
        elif not any(part.answer and part.answer.decision == decision.id for _, part in parts):
            return None
        self._log.append(ev.Told(agent.id, tuple(seq for seqs, _ in parts for seq in seqs)))
        return Reply(answer and answer.choice, " ".join(part.text for _, part in parts))
