"""A language model behind an OpenAI-compatible chat endpoint."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from functools import partial

import httpx2
from pydantic import BaseModel, ValidationError

from ..engines.services.http import Service, ServiceError, WrongAnswer
from .about import Setup
from .mind import Brief, Chat, Message, MindError, in_turns, persona, recent
from .questions import questions_in
from .reasoning import Habit, Reasoning
from .sentences import Sentences

# Less than English has, since we cannot count its tokens and other languages take more.
BYTES_PER_TOKEN = 3
MESSAGE_TOKENS = 5
REPLY_TOKENS = 400
MAX_REPLY_CHARS = 2000
LOAD_AND_THINK_S = 120.0
# Ollama thinks unless it is told so. Some other servers refuse the field.
NO_THINKING = {"reasoning_effort": "none"}
KNOWN = "You know this. Invent nothing beyond it, and say so when you do not know:"


class _Delta(BaseModel):
    content: str | None = None
    reasoning: object = None
    reasoning_content: object = None


class _Choice(BaseModel):
    delta: _Delta = _Delta()
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] = []
    error: object = None


class EndpointMind:
    """It is its own chat, since the endpoint does the caching."""

    small = False

    def __init__(self, service: Service, model: str, window_tokens: int, setup: Setup) -> None:
        self._setup = setup
        self._service = service
        self._model = {"model": model} if model else {}
        self._window_tokens = window_tokens
        self._wish: Mapping[str, str] = NO_THINKING
        self._habit: Habit = "unknown"
        self._loading: asyncio.Task[None] | None = None

    def too_long(self, brief: Brief) -> str | None:
        tokens, limit = _tokens(_system(brief)), self._window_tokens - 2 * REPLY_TOKENS
        fault = f"context: with the other blocks it has about {tokens} tokens, and the limit is {limit}"
        return f"{fault}. Shorten them, or raise --llm-window-tokens" if tokens > limit else None

    def chat(self) -> Chat:
        return self

    def close(self) -> None:
        pass

    async def prepare(self, brief: Brief, history: Sequence[Message]) -> None:
        """A request that nobody asked for would cost money."""

    async def reply(self, brief: Brief, history: Sequence[Message]) -> AsyncGenerator[str]:
        """The stream is read as it comes, however slowly its sentences are spoken."""
        if truth := self._truth(brief, history[-1]):
            for sentence in truth:
                yield sentence
            return
        sentences, began = asyncio.Queue[str | None](), asyncio.Event()
        fetching = asyncio.create_task(self._fetch(brief, history, began, sentences.put_nowait))
        fetching.add_done_callback(lambda _: (sentences.put_nowait(None), began.set()))
        try:
            while sentence := await sentences.get():
                yield sentence
            await fetching
        except ServiceError as error:
            raise MindError(str(error)) from error
        finally:
            if began.is_set() or (self._loading and not self._loading.done()):
                await _end(fetching)
            else:
                # Ollama gives up loading a model when the request closes, so one who talks on would never be answered.
                self._loading = asyncio.create_task(_end(fetching, after=began))

    async def _fetch(
        self, brief: Brief, history: Sequence[Message], began: asyncio.Event, tell: Callable[[str], None]
    ) -> None:
        async def ask(wish: Mapping[str, str]) -> None:
            body, chars = {**self._model, "messages": self._messages(brief, history), "stream": True, **wish}, 0
            read = partial(self._read, brief.lang, began, wish)
            async with aclosing(self._service.post("/chat/completions", read, json=body)) as stream:
                async for sentence in stream:
                    tell(sentence)
                    if (chars := chars + len(sentence)) >= MAX_REPLY_CHARS:
                        return

        wish = self._wish
        try:
            await ask(wish)
        except ServiceError as error:
            if not wish or error.status not in (400, 422, 500):
                raise
            await ask({})

    async def _read(
        self, lang: str, began: asyncio.Event, wish: Mapping[str, str], response: httpx2.Response
    ) -> AsyncGenerator[str]:
        """Only whole sentences count as an answer, so no trickle and no endless thinking holds off the time limit."""
        self._wish = wish
        began.set()
        reasoning, sentences, ending = Reasoning(self._habit), Sentences(lang), None
        try:
            async for event in httpx2.EventSource(response):
                if event.data.strip() == "[DONE]":
                    ending = ending or "stop"
                elif event.data:
                    chunk = _Chunk.model_validate_json(event.data)
                    if chunk.error:
                        raise WrongAnswer(f"the error {chunk.error}")
                    for choice in chunk.choices[:1]:
                        ending = choice.finish_reason or ending
                        if choice.delta.reasoning or choice.delta.reasoning_content:
                            reasoning.came_apart()
                        said = reasoning.add(choice.delta.content or "")
                        self._habit = reasoning.habit
                        for sentence in sentences.add(said):
                            yield sentence
        except (httpx2.SSEError, ValidationError):
            raise WrongAnswer("something other than a stream of chat chunks") from None
        if not ending:
            raise WrongAnswer("a stream that ends in the middle")
        said = reasoning.finish(cut_short=ending == "length")
        self._habit = reasoning.habit
        for sentence in (*sentences.add(said), *sentences.finish()):
            yield sentence

    def _truth(self, brief: Brief, last: Message) -> list[str]:
        """Whether the person is recorded is not left to a model, which a brief may have told otherwise."""
        asked = questions_in(last.text, brief.lang) if last.role == "user" and brief.converses else []
        return [line for question in asked for line in self._setup.on_privacy(question, brief.lang)]

    def _messages(self, brief: Brief, history: Sequence[Message]) -> list[dict[str, str]]:
        system = _system(brief)
        if brief.converses:
            system = f"If asked about this call itself: {' '.join(self._setup.privacy('en'))}\n{system}"
        room = self._window_tokens - REPLY_TOKENS - _tokens(system) - _tokens(history[-1].text)
        turns = in_turns([*recent(history[:-1], _tokens, room), history[-1]])
        return [{"role": "system", "content": system}, *({"role": turn.role, "content": turn.text} for turn in turns)]


def _system(brief: Brief) -> str:
    return persona(brief) + (brief.context and f"\n{KNOWN}\n{brief.context}")


def _tokens(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN + MESSAGE_TOKENS


async def _end(fetching: "asyncio.Task[None]", after: asyncio.Event | None = None) -> None:
    try:
        if after:
            await after.wait()
    finally:
        fetching.cancel()
        await asyncio.gather(fetching, return_exceptions=True)
