"""The data dir: its lock, the files from which a server's links and key can be known, and the room on its disk."""

import json
import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from ..access.credentials import HOME_SALT_FILE, KEY_FILE, Access, stored_secret

# SQLite needs about this much to open a database and write to it.
LEAST_FREE_BYTES = 128 * 1024


class DataDirError(OSError):
    """The data dir is not as a command needs it, and the text says how to mend that."""


class DataSettings(Protocol):
    data_dir: Path
    key: str
    """Empty if the data dir's own is used."""
    node: str


@dataclass(frozen=True)
class ServerFile:
    """`server.json`, which a server leaves as it starts."""

    url: str
    local_url: str
    lan_url: str
    plain_url: str
    node: str
    pid: int
    key_is_set: bool


@dataclass(frozen=True)
class KnownServer:
    """The one that last used a data dir. It may have stopped since."""

    url: str
    """For programs on this machine, which need not go through a proxy."""
    access: Access
    pid: int
    key_is_set: bool
    """By its settings, so that it does not use the key file."""

    @property
    def key(self) -> str:
        """Works even while a short key is refused, because someone at this address is guessing."""
        return self.access.strong_key if self.key_is_set else self.access.key

    @property
    def home_link(self) -> str:
        return self.access.link(self.access.home_room, "person", near=True)


def lock(settings: DataSettings) -> FileLock:
    """The server holds it for as long as it runs."""
    settings.data_dir.mkdir(0o700, parents=True, exist_ok=True)
    held = FileLock(settings.data_dir / "lock")
    try:
        # Long enough to outlast `is_running`.
        held.acquire(timeout=0.5)
    except Timeout:
        raise DataDirError(
            f"Another sayline server uses {settings.data_dir}. Stop it with `sayline stop`, or set --data-dir."
        ) from None
    return held


def is_running(settings: DataSettings) -> bool:
    """It makes no file."""
    if not (settings.data_dir / "lock").exists():
        return False
    try:
        with FileLock(settings.data_dir / "lock", timeout=0):
            return False
    except Timeout:
        return True


def stop_mark(settings: DataSettings) -> Path:
    """Its time is that of the last `sayline stop`."""
    return settings.data_dir / "stopped"


def claim(settings: DataSettings, base_url: str, local_url: str, lan_url: str = "", plain_url: str = "") -> Access:
    """For the server, which leaves its address there."""
    server = ServerFile(base_url, local_url, lan_url, plain_url, settings.node, os.getpid(), bool(settings.key))
    access, draft = _access(settings, server), settings.data_dir / "server.json.new"
    try:
        draft.write_text(json.dumps(asdict(server)))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(draft)) from None
    draft.replace(settings.data_dir / "server.json")
    return access


def server_file(settings: DataSettings) -> ServerFile:
    try:
        return ServerFile(**json.loads((settings.data_dir / "server.json").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise DataDirError(
            f"No server has run with the data dir {settings.data_dir}. Start one with `sayline serve`, "
            "or give the --data-dir that it uses."
        ) from None


def known_server(settings: DataSettings) -> KnownServer:
    server = server_file(settings)
    return KnownServer(server.local_url, _access(settings, server), server.pid, server.key_is_set)


def running_server(settings: DataSettings) -> KnownServer:
    """For whoever sends the key or trusts the answer: a stopped server's port may be a stranger's by now."""
    server = known_server(settings)
    if not is_running(settings):
        raise DataDirError(
            f"No server is running with the data dir {settings.data_dir}. Start it with `sayline serve`."
        )
    return server


def _access(settings: DataSettings, server: ServerFile) -> Access:
    folder = settings.data_dir
    key_file, salt_file = None if settings.key else folder / KEY_FILE, folder / HOME_SALT_FILE
    key = stored_secret(key_file) if key_file else settings.key
    # One that cannot be read must not bring the first invite back.
    salt = stored_secret(salt_file) if salt_file.exists() else ""
    secret = stored_secret(folder / "secret")
    return Access(
        server.node,
        server.url,
        key,
        secret,
        salt,
        key_file,
        salt_file,
        lan_url=server.lan_url,
        plain_url=server.plain_url,
    )


def is_full(folder: Path) -> bool:
    """The errors that a full disk causes seldom say so, and never say where."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    return shutil.disk_usage(existing).free < LEAST_FREE_BYTES


def no_room(folder: Path) -> str:
    return f"The disk of {folder.absolute()} is full. Free some space there."
