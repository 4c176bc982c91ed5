"""The files in the data dir from which a server's links and key can be known."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from ..signaling.access.credentials import HOME_SALT_FILE, KEY_FILE, Access, stored_secret
from .settings import Settings, UsageError


@dataclass(frozen=True)
class KnownServer:
    """The one that last used a data dir. It may have stopped since."""

    url: str
    """For programs on this machine, which need not go through a proxy."""
    access: Access
    pid: int | None = None
    key_is_set: bool = False
    """By its settings, so that it does not use the key file."""

    @property
    def key(self) -> str:
        """Works even while a short key is refused, because someone at this address is guessing."""
        return self.access.strong_key if self.key_is_set else self.access.key

    @property
    def home_link(self) -> str:
        return self.access.link(self.access.home_room, "person", near=True)


def lock(settings: Settings) -> FileLock:
    """The server holds it for as long as it runs."""
    settings.data_dir.mkdir(0o700, parents=True, exist_ok=True)
    held = FileLock(settings.data_dir / "lock")
    try:
        # Long enough to outlast `is_running`.
        held.acquire(timeout=0.5)
    except Timeout:
        raise UsageError(
            f"Another sayline server uses {settings.data_dir}. Stop it with `sayline stop`, or set --data-dir."
        ) from None
    return held


def is_running(settings: Settings) -> bool:
    if not settings.data_dir.is_dir():
        return False
    try:
        with FileLock(settings.data_dir / "lock", timeout=0):
            return False
    except Timeout:
        return True


def stop_mark(settings: Settings) -> Path:
    """Its time is that of the last `sayline stop`."""
    return settings.data_dir / "stopped"


def claim(settings: Settings, base_url: str, local_url: str, lan_url: str = "", plain_url: str = "") -> Access:
    """For the server, which leaves its address there."""
    access = _access(settings, settings.node, base_url)
    draft = settings.data_dir / "server.json.new"
    urls = {"url": base_url, "local_url": local_url, "lan_url": lan_url, "plain_url": plain_url}
    server = urls | {"node": settings.node, "pid": os.getpid(), "key_is_set": bool(settings.key)}
    try:
        draft.write_text(json.dumps(server))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(draft)) from None
    draft.replace(settings.data_dir / "server.json")
    return replace(access, lan_url=lan_url, plain_url=plain_url)


def known_server(settings: Settings) -> KnownServer:
    try:
        server = json.loads((settings.data_dir / "server.json").read_bytes())
    except (FileNotFoundError, ValueError):
        raise UsageError(
            f"No server has run with the data dir {settings.data_dir}. Start one with `sayline serve`, "
            "or give the --data-dir that it uses."
        ) from None
    access = _access(settings, server["node"], server["url"])
    access = replace(access, lan_url=server.get("lan_url", ""), plain_url=server.get("plain_url", ""))
    return KnownServer(
        server.get("local_url", server["url"]), access, server.get("pid"), server.get("key_is_set", False)
    )


def running_server(settings: Settings) -> KnownServer:
    """For whoever sends the key or trusts the answer: a stopped server's port may be a stranger's by now."""
    server = known_server(settings)
    if not is_running(settings):
        raise UsageError(f"No server is running with the data dir {settings.data_dir}. Start it with `sayline serve`.")
    return server


def _access(settings: Settings, node: str, base_url: str) -> Access:
    folder = settings.data_dir
    key_file, salt_file = None if settings.key else folder / KEY_FILE, folder / HOME_SALT_FILE
    key = stored_secret(key_file) if key_file else settings.key
    # One that cannot be read must not bring the first invite back.
    salt = stored_secret(salt_file) if salt_file.exists() else ""
    return Access(node, base_url, key, stored_secret(folder / "secret"), salt, key_file, salt_file)
