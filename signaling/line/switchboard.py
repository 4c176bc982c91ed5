"""Holds a line for every open call, finds calls by room, and ends what has expired."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncGenerator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from weakref import WeakValueDictionary

from ...pipeline.engines.protocols import ModelError
from ...pipeline.engines.recognisers import Upgrade
from ...pipeline.engines.speech import Engines
from ...pipeline.voicebot.mind import Mind
from .. import faults
from ..access.credentials import Access
from ..access.rate_limits import Allowance
from ..calls import events as ev
from ..calls.inbox import END_MESSAGES
from ..refusal import Refusal
from ..storage.database import Store
from ..storage.log import CallLog, Observer
from ..storage.notes import Notes
from ..storage.preferences import Preferences
from ..storage.retention import delete_calls, delete_recordings, empty_home, keep_deleting
from ..storage.vocabulary import Vocabulary
from .backlog import Backlog
from .limits import Limits, Voicebot
from .line import Line
from .notifier import Notifier
from .ringing import Ring

SWEEP_EVERY_S = 1.0
# For agents and pages that wait on a call, before it is deleted.
READ_THE_END_S = 0.3
# A tool must answer before its client gives up. The download goes on.
VOICE_WAIT_S = 45.0
MAX_WAITING_JOINS = 16


class Switchboard:
    def __init__(
        self,
        store: Store,
        access: Access,
        limits: Limits,
        lang: str,
        langs: list[str],
        patience: float,
        voicebot: Voicebot,
        notes_url: str = "",
        terms: Sequence[str] = (),
        notifier: Notifier | None = None,
    ) -> None:
        self.access = access
        self.limits = limits
        self.lang = lang
        self.langs = langs
        self.patience = patience
        self.voicebot = voicebot
        self.notes = Notes(store, notes_url)
        self.vocabulary = Vocabulary(store.folder, terms, self._vocabulary_changed)
        self.notifier = notifier or Notifier()
        self.data_dir = store.folder
        self.observers: list[Observer] = []
        """Told of each new event in any open call."""
        self._store = store
        self._preferences = Preferences(store.folder)
        self._mind: Mind | None = None
        self._engines: Engines | None = None
        self._tasks = asyncio.TaskGroup()
        self._lines: dict[str, Line] = {}
        self._failed: set[str] = set()
        """The rooms whose line is about to be started anew."""
        self._waiting_joins: Counter[str] = Counter()
        self._joins = Allowance("joins", burst=50, per_s=1)
        # One log a room, for as long as anything uses it.
        self._logs: WeakValueDictionary[str, CallLog] = WeakValueDictionary()
        self._backlog = Backlog()
        self._keepers: set[asyncio.Task[None]] = set()

    @property
    def ready(self) -> bool:
        return self._engines is not None

    @property
    def lines(self) -> list[Line]:
        return [*self._lines.values()]

    @property
    def store_fault(self) -> bool:
        return self._store.fault is not None

    @property
    def upgrade(self) -> Upgrade | None:
        return self._engines.upgrade if self._engines else None

    def _vocabulary_changed(self) -> None:
        for line in self.lines:
            line.expect_words()
            line.log.wake()

    def require_ready(self) -> Engines:
        if self._engines is None:
            raise Refusal(503, "The server is starting or stopping. Send the same request again in 2 s.")
        return self._engines

    async def require_storing(self) -> None:
        """While the disk is full, a tool is refused before it does anything."""
        if self._store.fault:
            await self._store.written()

    def require_mind(self) -> Mind:
        if self._mind is None:
            raise Refusal(422, "This needs the voicebot's language model, and the server runs with `--llm false`.")
        return self._mind

    async def open_logs(self) -> None:
        """Of the calls that have not ended. It is SQLite's work, so it can be done while the models load."""
        home = self.access.home_room
        rooms = dict.fromkeys([home, *await self._store.rooms_never_ended()])
        for room in rooms:
            if call_log := await CallLog.open(room, self._store):
                self._logs[room] = call_log
            elif room == home:
                call_log = self._new_log(home, ev.Created(self.lang, home=True))
            self._backlog.opened += [call_log] if call_log else []

    @asynccontextmanager
    async def running(self, engines: Engines, mind: Mind | None) -> AsyncGenerator[None]:
        self._mind = mind
        if not self._backlog.opened:
            await self.open_logs()
        async with self._tasks:
            try:
                take_up = partial(self._take_up, engines=engines)
                await self._backlog.take_up_short(take_up)
                self._upkeep(self._backlog.take_up_long(take_up, self._upkeep))
                self._upkeep(self._sweep())
                self._upkeep(self._keep_snapshots())
                self._upkeep(self.notes.copy_to_redis())
                self._engines = engines
                yield
            finally:
                self._engines = None
                for line in self._lines.values():
                    line.log.wake()
                await asyncio.gather(*(line.stop() for line in self._lines.values()))
                for task in self._keepers:
                    task.cancel()
                await self._preferences.store()

    async def _take_up(self, call_log: CallLog, engines: Engines) -> None:
        await call_log.catch_up()
        await call_log.pass_a_lost_end()
        call, is_home = call_log.call, call_log.call.room == self.access.home_room
        if call.lang != self.lang and (not call.lang or (is_home and not call.opened)):
            call_log.append(ev.LanguageChanged(self.lang))
        if not call.ended:
            await self._start_line(call_log, engines)
        if is_home:
            self._upkeep(keep_deleting(self._store, self._logs, call_log, self.limits.keep_days))

    async def _keep_snapshots(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_EVERY_S)
            for line in self.lines:
                # The store has logged why, and a start can do without.
                with suppress(Refusal):
                    await line.log.keep_snapshot()

    async def create(self, lang: str, vocabulary: tuple[str, ...], verbatim: bool) -> CallLog:
        await self.require_voice(lang)
        if not verbatim:
            self.require_mind()
        calls = sum(not (each.call.home or each.call.ended) for each in self._logs.values())
        if calls >= self.limits.max_calls:
            raise Refusal(429, f"There are {calls} open calls, the limit. Use one of them, or raise --max-calls.")
        call_log = self._new_log(self.access.new_room(), ev.Created(lang, vocabulary, verbatim=verbatim))
        await self._start_line(call_log, self.require_ready())
        await call_log.written()
        return call_log

    async def delete(self, room: str) -> None:
        await self._caught_up(room)
        line = self.open_line(room)
        if line and line.call.present:
            raise Refusal(409, "The person is in this call. Hang up first.")
        await delete_recordings(self._store, room)
        if (call_log := await self.find(room)) is None:
            raise Refusal(404, "There is no such call. It may have been deleted already.")
        call = call_log.call
        await self.require_storing()
        if line and not call.ended:
            line.end("hung_up")
            await asyncio.sleep(READ_THE_END_S)
            if call.opened:
                raise Refusal(409, "The person has just come into this call. Hang up first.")
            line.forget()
        if room == self.access.home_room:
            await empty_home(self._store, call_log)
        else:
            await delete_calls(self._store, [room])
            self._logs.pop(room, None)

    async def delete_many(self, rooms: Sequence[str]) -> dict[str, str]:
        """Gives why, by room, for those that are kept."""
        refused: dict[str, str] = {}

        async def alone(room: str) -> None:
            try:
                await self.delete(room)
            except Refusal as refusal:
                refused[room] = str(refusal)

        self.require_ready()
        # Only those that have ended are sure to stay at rest.
        ended = {*await self._store.rooms_ended_before(math.inf)} - {self.access.home_room}
        await delete_calls(self._store, over := [room for room in rooms if room in ended])
        for room in over:
            self._logs.pop(room, None)
        await asyncio.gather(*(alone(room) for room in dict.fromkeys(rooms) if room not in ended))
        return refused

    async def wait_for_person(self, call_log: CallLog, timeout_s: float, is_guest: bool) -> None:
        call = call_log.call

        def waited_enough() -> bool:
            return not self.ready or bool(call.ended) or (call.opened and not self.line_of(call_log).ending)

        if is_guest:
            await self._joins.pace(call.room)
        if self._waiting_joins[call.room] >= MAX_WAITING_JOINS:
            raise Refusal(429, f"{MAX_WAITING_JOINS} joins already wait for this call. Let one of them finish.")
        self._waiting_joins[call.room] += 1
        try:
            await call_log.until(waited_enough, timeout_s)
        finally:
            self._waiting_joins -= Counter([call.room])

    def clear_home(self, rotated: bool) -> None:
        """Of whoever came in by an invite that is void now."""
        if home := self._lines.get(self.access.home_room) if self.ready else None:
            if rotated:
                home.disconnect_all()
            for agent in list(home.call.agents.values()):
                if agent.guest_by not in (None, self.access.invite_mark(home.call.room)):
                    home.remove(agent)

    async def require_voice(self, lang: str) -> None:
        try:
            await asyncio.wait_for(self.require_ready().voice(lang), VOICE_WAIT_S)
        except ModelError as error:
            raise Refusal(422, f"lang: no call can be held in {lang!r}. {error}") from error
        except TimeoutError:
            raise Refusal(503, f"The voice for {lang!r} is still downloading. Send the same request again.") from None

    async def find(self, room: str) -> CallLog | None:
        """Open or over."""
        await self._caught_up(room)
        return await self._load(room)

    async def _caught_up(self, room: str) -> None:
        self.require_ready()
        await self._backlog.wait_for(room)
        self.require_ready()

    async def line(self, room: str) -> Line:
        return self.line_of(await self.find(room))

    def open_line(self, room: str) -> Line | None:
        self.require_ready()
        return self._lines.get(room)

    def line_of(self, call_log: CallLog | None) -> Line:
        self.require_ready()
        if call_log and call_log.call.room in self._failed:
            raise Refusal(503, "This call's line failed, and is starting anew. Send the same request again in 2 s.")
        # The home call of an earlier node id has not ended, but has no line.
        if call_log is None or call_log.call.ended or call_log.call.room not in self._lines:
            why = END_MESSAGES[call_log.call.ended] if call_log and call_log.call.ended else "It is no longer stored."
            raise Refusal(410, f"This call is over. {why} A new one needs a new link, from `create_call`.")
        return self._lines[call_log.call.room]

    def _new_log(self, room: str, created: ev.Created) -> CallLog:
        call_log = self._logs[room] = CallLog(room, self._store)
        call_log.append(created)
        return call_log

    async def _load(self, room: str) -> CallLog | None:
        if call_log := self._logs.get(room):
            return call_log
        call_log = await CallLog.load(room, self._store)
        return call_log and self._logs.setdefault(room, call_log)

    async def _start_line(self, call_log: CallLog, engines: Engines) -> None:
        call_log.observers = self.observers
        self._own(self._tasks.create_task(self._keep_line(call_log, engines)))
        await call_log.until(lambda: call_log.call.room in self._lines or call_log.call.room in self._failed)

    def _own(self, task: "asyncio.Task[None]") -> None:
        self._keepers.add(task)
        task.add_done_callback(self._keepers.discard)

    def _upkeep(self, work: Coroutine[None, None, None]) -> None:
        async def alone() -> None:
            try:
                await work
            except Exception as error:
                faults.note("upkeep", f"{work.__qualname__} failed, and rests until the server is restarted.", error)

        self._own(task := self._tasks.create_task(alone()))
        # For one that is cancelled before it has begun.
        task.add_done_callback(lambda _: work.close())

    async def _keep_line(self, call_log: CallLog, engines: Engines) -> None:
        """A fault in one line starts that line anew, and touches no other."""
        call = call_log.call

        def notify(ring: Ring) -> None:
            self._upkeep(self.notifier.send(ring, call.lang, self.access.link(call.room, "person")))

        try:
            while not call.ended:
                try:
                    async with asyncio.TaskGroup() as tasks:
                        parts = self._mind, self.limits, self.voicebot, self.vocabulary, self._preferences
                        line = Line(call_log, engines, *parts, notify, tasks)
                        self._lines[call.room] = line
                        self._failed.discard(call.room)
                        line.set_patience(self.patience)
                        call_log.wake()
                        await call_log.until(lambda: call.ended)
                        raise _Over
                except* _Over:
                    pass
                except* Exception as group:
                    faults.note("line", f"The line of call {call.room} failed, and is started anew.", group)
                    self._lines.pop(call.room, None)
                    self._failed.add(call.room)
                    call_log.wake()
                    await asyncio.sleep(SWEEP_EVERY_S)
        finally:
            self._failed.discard(call.room)
            self._lines.pop(call.room, None)

    async def _sweep(self) -> None:
        while True:
            for line in list(self._lines.values()):
                try:
                    self.expire(line, time.time())
                except Exception as error:
                    line.fail(error)
            await asyncio.sleep(SWEEP_EVERY_S)

    def expire(self, line: Line, now: float) -> None:
        call, limits = line.call, self.limits
        if call.present:
            return
        if not call.opened:
            if not call.home and now - call.created_at > limits.unopened_s:
                line.end("unopened")
            return
        # These cost nothing while they wait, and ring when they are done.
        sessions = {agent.id: line.log.sessions[agent.id] for agent in call.agents.values()}
        staying = {
            agent
            for agent, session in sessions.items()
            if session.work and (session.work.waker or now - session.active_at < min(limits.idle_s, limits.grace_s))
        }
        if now - call.away_since > limits.grace_s and not staying:
            line.end("abandoned")
            return
        for agent in sessions.keys() - staying:
            if now - max(call.away_since, sessions[agent].active_at) > limits.idle_s:
                line.remove(call.agents[agent])


class _Over(Exception):
    """Leaves a task group, cancelling its tasks."""
