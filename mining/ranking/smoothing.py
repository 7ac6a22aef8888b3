"""What customers tend to buy next, smoothed over all products by a factorisation of low rank.

Where an order holds one product, few pairs reach the three buyers that a rule needs. Together, the rarer
pairs still show which kinds of product follow each other. `factorisation` finds the factors. They are used
for a customer's own purchases only, and so never for a public list.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mining.ranking.history import RECENCY


@dataclass(frozen=True, eq=False)
class Smoothing:
    """`earlier[a] @ later[b]` says how much `items[b]` tends to follow `items[a]`."""

    items: NDArray[np.int32]  # ascending
    earlier: NDArray[np.float16]
    later: NDArray[np.float16]

    def scores(self, bought: NDArray[np.intp]) -> NDArray[np.float32]:
        """For each of `items`, given a customer's products, the latest first."""
        places = np.minimum(self.items.searchsorted(bought), len(self.items) - 1)
        recency = RECENCY[: len(bought)] * (self.items[places] == bought)
        taste = recency.astype(np.float32) @ self.earlier[places].astype(np.float32)
        return np.asarray(np.maximum(self._later @ taste, 0), np.float32)

    @cached_property
    def _later(self) -> NDArray[np.float32]:
        """Half precision is small to store, but slow to multiply."""
        return self.later.astype(np.float32)
