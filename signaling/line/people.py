"""The people on a line: their pages, their audio connections, and the record of their coming and going."""

import asyncio
from collections.abc import Callable, Generator
from contextlib import contextmanager
from datetime import UTC, datetime

from ...media.recorder import Recorder
from ...pipeline.driver import Driver
from ..calls import events as ev
from ..refusal import Refusal
from ..storage.log import CallLog
from ..storage.retention import recordings_of
from .connections import Connections
from .requests import Page

MAX_PAGES = 8


class People:
    def __init__(
        self, log: CallLog, driver: Driver, records: bool, tasks: asyncio.TaskGroup, changed: Callable[[], None]
    ) -> None:
        self.pages: list[Page] = []
        self._onlookers: list[Page] = []
        """Sockets that only read, such as an editor's. Open all day, they must not keep the language model loaded."""
        self._log = log
        self._driver = driver
        self._records = records
        self._changed = changed
        self._recorder = Recorder(driver, deaf=lambda: driver.floor.paused or driver.attention.deaf)
        self.connections = Connections(driver, self._recorder, tasks, changed)

    @contextmanager
    def open_page(self, onlooker: bool, is_owners: bool) -> Generator[Page]:
        pages = self._onlookers if onlooker else self.pages
        if len(pages) >= MAX_PAGES:
            raise Refusal(429, f"This call is open in {MAX_PAGES} pages. Close one.")
        pages.append(page := Page(is_owners))
        try:
            self._pages_changed(onlooker)
            yield page
        finally:
            pages.remove(page)
            self._pages_changed(onlooker)

    def _pages_changed(self, onlooker: bool) -> None:
        if onlooker:
            return
        self._driver.watched = bool(self.pages)
        if not self.pages:
            # Nobody is left to report that the key was let go.
            self._driver.talk_key(down=False)
        self._changed()

    def note_presence(self) -> ev.PersonCame | None:
        """Brings the log up to the connections."""
        call, present = self._log.call, self.connections.person is not None
        if call.present and not present:
            self._recorder.stop()
            self._log.append(ev.PersonWent())
        if call.present or not present:
            return None
        greeters = tuple(agent.id for agent in call.agents.values() if agent.greets_on_return)
        came = ev.PersonCame(greeters, {agent.id: agent.expired_while_away for agent in call.agents.values()})
        self._log.append(came)
        if self._records:
            name = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z.opus"
            self._recorder.start(recordings_of(self._log.data_dir, call.room) / name)
        return came

    def drop_person(self) -> None:
        self.connections.drop_person()
        self._recorder.stop()
