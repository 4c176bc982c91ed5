"""Runs the voicebot's own conversation on one call: when it starts and ends, and each reply."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field

from ...pipeline.driver import Driver
from ...pipeline.engines.protocols import ModelError
from ...pipeline.engines.scheduling import failures
from ...pipeline.language import LANGUAGES, language_of
from ...pipeline.language.intents import Intent, intent_of
from ...pipeline.say import MOVES, Say, State
from ...pipeline.voicebot.mind import RAISE_TOPICS, Brief, Chat, Mind, MindError
from ..calls import events as ev
from ..storage.log import CallLog
from .requests import Page
from .says import Says

# An agent that was waiting for the person has joined by then, and greets them itself.
GREET_AFTER_S = 0.8
# After a cut in the network or a restart, a page that was open comes back by itself.
RETURN_WITHIN_S = 60.0
RELOAD_WITHIN_S = 5.0
# With no word by then, the model is being fetched or loaded.
NOT_READY_AFTER_S = 8.0


@dataclass
class _Reply:
    scripted: bool
    task: "asyncio.Task[None] | None" = None
    says: list[Say] = field(default_factory=list[Say])


class Conversing:
    def __init__(
        self,
        call_log: CallLog,
        driver: Driver,
        says: Says,
        pages: list[Page],
        mind: Mind | None,
        name: str,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self.mind = mind
        self._log = call_log
        self._call = call_log.call
        self._state = call_log.call.steering
        self._driver = driver
        self._says = says
        self._pages = pages
        self._name = name
        self._tasks = tasks
        self._chat: Chat | None = None
        self._reply: _Reply | None = None
        self._preparing: asyncio.Task[None] | None = None
        self._owes_reply = False
        self._absence: asyncio.Task[None] | None = None
        self._set_meanwhile: dict[str, str] = {}
        """Blocks that came while the person was away. If they stay away, these are for the next conversation."""
        self._has_new_topics = bool(self._state.blocks.get("topics")) and self._state.state == "idle"
        self._greeted_visit = self._call.visit_seq if self._call.opened else None
        self._follow_pause()

    @property
    def replying(self) -> bool:
        return self._reply is not None

    @property
    def on_call(self) -> bool:
        """The voicebot answers in this call whenever the person is there."""
        return self.mind is not None and (self._call.home or self._state.steered) and not self._call.agents

    # Starting and ending

    def follow(self, greet: bool = True) -> None:
        """Call it when the person, an agent or a page has come or gone."""
        call, state = self._call, self._state
        if call.present:
            self._stop_waiting()
            if state.state == "idle" and (call.home or state.steered):
                self._log.append(ev.ConversationMoved("started"))
        elif not self._absence:
            self._end_reply()
            self._await_return(RETURN_WITHIN_S)
        active = self.on_call and state.state != "idle"
        begins = active and not state.active
        if active != state.active:
            self._end_reply()
            self._log.append(ev.VoicebotTook(active))
        self._keep_chat(self.on_call and (active or bool(self._pages)))
        # Not to someone who has already talked with an agent here.
        if call.present:
            first, self._greeted_visit = self._greeted_visit != call.visit_seq, call.visit_seq
            if active and self._has_new_topics:
                self._raise_topics()
            elif begins and first and greet and not state.blocks.get("instructions"):
                self._start(self._greeting, scripted=True)

    def left_on_purpose(self) -> None:
        """The page was closed, or is being reloaded."""
        self._await_return(RELOAD_WITHIN_S)

    def _await_return(self, within_s: float) -> None:
        async def wait() -> None:
            await asyncio.sleep(within_s)
            blocks, self._absence = self._set_meanwhile, None
            self.end("left")
            if blocks:
                self.brief(blocks)
            self.follow()

        self._stop_waiting()
        # Only the person or the steering agent opens a paused microphone, and no absence.
        if self._state.state == "active":
            self._absence = self._tasks.create_task(wait())

    def _stop_waiting(self) -> None:
        if self._absence:
            self._absence.cancel()
        self._absence, self._set_meanwhile = None, {}

    def end(self, reason: str) -> None:
        if self._state.state == "idle":
            return
        self._stop_waiting()
        self._end_reply()
        if self._state.active:
            self._log.append(ev.VoicebotTook(False, cleared=True))
        self._log.append(ev.ConversationMoved("ended", reason))
        # Or "repeat that" would bring back what was to be forgotten.
        self._says.cancel("repeat")
        with self._driver.changing() as floor:
            floor.forget(ev.VOICEBOT)
        self._follow_pause()
        self._has_new_topics = False

    def reset(self) -> None:
        if self._state.state == "idle":
            self.brief(dict.fromkeys(self._state.blocks, ""))
        self.end("reset")
        self.follow(greet=False)
        self._prepare()

    def set_paused(self, paused: bool) -> None:
        if self._state.state == ("active" if paused else "paused"):
            self._log.append(ev.ConversationMoved("paused" if paused else "resumed"))
            self._follow_pause()

    def _follow_pause(self) -> None:
        with self._driver.changing() as floor:
            floor.set_paused(self._state.state == "paused")

    def _keep_chat(self, wanted: bool) -> None:
        if wanted and self.mind and not self._chat:
            self._chat = self.mind.chat()
            self._prepare()
        elif self._chat and not wanted:
            self._stop_preparing()
            self._chat.close()
            self._chat = None

    # Steering

    def steer(self, stdio_client: str = "") -> None:
        if not self._state.steered or stdio_client not in ("", self._state.client):
            self._log.append(ev.Steered(stdio_client))
            self.follow(greet=False)

    def brief(self, blocks: dict[str, str]) -> None:
        self._log.append(ev.Briefed(blocks))
        self._has_new_topics = bool(blocks.get("topics", self._has_new_topics))
        if not self._call.present:
            self._set_meanwhile |= blocks
        elif self._has_new_topics and self._state.active:
            self._raise_topics()
        self._prepare()

    def inject(self, line: ev.Remembered, respond: bool) -> bool:
        """Whether a reply follows."""
        self._log.append(line)
        if respond := respond and self._state.active:
            self._answer_when_free()
        self._prepare()
        return respond

    def _raise_topics(self) -> None:
        self._has_new_topics = False
        self._log.append(ev.Remembered("system", RAISE_TOPICS.format(self._state.blocks["topics"]), origin="injected"))
        self._answer_when_free()

    # Talking

    def turn(self, turn: ev.Turn) -> None:
        if not self._state.active:
            return
        # What is continued was heard for no more than a syllable.
        self._end_reply(remember=not turn.continues)
        self._log.append(ev.Remembered("user", turn.text, turn.continues))
        if self._call.present and intent_of(turn.text, self._call.lang) not in (Intent.STOP, Intent.WAIT):
            self._start(self._answer)

    def say_ended(self, say: Say) -> None:
        if self._reply and say in self._reply.says and say.state is not State.SPOKEN:
            self._end_reply()
            self._prepare()

    def _answer_when_free(self) -> None:
        if self._reply and self._reply.scripted:
            self._end_reply()
        if self._reply:
            self._owes_reply = True
        else:
            self._start(self._answer)

    def _start(self, sentences: Callable[[], AsyncGenerator[str]], scripted: bool = False) -> None:
        if not scripted:
            self._stop_preparing()
        reply = self._reply = _Reply(scripted)
        reply.task = self._tasks.create_task(self._speak(reply, sentences))
        self._log.wake()

    async def _speak(self, reply: _Reply, sentences: Callable[[], AsyncGenerator[str]]) -> None:
        failure, excuse = None, self._tasks.create_task(self._excuse_the_wait())
        try:
            async with aclosing(sentences()) as stream:
                async for sentence in stream:
                    excuse.cancel()
                    say = self._says.submit(ev.SayQueued(ev.VOICEBOT, sentence, kind="reply"))
                    reply.says.append(say)
                    # One sentence ahead is enough, and more would take the cores from its voice or the recogniser.
                    await self._log.until(lambda say=say: say.started and self._driver.floor.hearing is None)
            if not reply.says and not reply.scripted:
                raise MindError("The language model gave an empty reply.")
        except Exception as error:  # A model's crash fails this reply, not the call.
            failures.note("language_model", "A reply failed", error)
            crash = f"The language model failed ({type(error).__name__}). The server's log has more."
            failure = str(error) if isinstance(error, ModelError) else crash
            self._log.append(ev.Troubled("conversation", failure))
        finally:
            excuse.cancel()
        await self._log.until(lambda: all(say.state not in MOVES for say in reply.says))
        owed, reply.task = self._owes_reply, None
        self._end_reply()
        if failure:
            self._start(self._apology, scripted=True)
        elif owed:
            self._start(self._answer)
        self._prepare()

    async def _excuse_the_wait(self) -> None:
        await asyncio.sleep(NOT_READY_AFTER_S)
        if language := LANGUAGES.get(self._call.lang):
            self._says.submit(ev.SayQueued(ev.VOICEBOT, language.lines.getting_ready, kind="bridging"))

    def _end_reply(self, remember: bool = True) -> None:
        """The history gets only what was heard of it."""
        reply, self._reply, self._owes_reply = self._reply, None, False
        if reply is None:
            return
        if reply.task:
            reply.task.cancel()
        self._says.cancel("reply")
        heard = " ".join(say.text[: say.spoken_chars] for say in reply.says if say.spoken_chars)
        if heard and remember:
            self._log.append(ev.Remembered("assistant", heard, origin="script" if reply.scripted else "said"))
        self._log.wake()

    def _answer(self) -> AsyncGenerator[str]:
        assert self._chat
        history = [*self._state.history]
        if history[-1].role == "assistant":
            # The line that asks for this came while the last reply was still being spoken.
            asked = max(index for index, message in enumerate(history) if message.role != "assistant")
            history.append(history.pop(asked))
        return self._chat.reply(self._brief(), history)

    async def _greeting(self) -> AsyncGenerator[str]:
        await asyncio.sleep(GREET_AFTER_S)
        if (language := LANGUAGES.get(self._call.lang)) and self.mind and self._driver.floor.hearing is None:
            yield (language.lines.hello_small if self.mind.small else language.lines.hello).format(name=self._name)

    async def _apology(self) -> AsyncGenerator[str]:
        yield language_of(self._call.lang).lines.apology

    def _brief(self) -> Brief:
        return Brief.of(self._name, self._call.lang, self._state.blocks)

    def _prepare(self) -> None:
        async def prepare(chat: Chat) -> None:
            # The reply that needs the model meets the same fault, and reports it.
            with suppress(Exception):
                await chat.prepare(self._brief(), [*self._state.history])

        if self._chat and (self._reply is None or self._reply.scripted):
            self._stop_preparing()
            self._preparing = self._tasks.create_task(prepare(self._chat))

    def _stop_preparing(self) -> None:
        if self._preparing:
            self._preparing.cancel()
