"""The built-in language model, and the care that one so small needs.

It invents freely, and cannot tell when it does not know. So it answers no question that `Answers` can answer or must
decline, and in a call with a brief, a sentence of its own that makes up a number, a time or a name is not spoken.
"""

import asyncio
import time
import weakref
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..engines.cache import ModelStore
from ..engines.llama.model import Llama, Reader
from ..engines.minilm import MiniLm
from ..engines.protocols import ModelError
from ..engines.roberta.model import Roberta
from ..engines.scheduling.health import Health
from ..engines.scheduling.loading import load_apart
from ..engines.scheduling.scheduler import Scheduler, Urgency
from ..language import language_of
from .about import Setup
from .answers import Answers, Facts
from .grounding import makes_up
from .mind import Brief, Chat, Message, MindError, in_turns, persona, recent
from .questions import questions_in
from .reasoning import Reasoning
from .sentences import Sentences, facts_in

MAX_REPLY_TOKENS, MAX_SENTENCES = 72, 3
# A longer history slows every token, and the model only repeats it.
HISTORY_TOKENS = 320
# They are in every prompt, unlike a long context.
MAX_PERSONA_CHARS = 3000
# A context up to this long also stands in the prompt whole.
WHOLE_CONTEXT_CHARS = 1200
# Checking so many tokens at once costs about as much as writing two.
DRAFT_TOKENS = 3
# It stays loaded over a reload of the page, and then gives its memory back.
LINGER_S = 120.0
# Behind any speech that is being prepared.
SPARE_DEADLINE_S = 2.0
# A step takes a tenth of a second, but --llm-model may name a model many times the size.
HUNG_AFTER_S = 15.0


@dataclass
class _Models:
    loading: "asyncio.Future[tuple[Llama, MiniLm, Roberta]]"
    may_be_stuck: bool = False


class SmallMind:
    small = True

    def __init__(
        self,
        store: ModelStore,
        name: str,
        scheduler: Scheduler,
        tidy: Callable[[], None],
        setup: Setup,
        device: str = "cpu",
        threads: int = 1,
    ) -> None:
        """`tidy` runs after the models may have been let go."""
        self._tidy = tidy
        self._setup = setup
        self._device = device
        self._threads = threads
        self._store = store
        self._name = name
        self._scheduler = scheduler
        self._in_use: weakref.ref[_Models] | None = None
        scheduler.health["language_model"] = Health(self._renew, HUNG_AFTER_S)

    def _renew(self) -> None:
        if models := self._in_use and self._in_use():
            models.may_be_stuck, self._in_use = True, None

    @property
    def is_fetched(self) -> bool:
        return self._store.has_voicebot(self._name)

    async def fetch(self) -> None:
        store = self._store
        await load_apart(lambda: store.language_model(self._name), lambda _: (store.embedder(), store.extractor()))

    async def try_out(self) -> None:
        """It is otherwise loaded only when a call needs it."""

        def step(folder: Path) -> None:
            model = Llama(folder, self._threads, self._device)
            Reader(model).step(model.opening("user"))

        await load_apart(lambda: self._store.language_model(self._name), step)

    def too_long(self, brief: Brief) -> str | None:
        chars = len(brief.instructions + brief.personality + brief.topics)
        fault = f"instructions, personality, topics: together they have {chars} characters, and the built-in model's"
        return f"{fault} limit is {MAX_PERSONA_CHARS}" if chars > MAX_PERSONA_CHARS else None

    def chat(self) -> Chat:
        return _SmallChat(self, self._scheduler, self._setup)

    def linger(self, models: _Models | None) -> None:
        def let_go(kept: list[_Models | None]) -> None:
            kept.clear()
            self._tidy()

        # On a thread, since freeing so much takes longer than a frame.
        loop = asyncio.get_running_loop()
        loop.call_later(LINGER_S, loop.run_in_executor, None, let_go, [models])

    def models(self) -> _Models:
        models = self._in_use and self._in_use()
        if not models or (models.loading.done() and models.loading.exception()):
            models = _Models(load_apart(lambda: self._store.language_model(self._name), self._open))
            self._in_use = weakref.ref(models)
        return models

    def _open(self, folder: Path) -> tuple[Llama, MiniLm, Roberta]:
        model = Llama(folder, self._threads, self._device)
        return model, MiniLm(self._store.embedder()), Roberta(self._store.extractor(), self._threads)


