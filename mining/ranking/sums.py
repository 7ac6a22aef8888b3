"""Sums and lists by item or by basket, made without a temporary array as long as all the order lines."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.compiled import kernel
from mining.ranking.rules import scrambled


def by_item(baskets: Baskets, values: NDArray[Any]) -> NDArray[Any]:
    """For each item, the sum of the values of the baskets that hold it."""
    sums = np.zeros(len(baskets.items), values.dtype)
    _add_by_item(baskets.starts, baskets.codes, values, sums)
    return sums


def by_item_once_each(
    baskets: Baskets, chosen: NDArray[np.intp], groups: NDArray[Any], values: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each item, the sum of the values of the chosen baskets that hold it, but of only one in each group.

    `groups` and `values` are by chosen basket. A group, such as one buyer's orders, must come together.
    """
    sums, last_groups = np.zeros(len(baskets.items)), np.full(len(baskets.items), -1, np.int64)
    _add_once_each(baskets.starts, baskets.codes, chosen, groups.astype(np.int64), values, last_groups, sums)
    return sums


def baskets_by_item(baskets: Baskets) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Item `n` is in the baskets `numbers[starts[n]:starts[n + 1]]`, oldest first."""
    starts, numbers = np.append(0, baskets.item_counts().cumsum()), np.empty(len(baskets.codes), np.int32)
    _list_by_item(baskets.starts, baskets.codes, starts.copy(), numbers)
    return starts, numbers


def basket_hashes(baskets: Baskets) -> NDArray[np.uint64]:
    """Equal for baskets of the same items."""
    sums = np.zeros(len(baskets), np.uint64)
    _add_by_basket(baskets.starts, baskets.codes, scrambled(np.arange(1, len(baskets.items) + 1)), sums)
    return scrambled(sums)


@kernel
def _add_by_item(
    starts: NDArray[np.int64], codes: NDArray[np.int32], values: NDArray[Any], sums: NDArray[Any]
) -> None:
    for basket in range(len(values)):
        for code in codes[starts[basket] : starts[basket + 1]]:
            sums[np.uint32(code)] += values[basket]


@kernel
def _add_by_basket(
    starts: NDArray[np.int64], codes: NDArray[np.int32], values: NDArray[Any], sums: NDArray[Any]
) -> None:
    for basket in range(len(sums)):
        for code in codes[starts[basket] : starts[basket + 1]]:
            sums[basket] += values[np.uint32(code)]


@kernel
def _add_once_each(
    starts: NDArray[np.int64],
    codes: NDArray[np.int32],
    chosen: NDArray[np.intp],
    groups: NDArray[np.int64],
    values: NDArray[np.float64],
    last_groups: NDArray[np.int64],
    sums: NDArray[np.float64],
) -> None:
    for place, basket in enumerate(chosen):
        for code in codes[starts[basket] : starts[basket + 1]]:
            sums[np.uint32(code)] += values[place] * (last_groups[np.uint32(code)] != groups[place])
            last_groups[np.uint32(code)] = groups[place]


@kernel
def _list_by_item(
    starts: NDArray[np.int64],
    codes: NDArray[np.int32],
    cursors: NDArray[np.int64],
    numbers: NDArray[np.int32],
) -> None:
    for basket in range(len(starts) - 1):
        for code in codes[starts[basket] : starts[basket + 1]]:
            numbers[cursors[code]] = basket
            cursors[code] += 1
