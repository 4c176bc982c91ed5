"""The pages that have one call open, and what each has reported of its microphone."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass

from ..refusal import Refusal

MAX_PAGES = 8


@dataclass(eq=False)
class Page:
    permission: str = "unknown"
    devices: int = 0


class PagesOpen(list[Page]):
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    @contextmanager
    def one_more(self) -> Generator[Page]:
        if len(self) >= MAX_PAGES:
            raise Refusal(429, f"This call is open in {MAX_PAGES} pages. Close one.")
        self.append(page := Page())
        try:
            self._changed()
            yield page
        finally:
            self.remove(page)
            self._changed()
