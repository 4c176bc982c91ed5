"""One call's log: the only way to change a call, and the way to wait for a change."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Self

from .. import faults
from ..calls.call import Agent, Call
from ..calls.events import CardShown, Delivered, Ended, Entry, Event, Lost, Rested
from ..refusal import Refusal
from ..sessions import Session, Work
from . import rows, shortcuts
from .database import Store
from .pictures import Picture

log = logging.getLogger(__name__)

Observer = Callable[[Call, Entry], None]

# So that loading a long call holds up no frame of another.
LOAD_ENTRIES = 500
# They take about 40 ms to load.
SNAPSHOT_EVERY = 5000
# More events than a broken stretch of the file holds.
LOST_AT_MOST = 100_000


class CallLog:
    def __init__(self, room: str, store: Store) -> None:
        self.call = Call(room)
        self.sessions = defaultdict[str, Session](Session)
        """By agent. They are here because they outlast the line, as the log does."""
        self.wakes = 0
        self.observers: list[Observer] = []
        self.data_dir = store.folder
        self.behind = 0
        """About how many stored events `catch_up` has to read."""
        self._store = store
        self._changed = asyncio.Event()
        self._shortcut: list[int] = []
        self._snapshot_seq = 0
        self._deletions = store.deletions
        self._images_to_show: set[str] = set()
        self._recalling = asyncio.Lock()
        self._left: set[str] = set()
        """Sessions that `recall` found to have left before their visit ended."""

    @classmethod
    async def load(cls, room: str, store: Store) -> Self | None:
        if call_log := await cls.open(room, store):
            await call_log.catch_up()
        return call_log

    @classmethod
    async def open(cls, room: str, store: Store) -> Self | None:
        """As near to its end as it gets without reading its events. It is of no use before `catch_up`."""
        call_log, first = cls(room, store), await store.read(room, 0, 1)
        is_home = rows.stand_in(room).home
        # A receipt can be written just after its call was deleted.
        if not first or (isinstance(first[0].event, Delivered) and not is_home):
            return None
        last = await store.look(rows.last_seq, room)
        if last >= SNAPSHOT_EVERY:
            if call := shortcuts.from_snapshot(await store.snapshot(room)):
                call_log.call, call_log._snapshot_seq = call, call.seq
            elif is_home:
                call_log._shortcut = await store.look(shortcuts.to_a_recent_end, room)
        call_log.behind = len(call_log._shortcut) + last - max(call_log._shortcut, default=call_log.call.seq)
        return call_log

    async def catch_up(self) -> None:
        call, damaged = self.call, dict[int, str]()
        async for entries in self._batches([seq for seq in self._shortcut if seq > call.seq], call.seq):
            damaged |= {entry.seq: fault for entry in entries if (fault := rows.apply(call, entry))}
            if self._shortcut and call.seq == self._shortcut[-1]:
                # Only their joining has been read.
                self._put_away(call.seq)
        self._shortcut, self.behind = [], 0
        if damaged:
            damage = rows.damage_in(call.room, damaged)
            log.error("In %s, %s. The rest is in use, and nothing was removed.", self._store.path, damage)
        if call.seq - self._snapshot_seq >= SNAPSHOT_EVERY and self._deletions == self._store.deletions:
            self._snapshot_seq = call.seq
            if call.home:
                self._put_away(call.seq - shortcuts.RECENT_EVENTS)
            try:
                await self._store.put_snapshot(call.room, shortcuts.snapshot_of(call))
            except Refusal as refusal:
                log.warning("The next start will be slower. %s", refusal.message)

    async def pass_a_lost_end(self) -> None:
        """Agents may hold cursors from the stretch that is lost, and those must not come to mean new events."""
        if any(isinstance(entry.event, Lost) for entry in await self.read(self.call.seq - 1, 1)):
            self.call.seq += LOST_AT_MOST

    async def keep_snapshot(self) -> None:
        """It is made from the store, so that it holds nothing that only this process knows."""
        if self.call.seq - self._snapshot_seq >= SNAPSHOT_EVERY:
            self._snapshot_seq = self.call.seq
            await self.load(self.call.room, self._store)

    async def recall(self, session_hash: str) -> None:
        """Brings back the agent of a home visit that ended long ago, which a start does not load."""
        call, store = self.call, self._store
        if session_hash in call.sessions or not call.home:
            return
        joined = await store.look(shortcuts.joined_at, call.room, session_hash)
        if not 0 < joined < call.visit_seq:
            return
        async with self._recalling:
            if session_hash in call.sessions or session_hash in self._left:
                return
            deletions, past = store.deletions, Call(call.room)
            began = await store.look(shortcuts.end_before, call.room, joined)
            async for entries in self._batches([], max(began - 1, 0)):
                for entry in entries:
                    rows.apply(past, entry)
                if past.visit_seq > joined:
                    break
            if (agent := past.sessions.get(session_hash)) is None or agent.ended_seq is None:
                self._left.add(session_hash)
                return
            for entry in await store.look(shortcuts.receipts, call.room, agent.id, past.seq):
                rows.apply(past, entry)
            if deletions == store.deletions or await store.look(shortcuts.joined_at, call.room, session_hash):
                call.sessions[session_hash] = call.ended_agents[agent.id] = agent

    async def rest_before(self, moment: float) -> int:
        """The last place before it at which the log can be cut, or 0."""
        past = Call(self.call.room)
        async for entries in self._batches([], 0):
            for entry in entries:
                rows.apply(past, entry)
            if past.changed_at > moment:
                break
        return past.rest_before(moment)

    async def _batches(self, picked: list[int], after: int) -> AsyncIterator[list[Entry]]:
        """The picked entries, then all that follow."""
        for start in range(0, len(picked), LOAD_ENTRIES):
            yield await self._store.look(shortcuts.picked, self.call.room, picked[start : start + LOAD_ENTRIES])
        after = max(picked, default=after)
        while entries := await self._store.read(self.call.room, after, LOAD_ENTRIES):
            yield entries
            after = entries[-1].seq

    def _put_away(self, through: int) -> None:
        """The agents of visits that ended by then. `recall` finds them."""
        call = self.call
        for agent in [agent for agent in call.ended_agents.values() if (agent.ended_seq or 0) <= through]:
            del call.ended_agents[agent.id]
            call.sessions.pop(agent.session_hash, None)

    def append(self, event: Event) -> int:
        """It takes effect at once. Await `written` before telling anyone that it has."""
        entry = Entry(self.call.seq + 1, time.time(), event)
        self._store.write(self.call.room, entry)
        shown = self._images_shown() if isinstance(event, CardShown | Ended) else None
        self.call.apply(entry)
        if isinstance(event, CardShown):
            self._images_to_show.discard(event.image)
        if shown and shown - self._images_shown():
            # After the events of this turn of the loop, which are stored together.
            asyncio.get_running_loop().call_soon(self._drop_unserved_images)
        for observer in [*self.observers]:
            try:
                observer(self.call, entry)
            except Exception as error:
                self.observers.remove(observer)
                faults.note("observer", f"{observer.__qualname__} failed, and is told of no more events.", error)
        self.wake()
        return entry.seq

    def set_resting(self, agent: Agent, work: Work, resting: bool) -> None:
        """It is stored, so that a restarted server knows whom a turn must wake."""
        work.state, work.changed_at = "resting" if resting else "working", time.time()
        if agent.resting != resting and agent.id in self.call.agents:
            self.append(Rested(agent.id, resting))

    async def written(self) -> None:
        await self._store.written()

    async def read(self, after: int, limit: int = -1) -> list[Entry]:
        """Fewer than `limit` means that it has reached the end, even where that is lost."""
        last = self.call.seq
        entries = await self._store.read(self.call.room, after, limit)
        if len(entries) != limit and (entries[-1].seq if entries else after) < last and not self.call.ended:
            entries.append(Entry(last, self.call.changed_at, Lost("it is no longer stored")))
        return entries

    def _images_shown(self) -> set[str]:
        return {card.shown.image for card in self.call.cards if card.shown.image}

    def _drop_unserved_images(self) -> None:
        self._store.keep_only_images(self.call.room, self._images_shown() | self._images_to_show)

    async def put_picture(self, name: str, picture: Picture) -> None:
        self._images_to_show.add(name)
        await self._store.put_picture(self.call.room, name, picture)

    async def picture(self, name: str) -> Picture | None:
        return await self._store.picture(self.call.room, name)

    def wake(self) -> None:
        """Makes waiters look again, also for a change that is not stored."""
        self.wakes += 1
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()

    async def until(self, condition: Callable[[], object], timeout_s: float | None = None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while not condition():
                    await self._changed.wait()
        return bool(condition())
