"""An event loop whose clock jumps to the next timer instead of waiting for it."""

import asyncio
import selectors
from unittest.mock import patch


class _Selector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "Every task waits, and no timer is set"
        self.now += timeout
        return []


class VirtualTime:
    """`run` can be called many times, and tasks live on between the calls."""

    def __init__(self):
        selector = _Selector()
        self.loop = asyncio.SelectorEventLoop(selector)
        self.loop.time = lambda: selector.now

    def run(self, coroutine):
        with patch("time.monotonic", self.loop.time):
            return self.loop.run_until_complete(coroutine)

    def close(self):
        tasks = asyncio.all_tasks(self.loop)
        for task in tasks:
            task.cancel()
        if tasks:
            self.run(asyncio.wait(tasks))
        self.loop.close()
