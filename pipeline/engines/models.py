"""The engines that all calls share, and which voice each seat gets."""

import asyncio
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Protocol, TypeVar

import numpy as np

from .piper import Piper
from .ports import HEARD_RATE_HZ, VOICEBOT_SEAT, Detector, Hints, ModelError, Recogniser, Synthesiser
from .scheduler import Scheduler, yield_to_audio
from .silero import Silero
from .store import ModelStore
from .whisper import Whisper

log = logging.getLogger(__name__)

T = TypeVar("T")

# A second thread makes a lone step a fifth to a third quicker, and costs a tenth when two run at once.
THREADS_PER_STEP = min(2, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
# When a language's voices are all given out, they go round again at the next of these.
PITCHES = (1.0, 0.88, 1.2, 0.78)
VOICEBOT_PITCH = 1.1


class Engines(Protocol):
    @property
    def scheduler(self) -> Scheduler: ...

    @property
    def recogniser(self) -> Recogniser: ...

    @property
    def guesses_for_show(self) -> bool:
        """Whether recognition is cheap enough to run only so that the page can show words as they come."""
        ...

    def detector(self) -> Detector: ...

    async def voice(self, lang: str, seat: int = 0) -> Synthesiser:
        """Raises ModelError if no call can be held in this language."""
        ...


class Voices(Protocol):
    async def voice(self, lang: str, seat: int = 0) -> Synthesiser: ...


@dataclass
class SpeechEngines:
    scheduler: Scheduler
    recogniser: Recogniser
    _voices: Voices
    guesses_for_show: bool = True
    _silero: Silero = field(default_factory=Silero)

    def detector(self) -> Detector:
        return self._silero.detector()

    async def voice(self, lang: str, seat: int = 0) -> Synthesiser:
        voice = await self._voices.voice(lang, seat)
        if not self.recogniser.knows(lang):
            raise ModelError(
                f"The recogniser does not know the language {lang!r}. "
                "Check the code, or choose another model with --whisper or --stt-model."
            )
        return voice


async def load_whisper(store: ModelStore, name: str, workers: int) -> Whisper:
    def warm(folder: Path) -> Whisper:
        model = Whisper(folder, workers, THREADS_PER_STEP)
        list(model.recognise(np.zeros(HEARD_RATE_HZ, np.float32), Hints("en")))
        return model

    return await load_apart(lambda: store.whisper(name), warm)


@dataclass(frozen=True)
class ServiceVoices:
    """Each of a service's voices speaks every language."""

    names: Sequence[str]
    make: Callable[[str, str, float], Synthesiser]
    """From a name, a language and a pitch."""

    async def voice(self, lang: str, seat: int = 0) -> Synthesiser:
        name, pitch = _for_seat(self.names, seat)
        return self.make(name, lang, pitch)


class PiperVoices:
    def __init__(self, store: ModelStore, names: Mapping[str, Sequence[str]]) -> None:
        """`names` has each language's voices, in the order in which they are given out."""
        self._store = store
        self._voice_names = {lang: [*each] for lang, each in names.items()}
        self._voices: dict[str, asyncio.Future[Piper]] = {}

    async def voice(self, lang: str, seat: int = 0) -> Synthesiser:
        names = self._voice_names.get(lang)
        if names is None:
            raise ModelError(
                f"There is no voice for the language {lang!r}, only for {', '.join(self._voice_names)}. "
                f"Start the server with `--voice {lang}=NAME` to add a Piper voice."
            )
        name, pitch = _for_seat(names, seat)
        try:
            piper = await self._piper(name)
        except ModelError as error:
            if name == names[0]:
                raise
            self._do_without(lang, name, error)
            return await self.voice(lang, seat)
        return piper.shifted(pitch)

    async def fetch_more(self, lang: str) -> None:
        """They are loaded only when a call has agents for them."""
        for name in self._voice_names[lang][1:]:
            try:
                await load_apart(partial(self._store.voice, name), lambda folder: folder)
            except ModelError as error:
                self._do_without(lang, name, error)

    def _do_without(self, lang: str, name: str, error: ModelError) -> None:
        if name in self._voice_names[lang]:
            log.warning("Agents go without the voice %s, and differ by pitch instead. %s", name, error)
            self._voice_names[lang].remove(name)

    async def _piper(self, name: str) -> Piper:
        loading = self._voices.get(name)
        if loading is None or (loading.done() and loading.exception()):
            loading = self._voices[name] = load_apart(
                lambda: self._store.voice(name), partial(Piper, threads=THREADS_PER_STEP)
            )
        return await asyncio.shield(loading)


def _for_seat(names: Sequence[str], seat: int) -> tuple[str, float]:
    """A voice and its pitch."""
    rounds, index = divmod(max(seat, 0), len(names))
    return names[index], VOICEBOT_PITCH if seat == VOICEBOT_SEAT else PITCHES[rounds % len(PITCHES)]


def load_apart(find: Callable[[], Path], open_model: Callable[[Path], T]) -> "asyncio.Future[T]":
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
