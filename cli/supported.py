"""Which Pythons and platforms the models' runtimes have wheels for. As a script, it ends with the cause on any other.

It runs before anything is installed, and on old Pythons too.
"""

from __future__ import annotations

import platform
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 14)
OLDEST_MACOS = 14


def fault(python: tuple[int, int], built_for: str, machine: str, macos: str, libc: str) -> str:
    """`built_for` is Python's own platform. `macos` and `libc` are empty where there is none."""
    if not OLDEST <= python <= NEWEST:
        oldest, newest, this = ("{}.{}".format(*each) for each in (OLDEST, NEWEST, python))
        return (
            f"sayline needs Python {oldest} to {newest}, and this is {this}. "
            f"Give uv `--python {newest}`, or make `PYTHON=python{newest}`, or use that Python's pip."
        )
    if macos and machine != "arm64":
        return "sayline cannot run on an Intel Mac, for which ONNX Runtime has no build. On Arm, use an Arm Python."
    if macos and int(macos.split(".")[0]) < OLDEST_MACOS:
        return f"sayline needs macOS {OLDEST_MACOS} or later, as ONNX Runtime does, and this is {macos}."
    if built_for.startswith("win") and built_for != "win-amd64":
        return (
            "On Windows, sayline needs a Python for x86-64, since Piper has no other build. "
            "Give uv `--python cpython-{}.{}-windows-x86_64`.".format(*NEWEST)
        )
    if built_for.startswith("linux") and (machine not in ("x86_64", "aarch64") or libc != "glibc"):
        return "On Linux, sayline needs x86-64 or 64-bit Arm, and glibc, as ONNX Runtime does."
    return ""


if __name__ == "__main__":
    _here = sysconfig.get_platform(), platform.machine(), platform.mac_ver()[0], platform.libc_ver()[0]
    if _fault := fault((sys.version_info.major, sys.version_info.minor), *_here):
        sys.exit(_fault)
