"""Keeps audio ready for the says at the front of the queue, and no others."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from ..engines.protocols import Chunk, ModelError
from ..engines.scheduling import failures
from ..engines.scheduling.scheduler import Urgency, current_urgency
from ..engines.speech import Engines
from ..floor.floor import Point
from ..language.speakable import speakable
from ..say import Say
from .head_start import HeadStart
from .phrases import phrases
from .tape import Tape
from .tempo import Tempo

# The say in front and the next two: enough for no gaps, and little to throw away after an overwrite.
PREPARED_SAYS = 3
MAX_AHEAD_S = 8.0
# With less than this left to play, someone is about to wait for the next chunk.
PRESSING_S = 1.5


@dataclass
class _Rendition:
    lang: str
    urgency: Urgency
    tape: Tape | None = None
    task: "asyncio.Task[None] | None" = None
    room: asyncio.Event = field(default_factory=asyncio.Event)
    asked_at: float = field(default_factory=time.monotonic)
    ready_at: float | None = None
    worker_wait_s: float = 0.0
    """Until it was ready."""
    fetching: bool = False

    async def next_frame(self) -> None:
        """The next one in which there is room."""
        self.room.clear()
        await self.room.wait()


class Voice:
    def __init__(self, engines: Engines, lang: str, tasks: asyncio.TaskGroup, failed: Callable[[Say], None]) -> None:
        self.lang = lang
        """For says not yet prepared. One that is keeps the language that it was written in."""
        self.speed = 1.0
        self.first_seat = 0
        """The voice of the first agent. The others get those after it."""
        self.vocabulary: tuple[str, ...] = ()
        """Its entries may tell how a term is said."""
        self._engines = engines
        self._tasks = tasks
        self._failed = failed
        self._renditions: dict[Say, _Rendition] = {}
        self._front: Say | None = None

    @property
    def prepared(self) -> list[Say]:
        return [*self._renditions]

    def tape(self, say: Say) -> Tape | None:
        return rendition.tape if (rendition := self._renditions.get(say)) else None

    def synthesis_times_s(self, say: Say) -> tuple[float, float]:
        """How long its first chunk took, and how much of that it waited for a worker."""
        made = self._renditions.get(say)
        return (made.ready_at - made.asked_at, made.worker_wait_s) if made and made.ready_at else (0.0, 0.0)

    def prepare(self, wanted: Sequence[Say]) -> None:
        """Takes the front of the queue in the order of speaking, after every change and every frame."""
        self._front = wanted[0] if wanted else None
        for say in [say for say in self._renditions if say not in wanted]:
            self._discard(say)
        for say in wanted:
            # Work on later says would take a core from the first sound, which someone waits for.
            if say in self._renditions or say is self._front or self._renditions[wanted[0]].ready_at:
                self._pace(say, self._renditions.get(say) or self._start(say, self.lang, 0))

    def rewind(self, say: Say, to: Point) -> None:
        if to is Point.START:
            self.remake(say, from_start=True)
        elif tape := self.tape(say):
            tape.back_to_word() if to is Point.WORD else tape.back_to_phrase()

    def remake(self, say: Say, from_start: bool = False) -> None:
        """Synthesise it again at the current speed, from its start or from the phrase being played."""
        if old := self._renditions.get(say):
            self._discard(say)
            self._start(say, old.lang, old.tape.phrase if old.tape and not from_start else 0)

    def _discard(self, say: Say) -> None:
        if task := self._renditions.pop(say).task:
            task.cancel()

    def _start(self, say: Say, lang: str, first_phrase: int) -> _Rendition:
        rendition = self._renditions[say] = _Rendition(
            lang, Urgency(time.monotonic(), spare_time=True, model="synthesiser")
        )
        rendition.task = self._tasks.create_task(self._render(say, rendition, first_phrase))
        return rendition

    def _pace(self, say: Say, rendition: _Rendition) -> None:
        ahead_s = rendition.tape.ahead_s if rendition.tape else 0.0
        in_front = say is self._front
        if ahead_s < (MAX_AHEAD_S if in_front else PRESSING_S):
            rendition.room.set()
        else:
            rendition.room.clear()
        if in_front and ahead_s < PRESSING_S:
            if rendition.urgency.spare_time:
                self._engines.scheduler.hurry(rendition.urgency, time.monotonic() + ahead_s)
        else:
            rendition.urgency.deadline, rendition.urgency.spare_time = time.monotonic() + ahead_s, True

    async def _render(self, say: Say, rendition: _Rendition, first_phrase: int) -> None:
        scheduler, urgency = self._engines.scheduler, rendition.urgency
        try:
            synthesiser = await self._engines.voice(rendition.lang, say.seat + self.first_seat * (say.seat >= 0))
            script = await scheduler.run(lambda: phrases(speakable(say.text, rendition.lang, self.vocabulary)), urgency)
            tape = rendition.tape = Tape(script, first_phrase)
            for index in range(first_phrase, len(script)):
                tempo = Tempo(self.speed)
                chunks = synthesiser.synthesise([word.spoken for word in script[index].words], tempo.of_voice)
                if isinstance(chunks, AsyncGenerator):
                    await self._fetch(say, rendition, tape, index, chunks, tempo)
                else:
                    head_start = HeadStart(time.monotonic(), time.process_time())
                    async for chunk in scheduler.steps(chunks, urgency):
                        for ready in head_start.add(tempo.add(chunk), time.monotonic(), time.process_time()):
                            self._record(say, rendition, tape, index, ready)
                        await rendition.room.wait()
                    for ready in head_start.rest():
                        self._record(say, rendition, tape, index, ready)
                if rest := tempo.finish():
                    self._record(say, rendition, tape, index, rest)
                tape.complete(index)
        except ModelError as error:
            failures.note("synthesiser", "Synthesis failed", error)
            # A service is asked well ahead, so failing at once would cut a word of a phrase that is sound.
            while say.started and rendition.tape and rendition.tape.ahead_s > 0:
                await rendition.next_frame()
            self._failed(say)
        except Exception as error:
            failures.note("synthesiser", "Synthesis failed", error)
            self._failed(say)

    async def _fetch(
        self, say: Say, rendition: _Rendition, tape: Tape, index: int, chunks: AsyncGenerator[Chunk], tempo: Tempo
    ) -> None:
        """Services limit how many requests are open. So a phrase is read to its end, and says for later take turns."""
        async with aclosing(chunks):
            await rendition.room.wait()
            while say is not self._front and any(other.fetching for other in self._renditions.values()):
                await rendition.next_frame()
            rendition.fetching = True
            current_urgency.set(rendition.urgency)
            try:
                async for chunk in chunks:
                    self._record(say, rendition, tape, index, tempo.add(chunk))
            finally:
                rendition.fetching = False

    def _record(self, say: Say, rendition: _Rendition, tape: Tape, index: int, chunk: Chunk) -> None:
        tape.record(index, chunk)
        if not rendition.ready_at:
            rendition.ready_at, rendition.worker_wait_s = time.monotonic(), rendition.urgency.waited_s
        rendition.urgency.deadline = time.monotonic() + tape.ahead_s
        self._pace(say, rendition)
