"""Python collections as item codes, refusing the tables that would pass for baskets."""

from array import array
from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Real
from operator import countOf
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    rows = rows if isinstance(rows, list) else list(rows)
    if (numbers := _product_numbers(rows)) is None:
        rows = _as_lists(rows)
        numbers = _product_numbers(rows)
    sizes = np.fromiter(chain([0], map(len, rows)), np.int64, len(rows) + 1)
    one_size = len(rows) > 1 and sizes[1] > 1 and (sizes[1:] == sizes[1]).all()
    starts = sizes.cumsum(out=sizes)
    if numbers is not None and (encoded := encode_close_integers(numbers)):
        codes, first_lines = encoded
        items = _items_at(first_lines, rows, starts)
    else:
        codes, items = encode_objects(chain.from_iterable(rows), "baskets")
    kinds = set(map(type, items))
    if kinds != {int} and any(map(is_missing, items)):
        raise missing_values("baskets")
    if one_size:
        _refuse_tables(rows, items, kinds)
    return starts, codes, items


def _product_numbers(rows: list[Any]) -> NDArray[np.uint32] | None:
    """The items of all baskets, if each basket is a list of whole numbers that fit 32 bits.

    Such numbers can be encoded without a dictionary, which is several times quicker.
    """
    numbers = array("I")
    try:
        for row in rows:
            numbers.fromlist(row)
    except (TypeError, OverflowError):
        return None
    return np.asarray(numbers)


def _items_at(lines: NDArray[np.int64], rows: list[list[Any]], starts: Starts) -> list[Any]:
    """The caller's own objects on these lines. They may be of any type that passes for a whole number."""
    baskets = starts.searchsorted(lines, side="right") - 1
    places = lines - starts[baskets]
    return [rows[basket][place] for basket, place in zip(baskets.tolist(), places.tolist(), strict=True)]


def _as_lists(rows: list[Any]) -> list[list[Any]]:
    """Refuses what is no basket. Text would pass for letters, and a record for its fields."""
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
    return rows if kinds == {list} else list(map(list, rows))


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
