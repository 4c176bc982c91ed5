"""The recognisers on this machine: Parakeet for its languages, and Whisper for the rest and until Parakeet is here.

Each is loaded when a language first needs it.
"""

import asyncio
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from .cache import ModelStore
from .onnx import cuda
from .parakeet.model import Parakeet
from .protocols import HEARD_RATE_HZ, Hints, ModelError, Pcm, Transcript
from .scheduling.health import LIMIT_S, Health
from .scheduling.loading import Renewable, load_apart
from .whisper.model import Whisper

log = logging.getLogger(__name__)

# Whisper's longest step, a full window's text with a beam, takes less than half as many warm-ups.
HUNG_AFTER_WARM_UPS = 50
LOOK_EVERY_S = 1.0
FIRST_RETRY_S, LAST_RETRY_S = 30.0, 3600.0


@dataclass(frozen=True)
class Choice:
    """The settings that recognisers go by."""

    whisper: str
    parakeet: bool = False
    device: str = "cpu"
    at_once: int = 1
    whisper_threads: int = 1
    parakeet_threads: int = 1


@dataclass(frozen=True)
class Upgrade:
    state: Literal["downloading", "preparing", "failed"]
    percent: int
    """Of the download."""


class Recognisers:
    def __init__(self, store: ModelStore, choice: Choice, health: Health) -> None:
        self.upgrade: Upgrade | None = None
        self._store, self._choice, self._health = store, choice, health
        self._whisper: asyncio.Future[Renewable[Whisper]] | None = None
        self._parakeet: asyncio.Future[Renewable[Parakeet]] | None = None
        self._awaits_parakeet = asyncio.Event()
        self._whisper_stays = False
        health.renew = self._renew

    async def knows(self, lang: str) -> bool:
        if not (self._choice.parakeet and Parakeet.knows(lang)):
            self._whisper_stays = True
        elif not self._awaits_parakeet.is_set() and (self._parakeet or self._store.has_parakeet()):
            return bool(await asyncio.shield(self._load_parakeet()))
        else:
            self._awaits_parakeet.set()
        if self._whisper is None or (self._whisper.done() and self._whisper.exception()):
            self._whisper = self._load_whisper()
        return (await asyncio.shield(self._whisper)).model.knows(lang)

    def recognise(self, pcm: Pcm, hints: Hints) -> Iterator[Transcript | None]:
        """Right after `knows`."""
        model = (Parakeet.knows(hints.lang) and _loaded(self._parakeet)) or _loaded(self._whisper)
        return _steps(model, pcm, hints)

    async def fetch_parakeet(self) -> None:
        """Once a call would use it. It tries until it has it, and then Parakeet takes over in mid-call."""
        await self._awaits_parakeet.wait()
        log.info("Whisper recognises until Parakeet, which makes a third of its errors, has been fetched (2.5 GB).")
        retry_s = FIRST_RETRY_S
        while error := await self._fetched():
            log.warning("Whisper goes on, and Parakeet is tried again in %.0f s. %s", retry_s, error)
            self.upgrade = Upgrade("failed", self.upgrade.percent if self.upgrade else 0)
            await asyncio.sleep(retry_s)
            retry_s = min(4 * retry_s, LAST_RETRY_S)
        log.info("Parakeet recognises from now on.")
        self._awaits_parakeet.clear()
        self.upgrade, self._whisper = None, self._whisper if self._whisper_stays else None

    async def _fetched(self) -> BaseException | None:
        loading = self._load_parakeet()
        while not loading.done():
            done = self._store.parakeet_progress()
            percent = 100 if self._store.has_parakeet() else 100 * done.done_bytes // done.total_bytes
            self.upgrade = Upgrade("downloading" if percent < 100 else "preparing", percent)
            await asyncio.wait([loading], timeout=LOOK_EVERY_S)
        return loading.exception()

    def _load_parakeet(self) -> "asyncio.Future[Renewable[Parakeet]]":
        def warm(folder: Path) -> Parakeet:
            model = Parakeet(folder, self._choice.parakeet_threads)
            list(model.recognise(np.zeros(HEARD_RATE_HZ, np.float32), Hints("en")))
            return model

        if self._parakeet is None or (self._parakeet.done() and self._parakeet.exception()):
            self._parakeet = load_apart(self._store.parakeet, lambda folder: Renewable(folder, warm))
        return self._parakeet

    def _load_whisper(self) -> "asyncio.Future[Renewable[Whisper]]":
        store, choice = self._store, self._choice
        if choice.device == "cuda":
            cuda.require_for_recogniser()

        def warm(folder: Path) -> Whisper:
            try:
                decoder = store.whisper_decoder(folder) if choice.device == "cpu" else None
            except ModelError as error:
                # A model of the user's own needs nothing from the cache, which may be read-only.
                log.warning("Recognition goes without its quick decoder, and takes twice as long. %s", error)
                decoder = None
            model = Whisper(folder, choice.at_once, choice.whisper_threads, decoder, choice.device)
            began, cpu_before = time.monotonic(), time.process_time()
            list(model.recognise(np.zeros(HEARD_RATE_HZ, np.float32), Hints("en")))
            # So the limit fits this model on this processor.
            took_s = min(time.monotonic() - began, time.process_time() - cpu_before)
            self._health.limit_s = max(LIMIT_S, HUNG_AFTER_WARM_UPS * took_s)
            return model

        return load_apart(lambda: store.whisper(choice.whisper), lambda folder: Renewable(folder, warm))

    def _renew(self) -> None:
        """A runtime has a fixed pool of threads, so one that hangs is lost until the model is loaded afresh."""
        for model in (_loaded(self._whisper), _loaded(self._parakeet)):
            if model:
                model.renew()


_Model = Renewable[Whisper] | Renewable[Parakeet]


def _loaded(
    loading: "asyncio.Future[Renewable[Whisper]] | asyncio.Future[Renewable[Parakeet]] | None",
) -> _Model | None:
    return loading.result() if loading and loading.done() and not loading.exception() else None


def _steps(model: _Model | None, pcm: Pcm, hints: Hints) -> Iterator[Transcript | None]:
    if model is None:
        raise ModelError(f"No recogniser is loaded for the language {hints.lang!r}.")
    yield from model.fresh().recognise(pcm, hints)
