"""Finds the data dir's server, starts one if there is none, and sends it requests."""

import asyncio
import re
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import httpx2
import psutil
from filelock import AsyncFileLock

from ...refusal import Refusal
from ...storage import data_dir
from ...storage.data_dir import DataDirError, DataSettings

POLL_S = 0.2
HEALTH_TIMEOUT_S = 5.0
# A server that has just gone may be on its way back, under systemd or by hand, and must find its port free.
RESTART_GRACE_S = 5.0
LOG_FILE = "server.log"
MAX_LOG_BYTES = 5_000_000
MAX_SILENT_EXITS = 3
_LOG_ENTRY = re.compile(r"\d{4}-\d\d-\d\d ")
# In a group of exceptions, each line has a margin.
_EXCEPTION = re.compile(r"^(?: +\| )?([A-Za-z_][\w.]*(?:Error|Exception)\b(?!Group).*)", re.MULTILINE)
# Clients end a server by its process group, its tree or, on Windows, their job. This go-between exits, and leaves ours
# in none of them. A process with no console at all would open one, since a venv's python.exe starts another.
_DETACH = """
import functools, subprocess, sys
start = functools.partial(subprocess.Popen, sys.argv[1:], stdout=subprocess.DEVNULL, start_new_session=True)
if sys.platform != "win32":
    print(start().pid)
    sys.exit()
apart = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
try:
    print(start(creationflags=apart | subprocess.CREATE_BREAKAWAY_FROM_JOB).pid)
except PermissionError:
    print("This client ends the server when it quits. To keep one, run `sayline serve` first.", file=sys.stderr)
    print(start(creationflags=apart).pid)
"""


class Launcher:
    def __init__(
        self,
        settings: DataSettings,
        http: httpx2.AsyncClient,
        serve: Sequence[str],
        environment: Mapping[str, str],
        with_new_key: Callable[[], DataSettings | None],
    ) -> None:
        """`serve` is the server's command. `with_new_key` reads the settings again, if they can be read."""
        self._settings = settings
        self._serve = serve
        self._environment = environment
        self._with_new_key = with_new_key
        self._http = http
        self._log = settings.data_dir / LOG_FILE
        self._started_pid: int | None = None
        self._log_start = 0
        """Where the lines of the server that was started here begin."""
        self._silent_exits = 0
        self._served_at = float("-inf")

    async def request(self, method: str, path: str, **options: Any) -> httpx2.Response:
        """Raises ConnectError while the server is down."""
        try:
            server = data_dir.running_server(self._settings)
        except DataDirError as error:
            raise httpx2.ConnectError(str(error)) from None
        headers = {"Authorization": f"Bearer {server.key}"}
        try:
            return await self._http.request(method, server.url + path, headers=headers, **options)
        except (httpx2.ReadError, httpx2.RemoteProtocolError):
            self.saw_it_go()
            raise

    def has_new_key(self) -> bool:
        """The settings file may have changed since the client started the front."""
        key, self._settings = self._settings.key, self._with_new_key() or self._settings
        return self._settings.key != key

    def stopped_since(self, moment: float) -> bool:
        with suppress(OSError):
            return data_dir.stop_mark(self._settings).stat().st_mtime > moment
        return False

    def key_was_rotated(self, response: httpx2.Response) -> bool:
        """Since the request was sent."""
        return response.request.headers["Authorization"] != f"Bearer {data_dir.known_server(self._settings).key}"

    def saw_it_go(self) -> None:
        self._served_at = time.monotonic()

    async def until_ready(self, deadline: float, report: Callable[[str], Awaitable[None]]) -> None:
        doing = "starting"
        if self._started_pid and not _is_alive(self._started_pid):
            # The user may have mended whatever ended that one.
            self._started_pid, self._silent_exits = None, 0
        with suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic()):
                while True:
                    try:
                        health = await self.request("GET", "/healthz", timeout=HEALTH_TIMEOUT_S)
                    except httpx2.TransportError:
                        if time.monotonic() - self._served_at > RESTART_GRACE_S:
                            await self.start()
                    else:
                        if health.is_success:
                            self._started_pid, self._silent_exits = None, 0
                            return
                        doing = health.json().get("doing", doing)
                    await report(f"sayline is {doing}")
                    await asyncio.sleep(POLL_S)
        raise Refusal(503, f"The server is still {doing}. Tell the user so, then send the same request again.")

    async def start(self) -> None:
        """Returns once a server holds the data dir. Its models may take much longer."""
        try:
            self._settings.data_dir.mkdir(0o700, parents=True, exist_ok=True)
            # Of several clients that come up together, one starts the server.
            async with AsyncFileLock(self._settings.data_dir / "start.lock", run_in_executor=False):
                while not data_dir.is_running(self._settings):
                    if self._started_pid is None:
                        self._started_pid = self._spawn()
                    elif not _is_alive(self._started_pid):
                        self._started_pid = None
                        self._explain_exit()
                    await asyncio.sleep(POLL_S)
        except OSError as error:
            folder = self._settings.data_dir
            cure = (
                f"Tell the user: {data_dir.no_room(folder)}"
                if data_dir.is_full(folder)
                else "Tell the user to check --data-dir."
            )
            raise Refusal(503, f"The server cannot be started: {error}. {cure}") from None

    def _spawn(self) -> int:
        self._log.touch(0o600)
        if self._log.stat().st_size > MAX_LOG_BYTES:
            self._log.replace(f"{self._log}.old")
            self._log.touch(0o600)
        command = [sys.executable, "-I", "-S", "-c", _DETACH, *self._serve]
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            # In the client's folder it would keep a project from being moved or deleted, and might outlast it.
            folder, variables = self._settings.data_dir, self._environment
            return int(
                subprocess.check_output(command, stdin=subprocess.DEVNULL, stderr=log, cwd=folder, env=variables)
            )

    def _explain_exit(self) -> None:
        """A server that was stopped or killed leaves no complaint, and is simply started anew, but not for ever."""
        cause = _complaint(self._log.read_bytes()[self._log_start :].decode(errors="replace"))
        # Then not even its complaint could be written.
        if not cause and data_dir.is_full(self._settings.data_dir):
            cause = data_dir.no_room(self._settings.data_dir)
        self._silent_exits += not cause
        if not cause and self._silent_exits >= MAX_SILENT_EXITS:
            cause = f"It ended {self._silent_exits} times without a word: it crashes, or is killed for want of memory."
        if cause:
            raise Refusal(
                503,
                f"The server does not start, and trying again will not help. Tell the user: {cause} "
                f"`sayline doctor` and {self._log} have more.",
            )


def _complaint(log: str) -> str:
    """The server's own, or the last exception of a traceback that ends the log."""
    lines = [line for line in log.splitlines() if line.strip()]
    last_entry = max((at for at, line in enumerate(lines) if _LOG_ENTRY.match(line)), default=-1)
    ending = "\n".join(lines[last_entry + 1 :])
    if own := re.search(r"^sayline: (.*)", ending, re.MULTILINE | re.DOTALL):
        return " ".join(own[1].split())
    return "".join(_EXCEPTION.findall(ending)[-1:])


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
