"""Cells of the CSV that we write, made safe to open in a spreadsheet."""

from typing import TypeVar

Cell = TypeVar("Cell")

FORMULA_SIGNS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def safe_cell(value: Cell) -> Cell | str:
    """Put an apostrophe before text that would run as a formula. Numbers are left alone.

    >>> safe_cell("=1+1"), safe_cell("milk"), safe_cell(-0.5)
    ("'=1+1", 'milk', -0.5)
    """
    if isinstance(value, str) and (
        value.startswith(("\t", "\r", "\n")) or value.lstrip().startswith(FORMULA_SIGNS)
    ):
        return f"'{value}"
    return value
