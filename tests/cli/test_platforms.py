"""What differs between systems and installations, as far as it can be tried on any one of them."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import platformdirs
import pytest

from sayline.cli import extras, supported
from sayline.cli.settings import UsageError, places

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (((3, 11), "linux-x86_64", "x86_64", "", "glibc"), "^$"),
        (((3, 14), "linux-aarch64", "aarch64", "", "glibc"), "^$"),
        (((3, 13), "macosx-11.0-arm64", "arm64", "14.0", ""), "^$"),
        (((3, 13), "win-amd64", "ARM64", "", ""), "^$"),
        (((3, 10), "linux-x86_64", "x86_64", "", "glibc"), "3.11 to 3.14, and this is 3.10"),
        (((3, 15), "win-amd64", "AMD64", "", ""), "this is 3.15. Give uv `--python 3.14`"),
        (((3, 13), "macosx-10.13-universal2", "x86_64", "15.1", ""), "Intel Mac"),
        (((3, 13), "macosx-11.0-arm64", "arm64", "13.6.1", ""), "macOS 14 or later"),
        (((3, 13), "win-arm64", "ARM64", "", ""), "Python for x86-64"),
        (((3, 13), "linux-x86_64", "x86_64", "", ""), "glibc"),
        (((3, 13), "linux-armv7l", "armv7l", "", "glibc"), "64-bit Arm"),
    ],
)
def test_an_unsupported_python_or_platform_is_named(system, cause):
    assert re.search(cause, supported.fault(*system))


def test_the_package_asks_for_the_same_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["requires-python"] == f">=3.{supported.OLDEST[1]},<3.{supported.NEWEST[1] + 1}"


def test_on_windows_files_stay_out_of_appdata_unless_they_are_there(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(platformdirs, "user_data_path", lambda _: tmp_path / "AppData")
    assert places.data_dir() == tmp_path / ".sayline/data"
    (tmp_path / "AppData").mkdir(), (tmp_path / "AppData/calls.db").touch()
    assert places.data_dir() == tmp_path / "AppData"


@pytest.mark.parametrize("extra", extras.MODULES)
def test_a_missing_extra_is_named(extra, monkeypatch):
    extras.require(extra, "It")
    monkeypatch.setitem(sys.modules, extras.MODULES[extra][0], None)
    with pytest.raises(UsageError, match=re.escape(f"sayline[{extra}]")):
        extras.require(extra, "It")


def test_a_server_imports_no_extra():
    script = "import sys, sayline.cli.commands.serve, sayline.cli.commands.doctor; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert "aiortc" in loaded and not {*loaded} & {name for names in extras.MODULES.values() for name in names}
