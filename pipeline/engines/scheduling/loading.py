"""Loads models away from the scheduler's threads, and again when one may be stuck."""

import asyncio
import logging
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Generic, TypeVar

from ..protocols import ModelError
from .threads import start_thread

log = logging.getLogger(__name__)

T = TypeVar("T")

# After so long a step tries the old copy, since the load may hang too.
RENEWAL_WAIT_S = 5.0


def load_apart(find: Callable[[], Path], open_model: Callable[[Path], T]) -> "asyncio.Future[T]":
    """On a thread of its own, which takes none from running calls and does not hold up an exit."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        folder = None
        try:
            folder = find()
            result.set_result(open_model(folder))
        except ModelError as error:
            result.set_exception(error)
        except Exception as error:  # Each runtime has its own errors for a bad file.
            cure = "Replace its files, or if it was downloaded, delete it and run `sayline models pull`."
            if re.search("CUDA|CUBLAS", str(error)):
                cure = "Check the GPU's free memory and its driver with `nvidia-smi`, or use --device cpu."
            result.set_exception(ModelError(f"The model in {folder} does not load ({error}). {cure}"))

    start_thread(work)
    return asyncio.wrap_future(result)


class Renewable(Generic[T]):
    """A model that can be replaced by a fresh copy. If that does not load, the old one stays."""

    def __init__(self, folder: Path, open_model: Callable[[Path], T]) -> None:
        self.model = open_model(folder)
        self._folder = folder
        self._open = open_model
        self._settled = threading.Event()
        self._settled.set()

    @property
    def renewing(self) -> bool:
        return not self._settled.is_set()

    def fresh(self) -> T:
        """It may wait, so it is not for the event loop."""
        self._settled.wait(RENEWAL_WAIT_S)
        return self.model

    def renew(self) -> None:
        if not self.renewing:
            self._settled.clear()
            start_thread(self._load)

    def _load(self) -> None:
        try:
            self.model = self._open(self._folder)
            log.info("The model in %s is loaded afresh.", self._folder)
        except Exception as error:
            log.error("The model in %s does not load afresh (%s), so the old copy stays.", self._folder, error)
        self._settled.set()
