"""Baskets as sparse integer arrays."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Baskets:
    """Basket `b` holds the distinct item codes `codes[starts[b]:starts[b + 1]]`; oldest basket first."""

    starts: NDArray[np.int64]
    codes: NDArray[np.int32]
    items: Sequence[Any]  # code -> the caller's own item
    times: NDArray[np.float64] | None = None  # seconds since 1970 for each basket, ascending

    @classmethod
    def from_lists(cls, baskets: Iterable[Iterable[Hashable]]) -> Self:
        index: dict[Hashable, int] = {}
        rows = [[index.setdefault(item, len(index)) for item in dict.fromkeys(row)] for row in baskets]
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int64)
        return cls(starts, np.array([code for row in rows for code in row], np.int32), list(index))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def select(self, keep: slice | NDArray[np.bool_]) -> Self:
        """Some of the baskets, with the same item codes."""
        mask = np.zeros(len(self), bool)
        mask[keep] = True
        sizes = np.diff(self.starts)
        starts = np.concatenate(([0], np.cumsum(sizes[mask])))
        times = None if self.times is None else self.times[mask]
        return type(self)(starts, self.codes[np.repeat(mask, sizes)], self.items, times)
