"""Takes says from one call's log to its say queue, and what becomes of them back to the log."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal
from weakref import WeakKeyDictionary

from ...pipeline.driver import Driver
from ...pipeline.engines.protocols import VOICEBOT_SEAT
from ...pipeline.news import Cause, SayChanged
from ...pipeline.say import MOVES, Kind, Mode, Say, State
from ...pipeline.voicebot.mind import Mind
from ...pipeline.voicebot.rewording import Rewording, sent_chars
from ..calls import events as ev
from ..calls.call import Agent
from ..refusal import Refusal
from ..storage.log import CallLog
from .limits import Limits
from .overhearing import WAKE_EVERY_S, overheard

_REASONS: dict[Cause, Literal["turn", "revised", "user_stop", "expired"]] = {
    Cause.TURN: "turn",
    Cause.REVISED: "revised",
    Cause.USER_STOP: "user_stop",
    Cause.EXPIRED: "expired",
}
_FOR_THE_MOMENT: tuple[Kind, ...] = (
    "bridging",
    "reply",
    "permission",
    "warning",
    "time_up",
    "apology",
    "recap",
    "sample",
)


class Says:
    def __init__(
        self, log: CallLog, driver: Driver, mind: Mind | None, limits: Limits, tasks: asyncio.TaskGroup
    ) -> None:
        self._limits = limits
        self._queue = driver.floor.queue
        self._log = log
        self._call = log.call
        self._driver = driver
        self._tasks = tasks
        self._rewording = Rewording(mind) if mind and not log.call.verbatim else None
        self._being_reworded: dict[Say, asyncio.Task[None]] = {}
        self._sent: WeakKeyDictionary[Say, str] = WeakKeyDictionary()
        """The text as it was sent, of those that have been reworded."""
        if self._rewording:
            tasks.create_task(self._rewording.get_ready(log.call.lang))

    def take_up(self) -> None:
        """What a stopped server left under way."""
        for seq, say in sorted(self._call.says.items(), key=lambda item: item[1].queued.place or item[0]):
            queued, moved = say.queued, say.moved or ev.SayMoved(seq, "queued", 0, None)
            if not say.moved and queued.kind not in _FOR_THE_MOMENT:
                # Its place already tells what it replaced.
                queued = replace(queued, mode=Mode.URGENT if queued.mode == Mode.URGENT else Mode.APPEND)
                self._enqueue(seq, queued)
                continue
            agent = queued.agent if queued.asked_for else None
            state = "interrupted" if say.moved else "dropped"
            self._log.append(replace(moved, state=state, agent=agent, synthesis_ms=None))
            if agent in self._call.agents and (rest := queued.text[moved.spoken_chars :].strip()):
                self._log.append(ev.Withdrawn(agent, (rest,), "expired"))

    def pending(self, kind: Kind) -> tuple[int, ...]:
        return tuple(say.seq for say in self._queue.where(lambda say: say.kind == kind))

    def require_room(self, wanted: int = 1) -> None:
        waiting, limit = self._queue.count(lambda say: not say.started), self._limits.max_says
        if waiting + wanted > limit:
            raise Refusal(429, f"{waiting} says wait, and the limit is {limit}. Let them play, or overwrite yours.")

    def admit(self, queued: ev.SayQueued) -> Say:
        """An agent's own."""
        if not any(self._queue.replaced_by(queued.agent, Mode(queued.mode))):
            self.require_room()
        return self.submit(queued)

    def submit_once(self, queued: ev.SayQueued) -> None:
        """For a request that has no id, and may be a retry."""
        alike = self._queue.where(lambda say: (say.agent, say.kind) == (queued.agent, queued.kind))
        if all(self._sent.get(say, say.text) != queued.text for say in alike):
            self.submit(queued)

    def submit(self, queued: ev.SayQueued) -> Say:
        """The queue decides its place and whether it is held, and the log has that before any news of it."""
        say = self._enqueue(self._call.seq + 1, queued)
        self._log.append(replace(queued, held=say.held_until is not None, place=say.place))
        if queued.asked_for and say.held_until is None and (work := self._log.sessions[queued.agent].work):
            work.owes_words = False
        return say

    def _enqueue(self, seq: int, queued: ev.SayQueued) -> Say:
        agent = self._call.agents.get(queued.agent)
        speaker = agent or next((gone for gone in self._call.departed if gone.id == queued.agent), None)
        seat = speaker.seat if speaker else 0 if queued.kind == "sample" else VOICEBOT_SEAT
        say = Say(seq, queued.agent, queued.text, Mode(queued.mode), queued.kind, seat, queued.place)
        # A decision must be heard as it is shown.
        if self._rewording and queued.asked_for and not queued.decision:
            say.being_reworded = True
            self._being_reworded[say] = self._tasks.create_task(self._reword(say, self._rewording))
        stale = queued.held or (agent is not None and self._log.sessions[agent.id].misses_a_turn(agent))
        with self._driver.changing() as floor:
            floor.submit(say, stale)
        return say

    async def _reword(self, say: Say, rewording: Rewording) -> None:
        text = await rewording.reword(say.text, self._call.lang)
        del self._being_reworded[say]
        if text != say.text:
            self._sent[say] = say.text
            self._log.append(ev.Reworded(say.seq, text))
        with self._driver.changing() as floor:
            floor.queue.reworded(say, text)

    def cancel(self, kind: Kind) -> None:
        """The voicebot's says of this kind."""
        with self._driver.changing() as floor:
            floor.cancel_all(ev.VOICEBOT, kind)

    def phrase_played(self, say: Say, chars: int) -> None:
        """Stored, so that after a crash the say is known to have been heard this far."""
        if (moved := self._call.says[say.seq].moved) and moved.state == "speaking":
            reworded = chars if say in self._sent else None
            self._log.append(ev.SayMoved(say.seq, "speaking", self._sent_chars(say, chars), None, None, reworded))

    def changed(self, news: SayChanged) -> None:
        say, state, spoken_chars = news.say, news.state, news.spoken_chars
        call, pending = self._call, self._call.says[say.seq]
        agent, reworded_chars = say.agent if say.asked_for else None, spoken_chars if say in self._sent else None
        moved = ev.SayMoved(say.seq, state.value, self._sent_chars(say, spoken_chars), agent, None, reworded_chars)
        if state is State.SPEAKING and not pending.moved:
            moved = replace(
                moved, synthesis_ms=round(news.synthesis_s * 1000), worker_wait_ms=round(news.worker_wait_s * 1000)
            )
        self._log.append(moved)
        if state in MOVES:
            return
        if task := self._being_reworded.pop(say, None):
            task.cancel()
        # What the voicebot said in a conversation is also for the agent that comes to take over from it.
        has_readers = call.agents.keys() - {say.agent} or pending.queued.kind == "reply"
        if spoken_chars and has_readers and pending.queued.kind not in ("repeat", "recap", "sample"):
            heard = say.text[:spoken_chars]
            event, put_off = overheard(call, pending.queued, heard, state is State.SPOKEN, time.time())
            seq = self._log.append(event)
            for other in put_off:
                self._tasks.create_task(self._wake_later(other, event, seq))

    async def _wake_later(self, agent: Agent, event: ev.Overheard, seq: int) -> None:
        woken_at, agents = agent.woken_at, self._call.agents
        await asyncio.sleep(woken_at + WAKE_EVERY_S - time.time())
        if agent.woken_at == woken_at and agent.cursor < seq and agent.id in agents and event.agent in agents:
            self._log.append(replace(event, wakes=(agent.id,), again=True))

    def hand_back(self, says: Sequence[Say], cause: Cause, replacement: Say | None) -> None:
        if cause not in _REASONS:
            return
        for agent in self._call.agents.values():
            unspoken = tuple(self._unspoken(say) for say in says if say.agent == agent.id and say.asked_for)
            if not unspoken and cause is not Cause.USER_STOP:
                continue
            if cause is not Cause.TURN:
                event = ev.Withdrawn(agent.id, unspoken, _REASONS[cause], new=replacement.text if replacement else None)
            elif agent.turn_seq > agent.cursor:
                event = ev.Withdrawn(agent.id, unspoken, "turn", max(agent.unread_turns, default=agent.turn_seq))
            else:
                # The say crossed the turn on its way out, so there is no `user` event left to carry it.
                event = ev.Withdrawn(agent.id, unspoken, "expired")
            self._log.append(event)

    def _sent_chars(self, say: Say, spoken_chars: int) -> int:
        return sent_chars(self._sent[say], say.text, spoken_chars) if say in self._sent else spoken_chars

    def _unspoken(self, say: Say) -> str:
        return self._sent.get(say, say.text)[self._sent_chars(say, say.spoken_chars) :].strip()
