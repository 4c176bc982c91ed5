"""A language model behind an OpenAI-compatible chat endpoint."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import partial

import httpx2
from pydantic import BaseModel, ValidationError

from ..engines.services.http import Service, ServiceError, WrongAnswer
from .about import Setup
from .mind import Brief, Chat, Message, MindError, in_turns, persona, recent
from .questions import questions_in
from .sentences import Sentences

# Less than English has, since we cannot count its tokens and other languages take more.
BYTES_PER_TOKEN = 3
MESSAGE_TOKENS = 5
REPLY_TOKENS = 400
MAX_REPLY_CHARS = 2000
KNOWN = "You know this. Invent nothing beyond it, and say so when you do not know:"


class _Delta(BaseModel):
    content: str | None = None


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
        sentences: asyncio.Queue[str | None] = asyncio.Queue()

        async def fetch() -> None:
            body, chars = self._model | {"messages": self._messages(brief, history), "stream": True}, 0
            async with aclosing(
                self._service.post("/chat/completions", partial(_read, brief.lang), json=body)
            ) as stream:
                async for sentence in stream:
                    sentences.put_nowait(sentence)
                    if (chars := chars + len(sentence)) >= MAX_REPLY_CHARS:
                        return

        fetching = asyncio.create_task(fetch())
        fetching.add_done_callback(lambda _: sentences.put_nowait(None))
        try:
            while sentence := await sentences.get():
                yield sentence
            await fetching
        except ServiceError as error:
            raise MindError(str(error)) from error
        finally:
            fetching.cancel()
            await asyncio.gather(fetching, return_exceptions=True)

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


async def _read(lang: str, response: httpx2.Response) -> AsyncGenerator[str]:
    """Only whole sentences count as an answer, so neither a trickle nor endless thinking holds off the time limit."""
    sentences, finished = Sentences(lang), False
    try:
        async for event in httpx2.EventSource(response):
            if event.data.strip() == "[DONE]":
                finished = True
            elif event.data:
                chunk = _Chunk.model_validate_json(event.data)
                if chunk.error:
                    raise WrongAnswer(f"the error {chunk.error}")
                for choice in chunk.choices[:1]:
                    finished |= choice.finish_reason is not None
                    for sentence in sentences.add(choice.delta.content or ""):
                        yield sentence
    except (httpx2.SSEError, ValidationError):
        raise WrongAnswer("something other than a stream of chat chunks") from None
    if not finished:
        raise WrongAnswer("a stream that ends in the middle")
    for sentence in sentences.finish():
        yield sentence
