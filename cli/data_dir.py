"""The files in the data dir from which a server's links and key can be known."""

import json

from ..signaling.calls.access import Access, stored_secret
from .settings import Settings, UsageError


def claim(settings: Settings, base_url: str) -> Access:
    """For the server, which leaves its address there."""
    folder = settings.data_dir
    (folder / "server.json").write_text(json.dumps({"url": base_url, "node": settings.node}))
    return Access(
        settings.node,
        base_url,
        settings.key or stored_secret(folder / "key"),
        stored_secret(folder / "secret"),
    )


def home_link(settings: Settings) -> tuple[str, str]:
    """The address of the server that last used this data dir, and its home link."""
    try:
        server = json.loads((settings.data_dir / "server.json").read_bytes())
    except (FileNotFoundError, ValueError):
        raise UsageError(
            f"No server has run with the data dir {settings.data_dir}. Start one with `sayline serve`, "
            "or give the --data-dir that it uses."
        ) from None
    access = Access(server["node"], server["url"], "", stored_secret(settings.data_dir / "secret"))
    return access.base_url, access.link(access.home_room, "person")
