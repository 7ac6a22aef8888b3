"""What chance alone would give. Large baskets hold more pairs, so independence is too low a bar."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets

Floats = NDArray[np.float64]

# Basket sizes at which chances are worked out; those between are interpolated.
SIZES = np.array([0, 1, 2, 3, 4, 6, 9, 13, 20, 30, 45, 70, 110, 180, 300, 500, 1000, 4000], np.float64)
ROUNDS = 60


def chances_by_size(baskets: Baskets, item_counts: NDArray[np.int64]) -> tuple[Floats, NDArray[np.intp]]:
    """Rows x `SIZES`, and each item's row: the chance that a basket of that size holds the item.

    If popularity alone decides, that is 1 - exp(-the item's rate × the size's reach),
    both scaled until counts and sizes come out true.
    """
    by_size = np.bincount(np.diff(baskets.starts), minlength=1)
    baskets_of_size = [by_size @ np.interp(np.arange(len(by_size)), SIZES, at) for at in np.eye(len(SIZES))]
    counts, places, items_of_count = np.unique(item_counts, return_inverse=True, return_counts=True)
    rates, reach = counts / max(len(baskets.codes), 1), SIZES.copy()

    def chances() -> Floats:
        return np.asarray(-np.expm1(-np.outer(rates, reach)))

    for _ in range(ROUNDS):
        rates *= counts / np.maximum(chances() @ baskets_of_size, 1e-9)
        reach *= np.minimum(SIZES, items_of_count[counts > 0].sum()) / np.maximum(
            items_of_count @ chances(), 1e-9
        )
    return chances(), places


def places_among(owners: NDArray[Any]) -> NDArray[np.intp]:
    """For sorted owners, each row's place among its owner's, from 0."""
    return np.arange(len(owners)) - owners.searchsorted(owners)
