"""Keeps every announced paragraph in the store, and copies it to Redis if one is set."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, cast

from ..refusal import Refusal
from .database import Note, Store

log = logging.getLogger(__name__)

REDIS_TIMEOUT_S = 3.0
RETRY_S = 1.0
BATCH_NOTES = 200


class Notes:
    def __init__(self, store: Store, redis_url: str = "") -> None:
        self._store = store
        self._url = redis_url
        self._session_id = secrets.token_hex(8)
        self._waiting = asyncio.Event()

    async def keep(self, texts: Sequence[str], stdio_client: str = "") -> None:
        session_id = stdio_client or self._session_id
        await self._store.add_notes(texts, round(time.time() * 1000), session_id, to_copy=bool(self._url))
        self._waiting.set()

    async def copy_to_redis(self) -> None:
        """A note counts as copied only once Redis has said so. Its key is fixed, so a second try does no harm."""
        if not self._url:
            return
        # An extra.
        import redis.asyncio
        from redis.asyncio.retry import Retry
        from redis.backoff import NoBackoff

        options = {"socket_timeout": REDIS_TIMEOUT_S, "socket_connect_timeout": REDIS_TIMEOUT_S}
        failing = False
        async with cast(Any, redis.asyncio).from_url(self._url, retry=Retry(NoBackoff(), 0), **options) as client:
            while True:
                self._waiting.clear()
                try:
                    while notes := await self._store.notes_to_copy(BATCH_NOTES):
                        await client.mset(dict(map(_entry, notes)))
                        await self._store.notes_copied(notes[-1].at_ms)
                except (redis.RedisError, OSError, Refusal) as error:
                    if not failing:
                        log.warning("Notes wait until Redis takes them (%s). Check --notes-url.", error)
                    failing = True
                    await asyncio.sleep(RETRY_S)
                else:
                    failing = False
                    await self._waiting.wait()


def _entry(note: Note) -> tuple[str, str]:
    moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=note.at_ms)
    value: dict[str, object] = {
        "content": f"[voice:voice] {note.text}",
        "type": "voice",
        "source": "voice",
        "session_id": note.session_id,
        "timestamp": moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "links": [],
    }
    return f"ctxt:{note.at_ms}:NOTE:voice:{note.session_id}", json.dumps(value, ensure_ascii=False)
