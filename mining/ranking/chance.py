"""What chance alone would give. Large baskets hold more pairs, so plain independence expects too few."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.ranking.arrays import Floats

# Basket sizes at which chances are worked out; those between are interpolated.
SIZES = np.array([0, 1, 2, 3, 4, 6, 9, 13, 20, 30, 45, 70, 110, 180, 300, 500, 1000, 4000], np.float64)
FITTING_ROUNDS = 60


def chances_by_size(baskets: Baskets, item_counts: NDArray[np.int64]) -> tuple[Floats, NDArray[np.intp]]:
    """A table of the chance that a basket of each of `SIZES` holds an item, and each item's row in it.

    Items that sold equally often share a row. If popularity alone decides, the chance is
    1 - exp(-the item's rate × the number of draws for that size). Rates and draws are adjusted in turn, until
    the table gives both the items' real counts and the baskets' real sizes.
    """
    by_size = np.bincount(np.diff(baskets.starts), minlength=1)
    # A basket whose size lies between two of `SIZES` is shared between them.
    baskets_of_size = [by_size @ np.interp(np.arange(len(by_size)), SIZES, at) for at in np.eye(len(SIZES))]
    counts, row_of_item, items_in_row = np.unique(item_counts, return_inverse=True, return_counts=True)
    possible_sizes = np.minimum(SIZES, items_in_row[counts > 0].sum())
    rates, draws = counts / max(len(baskets.codes), 1), SIZES.copy()

    def chances() -> Floats:
        return np.asarray(-np.expm1(-np.outer(rates, draws)))

    for _ in range(FITTING_ROUNDS):
        rates *= counts / np.maximum(chances() @ baskets_of_size, 1e-9)
        draws *= possible_sizes / np.maximum(items_in_row @ chances(), 1e-9)
    return chances(), row_of_item


def places_among(groups: NDArray[Any]) -> NDArray[np.intp]:
    """For rows that are sorted by group, each row's place within its group.

    >>> places_among(np.array([4, 4, 4, 7, 9, 9])).tolist()
    [0, 1, 2, 0, 0, 1]
    """
    return np.arange(len(groups)) - groups.searchsorted(groups)
