"""Imports point down the table in the contributors' guide, and never go round in a circle."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CYTHON_IMPORT = re.compile(r"^\s*from (skdnn[\w.]*) c?import (\([^)]*\)|.*)", re.MULTILINE)
UNRANKED = {"_version": float("inf"), "_config": -1, "": -2}  # the last is the package itself


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


SOURCES = [x for x in (ROOT / "skdnn").rglob("*") if x.suffix in (".py", ".pyx", ".pxd", ".pxi")]
MODULES = set(map(module_of, SOURCES))
pytestmark = pytest.mark.skipif(not SOURCES, reason="needs the source")


def imported_names(path):
    """Those inside functions and under TYPE_CHECKING count too."""
    if path.suffix != ".py":
        for module, names in CYTHON_IMPORT.findall(path.read_text("utf-8")):
            yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))
        return
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import."
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    found = {module: set() for module in MODULES}
    for path in SOURCES:
        for name in imported_names(path):
            if name.split(".")[0] == "skdnn":
                found[module_of(path)].add(name if name in MODULES else name.rpartition(".")[0])
    assert "skdnn._plan.model" in found["skdnn._training.state"]
    assert "skdnn._engine.team" in found["skdnn._engine.bag"]
    return found


def part_of(module):
    return [*module.split("."), ""][1]


def ranks_in_the_guide():
    guide = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    _, _, *rows = guide[guide.index("| In `skdnn/` |") :].split("\n\n")[0].splitlines()
    return {
        name: rank
        for rank, row in enumerate(rows)
        for name in re.findall(r"`(\w+)(?:/|\.py)`", row.split("|")[1])
    }


def test_the_table_lists_every_part():
    assert set(ranks_in_the_guide()) == set(map(part_of, MODULES)) - set(UNRANKED)


def test_imports_point_down_the_table(imports):
    ranks = ranks_in_the_guide() | UNRANKED
    assert [
        f"{module} imports {other}"
        for module, others in imports.items()
        for other in others
        if part_of(other) != part_of(module) and ranks[part_of(other)] <= ranks[part_of(module)]
    ] == []


def test_no_modules_import_each_other(imports):
    TopologicalSorter(imports).prepare()  # its error lists the cycle
