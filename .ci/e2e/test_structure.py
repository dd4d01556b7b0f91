"""What keeps the workspace easy to change."""

import graphlib
import re
from collections import defaultdict

import pytest

from installation import ROOT

SOURCES = sorted([*ROOT.glob("crates/*/src"), *ROOT.glob("bins/*/src"), ROOT / "conformance/src"])
# Each of these is the table that the other runs on, and uses its types. They count as one module.
TABLES = {"iwant-read": {"vocabulary": "token"}, "iwant-supply": {"platform": "record"}}


def paths_in(tree):
    """`a::{b, c::d}` is a, b and a, c, d."""
    prefixes, path = [[]], []
    for token in [*re.findall(r"\w+|[{},]", re.sub(r" as \w+", "", tree)), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token in ",}":
            yield from [prefixes[-1] + path] if path else []
            prefixes = prefixes[:-1] if token == "}" else prefixes
        path = [] if token in "{,}" else [*path, token]


def imports(source):
    """Which of a crate's top modules each uses, also through what its root re-exports."""
    root = next(path for path in (source / "lib.rs", source / "main.rs") if path.exists())
    modules = re.findall(r"mod (\w+);", root.read_text())
    homes = {module: module for module in modules}
    for tree in re.findall(r"use (?:self::|crate::)?([^;]+);", root.read_text()):
        homes |= {path[-1]: path[0] for path in paths_in(tree) if path[0] in modules}
    merged, used = TABLES.get(source.parent.name, {}), defaultdict(set)
    for file in set(source.rglob("*.rs")) - {root}:
        own = file.relative_to(source).parts[0].removesuffix(".rs")
        code = re.sub(r"//.*", "", file.read_text().partition("#[cfg(test)]")[0])
        trees = re.findall(r"\bcrate::(\{[^;]+|\w+)", code)
        others = {homes.get(path[0], own) for tree in trees for path in paths_in(tree)}
        own = merged.get(own, own)
        used[own] |= {merged.get(other, other) for other in others} - {own}
    return used


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.parent.name)
def test_no_modules_use_each_other_in_a_circle(source):
    graphlib.TopologicalSorter(imports(source)).prepare()


def test_few_items_are_hidden_from_the_docs():
    files = [file for source in SOURCES for file in source.rglob("*.rs")]
    assert sum(file.read_text().count("doc(hidden)") for file in files) <= 30


def test_the_architecture_page_names_files_that_exist():
    named = re.findall(
        r"`((?:iwant-[\w-]+|\.\.)/[^`]+)`", (ROOT / "docs/architecture.md").read_text()
    )
    assert named and [path for path in named if not (ROOT / "crates" / path).exists()] == []
