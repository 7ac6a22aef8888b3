"""Values as integer codes, and order lines grouped into baskets."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.compiled import lean_kernel, read_only
from mining.errors import InputError

Codes = NDArray[np.int32]
Starts = NDArray[np.int64]


def encode_objects(values: Iterable[Hashable], name: str, size: int = -1) -> tuple[Codes, list[Any]]:
    """A code for each value, in order of first appearance, and the distinct values."""
    index: defaultdict[Hashable, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(index.__getitem__, values), np.int32, size)
    except TypeError as error:
        raise InputError(f"{name} must hold hashable values: {error}.") from error
    for value in index:
        differs: Any = value != value  # true of NaN; neither true nor false of pandas' NA
        if value is None or (differs is not False and differs is not np.False_):
            raise missing_values(name)
    return codes, list(index)


def encode_close_integers(values: NDArray[Any]) -> tuple[Codes, NDArray[np.int64]] | None:
    """The same without hashing, for whole numbers as close together as a table's keys. Else None."""
    if values.ndim != 1 or not len(values) or not np.can_cast(values.dtype, np.int64):
        return None
    lowest, highest = int(values.min()), int(values.max())
    if highest - lowest > 2 * len(values):
        return None
    span = highest - lowest + 1
    codes, distinct = np.empty(len(values), np.int32), np.empty(span, np.int64)
    size = _number(read_only(values, np.int64), lowest, np.full(span, -1, np.int32), codes, distinct)
    return codes, distinct[:size]


def missing_values(name: str) -> InputError:
    """They are padding or lost data, never goods."""
    return InputError(f"{name} has missing values (None, NaN or null): leave those out first.")


def starts_of(sizes: NDArray[Any]) -> Starts:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, dtype=np.int64, out=starts[1:])
    return starts


def group_lines(basket_of_line: Codes, codes: Codes, basket_count: int) -> tuple[Starts, Codes]:
    """A counting sort by basket."""
    starts, grouped = np.zeros(basket_count + 2, np.int64), np.empty(len(codes), np.int32)
    _group(read_only(basket_of_line, np.int32), read_only(codes, np.int32), starts, grouped)
    return starts[:-1], grouped


def without_repeats(starts: Starts, codes: Codes, item_count: int) -> tuple[Starts, Codes]:
    """Keep each item once a basket. Works in place."""
    _drop_repeats(starts, codes, np.full(item_count, -1, np.int64))
    return starts, codes[: starts[-1]]


@lean_kernel
def _number(
    values: NDArray[np.int64], lowest: int, known: Codes, codes: Codes, distinct: NDArray[np.int64]
) -> int:
    size = 0
    for line in range(len(values)):
        offset = values[line] - lowest
        if known[offset] < 0:
            known[offset], distinct[size] = size, values[line]
            size += 1
        codes[line] = known[offset]
    return size


@lean_kernel
def _group(basket_of_line: Codes, codes: Codes, starts: Starts, grouped: Codes) -> None:
    """`starts[basket + 1]` moves from the basket's start to its end as the basket fills."""
    for basket in basket_of_line:
        starts[basket + 2] += 1
    for basket in range(2, len(starts)):
        starts[basket] += starts[basket - 1]
    for line in range(len(codes)):
        cursor = basket_of_line[line] + 1
        grouped[starts[cursor]] = codes[line]
        starts[cursor] += 1


@lean_kernel
def _drop_repeats(starts: Starts, codes: Codes, last_basket: NDArray[np.int64]) -> None:
    size = start = 0
    for basket in range(len(starts) - 1):
        for code in codes[start : starts[basket + 1]]:
            codes[size] = code
            size += last_basket[code] != basket
            last_basket[code] = basket
        start, starts[basket + 1] = starts[basket + 1], size
