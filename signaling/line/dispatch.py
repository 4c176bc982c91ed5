"""The supervised queue between a line's sound and its call."""

from collections.abc import Callable

from ...pipeline.driver import Driver
from ...pipeline.news import News


class Dispatcher:
    """Hands the driver's news to the call, in order, and ends the line on any fault in doing so."""

    def __init__(self, driver: Driver, handle: Callable[[News], None]) -> None:
        self._driver = driver
        self._handle = handle
        self._draining = False
        self._fault: Exception | None = None

    async def run(self) -> None:
        while not self._fault:
            self.drain()
            self._driver.has_news.clear()
            await self._driver.has_news.wait()
        raise self._fault

    def drain(self) -> None:
        """What a handler does to the floor is news in its turn, behind all that came before it."""
        if self._draining:
            return
        self._draining = True
        try:
            while self._driver.news:
                self._handle(self._driver.news.popleft())
        except Exception as error:
            self.fail(error)
            raise
        finally:
            self._draining = False

    def fail(self, error: Exception) -> None:
        self._fault = self._fault or error
        self._driver.has_news.set()
