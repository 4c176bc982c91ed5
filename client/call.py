"""An agent's side of a call."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Literal

from .address import find, url_behind
from .errors import ToolError
from .inbox import Event, Turn
from .session import RECEIPT_WAIT_S, TURN_WAIT_S, Say, Session
from .wire import Json, Wire

# After an error or Ctrl-C. The server removes an agent whose `leave` is given up, and stops its voice.
HASTY_LEAVE_S = 2.0


class Call:
    """Get one from `join`. Iterating gives each of the person's turns once, in order, until the call ends."""

    def __init__(self, session: Session, joined: Json) -> None:
        self.label: str = joined["label"]
        self.lang: str = joined["lang"]
        """When you joined. A `context` event tells of a change."""
        self.from_earlier_call: list[str] = [
            turn["text"] for turn in joined.get("from_earlier_call", {}).get("turns", ())
        ]
        """What the person said in an earlier visit, while no agent was there. It is no order now."""
        self._session = session

    @property
    def ended(self) -> bool:
        return self._session.ended

    async def __aiter__(self) -> AsyncIterator[Turn]:
        async for event in self.events():
            if isinstance(event, Turn):
                yield event

    async def events(self) -> AsyncIterator[Turn | Event]:
        """The turns with all other events between them. Use it in place of iterating over the call."""
        session = self._session
        while True:
            await session.until(lambda: session.inbox.unread or session.ended, TURN_WAIT_S)
            if not session.inbox.unread:
                return
            yield session.inbox.take()

    async def say(self, text: str, mode: Literal["append", "overwrite", "revise", "urgent"] = "append") -> Say:
        """Returns once it is queued. Unless it is urgent, it is dropped if a turn for you is still unread."""
        say = Say(text, self._session)
        await self._session.speak("say", say, text=text, mode=mode, id=secrets.token_hex(8))
        return say

    async def decide(
        self, question: str, options: Sequence[str] = (), recommend: str | int | None = None
    ) -> str | None:
        """Its id, which the answer has in `Turn.decision`. None where a say would have been dropped."""
        reading = Say(question, self._session)
        asked = await self._session.speak("decide", reading, question=question, options=options, recommend=recommend)
        return asked["id"] if asked else None

    async def withdraw(self, decision: str) -> bool:
        """False if it has been answered already."""
        return (await self._session.call("decide", withdraw=decision))["state"] == "withdrawn"

    async def status(
        self,
        doing: str = "",
        *,
        open: Sequence[str] = (),
        done: Sequence[str] = (),
        faq: Mapping[str, str] | None = None,
        emoji: str = "",
    ) -> None:
        """Replaces your whole board. `faq` has answers by question."""
        entries = [{"q": question, "a": answer} for question, answer in (faq or {}).items()]
        await self._session.call("status", doing=doing, open=open, done=done, faq=entries, emoji=emoji)

    async def activity(self, text: str) -> None:
        await self._session.call("activity", text=text)

    async def show(
        self,
        text: str = "",
        *,
        kind: Literal["text", "code", "link", "image"] | None = None,
        image: str | None = None,
        title: str = "",
        panel: Literal["cards", "board", "log", "decisions", "none"] | None = None,
    ) -> None:
        """`image` is SVG markup, or a PNG, JPEG or WebP in base64."""
        await self._session.call("show", text=text, kind=kind, image=image, title=title, panel=panel)

    async def report(self, step: Literal["prompt", "tool", "tool_done", "rest"], tool: str = "", **given: str) -> None:
        """Keeps your chip and your feed true, and makes "stop" a `Turn.stop` while you work. It needs the owner key.

        A `tool` may be given its `command` or `file_path`, which only choose the feed's words.
        """
        await self._session.hook("step", step=step, tool=tool, input=given, listens=True)

    async def permit(
        self, tool: str, given: Mapping[str, object], folder: str = ""
    ) -> Literal["allowed", "denied", "expired", "withdrawn"]:
        """Asks for permission, and waits for a person who is away. It needs the owner key."""
        return (await self._session.hook("permission", tool=tool, input={**given}, folder=folder, waits=True))[
            "outcome"
        ]

    async def leave(self, goodbye: str = "") -> None:
        """Returns when your says and the goodbye have been heard. The end of the `join` block does it too."""
        session = self._session
        try:
            # Their receipts cannot be had afterwards.
            await session.until(lambda: not (session.pending and session.present), RECEIPT_WAIT_S)
            if not session.ended:
                await session.call("leave", say=goodbye)
        except ToolError as error:
            if error.code not in (404, 410):
                raise
        session.inbox.unread.clear()
        session.end()


@asynccontextmanager
async def join(
    invite_url: str = "",
    *,
    label: str = "Agent",
    greet: bool = True,
    resume: bool = False,
    url: str | None = None,
    key: str | None = None,
    retry_s: float = 30.0,
) -> AsyncGenerator[Call]:
    """Waits for the person, and is in the call for the length of the block.

    With an operator invite, it goes to the server in that link. With none, it joins the home call of the server
    that `connect(url, key)` would reach. A server that is away is tried for `retry_s`.
    """
    if invite_url.strip() and url is None:
        url = url_behind(invite_url)
    async with aclosing(Wire(lambda: find(url, key), retry_s)) as wire:
        joined: Json = {}
        while "session" not in joined:
            joined = await wire.call("join", invite_url=invite_url, label=label, greet=greet, resume=resume, quiet=True)
        session = Session(wire, joined)
        call, running = Call(session, joined), asyncio.create_task(session.run())
        try:
            # Until it has used its session, an agent loses its place to any other with the same label.
            await session.until(lambda: session.cursor, RECEIPT_WAIT_S)
            yield call
            await call.leave()
        finally:
            left = session.ended
            running.cancel()
            session.end()
            await asyncio.wait([running])
            if not left:
                wire.retry_s = 0
                # The error that brought us here is the one to tell.
                with suppress(TimeoutError, ConnectionError, ToolError):
                    await asyncio.wait_for(session.call("leave"), HASTY_LEAVE_S)
