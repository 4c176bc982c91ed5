import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {"media": set(), "pipeline": set(), "client": set(), "signaling": {"media", "pipeline", "web"}}


def imports(folder):
    for file in (ROOT / folder).rglob("*.py"):
        package = ".".join(["sayline", *file.parent.relative_to(ROOT).parts])
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way(folder):
    ours = {name.split(".")[1] for name in imports(folder) if name.startswith("sayline.")}
    assert ours == MAY_IMPORT[folder] | {folder}


def test_the_pipeline_knows_no_transport_and_the_floor_no_io():
    assert not {name.split(".")[0] for name in imports("pipeline")} & {"aiortc", "aiohttp", "mcp"}
    assert not {name.split(".")[0] for name in imports("pipeline/floor")} & {"asyncio", "time", "threading"}
