"""What `serve` and `worker` share: a port, and running until a signal comes."""

import asyncio
import errno
import signal
import socket
from collections.abc import Awaitable
from contextlib import suppress

from . import exiting, process
from .settings import UsageError


def run_until_signal(work: Awaitable[None]) -> None:
    asyncio.run(_until_signal(work))
    exiting.past_busy_models()


async def _until_signal(work: Awaitable[None]) -> None:
    task = asyncio.current_task()
    assert task
    # Ctrl-C cancels this task by itself, which is all there is on Windows.
    with suppress(NotImplementedError):
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    process.before_loading()
    with suppress(asyncio.CancelledError):
        await work


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UsageError(
                f"Port {port} on {host} is already in use. If sayline is running there, use `sayline open` or "
                "`sayline stop`; "
                "otherwise choose another with --port."
            ) from None
        raise UsageError(f"Cannot listen on {host} port {port}: {error.strerror}. Check --host and --port.") from None


def url_of(host: str, port: int, loopback_name: str) -> str:
    if host in ("127.0.0.1", "0.0.0.0", "localhost"):
        host = loopback_name
    elif ":" in host:
        host = "[::1]" if host == "::" else f"[{host}]"
    return f"http://{host.lower()}:{port}"
