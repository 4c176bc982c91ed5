"""Follows `sayline rotate`, and throws out whoever came in by a home invite that is void now."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from aiohttp import web

from .credentials import Access

log = logging.getLogger(__name__)


class Rotation:
    def __init__(self, access: Access, clear_home: Callable[[bool], None]) -> None:
        """`clear_home` is told whether the home invite has just changed."""
        self._access = access
        self._clear_home = clear_home
        self._at_home: dict[asyncio.Task[Any], asyncio.Transport] = {}

    def came_home(self, request: web.Request) -> None:
        """The request was let in by the home invite."""
        if (task := asyncio.current_task()) and request.transport:
            self._at_home[task] = request.transport

    def request_done(self) -> None:
        if task := asyncio.current_task():
            self._at_home.pop(task, None)

    def follow(self) -> None:
        """Before every request, so that none is judged by what the files held earlier."""
        access = self._access
        key, salt = access.key, access.home_salt
        access.read_again()
        if access.key != key:
            log.info("The owner key was rotated.")
        if access.home_salt != salt:
            log.info("The home invite was rotated.")
            for task, transport in self._at_home.items():
                transport.abort()
                task.cancel()
        # Not only on a change, which may have come while no server ran.
        self._clear_home(access.home_salt != salt)
