"""One agent's requests to the server, in an order that keeps anything stale from being spoken.

The server takes a turn that `next` has delivered as known, and holds no say for it. But receipts come only with
`next`, so turns are sometimes read ahead of the program. Hence `next` and `say` are never under way together:
a turn has then either reached the inbox, which withdraws the say, or is unread on the server, which holds it.
"""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any

from .errors import ToolError
from .inbox import Inbox, Receipt
from .wire import Json, Wire

TURN_WAIT_S = 50.0
# Receipts do not wake `next`, so this is how late one may be.
RECEIPT_WAIT_S = 0.15


class Say:
    """Await it for its final `Receipt`."""

    def __init__(self, text: str, session: "Session") -> None:
        self.receipt = Receipt(text)
        """The latest that is known."""
        self._session = session

    def __await__(self) -> Generator[Any, None, Receipt]:
        yield from self._session.until(lambda: self.receipt.final, RECEIPT_WAIT_S).__await__()
        return self.receipt


@dataclass
class _Request:
    tool: str
    arguments: Json
    say: Say
    turns_known: int
    answered: bool = False
    result: Json | None = None
    error: Exception | None = None


class Session:
    def __init__(self, wire: Wire, joined: Json) -> None:
        self.inbox = Inbox()
        self.present = bool(joined["humans_present"])
        self.ended = False
        self.cursor = ""
        self.pending: dict[int, Say] = {}
        self._wire = wire
        self._id: str = joined["session"]
        self._client = secrets.token_hex(8)
        # The server may have turns, or count some as delivered, that the inbox lacks.
        self._behind = True
        self._failure: Exception | None = None
        self._outbox: deque[_Request] = deque()
        self._waits: list[tuple[Callable[[], object], float]] = []
        self._polling_s = 0.0
        self._nudged = asyncio.Event()
        self._changed = asyncio.Event()

    async def call(self, tool: str, /, **arguments: object) -> Json:
        return await self._wire.call(tool, session=self._id, **arguments)

    async def hook(self, route: str, **body: object) -> Json:
        return await self._wire.hook(route, {"sessions": [self._id], "client": self._client, **body})

    async def until(self, condition: Callable[[], object], wait_s: float) -> None:
        """`next` runs only while someone waits here, so that the page can tell a busy agent from one that listens."""
        self._waits.append(wait := (condition, wait_s))
        try:
            while not condition():
                if self._failure:
                    raise self._failure
                if not 0 < self._polling_s <= wait_s:
                    self._nudged.set()
                await self._changed.wait()
        finally:
            self._waits.remove(wait)

    async def speak(self, tool: str, say: Say, **arguments: object) -> Json | None:
        """The tool's result, or None if the say was dropped without one."""
        request = _Request(tool, arguments, say, self.inbox.turns_taken)
        self._outbox.append(request)
        self._nudged.set()
        try:
            await asyncio.sleep(0)
            await self.until(lambda: request.answered or self.ended, TURN_WAIT_S)
        finally:
            self._outbox = deque(other for other in self._outbox if other is not request)
        if request.error:
            raise request.error
        if request.result is None:
            say.receipt = replace(say.receipt, state="dropped")
        return request.result

    async def run(self) -> None:
        try:
            while not self.ended:
                self._nudged.clear()
                waits_s = [wait_s for condition, wait_s in self._waits if not condition()]
                if self._behind:
                    await self._read(0)
                elif self._outbox:
                    await self._send(self._outbox.popleft())
                elif waits_s:
                    await self._read_until_nudged(min(waits_s))
                else:
                    await self._nudged.wait()
        except Exception as error:
            # It is raised in whoever waits, now or later.
            self._failure = error
            self._wake()

    async def _read(self, wait_s: float) -> None:
        self._behind = True
        result = await self.call("next", after=self.cursor, timeout=wait_s)
        self._behind, self.cursor, self.present = False, result["cursor"], bool(result["humans_present"])
        for status in result.get("say_status", ()):
            if say := self.pending.get(status["seq"]):
                say.receipt = Receipt(say.receipt.text, status["state"], status["spoken_chars"])
                if say.receipt.final:
                    del self.pending[status["seq"]]
        self.inbox.add(result)
        if result["type"] == "ended":
            self.end()
        self._wake()

    def end(self) -> None:
        """No more receipts will come, and the server has withdrawn what was left."""
        self.ended = True
        while self.pending:
            _, say = self.pending.popitem()
            say.receipt = replace(say.receipt, state="dropped" if say.receipt.state == "queued" else "interrupted")
        self._wake()

    async def _read_until_nudged(self, wait_s: float) -> None:
        self._polling_s = wait_s
        reading, nudge = tasks = asyncio.create_task(self._read(wait_s)), asyncio.create_task(self._nudged.wait())
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._polling_s = 0.0
            reading.cancel()
            nudge.cancel()
            await asyncio.wait(tasks)
        if not reading.cancelled():
            reading.result()

    async def _send(self, request: _Request) -> None:
        say, urgent = request.say, request.arguments.get("mode") == "urgent"
        try:
            if urgent or not self.inbox.withdraws(say.receipt.text, request.turns_known):
                request.result = result = await self.call(request.tool, **request.arguments)
                self.pending[result["seq"]] = say
                self._behind = result["held"]
        except (ToolError, ConnectionError, TypeError, ValueError) as error:
            # That the call is over is no fault of the program's, and the say's state tells it.
            if isinstance(error, ToolError) and error.code == 410:
                self._behind = True
            else:
                request.error = error
        if self._behind:
            await self._read(0)
        request.answered = True
        self._wake()

    def _wake(self) -> None:
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()
