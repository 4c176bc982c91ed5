"""The loaded models that all calls share."""

import asyncio
import os
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Protocol, TypeVar

import numpy as np

from .piper import Piper
from .ports import HEARD_RATE_HZ, Detector, Hints, ModelError, Recogniser, Synthesiser
from .scheduler import Scheduler, yield_to_audio
from .silero import Silero
from .store import ModelStore
from .whisper import Whisper

T = TypeVar("T")

# A second thread makes a lone step a fifth to a third quicker, and costs a tenth when two run at once.
THREADS_PER_STEP = min(2, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class Engines(Protocol):
    @property
    def scheduler(self) -> Scheduler: ...

    @property
    def recogniser(self) -> Recogniser: ...

    def detector(self) -> Detector: ...

    async def voice(self, lang: str) -> Synthesiser:
        """Raises ModelError if no call can be held in this language."""
        ...


@dataclass
class LocalEngines:
    scheduler: Scheduler
    recogniser: Whisper
    _silero: Silero
    _store: ModelStore
    _voice_names: Mapping[str, str]

    def __post_init__(self) -> None:
        self._voices: dict[str, asyncio.Future[Piper]] = {}

    @classmethod
    async def load(cls, store: ModelStore, whisper: str, voices: Mapping[str, str], workers: int) -> "LocalEngines":
        def warm_whisper(folder: Path) -> Whisper:
            model = Whisper(folder, workers, THREADS_PER_STEP)
            list(model.recognise(np.zeros(HEARD_RATE_HZ, np.float32), Hints("en")))
            return model

        recogniser = await _load(lambda: store.whisper(whisper), warm_whisper)
        return cls(Scheduler(workers), recogniser, Silero(), store, voices)

    def detector(self) -> Detector:
        return self._silero.detector()

    async def voice(self, lang: str) -> Synthesiser:
        name = self._voice_names.get(lang)
        if name is None:
            raise ModelError(
                f"There is no voice for the language {lang!r}, only for {', '.join(self._voice_names)}. "
                f"Start the server with `--voice {lang}=NAME` to add a Piper voice."
            )
        if not self.recogniser.knows(lang):
            raise ModelError(f"The Whisper model does not know the language {lang!r}. Choose another with --whisper.")
        loading = self._voices.get(name)
        if loading is None or (loading.done() and loading.exception()):
            loading = self._voices[name] = _load(
                lambda: self._store.voice(name), partial(Piper, threads=THREADS_PER_STEP)
            )
        return await asyncio.shield(loading)


def _load(find: Callable[[], Path], open_model: Callable[[Path], T]) -> "asyncio.Future[T]":
    """On a thread of its own, which takes no worker from running calls and does not hold up an exit."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        yield_to_audio()
        folder = None
        try:
            folder = find()
            result.set_result(open_model(folder))
        except ModelError as error:
            result.set_exception(error)
        except Exception as error:  # Each runtime has its own errors for a bad file.
            result.set_exception(
                ModelError(
                    f"The model in {folder} does not load ({error}). "
                    "Replace its files, or if it was downloaded, delete it and run `sayline models pull`."
                )
            )

    Thread(target=work, name="load", daemon=True).start()
    return asyncio.wrap_future(result)
