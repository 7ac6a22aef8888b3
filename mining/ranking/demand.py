"""What sells now, in the whole shop and in each of its channels. `bestsellers.py` measures it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.text.sparse import SparseRows

LEAST_BUYERS = 3  # behind a rule, or a place in a public list; with fewer it would show someone's basket


@dataclass(frozen=True, eq=False)
class Demand:
    """Arrays are by item code. A channel is given by its name; an unknown one stands for the whole shop."""

    popularity: NDArray[np.float32]  # about the share of orders that hold it now
    buyer_counts: NDArray[np.int32]
    trending: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))  # codes, best first
    channel_names: tuple[str, ...] = ()
    # These have a row for each channel. One holds only the items that lead there or in the whole shop.
    channel_popularity: SparseRows | None = None
    channel_trending: SparseRows | None = None  # each row best first

    @classmethod
    def of_popularity(cls, popularity: NDArray[Any], counts: NDArray[Any]) -> Self:
        """For a shop of which only the sales are known."""
        return cls(np.asarray(popularity, np.float32), np.asarray(counts, np.int32))

    def popularity_in(self, channel: str | None = None) -> NDArray[np.float32]:
        if self.channel_popularity is None or channel not in self.channel_names:
            return self.popularity
        codes, own = self.channel_popularity.row(self.channel_names.index(channel))
        popularity = self.popularity.copy()
        popularity[codes] = own
        return popularity

    def bestsellers_in(self, channel: str | None = None) -> NDArray[np.int32]:
        """The codes of all items that have enough buyers, from the most popular down."""
        if channel not in self.channel_names:
            return self._bestsellers
        # The shop's order is nearly the channel's, which makes this sort quick.
        return self._bestsellers[(-self.popularity_in(channel)[self._bestsellers]).argsort(kind="stable")]

    def trending_in(self, channel: str | None = None) -> NDArray[np.int32]:
        """The codes of the items that sell clearly faster than they did, from the clearest down."""
        if self.channel_trending is None or channel not in self.channel_names:
            return self.trending
        return self.channel_trending.row(self.channel_names.index(channel))[0]

    @cached_property
    def _bestsellers(self) -> NDArray[np.int32]:
        codes = np.flatnonzero(self.buyer_counts >= LEAST_BUYERS).astype(np.int32)
        return codes[(-self.popularity[codes]).argsort(kind="stable")]
