"""The rooms, and the directions in which they may import each other."""

import ast
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TOP = ("benchmarks", "cli", "client", "media", "pipeline", "plugin", "signaling", "web")
MAY_IMPORT = {"media": set(), "pipeline": set(), "client": set(), "signaling": {"media", "pipeline", "web"}}
# Each may import only those before it.
ORDERS = {
    "media": "audio rtp fanout recorder websocket webrtc",
    "pipeline": "turn say news language engines floor listening speaking voicebot driver",
    "signaling": "refusal faults calls sessions access storage line monitoring agents page http",
}
# What others may import of a line.
FACADE = {"line", "switchboard", "requests", "limits", "notifier", "stage.mounting"}


def name_of(file):
    return ".".join(["sayline", *file.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__")


FILES = {name_of(file): file for top in TOP for file in (ROOT / top).rglob("*.py") if "node_modules" not in file.parts}


@cache
def imports(module):
    """Wherever they stand: also in a function, or only for the type checker."""
    file, found = FILES[module], set()
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), name_of(file.with_name("__init__.py")))
            found |= {name if (name := f"{base}.{alias.name}") in FILES else base for alias in node.names}
    return found


def within(room):
    return [module for module in FILES if f"{module}.".startswith(f"sayline.{room}.")]


def imported_by(room):
    return {name for module in within(room) for name in imports(module)}


@pytest.mark.parametrize("top", MAY_IMPORT)
def test_imports_run_one_way(top):
    assert {name.split(".")[1] for name in imported_by(top) & FILES.keys()} == MAY_IMPORT[top] | {top}


@pytest.mark.parametrize("top", ORDERS)
def test_a_room_imports_only_those_before_it(top):
    order = ORDERS[top].split()
    assert {module.split(".")[2] for module in within(top) if module.count(".") > 1} == set(order)
    for place, room in enumerate(order):
        later = {module for other in order[place + 1 :] for module in within(f"{top}.{other}")}
        assert not imported_by(f"{top}.{room}") & later, room


def test_there_is_no_import_circle():
    graph = {module: imports(module) & FILES.keys() - {module} for module in FILES}
    assert len([*TopologicalSorter(graph).static_order()]) == len(FILES)


def test_nothing_reaches_past_the_facade_of_a_line():
    outside = FILES.keys() - within("signaling.line")
    reached = {name for module in outside for name in imports(module)} & {*within("signaling.line")}
    assert {name.removeprefix("sayline.signaling.line.") for name in reached} <= FACADE


@pytest.mark.parametrize(
    ("room", "barred"),
    [
        ("pipeline", "aiortc aiohttp mcp"),
        ("pipeline.floor", "asyncio time threading"),
        ("pipeline.listening.turns", "asyncio time threading"),
        ("pipeline.language", "asyncio time threading"),
        ("signaling.calls", "asyncio time sqlite3 aiohttp"),
        ("signaling.line", "aiortc aiohttp mcp sqlite3"),
    ],
)
def test_a_room_knows_nothing_of(room, barred):
    assert within(room)
    assert not {name.split(".")[0] for name in imported_by(room)} & {*barred.split()}


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert sorted(listed) == sorted(name for name, file in FILES.items() if file.name == "__init__.py")
