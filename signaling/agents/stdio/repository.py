"""The names in the agent's repository, which its person is likely to say. Of a file's contents, only the names of the
dependencies that a manifest lists are taken.
"""

import json
import re
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, cast

from ..protocol import MAX_NAMES, NAME

GIT_TIMEOUT_S = 2.0
RECENT_COMMITS = 50
MAX_DEPENDENCIES = 100
MAX_MANIFEST_BYTES = 1_000_000

_REQUIREMENT = re.compile(r"\s*([A-Za-z][\w.-]*)\s*(?:[\[<>=!~;@#(]|$)")
_GO_MODULE = re.compile(r"^(?:require)?\s+(?:[\w.-]+/)+?([\w.-]+)(?:/v\d+)? v\d\S*$", re.MULTILINE)


def names_in(folder: Path) -> list[str]:
    """The most likely first. Outside a git repository there are none: that folder may be the user's whole home."""
    top = _git(folder, "rev-parse", "--show-toplevel").rstrip("\n")
    if not top:
        return []
    root = Path(top)
    branch = _git(root, "symbolic-ref", "--short", "--quiet", "HEAD").strip().rpartition("/")[2]
    dependencies = [name for place in dict.fromkeys((folder, root)) for name in _dependencies(place)]
    recent = _git(
        root, "log", "--no-show-signature", f"-{RECENT_COMMITS}", "--name-only", "--no-renames", "--format=", "-z"
    )
    tracked = _git(root, "ls-files", "-z").split("\0")
    present = {*tracked}
    paths = chain((path for path in re.split("[\0\n]", recent) if path in present), tracked)
    # A file with no ending is most often called by an ordinary word.
    files = (name for path in paths if "." in (name := PurePosixPath(path).name))
    names: dict[str, None] = {}
    for name in chain([root.name, branch], dependencies[:MAX_DEPENDENCIES], files):
        if len(names) == MAX_NAMES:
            break
        if re.fullmatch(NAME, name, re.ASCII):
            names[name] = None
    return [*names]


def _git(folder: Path, *arguments: str) -> str:
    """Empty if git is missing, slow or refuses. A repository's own settings could have it run a program."""
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=GIT_TIMEOUT_S)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace")


def _dependencies(folder: Path) -> Iterator[str]:
    readers: dict[str, Callable[[str], list[str]]] = {
        "pyproject.toml": _of_pyproject,
        "requirements.txt": lambda text: _required(text.splitlines()),
        "package.json": _of_package,
        "Cargo.toml": _of_cargo,
        "go.mod": _GO_MODULE.findall,
    }
    for name, read in readers.items():
        # One that is missing, or half edited, has no names to give.
        with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
            if (folder / name).is_file() and (folder / name).stat().st_size <= MAX_MANIFEST_BYTES:
                yield from read((folder / name).read_text("utf-8-sig"))


def _required(lines: list[Any]) -> list[str]:
    return [match[1] for line in lines if isinstance(line, str) and (match := _REQUIREMENT.match(line))]


def _of_pyproject(text: str) -> list[str]:
    document = tomllib.loads(text)
    project, poetry = document.get("project", {}), document.get("tool", {}).get("poetry", {})
    groups = [*project.get("optional-dependencies", {}).values(), *document.get("dependency-groups", {}).values()]
    return _required([*project.get("dependencies", []), *chain(*groups), *poetry.get("dependencies", {})])


def _of_package(text: str) -> list[str]:
    document = cast(dict[str, Any], json.loads(text))
    names: list[str] = [*document.get("dependencies", {}), *document.get("devDependencies", {})]
    # People call `@tanstack/react-query` by either half.
    return [part for name in map(str, names) if not name.startswith("@types/") for part in name.lstrip("@").split("/")]


def _of_cargo(text: str) -> list[str]:
    document = tomllib.loads(text)
    tables = document, document.get("workspace", {})
    return [
        str(name) for table in tables for key in ("dependencies", "dev-dependencies") for name in table.get(key, {})
    ]
