"""The vocabulary that lasts for every call: the setting's terms, and a file of those that were added since."""

import asyncio
import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...pipeline.language.entries import MAX_ENTRIES, merged
from ..refusal import Refusal

log = logging.getLogger(__name__)

# The oldest go, so that agents cannot crowd out the person's own.
MAX_FROM_AGENTS = 200


class _Stored(BaseModel):
    """The newest first."""

    person: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()


class Vocabulary:
    def __init__(self, data_dir: Path, fixed: Sequence[str], changed: Callable[[], None]) -> None:
        self.fixed = (*fixed,)
        self._file, self._changed = data_dir / "vocabulary.json", changed
        self._writing = asyncio.Lock()
        try:
            self._stored = _Stored.model_validate_json(self._file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
        except FileNotFoundError:
            self._stored = _Stored()
        except ValidationError:
            kept = self._file.replace(self._file.with_suffix(f".damaged-{self._file.stat().st_mtime_ns}.json"))
            log.error("%s cannot be read, so the vocabulary starts empty. It is kept as %s.", self._file, kept.name)
            self._stored = _Stored()

    @property
    def added(self) -> tuple[str, ...]:
        return (*self._stored.person, *self._stored.agents)

    async def change(self, added: Sequence[str], removed: Sequence[str] = ()) -> None:
        """By the person."""
        async with self._writing:
            person = merged(self._stored.person, added, removed)
            require_room(person)
            await self._store(_Stored(person=person, agents=_without(self._stored.agents, (*removed, *added))))

    async def suggest(self, added: Sequence[str]) -> None:
        """By an agent."""
        async with self._writing:
            agents = _without(merged(self._stored.agents, added), self._stored.person)[:MAX_FROM_AGENTS]
            await self._store(_Stored(person=self._stored.person, agents=agents))

    async def _store(self, stored: _Stored) -> None:
        if stored != self._stored:
            try:
                await asyncio.to_thread(self._write, stored)
            except OSError as error:
                raise Refusal(503, f"The vocabulary cannot be stored in the data dir: {error.strerror}.") from None
            self._stored = stored
            self._changed()

    def _write(self, stored: _Stored) -> None:
        draft = self._file.with_suffix(".new")
        with draft.open("w", encoding="utf-8") as file:
            file.write(stored.model_dump_json(indent=2))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._file)


def require_room(entries: Sequence[str]) -> None:
    if len(entries) > MAX_ENTRIES:
        raise Refusal(422, f"That would make {len(entries)} terms, and the limit is {MAX_ENTRIES}. Remove some first.")


def _without(entries: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    return merged(entries, (), others)
