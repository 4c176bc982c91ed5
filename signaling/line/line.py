"""A running call. Tools, pages and routes act on it through this facade, and never on its parts."""

import asyncio
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from ...media.audio import Transport
from ...pipeline.driver import Driver
from ...pipeline.engines.speech import Engines
from ...pipeline.floor.floor import Rules
from ...pipeline.language.intents import Intent, intent_of
from ...pipeline.news import (
    Aside,
    Attention,
    Backchannel,
    Behind,
    Commanded,
    Hearing,
    News,
    NotUnderstood,
    PhrasePlayed,
    RepeatAsked,
    SayChanged,
    ScratchAsked,
    SpeedChanged,
    TooFaint,
    VoiceLearned,
    Withdrew,
    WordPlayed,
)
from ...pipeline.say import MOVES, Say, State
from ...pipeline.turn import Turn
from ...pipeline.voicebot.mind import Mind
from ..calls import events as ev
from ..calls.call import Agent
from ..calls.decisions import Decision
from ..calls.inbox import MAX_TURNS
from ..refusal import Refusal
from ..storage.log import CallLog
from ..storage.preferences import Preferences, Preferred
from ..storage.vocabulary import Vocabulary
from .absence import Absence
from .agents import Agents
from .bridging import Bridging
from .conversing import Conversing
from .dispatch import Dispatcher
from .limits import Limits, Voicebot
from .people import People
from .permissions import Permissions, Shown
from .questions import Questions
from .requests import Newcomer, Page, Question, Reply, Request
from .ringing import Ring, Ringing
from .says import Says
from .stage.live import LiveStage, StageView
from .time_limit import TimeLimit
from .tuning import SetAside, Tuning
from .turns import Turns
from .words import Words
from .working import Working

# Someone who says a last word and hangs up at once is still heard, also on a machine that is busy.
LAST_WORDS_S = 30.0
LAST_WORDS_AT_STOP_S = 4.0
# The hang-up overtakes the last audio.
AUDIO_LAG_S = 0.15


@dataclass(frozen=True)
class Live:
    """What holds at this moment, and is in no log."""

    connection: str | None
    listeners: int
    pages: Sequence[Page]
    hearing: str | None
    failed_hearings: int
    speaking: Say | None
    permission: Shown | None
    permissions_behind: int
    conversing: bool
    replying: bool
    small_model: bool
    stage: StageView
    time_left_s: float | None
    ring: Ring | None
    attention: Attention
    preferred: Preferred
    knows_voice: bool
    asides: Sequence[SetAside]
    faint: int
    behind: bool


