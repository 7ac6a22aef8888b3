"""Values as integer codes, and order lines grouped into baskets."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.compiled import kernel, read_only
from mining.errors import InputError

Codes = NDArray[np.int32]
Starts = NDArray[np.int64]
Times = NDArray[np.float64]


def encode_objects(values: Iterable[Hashable], name: str) -> tuple[Codes, list[Any]]:
    """A code for each value, in order of first appearance, and the distinct values."""
    index: defaultdict[Hashable, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(index.__getitem__, values), np.int32)
    except TypeError as error:
        raise InputError(f"{name} must hold hashable values: {error}.") from error
    return codes, list(index)


def encode_close_integers(values: NDArray[Any]) -> tuple[Codes, NDArray[np.int64]] | None:
    """A code for each value, in order of first appearance, and the place where each code first appears.

    It needs no hashing, but suits only whole numbers as close together as a table's keys. Else None.
    """
    if values.ndim != 1 or not len(values) or not np.can_cast(values.dtype, np.int64):
        return None
    lowest = int(values.min())
    span = int(values.max()) - lowest + 1
    if span > 2 * len(values) + 2**20:
        return None
    codes, firsts = np.empty(len(values), np.int32), np.empty(min(span, len(values)), np.int64)
    values = read_only(values, values.dtype if values.dtype in (np.int32, np.uint32) else np.int64)
    return codes, firsts[: _number(values, lowest, np.zeros(span, np.int32), codes, firsts)]


def is_missing(value: Any) -> bool:
    """Whether it is padding or lost data: None, NaN, pandas' NA or blank text."""
    if isinstance(value, str | bytes):
        return not value.strip()
    differs = value != value  # true of NaN; neither true nor false of NA
    return value is None or (differs is not False and differs is not np.False_)


def missing_values(name: str) -> InputError:
    return InputError(f"{name} has missing values (None, NaN, null or empty text): leave those out first.")


def earliest_times(basket_of_line: Codes, line_times: Times, basket_count: int) -> Times:
    times = np.full(basket_count, np.inf)
    _lower(read_only(basket_of_line, np.int32), read_only(line_times, np.float64), times)
    return times


def group_lines(
    basket_of_line: NDArray[Any], codes: NDArray[Any], places: NDArray[np.int64], item_count: int
) -> tuple[Starts, Codes]:
    """Put basket `b` at `places[b]`, with each of its items once."""
    lines = read_only(basket_of_line, np.int32), read_only(codes, np.int32)
    starts, grouped = np.zeros(len(places) + 2, np.int64), np.empty(len(codes), np.int32)
    if _group_in_order(*lines, places, np.full(item_count, -1, np.int64), starts, grouped):
        return np.maximum.accumulate(starts[:-1]), grouped[: starts.max()]
    starts[:] = 0
    _group(*lines, places, starts, grouped)
    return without_repeats(starts[:-1], grouped, item_count)


def without_repeats(starts: Starts, codes: Codes, item_count: int) -> tuple[Starts, Codes]:
    """Keep each item once a basket. Works in place."""
    _drop_repeats(starts, codes, np.full(item_count, -1, np.int64))
    return starts, codes[: starts[-1]]


@kernel
def _number(values: NDArray[Any], lowest: int, known: Codes, codes: Codes, firsts: NDArray[np.int64]) -> int:
    """`known` holds a value's code plus 1, and 0 until it is seen."""
    size = 0
    for line in range(len(values)):
        offset = np.uint64(values[line] - lowest)
        if not known[offset]:
            firsts[size] = line
            size += 1
            known[offset] = size
        codes[line] = known[offset] - 1
    return size


@kernel
def _lower(basket_of_line: Codes, line_times: Times, times: Times) -> None:
    for line in range(len(line_times)):
        if line_times[line] < times[basket_of_line[line]]:
            times[basket_of_line[line]] = line_times[line]


@kernel
def _group_in_order(
    basket_of_line: Codes, codes: Codes, places: Starts, last_place: Starts, starts: Starts, grouped: Codes
) -> bool:
    """One pass, for lines that need no sorting; False if they do. An empty basket's end is left at 0."""
    size = latest = 0
    for line in range(len(codes)):
        place, code = places[np.uint32(basket_of_line[line])], np.uint32(codes[line])
        if place < latest:
            return False
        grouped[np.uint64(size)] = code
        size += last_place[code] != place
        last_place[code] = latest = place
        starts[np.uint64(place + 1)] = size
    return True


@kernel
def _group(
    basket_of_line: Codes, codes: Codes, places: NDArray[np.int64], starts: Starts, grouped: Codes
) -> None:
    """A counting sort. `starts[place + 1]` moves from the basket's start to its end as the basket fills."""
    for basket in basket_of_line:
        starts[places[basket] + 2] += 1
    for place in range(2, len(starts)):
        starts[place] += starts[place - 1]
    for line in range(len(codes)):
        cursor = places[basket_of_line[line]] + 1
        grouped[starts[cursor]] = codes[line]
        starts[cursor] += 1


@kernel
def _drop_repeats(starts: Starts, codes: Codes, last_basket: NDArray[np.int64]) -> None:
    size = start = 0
    for basket in range(len(starts) - 1):
        for line in range(np.uint64(start), np.uint64(starts[basket + 1])):
            codes[np.uint64(size)] = code = np.uint32(codes[line])
            size += last_basket[code] != basket
            last_basket[code] = basket
        start, starts[basket + 1] = starts[basket + 1], size
