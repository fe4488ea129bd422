"""The benchmarks need peers that the tests do not install, so only their use of Kentron's own names is checked."""

import ast
from pathlib import Path
from pkgutil import resolve_name

import pytest

BENCHMARKS = sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))
IMPORTED = {
    f"{node.module}.{alias.name}"
    for path in BENCHMARKS
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    if isinstance(node, ast.ImportFrom) and node.module.startswith("kentron")
    for alias in node.names
}


@pytest.mark.parametrize("name", sorted(IMPORTED))
def test_what_the_benchmarks_import_exists(name):
    assert resolve_name(name) is not None
