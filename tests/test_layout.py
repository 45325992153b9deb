"""Imports point one way, and the public surface is what the docs name."""

import ast

from integration import api
from tests.support import ROOT

LAYERS = [
    {"cli", "commands", "dagster"},
    {"api"},
    {"sync", "report", "failed_rows"},
    {"changes", "outcome"},
    {"soda", "collibra"},
]


def imports():
    for path in (ROOT / "integration").rglob("*.py"):
        part = path.relative_to(ROOT / "integration").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "integration":
                yield from ((part, f"{node.module}.{each.name}".split(".")[1]) for each in node.names)


def layer(part):
    return next((place for place, parts in enumerate(LAYERS) if part in parts), len(LAYERS))


def test_imports_point_one_way():
    pairs = {(importer, imported) for importer, imported in imports() if importer != imported}

    assert [pair for pair in pairs if "sandbox" not in pair and layer(pair[0]) > layer(pair[1])] == []
    assert pairs.isdisjoint({("soda", "collibra"), ("collibra", "soda")})
    assert [pair for pair in pairs if "sandbox" in pair] == [("commands", "sandbox")]


def test_the_public_names_stay_and_are_documented():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")

    assert sorted(api.__all__) == ["ConfigError", "SyncResult", "publish_scan", "run_sync"]
    assert all(f"`{name}" in page for name in api.__all__)