class _SmallChat:
    def __init__(self, mind: SmallMind, scheduler: Scheduler, setup: Setup) -> None:
        self._mind = mind
        self._setup = setup
        self._scheduler = scheduler
        self._models: _Models | None = None
        self._parts: tuple[Llama, Reader, Answers] | None = None

    def close(self) -> None:
        self._mind.linger(self._models)
        self._models = self._parts = None

    async def prepare(self, brief: Brief, history: Sequence[Message]) -> None:
        # An open page is no reason for a download of a gigabyte: an agent may be about to join.
        if not (self._parts or brief.has_subject or self._mind.is_fetched):
            return
        urgency = _spare_time()
        model, reader, answers = await self._ready(brief, history, urgency)
        shown = answers.for_the_model(brief, history)
        prompt = await self._scheduler.run(lambda: _prompt(model, brief, shown) + model.opening("user"), urgency)
        while not await self._scheduler.run(lambda: reader.step(prompt), urgency):
            urgency = _spare_time()

    async def reply(self, brief: Brief, history: Sequence[Message]) -> AsyncGenerator[str]:
        urgency, last = _pressing(), history[-1]
        model, reader, answers = await self._ready(brief, history, urgency)
        if last.role == "user" and brief.converses:
            steps = self._scheduler.steps(answers.reply(brief, history), urgency)
            if known := [sentence async for sentence in steps if sentence]:
                for sentence in dict.fromkeys(known):
                    yield sentence
                return
        shown = answers.for_the_model(brief, history[:-1])
        prompt = await self._scheduler.run(
            lambda: _prompt(model, brief, shown, last) + model.opening("assistant"), urgency
        )
        said: list[str] = []
        async with aclosing(self._write(model, reader, prompt, model.encode(last.text), brief.lang)) as written:
            async for sentence in written:
                if sentence in said:
                    return
                if await self._scheduler.run(partial(_is_made_up, sentence, brief, history), urgency):
                    if not said:
                        yield _in_its_place(brief, last)
                    return
                said.append(sentence)
                yield sentence
                if len(said) == MAX_SENTENCES:
                    return

    async def _write(
        self, model: Llama, reader: Reader, prompt: list[int], source: list[int], lang: str
    ) -> AsyncGenerator[str]:
        """`source` is what the reply is likely to quote."""
        urgency, sentences, reasoning = _pressing(), Sentences(lang), Reasoning("tagged or none")
        written: list[int] = []
        passed_on = ""
        while len(written) < MAX_REPLY_TOKENS and model.end not in written:
            text, draft = prompt + written, _draft(written, source)
            written += await self._scheduler.run(lambda text=text, draft=draft: reader.step(text, draft), urgency)
            # A character may be spread over several tokens.
            so_far = model.decode(written[: written.index(model.end)] if model.end in written else written).rstrip(
                "\ufffd"
            )
            fresh, passed_on = so_far[len(passed_on) :], so_far
            # Waiting for the token after a full stop would cost a step. Only a number may go on after one.
            ended = so_far.endswith((".", "!", "?")) and not so_far[-2:-1].isdecimal()
            for sentence in sentences.add(reasoning.add(fresh + " " * bool(fresh and ended))):
                yield sentence
                urgency = _spare_time()
        # A sentence that the limit cut short is better left out, unless it is all that there is.
        if model.end in written or not urgency.spare_time:
            for sentence in sentences.finish():
                yield sentence

    async def _ready(self, brief: Brief, history: Sequence[Message], urgency: Urgency) -> tuple[Llama, Reader, Answers]:
        if self._models and self._models.may_be_stuck:
            self._parts = None
        if self._parts is None:
            self._models = self._mind.models()
            try:
                model, embedder, extractor = await asyncio.shield(self._models.loading)
            except ModelError as error:
                raise MindError(str(error)) from error
            answers = Answers(Facts(embedder.embed), extractor.extract, self._setup)
            self._parts = self._parts or (model, Reader(model), answers)
        parts = self._parts
        async for _ in self._scheduler.steps(parts[2].learn(brief, history), urgency):
            pass
        return parts


def _is_made_up(sentence: str, brief: Brief, history: Sequence[Message]) -> bool:
    """With no context it only chats, and an agent's note asks it for words of its own.

    The context is no source here: what the model takes from it unasked is mostly a fact about something else.
    """
    if not brief.context or history[-1].role != "user":
        return False
    told = [message.text for message in history if message.role != "assistant" and "?" not in message.text]
    sources = "\n".join([persona(brief), *told])
    return makes_up(sentence, facts_in(sources, brief.lang), sources, brief.lang)


def _in_its_place(brief: Brief, last: Message) -> str:
    lines = language_of(brief.lang).lines
    return lines.unknown if questions_in(last.text, brief.lang) else lines.no_more


def _pressing() -> Urgency:
    return Urgency(time.monotonic(), model="language_model")


def _spare_time() -> Urgency:
    return Urgency(time.monotonic() + SPARE_DEADLINE_S, spare_time=True, model="language_model")


def _prompt(model: Llama, brief: Brief, history: Sequence[Message], *last: Message) -> list[int]:
    """`last` does not push older messages out, so that what was prepared without it still holds.

    It has no examples, which the model repeats. Told that it may not know, it says so to half of what it could answer.
    """
    # In another language it would recite the context in reply to anything.
    has_context = brief.lang == "en" and 0 < len(brief.context) <= WHOLE_CONTEXT_CHARS
    known = f"\nYou know this:\n{brief.context}" if has_context else ""
    prompt = model.message("system", persona(brief) + known)
    for turn in in_turns([*recent(history, lambda text: len(model.message("user", text)), HISTORY_TOKENS), *last]):
        prompt += model.message(turn.role, turn.text)
    # With room for the assistant's opening and a last draft.
    if len(prompt) + MAX_REPLY_TOKENS + 16 > model.window_tokens:
        raise MindError(
            f"The brief and the last message come to {len(prompt)} tokens, too many for the built-in model. "
            "Shorten them, or use a larger model with --llm-url."
        )
    return prompt


def _draft(written: Sequence[int], source: Sequence[int]) -> Sequence[int]:
    """What follows in the source, if the reply has begun to quote it."""
    after = next((index + 1 for index, token in enumerate(source) if written and token == written[-1]), len(source))
    return source[after : after + DRAFT_TOKENS]
