"""The engines that all calls share, and which voice each seat gets."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from . import espeak
from .cache import ModelStore
from .clips.adapter import ClipAdapter, transcribe
from .piper.model import Piper
from .protocols import (
    VOICEBOT_SEAT,
    ClipRecogniser,
    Detector,
    Hints,
    ModelError,
    Pcm,
    Recogniser,
    Synthesiser,
    Transcript,
)
from .recognisers import Recognisers, Upgrade
from .scheduling.loading import Renewable, load_apart
from .scheduling.scheduler import Scheduler, Urgency
from .silero import Silero
from .spelling import all_terms

log = logging.getLogger(__name__)

# When a language's voices are all given out, they go round again at the next of these.
PITCHES = (1.0, 0.88, 1.2, 0.78)
VOICEBOT_PITCH = 1.1
OVERHEAR_WITHIN_S = 10.0


class Engines(Protocol):
    """What a call needs."""

    @property
    def scheduler(self) -> Scheduler: ...

    @property
    def guesses_for_show(self) -> bool:
        """Whether recognition is cheap enough to run only so that the page can show words as they come."""
        ...

    @property
    def upgrade(self) -> Upgrade | None:
        """Of the recogniser, while a smaller one stands in for it."""
        ...

    def detector(self) -> Detector: ...

    def listen(self, tasks: asyncio.TaskGroup, hints: Callable[[], Hints], wake: Callable[[], None]) -> Recogniser:
        """For one microphone. It works in `tasks`, and calls `wake` from there when it has a result."""
        ...

    async def overhear(self, pcm: Pcm, hints: Hints) -> Transcript:
        """Recognises a clip that nobody waits for."""
        ...

    async def voice(self, lang: str, seat: int = 0) -> Synthesiser:
        """Raises ModelError if no call can be held in this language."""
        ...


class Voices(Protocol):
    async def voice(self, lang: str, seat: int = 0) -> Synthesiser: ...


@dataclass
class SpeechEngines:
    scheduler: Scheduler
    recogniser: ClipRecogniser
    _voices: Voices
    guesses_for_show: bool = True
    _silero: Silero = field(default_factory=Silero)
    _ready_in: set[str] = field(default_factory=set[str])

    @property
    def upgrade(self) -> Upgrade | None:
        return self.recogniser.upgrade if isinstance(self.recogniser, Recognisers) else None

    async def fetch_the_rest(self, lang: str) -> None:
        """What a first call can do without. It takes minutes, so it is for when all else is ready."""
        if isinstance(self._voices, PiperVoices):
            await self._voices.fetch_more(lang)
        if isinstance(self.recogniser, Recognisers):
            await self.recogniser.fetch_parakeet()

    def detector(self) -> Detector:
        return self._silero.detector()

    def listen(self, tasks: asyncio.TaskGroup, hints: Callable[[], Hints], wake: Callable[[], None]) -> Recogniser:
        return ClipAdapter(self.recogniser, self.scheduler, tasks, hints, wake)

    async def overhear(self, pcm: Pcm, hints: Hints) -> Transcript:
        urgency = Urgency(time.monotonic() + OVERHEAR_WITHIN_S, spare_time=True)
        return await transcribe(self.recogniser, self.scheduler, pcm, hints, urgency)

    async def voice(self, lang: str, seat: int = 0) -> Synthesiser:
        voice = await self._voices.voice(lang, seat)
        if not await self.recogniser.knows(lang):
            raise ModelError(
                f"The recogniser does not know the language {lang!r}. "
                "Check the code, or choose another model with --whisper or --stt-model."
            )
        if lang not in self._ready_in:
            await asyncio.to_thread(all_terms, Hints(lang))
            self._ready_in.add(lang)
        return voice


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
    def __init__(self, store: ModelStore, names: Mapping[str, Sequence[str]], threads: int = 1) -> None:
        """`names` has each language's voices, in the order in which they are given out."""
        self._store = store
        self._threads = threads
        self._voice_names = {lang: [*each] for lang, each in names.items()}
        self._voices: dict[str, asyncio.Future[Renewable[Piper]]] = {}

    def renew(self) -> None:
        espeak.free()
        for loading in self._voices.values():
            if loading.done() and not loading.exception():
                loading.result().renew()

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
        return (await asyncio.to_thread(piper.fresh) if piper.renewing else piper.model).shifted(pitch)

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

    async def _piper(self, name: str) -> Renewable[Piper]:
        loading = self._voices.get(name)
        if loading is None or (loading.done() and loading.exception()):
            loading = self._voices[name] = load_apart(
                lambda: self._store.voice(name),
                lambda folder: Renewable(folder, partial(Piper, threads=self._threads)),
            )
        return await asyncio.shield(loading)


def _for_seat(names: Sequence[str], seat: int) -> tuple[str, float]:
    """A voice and its pitch."""
    rounds, index = divmod(max(seat, 0), len(names))
    return names[index], VOICEBOT_PITCH if seat == VOICEBOT_SEAT else PITCHES[rounds % len(PITCHES)]
