"""One customer's earlier orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

MOST_ORDERS, MOST_LINES = 50, 500  # of a customer's, the newest; older ones would add little
RECENT_PRODUCTS = 20
# The weight of the latest product, the one before, and so on: viewed ones, and then bought ones.
RECENCY = 1 / np.arange(1, 2 * RECENT_PRODUCTS + 1)
LEAST_REPURCHASE = 0.04  # below it, a product is one that customers buy once
SECONDS_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class History:
    """A row for each order line, newest order first."""

    codes: NDArray[np.intp]
    orders_ago: NDArray[np.intp]  # 0 for the last order
    days_ago: NDArray[np.float64]  # infinite where orders have no times

    @classmethod
    def of(
        cls, orders: Sequence[Sequence[int]], times: Sequence[float] | None = None, now: float | None = None
    ) -> Self:
        """From item codes, oldest order first. Times are in seconds; `now` defaults to the last of them."""
        newest = [sorted(set(order)) for order in reversed(orders[-MOST_ORDERS:])]
        codes = np.fromiter(chain.from_iterable(newest), np.intp)[:MOST_LINES]
        orders_ago = np.repeat(np.arange(len(newest)), list(map(len, newest)))[:MOST_LINES]
        if times is None or not len(codes):
            return cls(codes, orders_ago, np.full(len(codes), np.inf))
        placed = np.asarray(times, np.float64)[-1 - orders_ago]
        seconds = (placed[0] if now is None else now) - placed
        return cls(codes, orders_ago, np.maximum(seconds, 0) / SECONDS_A_DAY)

    @cached_property
    def leads(self) -> list[int]:
        """The products bought last, newest first. Their rules take part in ranking."""
        return list(dict.fromkeys(self.codes[: 5 * RECENT_PRODUCTS].tolist()))[:RECENT_PRODUCTS]
