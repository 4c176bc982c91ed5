"""The real programs that tests start. Run as a script, it installs them from conda-forge."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

FOLDER = Path(sys.prefix) / "programs"
PACKAGES = ["curl", "nginx", "redis-server", "llama.cpp * cpu*"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(program, port, folder, *arguments):
    with (folder / f"{program}.log").open("a") as log:
        command = [FOLDER / "bin" / program, "--port", port, *arguments]
        process = subprocess.Popen([*map(str, command)], stdout=log, stderr=log, cwd=folder)
    try:
        while True:
            assert process.poll() is None, (folder / f"{program}.log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield process
    finally:
        process.kill()
        process.wait()


async def install():
    import rattler

    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, FOLDER, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install())
    # A thread of rattler's may still hold Python objects, and crashes if the interpreter is torn down under it.
    os._exit(0)
