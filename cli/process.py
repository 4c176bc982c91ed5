"""The process of a command: its log, its port, its memory, and how it ends."""

import asyncio
import ctypes
import errno
import faulthandler
import gc
import logging
import os
import platform
import re
import signal
import socket
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from .settings import UsageError

if TYPE_CHECKING:
    from ..pipeline.engines.scheduling.scheduler import Scheduler

T = TypeVar("T")

MAX_ALIKE = 100
FLOOD_WINDOW_S = 600

_SECRET = re.compile(r"(?i)(invite=|bearer )[^\s&'\"]+")

# Python's default of 5 ms lets a busy model thread hold a due frame back for a quarter of its time.
GIL_SWITCH_S = 0.001
M_ARENA_MAX = -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None

# The next step pays for getting the pages again, so not after every turn.
TIDY_EVERY_S = 30.0
IDLE_LOOK_S = 0.1

# Of processor time for each worker, which neither a slow machine nor a suspension uses up.
FROZEN_AFTER_S = 30.0
WIND_UP_EVERY_S = 0.5


class _WithoutSecrets(logging.Formatter):
    """sayline logs none itself, but a library quotes the request that it could not parse."""

    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub(r"\1…", super().format(record))


class WithoutFloods(logging.Filter):
    """Strangers can cause log lines, here and in libraries. Each place in the code may write only so many."""

    def __init__(self) -> None:
        super().__init__()
        self._since = 0.0
        self._lines: Counter[tuple[str, int]] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        if not 0 <= record.created - self._since < FLOOD_WINDOW_S:
            self._since, self._lines = record.created, Counter()
        self._lines[place := (record.pathname, record.lineno)] += 1
        if self._lines[place] == MAX_ALIKE:
            record.msg = f"{record.msg} (More of this kind are left out for up to {FLOOD_WINDOW_S // 60} minutes.)"
        return self._lines[place] <= MAX_ALIKE


def start_logging() -> None:
    """To standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutSecrets("%(asctime)s %(levelname)s %(message)s"))
    handler.addFilter(WithoutFloods())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("sayline").setLevel(logging.INFO)


def run_until_signal(work: Awaitable[None]) -> None:
    run_with_udp(_until_signal(work))
    exit_past_busy_models()


def run_with_udp(work: Coroutine[None, None, T]) -> T:
    """Windows' default loop stops reading a socket after "port unreachable", and can hang on closing one."""
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        return runner.run(work)


async def _until_signal(work: Awaitable[None]) -> None:
    task = asyncio.current_task()
    assert task
    # Ctrl-C cancels this task by itself, which is all there is on Windows.
    with suppress(NotImplementedError):
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    _before_loading()
    with suppress(asyncio.CancelledError):
        await work


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UsageError(
                f"Port {port} on {host} is already in use. If sayline is running there, use `sayline open` or "
                "`sayline stop`; otherwise choose another with --port."
            ) from None
        raise UsageError(f"Cannot listen on {host} port {port}: {error.strerror}. Check --host and --port.") from None


def url_of(host: str, port: int, loopback_name: str) -> str:
    if host in ("127.0.0.1", "0.0.0.0", "localhost"):
        host = loopback_name
    elif ":" in host:
        host = "[::1]" if host == "::" else f"[{host}]"
    return f"http://{host.lower()}:{port}"


def _before_loading() -> None:
    sys.setswitchinterval(GIL_SWITCH_S)
    if sys.platform == "win32":
        # Or a sleep would end only on a tick of 15.6 ms, and frames would leave in bursts.
        ctypes.WinDLL("winmm").timeBeginPeriod(1)
    if _glibc:
        # With a heap for each thread, each model thread keeps the memory of its largest step: 100 MB in all.
        _glibc.mallopt(M_ARENA_MAX, 1)


def after_loading() -> None:
    # A full collection would otherwise walk every object of every library, for longer than a frame lasts.
    gc.freeze()
    give_memory_back()


def give_memory_back() -> None:
    """The heap otherwise keeps what has been freed."""
    if _glibc:
        _glibc.malloc_trim(0)


async def tidy_when_idle(scheduler: "Scheduler", is_quiet: Callable[[], bool] = lambda: True) -> None:
    """Models' buffers leave holes in the heap that otherwise add up. It locks the heap, and so would stall a frame."""
    while scheduler.running or not is_quiet():
        await asyncio.sleep(IDLE_LOOK_S)
    await asyncio.to_thread(give_memory_back)


def exit_quietly_on_sigterm() -> None:
    """For the seconds of imports, in which nothing is open yet."""
    signal.signal(signal.SIGTERM, lambda number, frame: os._exit(0))


def exit_past_busy_models() -> None:
    """Python's own exit would abort the process under a thread that is in native code. All else is closed by now."""
    # Imported late: every command loads this module.
    from ..pipeline.engines.scheduling.threads import any_at_work

    if any_at_work():
        logging.shutdown()
        sys.stdout.flush()
        os._exit(0)


@contextmanager
def exit_if_frozen(after_s: float) -> Generator[None]:
    """Native code that spins on the event loop, or with the GIL, stops every call and all that could rescue them.

    So the kernel ends the process when the loop stops winding this timer up, and each thread's stack is logged.
    """
    if sys.platform == "win32":
        yield
        return

    def wind_up() -> None:
        nonlocal next_time
        signal.setitimer(signal.ITIMER_VIRTUAL, after_s)
        next_time = asyncio.get_running_loop().call_later(WIND_UP_EVERY_S, wind_up)

    faulthandler.register(signal.SIGVTALRM, chain=True)
    next_time = asyncio.get_running_loop().call_soon(wind_up)
    try:
        yield
    finally:
        next_time.cancel()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
