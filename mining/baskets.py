"""Baskets as sparse integer arrays."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """Basket `b` holds the distinct item codes `codes[starts[b]:starts[b + 1]]`; oldest basket first."""

    starts: NDArray[np.int64]
    codes: NDArray[np.int32]
    items: Sequence[Any]  # code -> the caller's own item
    times: NDArray[np.float64] | None = None  # seconds since 1970 for each basket, ascending

    @classmethod
    def from_lists(cls, baskets: Iterable[Iterable[Hashable]]) -> Self:
        """From a collection of hashable items for each basket, oldest first. Empty baskets count."""
        from mining.columns import encode

        rows = [list(row) for row in baskets]
        codes, items = encode(chain.from_iterable(rows), "baskets")
        basket_of_line = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        return cls(*_group(basket_of_line, codes, len(rows)), items)

    @classmethod
    def from_lines(cls, orders: Any, items: Any, times: Any = None) -> Self:
        """From parallel columns with a row for each order line, in any order.

        Baskets are sorted by their earliest line's time, then by first appearance.
        """
        from mining.columns import encode, seconds

        basket_of_line, distinct_orders = encode(orders, "orders")
        size = len(distinct_orders)
        del distinct_orders
        codes, distinct_items = encode(items, "items")
        _check_length("items", codes, basket_of_line)
        if times is None:
            return cls(*_group(basket_of_line, codes, size), distinct_items)
        line_times = seconds(times)
        _check_length("times", line_times, basket_of_line)
        placed = np.full(size, np.inf)
        np.minimum.at(placed, basket_of_line, line_times)
        del line_times
        oldest_first = np.argsort(placed, kind="stable")
        position = np.empty(size, np.int32)
        position[oldest_first] = np.arange(size)
        basket_of_line = position[basket_of_line]
        return cls(*_group(basket_of_line, codes, size), distinct_items, placed[oldest_first])

    @classmethod
    def from_file(cls, path: str | PathLike[str], **options: Any) -> "Baskets":
        """From an order export; `mining.files.read_baskets` has the options."""
        from mining.files import read_baskets

        return read_baskets(path, **options)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets, {len(self.items):,} items, {len(self.codes):,} lines>"

    def item_counts(self) -> NDArray[np.int64]:
        """For each item code, the number of baskets that hold it."""
        return np.bincount(self.codes, minlength=len(self.items))

    def codes_of(self, items: Iterable[Hashable], setting: str = "items") -> NDArray[np.int32]:
        """The codes of the items that a setting names. An unknown one is most likely mistyped, so is refused."""
        if isinstance(items, str | bytes) or not isinstance(items, Iterable):
            raise InputError(f"{setting} must be a collection of items, such as [{items!r}].")
        try:
            return np.array([self._code_by_item[item] for item in items], np.int32)
        except KeyError as error:
            raise InputError(f"{setting} names {error.args[0]!r}, which is in no basket.") from None

    @cached_property
    def _code_by_item(self) -> dict[Hashable, int]:
        return {item: code for code, item in enumerate(self.items)}

    def select(self, keep: slice | NDArray[np.bool_]) -> Self:
        """Some of the baskets, with the same item codes."""
        mask = np.zeros(len(self), bool)
        mask[keep] = True
        sizes = np.diff(self.starts)
        starts = np.concatenate(([0], np.cumsum(sizes[mask])))
        times = None if self.times is None else self.times[mask]
        return type(self)(starts, self.codes[np.repeat(mask, sizes)], self.items, times)


def _check_length(name: str, column: NDArray[Any], orders: NDArray[Any]) -> None:
    if len(column) != len(orders):
        raise InputError(f"orders has {len(orders):,} values but {name} has {len(column):,}.")


def _group(
    basket_of_line: NDArray[Any], codes: NDArray[np.int32], size: int
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Starts and codes, by sorting one 64-bit key a line: its basket, then its item."""
    keys = basket_of_line.astype(np.int64)
    keys <<= 32
    keys |= codes
    keys.sort()
    distinct = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=distinct[1:])
    if not distinct.all():
        keys = keys[distinct]
    return np.searchsorted(keys, np.arange(size + 1, dtype=np.int64) << 32), keys.astype(np.int32)
