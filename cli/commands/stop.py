"""`sayline stop`: for a server that has no terminal, such as one that `sayline mcp` started."""

import argparse
import sys
import time
from contextlib import suppress

import psutil

from ...signaling.storage import data_dir
from ..settings import Settings, UsageError

STOPS_WITHIN_S = 20.0


def run(settings: Settings, flags: argparse.Namespace) -> None:
    if not data_dir.is_running(settings):
        print(f"No server is running with the data dir {settings.data_dir}.")
        return
    pid = data_dir.known_server(settings).pid
    # Now, since a server that stops gives a little space back.
    was_full = data_dir.is_full(settings.data_dir)
    try:
        process = psutil.Process(pid)
        # In a container its number means another process here.
        if "serve" not in process.cmdline():
            raise psutil.NoSuchProcess(pid)
        with suppress(OSError):
            data_dir.stop_mark(settings).touch()
        process.terminate()
    except psutil.Error:
        raise UsageError("The server is not a process that this user can stop. Stop it where it was started.") from None
    deadline = time.monotonic() + STOPS_WITHIN_S
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                raise UsageError(f"The server, process {pid}, has not stopped within {STOPS_WITHIN_S:.0f} s.")
            time.sleep(0.05)
    print("The server has stopped. Links and sessions work again when it next starts.")
    if was_full:
        print(f"{data_dir.no_room(settings.data_dir)} Anything said since it filled up is lost.", file=sys.stderr)
