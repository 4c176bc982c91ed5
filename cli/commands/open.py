"""`sayline open`."""

import argparse
import sys
import webbrowser

from ...signaling.storage.data_dir import is_running, known_server
from ..settings import Settings, UsageError
from . import qr


def run(settings: Settings, flags: argparse.Namespace) -> None:
    server = known_server(settings)
    print(server.home_link, flush=True)
    if not is_running(settings):
        raise UsageError(f"No server answers at {server.url}. Start it with `sayline serve`.")
    if link := server.access.phone_link(server.access.home_room):
        if link != server.home_link:
            print(f"On a phone: {link}")
        print(qr.for_terminal(link, sys.stdout), end="", flush=True)
    if not flags.no_browser and not webbrowser.open(server.home_link):
        print("No browser was found here. Copy the link into one.", file=sys.stderr)