class Line:
    """One call's log, driver and the parts between them. Their work runs in `tasks`, and ends with that group."""

    def __init__(
        self,
        log: CallLog,
        engines: Engines,
        mind: Mind | None,
        limits: Limits,
        voicebot: Voicebot,
        vocabulary: Vocabulary,
        preferences: Preferences,
        notify: Callable[[Ring], None],
        tasks: asyncio.TaskGroup,
    ) -> None:
        self.log, self.call = log, log.call
        self.ending = False
        """The person has hung up, and their last words are being recognised."""
        self.held_for_join = False
        """The client that created this call has been sent back to join it."""
        self.words_played = 0
        """Each has woken the log's waiters once, for nothing else."""
        self._stopping = False
        self._cut_off: tuple[int, ...] = ()
        self._tasks = tasks
        self._words = Words(log, vocabulary)
        if self.call.agents:
            log.append(ev.Restarted())
        if self.call.present:
            log.append(ev.PersonWent())

        driver = self._driver = Driver(engines, self.call.lang, Rules(limits.say_expiry_s, limits.say_hold_s), tasks)
        self._dispatcher = Dispatcher(driver, self._record)
        self._people = People(log, driver, limits.record, tasks, self._people_changed)
        pages, says = self._people.pages, Says(log, driver, mind, limits, tasks)
        bridging = self._bridging = Bridging(log, driver, says, voicebot)
        conversing = self._conversing = Conversing(log, driver, says, pages, mind, voicebot.name, tasks)
        self._says = says
        self._agents = Agents(log, driver, engines, says, bridging, conversing, limits, tasks)
        ringing = self._ringing = Ringing(log, lambda: self.call.present, notify)
        self._working = Working(log, says, bridging, ringing, tasks)
        self._absence = Absence(log, driver, says, bridging)
        self._tuning = Tuning(log, driver, says, pages, preferences, tasks)
        self._questions = Questions(log, driver)
        self._turns = Turns(log, driver, says, bridging, conversing, self._working)
        self._permissions = Permissions(log, driver, says, pages, ringing, self._turns.take)
        self._stage = LiveStage(log, pages, tasks)
        self._time_limit = TimeLimit(log, driver, says, limits.call_limit_s)
        with self._in_order():
            driver.attend(Attention(self.call.attended.deaf, False, self.call.attended.names_only))
            self._agents.changed()
            says.take_up()
        self._dispatching = tasks.create_task(self._dispatcher.run())
        tasks.create_task(bridging.fill_silences())
        tasks.create_task(ringing.keep())
        tasks.create_task(self._time_limit.keep(lambda: self.hang_up("time_limit")))

    @property
    def live(self) -> Live:
        floor, connections, conversing = self._driver.floor, self._people.connections, self._conversing
        return Live(
            connection=connections.person,
            listeners=connections.listeners + self.call.present,
            pages=self._people.pages,
            hearing=floor.hearing,
            failed_hearings=self._turns.failed,
            speaking=floor.speaking,
            permission=self._permissions.shown,
            permissions_behind=self._permissions.behind,
            conversing=conversing.on_call,
            replying=conversing.replying,
            small_model=bool(conversing.mind and conversing.mind.small),
            stage=self._stage.view,
            time_left_s=self._time_limit.left_s,
            ring=self._ringing.last,
            attention=self._driver.attention,
            preferred=self._tuning.preferred,
            knows_voice=self._driver.knows_voice,
            asides=self._tuning.asides,
            faint=self._tuning.faint,
            behind=self._driver.is_behind and floor.hearing is not None,
        )

    # The news

    @contextmanager
    def _in_order(self) -> Generator[None]:
        """An action comes after all that has been heard, and is in the log with all its effects when it returns."""
        self._dispatcher.drain()
        yield
        self._dispatcher.drain()
        self.expect_words()

    def _record(self, news: News) -> None:
        self._permissions.follow(news)
        match news:
            case Turn():
                if turn := self._permissions.screen(news):
                    self._turns.take(turn)
                self._turns.understood(news)
            case SayChanged(state=State.PAUSED) if self._stopping:
                pass
            case SayChanged(say, state, spoken_chars):
                self._says.changed(news)
                self._bridging.say_changed(say, state, spoken_chars)
                if state not in MOVES:
                    self._conversing.say_ended(say)
            case PhrasePlayed(say, spoken_chars):
                self._says.phrase_played(say, spoken_chars)
            case Withdrew(says, cause, replacement):
                self._says.hand_back(says, cause, replacement)
            case Backchannel(text):
                self.log.append(ev.Backchannelled(text))
            case RepeatAsked(agent, text):
                self._says.submit(ev.SayQueued(agent, text, kind="repeat"))
            case Commanded(turn):
                self._obey(turn)
            case Attention(deaf, _, names_only):
                if (attended := ev.Attended(deaf, names_only)) != self.call.attended:
                    self.log.append(attended)
            case ScratchAsked(words):
                self._turns.scratch(words)
            case Aside():
                self._tuning.set_aside(news)
            case TooFaint():
                self._tuning.faint += 1
            case SpeedChanged(speed):
                self._tuning.speed_changed(speed)
            case VoiceLearned():
                self._tuning.learned()
            case NotUnderstood():
                self._turns.not_understood()
            case Behind():
                self._bridging.is_behind = True
            case Hearing(None):
                self._bridging.is_behind = False
            case WordPlayed():
                self.words_played += 1
            case Hearing():
                pass
        if isinstance(news, Turn | SayChanged):
            self.expect_words()
        self.log.wake()

    def _obey(self, command: Turn) -> None:
        match intent_of(command.text, self.call.lang):
            case Intent.MISSED:
                self._absence.recap()
            case Intent.STOP:
                self._turns.stopped_voice(command)
            case _:
                self._tuning.give_sample()

    # Its end

    def fail(self, error: Exception) -> None:
        """The switchboard starts it anew."""
        self._dispatcher.fail(error)

    async def stop(self) -> None:
        """Leaves the log as a crash would, but with the words that the person was just saying."""
        self._stopping = True
        await self._hear_out(LAST_WORDS_AT_STOP_S)
        if self.ending:
            self.end("hung_up")

    async def hang_up(self, detail: ev.EndDetail = "hung_up") -> None:
        """It goes on if the caller is cancelled, as by a page that closes at once."""
        if not (self.ending or self.call.ended):
            self.ending, self._cut_off = True, self._says.pending("announcement")
            self._tasks.create_task(self._hear_out_and_end(detail))
        await self.until_not_ending()

    async def until_not_ending(self) -> None:
        """Whoever starts again at once belongs to the next visit."""
        await self.log.until(lambda: not self.ending)

    async def _hear_out_and_end(self, detail: ev.EndDetail) -> None:
        try:
            if self._driver.floor.hearing is not None:
                await asyncio.sleep(AUDIO_LAG_S)
            await self._hear_out(LAST_WORDS_S)
            if self.ending:
                self.end(detail)
        finally:
            self.ending = False
            self.log.wake()

    async def _hear_out(self, wait_s: float) -> None:
        self._people.drop_person()
        self._driver.finish_turn()
        await self.log.until(lambda: self._driver.floor.hearing is None, wait_s)
        with self._in_order():
            self._driver.give_up_turn()

    def end(self, detail: ev.EndDetail) -> None:
        call = self.call
        if call.ended:
            return
        with self._in_order():
            if detail == "abandoned":
                self._absence.keep_news()
            self._people.drop_person()
            self._driver.start_afresh()
        with self._in_order():
            self._permissions.close()
            self._conversing.end(detail)
        with self._in_order():
            cut_off, self._cut_off, self.ending = self._cut_off, (), False
            self.log.append(ev.Ended(detail, (*call.notes, *call.unclaimed)[-MAX_TURNS:], cut_off))
            self._bridging.start_afresh()
            self._tuning.start_afresh()
            self._agents.changed()

    def forget(self) -> None:
        """Leaves nothing under way, so that all that was said can be deleted."""
        with self._in_order(), self._driver.changing() as floor:
            floor.drop_says()
        self.reset_voicebot()

    # The person

    def _people_changed(self) -> None:
        if self._stopping or self.ending or self._dispatching.cancelling() or self._dispatching.done():
            return
        with self._in_order():
            was_here = self.call.opened
            if came := self._people.note_presence():
                self._ringing.person_came()
                self._absence.person_came(was_here)
                for agent in came.greeted_by:
                    self._agents.greet(agent)
                self._bridging.silences.person_came(time.time())
            self._tuning.follow()
            self._conversing.follow()
            self.log.wake()

    def open_page(self, onlooker: bool, is_owners: bool = True) -> AbstractContextManager[Page]:
        return self._people.open_page(onlooker, is_owners)

    def connect(self, transport: Transport, only_listens: bool = False, stands_in: bool = False) -> str:
        return self._people.connections.connect(transport, only_listens, stands_in)

    def disconnect(self, name: str, on_purpose: bool = False) -> bool:
        was_present, found = self.call.present, self._people.connections.disconnect(name)
        if on_purpose and was_present and not self.call.present:
            self._conversing.left_on_purpose()
        return found

    def disconnect_all(self) -> None:
        self._people.connections.disconnect_all()

    def typed(self, text: str, permission: int | None = None, decisions: Sequence[str] | None = None) -> None:
        """`permission` and `decisions` are what the page showed when it was sent."""
        with self._in_order():
            if self.call.present and intent_of(text, self.call.lang) is Intent.MISSED:
                self._absence.recap()
            elif not self._permissions.typed(text, permission):
                self._driver.typed(Turn(text, on_show=None if decisions is None else (*decisions,)))

    async def correct(self, seq: int, meant: str, by_owner: bool) -> None:
        misheard = await self._words.spoken_turn(seq)
        earlier = self.call.corrections.get(seq)
        # Or else it is a double tap.
        if (heard := earlier.meant if earlier else misheard.text).split() != meant.split():
            learned = await self._words.learn(misheard.text, meant, earlier.learned if earlier else (), by_owner)
            self._words.require_current(seq)
            with self._in_order():
                self._turns.correct(misheard, ev.Correction(seq, heard, meant, learned))

    async def change_vocabulary(self, added: Sequence[str], removed: Sequence[str], by_owner: bool) -> None:
        await self._words.change(added, removed, by_owner)
        self.expect_words()

    def expect_words(self) -> None:
        names = (*(agent.label for agent in self.call.agents.values()), self._bridging.voicebot.name)
        self._driver.expect(self._words.expected(), names, awaits_consent=bool(self.call.permission))

    def attend(self, deaf: bool | None, thinking: bool | None, names_only: bool | None) -> None:
        """None leaves it as it is."""
        changes = {"deaf": deaf, "thinking": thinking, "names_only": names_only}
        with self._in_order():
            self._driver.attend(replace(self._driver.attention, **{k: v for k, v in changes.items() if v is not None}))

    def choose(self, speed: float | None, voice: int | None, everyone: bool | None, with_sample: bool) -> None:
        with self._in_order():
            self._tuning.choose(speed, voice, everyone, with_sample)

    def name_microphone(self, page: Page, name: str) -> None:
        self._tuning.name_microphone(page, name)

    def forget_voice(self) -> None:
        self._tuning.forget_voice()

    def send_aside(self, number: int) -> None:
        with self._in_order():
            self._tuning.send(number)

    def talk_key(self, down: bool) -> None:
        self._driver.talk_key(down)

    def set_patience(self, patience: float) -> None:
        self._driver.set_patience(patience)

    def set_lang(self, lang: str) -> None:
        if lang != self.call.lang:
            with self._in_order():
                self._driver.set_lang(lang)
                self.log.append(ev.LanguageChanged(lang))

    def tap(self, decision: str, choice: int) -> None:
        with self._in_order():
            self._agents.tap(decision, choice)

    def permit(self, request: int, allow: bool) -> None:
        with self._in_order():
            self._permissions.tap(request, allow)

    def request_status(self, agent: str) -> None:
        with self._in_order():
            self._agents.request_status(agent)

    # The agents

    def join(self, newcomer: Newcomer) -> Agent:
        with self._in_order():
            return self._agents.join(newcomer)

    def turn_read(self, agent: Agent) -> None:
        with self._in_order(), self._driver.changing() as floor:
            floor.turn_read(agent.id)

    def say(self, queued: ev.SayQueued) -> int:
        if self._time_limit.left_s == 0:
            raise Refusal(410, "The call has reached its time limit, and is ending. Call `next` for `ended`.")
        with self._in_order():
            say, agent = self._says.admit(queued), self.call.agents[queued.agent]
            if say.held_until is None:
                self._ringing.ring("news", agent.label, queued.text)
            return say.seq

    def announce(self, paragraphs: Sequence[str]) -> list[int]:
        with self._in_order():
            if self.live.listeners:
                self._says.require_room(len(paragraphs))
            else:
                self._ringing.ring("news", "", paragraphs[0])
            return [self._says.submit(ev.SayQueued(ev.VOICEBOT, text, kind="announcement")).seq for text in paragraphs]

    def ask(self, agent: Agent, question: str, options: Sequence[str], recommend: int | None) -> Decision:
        with self._in_order():
            decision = self._agents.ask(agent, question, options, recommend)
            self._ringing.ring("blocked", agent.label, question)
            return decision

    async def put_question(self, agent: Agent, question: Question, running: Callable[[], bool]) -> Reply | None:
        """Waits for the answer, for as long as the person is away."""
        decision = self.ask(agent, question.text, question.options, question.recommend)
        try:
            return await self._questions.reply_to(decision, agent, lambda: not running() or bool(agent.halt))
        finally:
            if running():
                self.withdraw(decision)

    def withdraw(self, decision: Decision) -> None:
        with self._in_order():
            if decision.state == "open":
                self._agents.withdraw(decision)

    async def ask_permission(self, request: Request, wait_s: float, running: Callable[[], bool]) -> str:
        try:
            return await self._permissions.ask(request, wait_s, running)
        finally:
            if running():
                self._dispatcher.drain()

    async def say_goodbye(self, agent: Agent, text: str, wait_s: float) -> None:
        """Returns when all its says have been heard."""
        self.turn_read(agent)
        if text:
            self._says.submit_once(ev.SayQueued(agent.id, text, kind="goodbye"))
        self._ringing.ring("done", agent.label, text)
        queue = self._driver.floor.queue
        await self.log.until(lambda: not (self.call.present and queue.first(lambda say: say.agent == agent.id)), wait_s)

    def remove(self, agent: Agent) -> None:
        with self._in_order(), self._driver.changing() as floor:
            floor.agent_left(agent.id)
        with self._in_order():
            self._agents.left(agent)

    # Agents whose clients report their work

    def began_tool(self, agent: Agent, tool: str, given: Mapping[str, object]) -> None:
        with self._in_order():
            self._working.began_tool(agent, tool, given)

    def has_got_turn(self, agent: Agent) -> None:
        with self._in_order():
            self._working.has_got_turn(agent)

    def rest(self, agent: Agent, text: str = "", failed: bool = False) -> None:
        with self._in_order():
            self._working.rest(agent, text, failed)

    def subagent_stopped(self, agent: Agent) -> None:
        with self._in_order():
            self._working.subagent_stopped(agent)

    def present_text(self, agent: Agent, text: str, title: str) -> None:
        with self._in_order():
            self._working.present_text(agent, text, title)

    async def hear_person_out(self, wait_s: float) -> None:
        await self.log.until(lambda: self._driver.floor.hearing is None and not self._driver.news, wait_s)

    # The voicebot and the stage

    def steer(self, stdio_client: str) -> None:
        with self._in_order():
            self._conversing.steer(stdio_client)

    def reset_voicebot(self) -> None:
        with self._in_order():
            self._conversing.reset()

    def set_paused(self, paused: bool) -> None:
        with self._in_order():
            self._conversing.set_paused(paused)

    def brief(self, blocks: dict[str, str]) -> None:
        with self._in_order():
            self._conversing.brief(blocks)

    def inject(self, remembered: ev.Remembered, respond: bool) -> bool:
        with self._in_order():
            return self._conversing.inject(remembered, respond)

    def mount(self, file: Path | None) -> None:
        self._stage.mount(file)

    def post_to_stage(self, payload: JsonValue) -> bool:
        return self._stage.post(payload)

    def stage_sent(self, event: ev.StageSent) -> None:
        self._stage.receive(event)

    async def stage_file(self, name: str) -> Path | tuple[bytes, str]:
        return await self._stage.file(name)
