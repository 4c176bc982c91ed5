"""Wires one call's log to its conversation and to the person's transport."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Literal

from ..media.transport import Transport
from ..pipeline.conversation import Conversation, Hearing, News, TurnHeard, WordPlayed
from ..pipeline.engines.models import Engines
from ..pipeline.engines.ports import VOICEBOT_SEAT, ModelError
from ..pipeline.floor.floor import Rules
from ..pipeline.floor.outcomes import Backchannel, Cause, RepeatAsked, SayChanged, Withdrew
from ..pipeline.floor.say_queue import MOVES, Mode, Say, State
from ..pipeline.listening.ear import NotUnderstood
from ..pipeline.meaning.names import find_names
from .bridging import Bridging, Voicebot
from .calls import events as ev
from .calls.addressing import expected_words, placed
from .calls.decisions import Decision
from .calls.log import CallLog
from .calls.overhearing import overheard
from .calls.refusal import Refusal
from .calls.wording import choices, greeting

# A page that retries may have a few offers under way. Older ones are dropped.
MAX_CONNECTIONS = 3
# Someone who says a last word and hangs up at once is still heard.
LAST_WORDS_S = 4.0
STATUS_REQUEST_EVERY_S = 8.0

_REASONS: dict[Cause, Literal["turn", "revised", "user_stop", "expired"]] = {
    Cause.TURN: "turn",
    Cause.REVISED: "revised",
    Cause.USER_STOP: "user_stop",
    Cause.EXPIRED: "expired",
}


class Line:
    """Its work runs in `tasks`."""

    def __init__(
        self, log: CallLog, engines: Engines, rules: Rules, voicebot: Voicebot, tasks: asyncio.TaskGroup
    ) -> None:
        self.log = log
        self.call = call = log.call
        self.conversation = Conversation(engines, call.lang, call.vocabulary, rules, tasks, self._record)
        self.connection: str | None = None
        """The one that carries the person's audio."""
        self.hearing: str | None = None
        self.failed_hearings = 0
        self._tasks = tasks
        self._connections: dict[str, asyncio.Task[None]] = {}
        self._engines = engines
        self._voicebot = voicebot
        self._bridging = Bridging(log, voicebot)
        self._clear_leftovers()
        self._set_hints()
        tasks.create_task(self._bridging.fill_silences(self._floor_is_free, self._bridge))

    def _clear_leftovers(self) -> None:
        """What a stopped server left under way."""
        if self.call.present:
            self.log.append(ev.PersonWent())
        for seq, say in list(self.call.says.items()):
            agent = say.queued.agent if say.queued.asked_for else None
            state = "dropped" if say.state == "queued" else "interrupted"
            self.log.append(ev.SayMoved(seq, state, say.spoken_chars, agent))
            if agent in self.call.agents:
                self.log.append(ev.Withdrawn(agent, (say.queued.text[say.spoken_chars :].strip(),), "expired"))

    # The person

    def connect(self, transport: Transport) -> str:
        """The connection takes the call over once its audio flows, so a failed one harms nothing."""
        name = secrets.token_hex(16)
        waiting = [other for other in self._connections if other != self.connection]
        for other in waiting[: 1 - MAX_CONNECTIONS]:
            self.disconnect(other)
        self._connections[name] = self._tasks.create_task(self._carry(name, transport))
        return name

    def disconnect(self, name: str) -> bool:
        task = self._connections.pop(name, None)
        if task:
            # Through the loop, so that a task that has not begun still gets to close its transport.
            asyncio.get_running_loop().call_soon(task.cancel)
        if name == self.connection:
            self._fall_silent()
            self.log.append(ev.PersonWent())
        return task is not None

    async def _carry(self, name: str, transport: Transport) -> None:
        try:
            await transport.run(self.conversation, lambda: self._connected(name))
        finally:
            self.disconnect(name)

    def _connected(self, name: str) -> None:
        if name not in self._connections:
            return
        previous, self.connection = self.connection, name
        self.conversation.set_present(True)
        if previous:
            self.disconnect(previous)
            self.log.wake()
            return
        agents = self.call.agents.values()
        greeters = tuple(agent.id for agent in agents if agent.greets_on_return)
        self.log.append(ev.PersonCame(greeters, {agent.id: agent.expired_while_away for agent in agents}))
        for agent in greeters:
            self.greet(agent)
        self._bridging.silences.person_came(time.time())

    def _fall_silent(self) -> None:
        self.connection = None
        self.conversation.set_present(False)

    async def hang_up(self) -> None:
        self._drop_connections()
        try:
            await self.log.until(lambda: self.hearing is None, LAST_WORDS_S)
        finally:
            self.end("hung_up")

    def end(self, detail: ev.EndDetail) -> None:
        if self.call.ended:
            return
        self._drop_connections()
        self.conversation.start_afresh()
        self.log.append(ev.Ended(detail))
        self._bridging.start_afresh()
        self._set_hints()

    def _drop_connections(self) -> None:
        self._fall_silent()
        for name in list(self._connections):
            self.disconnect(name)

    def set_lang(self, lang: str) -> None:
        if lang != self.call.lang:
            self.conversation.set_lang(lang)
            self.log.append(ev.LanguageChanged(lang))

    def tap(self, name: str, choice: int) -> None:
        decision = self.call.decisions.by_id.get(name)
        if decision is None or decision.state != "open":
            raise Refusal(409, "That decision is no longer open.")
        question, options = decision.asked.question, decision.asked.options
        buttons = choices(self.call.lang, options)
        if choice >= len(buttons):
            raise Refusal(422, "That decision has no such option.")
        self.log.append(ev.Tapped(decision.answered_with(choice), question, options, buttons[choice]))
        self.stop_reading(decision)

    def request_status(self, name: str) -> None:
        agent = self.call.agents.get(name)
        if agent and time.time() - agent.status_requested_at >= STATUS_REQUEST_EVERY_S:
            self.log.append(ev.StatusRequested(name))

    # The agents

    def join(self, agent: str, label: str, session_hash: str, model: str, greet: bool) -> None:
        call = self.call
        taken = {other.seat for other in call.agents.values()}
        known = call.agents.get(agent)
        seat = known.seat if known else next(seat for seat in count() if seat not in taken)
        self.log.append(ev.AgentJoined(agent, label, session_hash, greet and not call.present, model, seat))
        call.agents[agent].active_at = call.agents[agent].listened_at = time.time()
        self._set_hints()
        self._tasks.create_task(self._warm_voice(seat))
        # Such as that no agent is here.
        self._drop_bridging()
        if greet:
            self._bridging.silences.needs_no_announcing(agent)
            if call.present:
                self.greet(agent)
        elif not known:
            self._bridging.silences.joined_silently(agent, time.time())

    async def _warm_voice(self, seat: int) -> None:
        # If it cannot be had, its first say fails and reports that.
        with suppress(ModelError):
            await self._engines.voice(self.call.lang, seat)

    def _set_hints(self) -> None:
        self.conversation.set_vocabulary(expected_words(self.call))

    def say(self, queued: ev.SayQueued) -> int:
        seq = self.log.append(queued)
        agent = self.call.agents.get(queued.agent)
        say = Say(seq, queued.agent, queued.text, Mode(queued.mode), queued.kind == "goodbye", queued.asked_for)
        say.seat, say.filler = agent.seat if agent else VOICEBOT_SEAT, queued.kind == "bridging"
        self.conversation.submit(say, unread_turn=agent is not None and agent.has_unread_turn)
        return seq

    def greet(self, agent: str) -> None:
        hello = ev.SayQueued(agent, greeting(self.call.lang, self.call.agents[agent].label), kind="greeting")
        # An agent that joins twice is heard once.
        if all(say.queued != hello for say in self.call.says.values()):
            self.say(hello)

    def remove(self, agent: str) -> None:
        self.conversation.agent_left(agent)
        self.log.append(ev.AgentLeft(agent))
        self._drop_bridging()
        self._set_hints()

    def stop_reading(self, decision: Decision) -> None:
        if decision.reading:
            self.conversation.cancel(decision.reading)
        self._set_hints()

    # The voicebot

    def _floor_is_free(self) -> bool:
        return self.call.present and self.hearing is None and not self.call.says

    def _bridge(self, text: str) -> None:
        self.say(ev.SayQueued(ev.VOICEBOT, text, kind="bridging"))

    def _drop_bridging(self) -> None:
        for seq in [seq for seq, say in self.call.says.items() if say.queued.kind == "bridging"]:
            self.conversation.cancel(seq)

    # The conversation

    def _record(self, news: News) -> None:
        match news:
            case TurnHeard(text, continues, timing, doubtful):
                timing_ms = timing and {
                    "pause": round(timing.pause_s * 1000),
                    "recognition": round(timing.recognition_s * 1000),
                    "patience": round(timing.patience_s * 1000),
                }
                self._take(ev.Turn(text, None, continues, "voice" if timing else "typed", timing_ms), doubtful)
            case SayChanged(say, state, spoken_chars):
                self._say_changed(say, state, spoken_chars)
            case WordPlayed():
                self.log.wake()
            case Withdrew(says, cause, replacement) if cause in _REASONS:
                self._hand_back([say for say in says if say.asked_for], cause, replacement)
            case Withdrew():
                pass
            case Backchannel(text):
                self.log.append(ev.Backchannelled(text))
            case RepeatAsked(agent, text):
                self.say(ev.SayQueued(agent, text, kind="repeat"))
            case Hearing(words):
                self.hearing = words
                self.log.wake()
            case NotUnderstood():
                self.failed_hearings += 1
                self.log.wake()

    def _take(self, turn: ev.Turn, doubtful: bool) -> None:
        call = self.call
        naming = find_names(
            turn.text, [*(agent.label for agent in call.agents.values()), self._voicebot.name], call.lang
        )
        turn = placed(call, turn, naming, doubtful)
        reply = self._bridging.reply_to(turn, naming, may_speak=call.present and not self.conversation.has_real_says)
        self.log.append(replace(turn, voicebot_answer=reply if call.agents else None))
        self._set_hints()
        if reply:
            self._bridge(reply)

    def _say_changed(self, say: Say, state: State, spoken_chars: int) -> None:
        pending = self.call.says[say.seq]
        begins = state is State.SPEAKING and pending.state == "queued"
        synthesis_ms = round(self.conversation.synthesis_s(say) * 1000) if begins else None
        agent = say.agent if say.asked_for else None
        self.log.append(ev.SayMoved(say.seq, state.value, spoken_chars, agent, synthesis_ms))
        if begins and agent:
            self._bridging.silences.answered()
            self._bridging.silences.needs_no_announcing(agent)
            self._set_hints()
        if state not in MOVES and spoken_chars and pending.queued.kind != "repeat":
            self._bridging.heard(pending.queued)
            if self.call.agents.keys() - {say.agent}:
                self.log.append(overheard(self.call, pending.queued, say.text[:spoken_chars], time.time()))

    def _hand_back(self, says: Sequence[Say], cause: Cause, replacement: Say | None) -> None:
        for agent in self.call.agents.values():
            unspoken = tuple(say.unspoken for say in says if say.agent == agent.id)
            if not unspoken and cause is not Cause.USER_STOP:
                continue
            if cause is not Cause.TURN:
                event = ev.Withdrawn(agent.id, unspoken, _REASONS[cause], new=replacement.text if replacement else None)
            elif self.call.turn_seq > agent.cursor:
                event = ev.Withdrawn(agent.id, unspoken, "turn", self.call.turn_seq)
            else:
                # The say crossed the turn on its way out, so there is no `user` event left to carry it.
                event = ev.Withdrawn(agent.id, unspoken, "expired")
            self.log.append(event)
