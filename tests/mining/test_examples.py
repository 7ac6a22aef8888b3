"""The examples in docs/mining.md, in docs/architecture.md and in the miner's docstrings."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["mining.md", "architecture.md"])
def test_the_manual(name):
    page = Path(__file__).parents[2] / "docs" / name
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted
    assert not results.failed


@pytest.mark.parametrize("name", ["itemsets", "metrics", "rules", "spans", "spreadsheet", "thresholds"])
def test_docstrings(name):
    results = doctest.testmod(import_module(f"mining.{name}"))
    assert results.attempted
    assert not results.failed
