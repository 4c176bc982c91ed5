"""Follows `sayline rotate`, and throws out whoever came in by a home invite that is void now."""

import asyncio
import logging
from typing import Any

from aiohttp import web

from ..line.switchboard import Switchboard

log = logging.getLogger(__name__)


class Rotation:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard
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
        access = self._board.access
        key, salt = access.key, access.home_salt
        access.read_again()
        home = self._board.open_line(access.home_room) if self._board.ready else None
        if access.key != key:
            log.info("The owner key was rotated.")
        if access.home_salt != salt:
            log.info("The home invite was rotated.")
            for task, transport in self._at_home.items():
                transport.abort()
                task.cancel()
            if home:
                home.connections.disconnect_all()
        # Not only on a change, which may have come while no server ran.
        for agent in list(home.call.agents.values()) if home else ():
            if home and agent.guest_by not in (None, access.invite_mark(access.home_room)):
                home.remove(agent.id)
