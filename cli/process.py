"""Settings of the whole process, for steady frames and steady memory."""

import ctypes
import gc
import platform
import sys

# Python's default of 5 ms lets a busy model thread hold a due frame back for a quarter of its time.
GIL_SWITCH_S = 0.001
M_ARENA_MAX = -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def before_loading() -> None:
    sys.setswitchinterval(GIL_SWITCH_S)
    if _glibc:
        # With a heap for each thread, each model thread keeps the memory of its largest step: 100 MB in all.
        _glibc.mallopt(M_ARENA_MAX, 1)


def after_loading() -> None:
    # A full collection would otherwise walk every object of every library, for longer than a frame lasts.
    gc.freeze()
    give_memory_back()


def give_memory_back() -> None:
    """The heap otherwise keeps what has been freed."""
    if _glibc:
        _glibc.malloc_trim(0)
