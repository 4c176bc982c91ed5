"""Ends a call at its time limit, after a warning."""

import time
from collections.abc import Awaitable, Callable

from ...pipeline.driver import Driver
from ...pipeline.language import language_of
from ...pipeline.say import Kind
from ..calls import events as ev
from ..storage.log import CallLog
from .says import Says

WARN_AHEAD_S = 120.0
# The warning waits this long for the agents to finish, and then cuts in.
FOR_A_GAP_S = 20.0
# The voicebot waits this long for a person who is talking. Then the call ends without its word.
LAST_LINE_S = 15.0


class TimeLimit:
    """It counts from when the person first came, by the log's clock, so a restart gives no more time."""

    def __init__(self, log: CallLog, driver: Driver, says: Says, limit_s: float) -> None:
        self._log = log
        self._call = log.call
        self._driver = driver
        self._says = says
        self._limit_s = limit_s

    @property
    def left_s(self) -> float | None:
        if not (self._limit_s and self._call.opened):
            return None
        return max(0.0, self._call.opened_at + self._limit_s - time.time())

    async def keep(self, end: Callable[[], Awaitable[None]]) -> None:
        call = self._call
        while self._limit_s:
            await self._log.until(lambda: call.opened)
            if await self._until_left(WARN_AHEAD_S) and not call.warned_of_end:
                await self._log.until(lambda: not call.says, min(FOR_A_GAP_S, self.left_s or 0))
                # Someone who is away hears it on their return, with the time that is left then.
                await self._log.until(lambda: call.present or not call.opened, self.left_s)
                if call.present and (left_s := self.left_s):
                    self._warn(left_s)
            if await self._until_left(0):
                with self._driver.changing() as floor:
                    floor.drop_says()
                if call.present:
                    seq = self._say(language_of(call.lang).lines.time_up, "time_up")
                    await self._log.until(lambda seq=seq: seq not in call.says or not call.present, LAST_LINE_S)
                if call.opened:
                    await end()

    async def _until_left(self, seconds: float) -> bool:
        """False if the call ends first."""
        while (left_s := self.left_s) is not None and left_s > seconds:
            visit = self._call.visit_seq
            await self._log.until(
                lambda visit=visit: self._call.visit_seq != visit or (self.left_s or 0) <= seconds, left_s - seconds
            )
        return left_s is not None

    def _warn(self, left_s: float) -> None:
        lines = language_of(self._call.lang).lines
        seconds = max(10, round(left_s, -1))
        self._say(lines.two_minutes if seconds >= WARN_AHEAD_S else lines.seconds_left.format(int(seconds)), "warning")

    def _say(self, text: str, kind: Kind) -> int:
        return self._says.submit(ev.SayQueued(ev.VOICEBOT, text, "urgent", kind)).seq
