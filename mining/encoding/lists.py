"""Python collections as item codes, refusing the tables that would pass for baskets."""

from array import array
from collections.abc import Iterable, Mapping, Sized
from itertools import chain
from numbers import Real
from operator import countOf
from typing import Any

import numpy as np

from mining.encoding.codes import (
    Codes,
    Starts,
    encode_close_integers,
    encode_objects,
    is_missing,
    missing_values,
)
from mining.errors import InputError

USE_FROM_LINES = "For a table of order lines use Baskets.from_lines, and for a file Baskets.from_file."


def encode_lists(baskets: Any) -> tuple[Starts, Codes, list[Any]]:
    """Where each basket starts, a code for each of its items, repeats included, and the distinct items."""
    if isinstance(baskets, Mapping):
        raise InputError(
            f"baskets is a mapping: if each value is a basket, pass its values(). {USE_FROM_LINES}"
        )
    if not isinstance(baskets, Iterable):
        raise InputError(f"baskets must be a collection of baskets, not {baskets!r}. {USE_FROM_LINES}")
    rows = baskets.to_pylist() if hasattr(baskets, "to_pylist") else baskets
    rows = _collections(list(rows))
    lines: list[Any] = []
    for row in rows:
        lines.extend(row)
    starts = np.append(0, np.cumsum(array("I", list(map(len, rows))), dtype=np.int64))
    codes, items = _encode_items(lines)
    kinds = set(map(type, items))
    if kinds != {int} and any(map(is_missing, items)):
        raise missing_values("baskets")
    if len(rows) > 1 and starts[1] > 1 and (np.diff(starts) == starts[1]).all():
        _refuse_tables(rows, items, kinds)
    return starts, codes, items


def _collections(rows: list[Any]) -> list[Any]:
    """Each basket as something with a length. Text would pass for letters, and a record for its fields."""
    kinds = set(map(type, rows))
    for kind in kinds:
        record = issubclass(kind, np.void) or hasattr(kind, "_fields")
        if record or issubclass(kind, str | bytes) or not issubclass(kind, Iterable):
            raise InputError(
                f"Each basket must be a collection of items, not a {'record' if record else kind.__name__}. "
                + USE_FROM_LINES
            )
    if any(issubclass(kind, Mapping) for kind in kinds):
        mappings = [row for row in rows if isinstance(row, Mapping)]
        same_fields = len(mappings) > 1 and all(row.keys() == mappings[0].keys() for row in mappings)
        values = chain.from_iterable(row.values() for row in mappings)
        if same_fields or not all(isinstance(value, Real) and float(value) > 0 for value in values):
            raise InputError(
                "These baskets look like records, whose field names would be mined as items. "
                f"If the keys are the items, pass list(basket) for each. {USE_FROM_LINES}"
            )
    return rows if all(issubclass(kind, Sized) for kind in kinds) else [list(row) for row in rows]


def _refuse_tables(rows: list[Any], items: list[Any], kinds: set[type]) -> None:
    """Rows of one length may be a table's: each column holds its own type, or the cells are quantities."""
    if 0 < len(text := [kind for kind in kinds if issubclass(kind, str)]) < len(kinds):
        patterns = {tuple(type(cell) in text for cell in row) for row in rows}
        if len(patterns) == 1:
            raise InputError(
                f"These baskets look like records, such as {rows[0]!r}. {USE_FROM_LINES} "
                "If they are baskets, make all their items text."
            )
    elif kinds <= {bool, np.bool_} or _quantities(rows, set(items)):
        raise InputError(
            "These baskets look like a matrix with a column for each item: use Baskets.from_one_hot. "
            "If the zeros are padding, leave them out."
        )


def _quantities(rows: list[Any], items: set[Any]) -> bool:
    width = len(rows[0])
    if items in ({0, 1}, {"0", "1"}):
        return any(len(set(row)) < width for row in rows)
    return width > 2 and 0 in items and 2 * countOf(chain.from_iterable(rows), 0) > width * len(rows)


def _encode_items(lines: list[Any]) -> tuple[Codes, list[Any]]:
    """Product numbers are encoded without a dictionary, which is several times quicker."""
    try:
        numbers = np.asarray(array("I", lines))
    except (TypeError, OverflowError):  # some item is not a whole number that fits 32 bits
        return encode_objects(lines, "baskets")
    if encoded := encode_close_integers(numbers):
        codes, first_lines = encoded
        return codes, [lines[line] for line in first_lines.tolist()]
    return encode_objects(lines, "baskets")
