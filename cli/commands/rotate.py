"""`sayline rotate`: a new owner key, or a new home invite. A server reads both files before every request."""

import argparse
import sys

import httpx2

from ...signaling.access.credentials import HOME_SALT_FILE, KEY_FILE, write_secret
from ...signaling.storage.data_dir import KnownServer, is_running, known_server
from ..settings import Settings, UsageError
from .ready import link_command

ANSWER_WAIT_S = 10.0


def run(settings: Settings, flags: argparse.Namespace) -> None:
    server, running = known_server(settings), is_running(settings)
    if flags.what == "key" and (server.key_is_set if running else settings.key):
        raise UsageError(
            "The key is set by SAYLINE_KEY, --key or the settings file, so nothing was rotated. Change it there, "
            "or remove it to have one made, and restart the server."
        )
    write_secret(settings.data_dir / (KEY_FILE if flags.what == "key" else HOME_SALT_FILE))
    if flags.what == "key":
        print(
            f"The old key is void. The new one is in {settings.data_dir / KEY_FILE}.\n"
            "`sayline mcp`, `sayline say` and the hooks use it by themselves. Give it to clients that connect over "
            "HTTP.\nWhoever had the old key could get the home link: `sayline rotate home` voids that too."
        )
        if server.key_is_set and not running:
            print(
                "The server last ran with a key of your own. It ignores this file while that is set.", file=sys.stderr
            )
    else:
        print("The old home link and the home call's operator invite are void.")
        if sys.stdout.isatty():
            print(
                f"`sayline open` shows the new link for a phone. Here it is\n\n   {known_server(settings).home_link}\n"
            )
        else:
            print(f"This prints the new link: {link_command(server.access)}")
    if running:
        _tell(server)


def _tell(server: KnownServer) -> None:
    """Any request will do."""
    try:
        httpx2.get(f"{server.url}/healthz", timeout=ANSWER_WAIT_S, trust_env=False)
    except httpx2.HTTPError:
        raise UsageError(
            f"The server at {server.url} does not answer, so whoever is connected stays until it does. Restart it."
        ) from None
