"""Takes what an agent writes and does to its call, in order, without holding up the agent's stream."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from acp.schema import PlanEntry

from ...client import Call, ToolError
from .speech import Block, Speech

log = logging.getLogger(__name__)

# The limits of the tools.
CARD_CHARS, ITEM_CHARS, ITEMS = 4000, 200, 10


class Output:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._speech = Speech(call.lang)
        self._jobs = asyncio.Queue[Callable[[], Awaitable[object]]]()
        self._answer: object | None = None
        """Stands for the one that may be spoken."""
        self._unheard: list[str] = []

    async def run(self) -> None:
        while True:
            try:
                await (await self._jobs.get())()
            except (ToolError, ConnectionError) as error:
                # If the call or the server is gone, it is the listening that ends the agent.
                log.warning("Something did not reach the call: %s", error)
            self._jobs.task_done()

    def post(self, job: Callable[[], Awaitable[object]]) -> None:
        self._jobs.put_nowait(job)

    async def flushed(self) -> None:
        await self._jobs.join()

    def begin_answer(self) -> None:
        self._speech, self._answer = Speech(self._call.lang), object()

    def hush(self) -> None:
        """The rest of this answer is shown, and not spoken."""
        self._answer = None

    def write(self, text: str) -> None:
        self._put(self._speech.add(text))

    def end_text(self) -> None:
        self._put(self._speech.finish())
        self.post(self._show_unheard)

    def set_plan(self, entries: Sequence[PlanEntry]) -> None:
        def items(status: str) -> list[str]:
            texts = (" ".join(entry.content.split())[:ITEM_CHARS] for entry in entries if entry.status == status)
            return [text for text in texts if text]

        doing, *also = items("in_progress") or [""]
        still_open, done = [*also, *items("pending")][:ITEMS], items("completed")[-ITEMS:]
        self.post(partial(self._call.status, doing, open=still_open, done=done))

    def _put(self, parts: Sequence[str | Block]) -> None:
        for part in parts:
            self.post(
                partial(self._show, part.text, True)
                if isinstance(part, Block)
                else partial(self._say, part, self._answer)
            )

    async def _say(self, text: str, answer: object) -> None:
        try:
            if answer and answer is self._answer and (await self._call.say(text)).receipt.state != "dropped":
                return
        except ToolError as error:
            if error.code != 429:
                raise
            self.hush()
        self._unheard.append(text)

    async def _show_unheard(self) -> None:
        text, self._unheard = " ".join(self._unheard), []
        await self._show(text, False)

    async def _show(self, text: str, is_code: bool) -> None:
        for part in filter(str.strip, (text[start : start + CARD_CHARS] for start in range(0, len(text), CARD_CHARS))):
            await self._call.show(part, kind="code" if is_code else "text")
