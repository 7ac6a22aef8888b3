"""The examples in docs/alternatives.md and in the docstrings of `mining.text`."""

import doctest
from pathlib import Path

from mining.text import likeness, tokens


def test_the_manual_and_the_docstrings():
    page = Path(__file__).parents[3] / "docs" / "alternatives.md"
    manual = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    for results in (manual, doctest.testmod(likeness), doctest.testmod(tokens)):
        assert results.attempted
        assert not results.failed
