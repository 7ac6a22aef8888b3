"""A checksum of itemsets or rules that ignores their order, to show that miners agree."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Checksum = tuple[int, int]  # how many results, and a hash of all their items and counts


def checksum(sides: Sequence[Hashes], counts: Any) -> Checksum:
    """`sides` has the hashes of the itemsets, or of the antecedents and of the consequents."""
    rows = np.array(counts, np.uint64)
    for side in sides:
        rows = _mixed(rows ^ side)
    return len(rows), int(rows.sum())


def hash_sets(sets: Sequence[Collection[Any]]) -> Hashes:
    starts = np.cumsum([0, *map(len, sets)])
    return _sums(starts, _hash_items(chain.from_iterable(sets)))


def hash_coded_sets(starts: Any, codes: Any, items: Sequence[Any]) -> Hashes:
    return _sums(starts, _hash_items(items)[codes])


def _hash_items(items: Any) -> Hashes:
    return _mixed(np.fromiter(map(hash, items), np.int64).view(np.uint64))


def _sums(starts: Any, hashes: Hashes) -> Hashes:
    return np.add.reduceat(hashes, starts[:-1])


def _mixed(values: Hashes) -> Hashes:
    for _ in range(2):
        values = (values + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        values ^= values >> np.uint64(29)
    return values
