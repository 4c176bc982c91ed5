"""One call's audio connections: the person's, those that are about to take over from it, and the listeners'."""

import asyncio
import secrets
from collections.abc import Callable

from ...media.audio import Audio, Transport
from ...media.fanout import Fanout, Listener
from ...pipeline.driver import Driver
from ..refusal import Refusal

# A page that retries may have a few offers under way. Older ones are dropped.
MAX_OFFERS = 3
MAX_LISTENERS = 8


class Connections:
    def __init__(self, driver: Driver, audio: Audio, tasks: asyncio.TaskGroup, changed: Callable[[], None]) -> None:
        """`audio` is the driver, or what stands in front of it."""
        self.person: str | None = None
        """The name of the one that carries the person's audio."""
        self._driver = driver
        self._fanout = Fanout(audio, lambda: self.person is not None)
        self._tasks = tasks
        self._changed = changed
        self._carriers: dict[str, asyncio.Task[None]] = {}
        self._listeners: dict[str, Listener] = {}

    @property
    def listeners(self) -> int:
        return len(self._fanout.listeners)

    def connect(self, transport: Transport, only_listens: bool = False, stands_in: bool = False) -> str:
        """The connection counts once its audio flows, so a failed one harms nothing.

        One that `stands_in` gives way to any that connects while it is still connecting.
        """
        if only_listens and self.listeners >= MAX_LISTENERS:
            raise Refusal(429, f"This call has {MAX_LISTENERS} listeners, the limit. Close one.")
        name = secrets.token_hex(16)
        offers = [
            other for other in self._carriers if self._is_offer(other) and (other in self._listeners) == only_listens
        ]
        for other in offers[: 1 - (MAX_LISTENERS if only_listens else MAX_OFFERS)]:
            self.disconnect(other)
        if only_listens:
            self._listeners[name] = Listener(self._fanout)
        self._carriers[name] = self._tasks.create_task(self._carry(name, transport, stands_in, self.person))
        return name

    def disconnect(self, name: str) -> bool:
        task = self._carriers.pop(name, None)
        if task:
            # Through the loop, so that a task that has not begun still gets to close its transport.
            asyncio.get_running_loop().call_soon(task.cancel)
        if (listener := self._listeners.pop(name, None)) in self._fanout.listeners:
            self._fanout.listeners.remove(listener)
            self._audience_changed()
        if name == self.person:
            self._set_person(None)
            self._changed()
        return task is not None

    def disconnect_all(self) -> None:
        for name in list(self._carriers):
            self.disconnect(name)

    def drop_person(self) -> None:
        """Without a word to `changed`: the call is ending, which is news enough."""
        self._set_person(None)
        for name in self._carriers.keys() - self._listeners.keys():
            self.disconnect(name)

    def _is_offer(self, name: str) -> bool:
        return name != self.person and self._listeners.get(name) not in self._fanout.listeners

    async def _carry(self, name: str, transport: Transport, stands_in: bool, person_before: str | None) -> None:
        def connected() -> None:
            if stands_in and name not in self._listeners and self.person not in (None, person_before):
                self.disconnect(name)
            else:
                self._connected(name)

        try:
            await transport.run(self._listeners.get(name, self._fanout), connected)
        finally:
            self.disconnect(name)

    def _connected(self, name: str) -> None:
        if name in self._listeners:
            self._fanout.listeners.append(self._listeners[name])
            self._audience_changed()
        elif name in self._carriers:
            previous = self.person
            self._set_person(name)
            if previous:
                self.disconnect(previous)
            self._changed()

    def _set_person(self, name: str | None) -> None:
        self.person = name
        self._driver.microphone_changed()
        self._audience_changed()

    def _audience_changed(self) -> None:
        self._driver.set_audience(self.person is not None, self.listeners > 0)
