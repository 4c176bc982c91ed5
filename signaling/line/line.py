"""Wires one call's log to its conversation, its connections and its voicebot."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from ...media.recorder import Recorder
from ...pipeline.driver import Conversation, Hearing, News, PhrasePlayed, TurnHeard, WordPlayed
from ...pipeline.engines.protocols import ModelError
from ...pipeline.engines.speech import Engines
from ...pipeline.floor.floor import Rules
from ...pipeline.floor.outcomes import Backchannel, RepeatAsked, SayChanged, Withdrew
from ...pipeline.floor.say_queue import MOVES, Say, State
from ...pipeline.language.names import find_names
from ...pipeline.listening.ear import NotUnderstood
from ...pipeline.voicebot.mind import Mind
from ..calls import events as ev
from ..calls.decisions import Decision
from ..calls.inbox import MAX_TURNS
from ..monitoring.turn_log import TurnLog
from ..refusal import Refusal
from ..storage.log import CallLog
from ..storage.retention import recordings_of
from .addressing import expected_words, placed
from .bridging import Bridging, Voicebot
from .connections import Connections
from .conversing import Conversing
from .limits import Limits
from .mishearing import Mishearing
from .people import PagesOpen
from .permissions import Permissions
from .says import Says
from .stage.live import LiveStage
from .time_limit import TimeLimit
from .wording import choices, greeting

# Someone who says a last word and hangs up at once is still heard, also on a machine that is busy.
LAST_WORDS_S = 30.0
LAST_WORDS_AT_STOP_S = 4.0
# The hang-up overtakes the last audio.
AUDIO_LAG_S = 0.15
STATUS_REQUEST_EVERY_S = 8.0


class Line:
    """Its work runs in `tasks`."""

    def __init__(
        self,
        log: CallLog,
        engines: Engines,
        mind: Mind | None,
        limits: Limits,
        voicebot: Voicebot,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self.log = log
        self.call = call = log.call
        self._note_restart()
        self._stopping = False
        self.ending = False
        """The person has hung up, and their last words are being recognised."""
        self._cut_off: tuple[int, ...] = ()
        self._on_show: Sequence[str] | None = None
        rules = Rules(limits.say_expiry_s, limits.say_hold_s)
        self.conversation = Conversation(engines, call.lang, call.vocabulary, rules, tasks, self._record)
        self._recorder = Recorder(self.conversation, deaf=lambda: call.steering.state == "paused")
        self._records = limits.record
        self.connections = Connections(self.conversation, self._recorder, tasks, self._presence_changed)
        self.says = Says(log, self.conversation, mind, tasks)
        self.pages = PagesOpen(self._pages_changed)
        self.onlookers = PagesOpen(log.wake)
        """Sockets that only read, such as an editor's. Open all day, they must not keep the language model loaded."""
        self.stage = LiveStage(log, self.pages, tasks)
        self.conversing = Conversing(log, self.conversation, self.says, self.pages, mind, voicebot.name, tasks)
        self.permissions = Permissions(log, self.conversation, self.says, self.pages, self._take)
        self.time_limit = TimeLimit(log, self.conversation, self.says, limits.call_limit_s)
        self.failed_hearings = 0
        self.held_for_join = False
        """The client that created this call has been sent back to join it."""
        self._mishearing = Mishearing(call, self.conversation, self.says)
        self._turn_log = TurnLog(call, self.conversation)
        self._tasks = tasks
        self._engines = engines
        self._voicebot = voicebot
        self._bridging = Bridging(log, voicebot)
        self._cast_changed()
        self.says.take_up()
        tasks.create_task(self._bridging.fill_silences(self._floor_is_free, self._bridge))
        tasks.create_task(self.time_limit.keep(lambda: self.hang_up("time_limit")))

    # The server

    def _note_restart(self) -> None:
        if self.call.agents:
            self.log.append(ev.Restarted())
        if self.call.present:
            self.log.append(ev.PersonWent())
        for agent in self.call.agents.values():
            agent.active_at = time.time()

    async def stop(self) -> None:
        """Leaves the log as a crash would, but with the words that the person was just saying."""
        self._stopping = True
        await self._hear_out(LAST_WORDS_AT_STOP_S)
        if self.ending:
            self.end("hung_up")

    async def _hear_out(self, wait_s: float) -> None:
        self.connections.drop_person()
        self._recorder.stop()
        self.conversation.finish_turn()
        await self.log.until(lambda: self.conversation.hearing is None, wait_s)
        self.conversation.give_up_turn()

    # The person

    def _presence_changed(self) -> None:
        if self._stopping or self.ending:
            return
        agents, present = self.call.agents.values(), self.connections.person is not None
        if present and not self.call.present:
            greeters = tuple(agent.id for agent in agents if agent.greets_on_return)
            self.log.append(ev.PersonCame(greeters, {agent.id: agent.expired_while_away for agent in agents}))
            for agent in greeters:
                self._greet(agent)
            self._bridging.silences.person_came(time.time())
            if self._records:
                name = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z.opus"
                self._recorder.start(recordings_of(self.log.data_dir, self.call.room) / name)
        elif self.call.present and not present:
            self._recorder.stop()
            self.log.append(ev.PersonWent())
        self.conversing.follow()
        self.log.wake()

    def _pages_changed(self) -> None:
        self.conversation.watched = bool(self.pages)
        if not self.pages:
            # Nobody is left to report that the key was let go.
            self.conversation.talk_key(down=False)
        self.conversing.follow()
        self.log.wake()

    async def hang_up(self, detail: ev.EndDetail = "hung_up") -> None:
        """It goes on if the caller is cancelled, as by a page that closes at once."""
        if not (self.ending or self.call.ended):
            self.ending, self._cut_off = True, (*self.call.says.of(ev.VOICEBOT, "announcement"),)
            self._tasks.create_task(self._hear_out_and_end(detail))
        await self.until_not_ending()

    async def until_not_ending(self) -> None:
        """Whoever starts again at once belongs to the next visit."""
        await self.log.until(lambda: not self.ending)

    async def _hear_out_and_end(self, detail: ev.EndDetail) -> None:
        try:
            if self.conversation.hearing is not None:
                await asyncio.sleep(AUDIO_LAG_S)
            await self._hear_out(LAST_WORDS_S)
            if self.ending:
                self.end(detail)
        finally:
            self.ending = False
            self.log.wake()

    def end(self, detail: ev.EndDetail) -> None:
        call = self.call
        if call.ended:
            return
        self.connections.drop_person()
        self._recorder.stop()
        self.conversation.give_up_turn()
        self.permissions.close()
        self.conversation.start_afresh()
        self.conversing.end(detail)
        cut_off, self._cut_off, self.ending = self._cut_off, (), False
        self.log.append(ev.Ended(detail, (*call.notes, *call.unclaimed)[-MAX_TURNS:], cut_off))
        self._bridging.start_afresh()
        self._cast_changed()

    def set_lang(self, lang: str) -> None:
        if lang != self.call.lang:
            self.conversation.set_lang(lang)
            self.log.append(ev.LanguageChanged(lang))

    def typed(self, text: str, permission: int | None, decisions: Sequence[str] | None = None) -> None:
        """`permission` and `decisions` are what the page showed when it was sent."""
        if not self.permissions.typed(text, permission):
            self._on_show = decisions
            self.conversation.typed(text)

    def tap(self, name: str, choice: int) -> None:
        decision = self.call.decisions.by_id.get(name)
        if decision and decision.answer and decision.answer.choice == choice:
            return  # A double tap.
        if decision is None or decision.state != "open":
            raise Refusal(409, "That decision is no longer open.")
        question, options = decision.asked.question, decision.asked.options
        buttons = choices(self.call.lang, options)
        if choice >= len(buttons):
            raise Refusal(422, "That decision has no such option.")
        self.log.append(ev.Tapped(decision.answered_with(choice), question, options, buttons[choice]))
        self._stop_reading(decision)
        self.conversation.tapped(decision.asked.agent)

    def request_status(self, name: str) -> None:
        agent = self.call.agents.get(name)
        if agent and time.time() - agent.status_requested_at >= STATUS_REQUEST_EVERY_S:
            self.log.append(ev.StatusRequested(name))

    # The agents

    def join(
        self,
        agent: str,
        label: str,
        session_hash: str,
        model: str,
        greet: bool,
        resume: bool,
        guest_by: str | None = None,
    ) -> None:
        call = self.call
        taken = {other.seat for other in call.agents.values()}
        known = call.agents.get(agent)
        seat = known.seat if known else next(seat for seat in count() if seat not in taken)
        if known and not resume:
            # It may be another agent of the same name, which must not get consent to what it never asked.
            for decision in [each for each in call.decisions.open if each.asked.agent == agent]:
                self.withdraw(decision)
        self.log.append(ev.AgentJoined(agent, label, session_hash, greet and not call.present, model, seat, guest_by))
        call.agents[agent].active_at = call.agents[agent].listened_at = time.time()
        self._cast_changed()
        self._tasks.create_task(self._warm_voice(seat))
        if greet:
            self._bridging.silences.needs_no_announcing(agent)
            if call.present:
                self._greet(agent)
        elif not known:
            self._bridging.silences.joined_silently(agent, time.time())

    def remove(self, agent: str) -> None:
        leaving = self.call.agents[agent]
        self.conversation.agent_left(agent)
        self.log.append(ev.AgentLeft(agent))
        self._cast_changed()
        for turn in filter(None, leaving.unread_turns.values()):
            if heir := self.call.in_focus:
                self.log.append(ev.PassedOn(heir, leaving.label, turn))
            else:
                self.conversing.turn(replace(turn, continues=False))

    def withdraw(self, decision: Decision) -> None:
        self.log.append(ev.DecisionWithdrawn(decision.id))
        self._stop_reading(decision)

    def _stop_reading(self, decision: Decision) -> None:
        if decision.reading:
            self.conversation.cancel(decision.reading)
        self._set_hints()

    def _cast_changed(self) -> None:
        # What the voicebot was about to say of who is here no longer holds.
        self.says.cancel("bridging")
        self.conversing.follow()
        self._set_hints()

    def _greet(self, agent: str) -> None:
        hello = greeting(self.call.lang, self.call.agents[agent].label)
        self.says.submit_once(ev.SayQueued(agent, hello, kind="greeting"))

    async def _warm_voice(self, seat: int) -> None:
        # If it cannot be had, its first say fails and reports that.
        with suppress(ModelError):
            await self._engines.voice(self.call.lang, seat)

    def _set_hints(self) -> None:
        self.conversation.set_vocabulary(expected_words(self.call))

    # The voicebot

    def _floor_is_free(self) -> bool:
        return self.call.present and self.conversation.hearing is None and not self.conversation.has_says

    def _bridge(self, text: str) -> None:
        self.says.submit(ev.SayQueued(ev.VOICEBOT, text, kind="bridging"))

    # The conversation

    def _record(self, news: News) -> None:
        self.permissions.follow(news)
        match news:
            case TurnHeard(text, continues, timing, doubtful, incomplete):
                timing_ms = timing and {
                    "pause": round(timing.pause_s * 1000),
                    "recognition": round(timing.recognition_s * 1000),
                    "patience": round(timing.patience_s * 1000),
                }
                heard = ev.Turn(text, None, continues, "voice" if timing else "typed", timing_ms, incomplete=incomplete)
                if turn := self.permissions.screen(heard, doubtful):
                    self._take(turn, doubtful)
            case SayChanged(state=State.PAUSED) if self._stopping:
                pass
            case PhrasePlayed(say):
                self.says.phrase_played(say)
            case SayChanged(say, state, spoken_chars):
                self._say_changed(say, state, spoken_chars)
            case Withdrew(says, cause, replacement):
                self.says.hand_back(says, cause, replacement)
            case Backchannel(text):
                self.log.append(ev.Backchannelled(text))
            case RepeatAsked(agent, text):
                self.says.submit(ev.SayQueued(agent, text, kind="repeat"))
            case Hearing() | WordPlayed():
                self.log.wake()
            case NotUnderstood():
                self.failed_hearings += 1
                self.log.wake()
        self._mishearing.follow(news)
        self._turn_log.follow(news)

    def _take(self, turn: ev.Turn, doubtful: bool = False) -> None:
        call = self.call
        voicebot = self._voicebot.name
        naming = find_names(
            turn.text, [*(agent.label for agent in call.agents.values()), voicebot], call.lang, voicebot
        )
        turn = placed(call, turn, naming, doubtful, self._on_show)
        may_speak = call.present and not (self.ending or call.steering.active or self.conversation.has_real_says)
        reply = self._bridging.reply_to(turn, naming, may_speak)
        if not (reply or turn.to):
            # It was for the voicebot alone, which cannot answer now.
            turn = replace(turn, to=call.in_focus)
        self.log.append(replace(turn, voicebot_answer=reply if call.agents else None))
        self._set_hints()
        self.conversing.turn(turn)
        if reply:
            self._bridge(reply)

    def _say_changed(self, say: Say, state: State, spoken_chars: int) -> None:
        queued = self.call.says[say.seq].queued
        self.says.changed(say, state, spoken_chars)
        if state is State.SPEAKING and say.asked_for:
            self._bridging.silences.answered()
            self._bridging.silences.needs_no_announcing(say.agent)
            self._set_hints()
        elif state not in MOVES:
            self.conversing.say_ended(say)
            if spoken_chars:
                self._bridging.heard(queued)
