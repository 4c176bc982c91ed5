"""Where sayline keeps its files unless it is told otherwise."""

import sys
from pathlib import Path

import platformdirs


def _place(usual: Path, name: str, sign: str) -> Path:
    """On Windows, Claude Desktop's children see an AppData of their own, and so would not share the others' server.

    The usual place is kept if it has a file like `sign`.
    """
    own = Path.home() / ".sayline" / name
    return own if sys.platform == "win32" and (any(own.glob(sign)) or not any(usual.glob(sign))) else usual


def data_dir() -> Path:
    return _place(platformdirs.user_data_path("sayline"), "data", "calls.db")


def cache_dir() -> Path:
    return _place(platformdirs.user_cache_path("sayline"), "cache", "*.v1")


def settings_file() -> Path:
    return _place(platformdirs.user_config_path("sayline"), "", "sayline.toml") / "sayline.toml"
