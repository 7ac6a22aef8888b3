"""Baskets as sparse integer arrays. Importing this loads neither numba nor Arrow; building baskets does."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mining.encoding.one_hot import is_matrix, marked_cells
from mining.errors import InputError
from mining.validation import collection


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """Basket `b` holds the distinct item codes `codes[starts[b]:starts[b + 1]]`; oldest basket first."""

    starts: NDArray[np.int64]
    codes: NDArray[np.int32]
    items: Sequence[Any]  # code -> the caller's own item
    times: NDArray[np.float64] | None = None  # seconds since 1970 for each basket, ascending
    customers: NDArray[np.int32] | None = None  # a number from 0 for each basket's customer; -1 for a guest
    names: Mapping[Any, str] = field(default_factory=dict)  # item -> its name, for display
    channels: NDArray[np.int32] | None = None  # each basket's place in `channel_names`; -1 for none
    channel_names: tuple[str, ...] = ()  # the shop's sites, countries or other sales channels

    @classmethod
    def from_lists(cls, baskets: Iterable[Iterable[Hashable]]) -> Self:
        """From a collection of hashable items for each basket, oldest first. Empty baskets count."""
        from mining.encoding.codes import without_repeats
        from mining.encoding.lists import encode_lists

        if is_matrix(baskets):
            return cls.from_one_hot(baskets)
        starts, codes, items = encode_lists(baskets)
        return cls(*without_repeats(starts, codes, len(items)), items)

    @classmethod
    def from_one_hot(cls, matrix: Any, items: Iterable[Hashable] | None = None) -> Self:
        """From a frame, an array or a sparse matrix with a row for each basket and a column for each item.

        `items` names the columns; by default they keep a frame's labels, or are numbered from 0.
        """
        from mining.encoding.codes import group_lines

        rows, columns, size, names = marked_cells(matrix, items)
        return cls(*group_lines(rows, columns, np.arange(size), len(names)), names)

    @classmethod
    def from_lines(
        cls, orders: Any, items: Any, times: Any = None, customers: Any = None, channels: Any = None
    ) -> Self:
        """From parallel columns with a row for each order line, in any order.

        Baskets are sorted by their earliest line's time, then by first appearance.
        A null customer is a guest. A channel is the site or country in which an order was placed, or null.
        """
        from mining.encoding.columns import channel_numbers, customer_numbers, encode, seconds

        basket_of_line = encode(orders, "orders")[0]
        codes, distinct = encode(items, "items")
        line_times = None if times is None else seconds(times)
        line_customers = None if customers is None else customer_numbers(customers)
        line_channels, channel_names = (None, []) if channels is None else channel_numbers(channels)
        names = distinct if isinstance(distinct, list) else distinct.tolist()
        return cls.from_codes(
            basket_of_line, codes, names, line_times, line_customers, line_channels, channel_names
        )

    @classmethod
    def from_codes(
        cls,
        basket_of_line: NDArray[Any],
        codes: NDArray[Any],
        items: Sequence[Any],
        line_times: NDArray[np.float64] | None = None,
        line_customers: NDArray[Any] | None = None,
        line_channels: NDArray[Any] | None = None,
        channel_names: Sequence[str] = (),
    ) -> Self:
        """From lines whose baskets and customers are numbered from 0, and whose `codes` index `items`.

        Times are in seconds, and a guest is -1. `line_channels` index `channel_names`, or are -1 for none.
        """
        from mining.encoding.codes import earliest_times, group_lines

        _check_length("items", codes, basket_of_line)
        if len(codes) and (min(basket_of_line.min(), codes.min()) < 0 or codes.max() >= len(items)):
            raise InputError("Basket numbers must not be negative, and each code must index items.")
        size = int(basket_of_line.max()) + 1 if len(codes) else 0
        places, times = np.arange(size), None
        if line_times is not None:
            _check_length("times", line_times, basket_of_line)
            times = earliest_times(basket_of_line, line_times, size)
            oldest_first = np.argsort(times, kind="stable")
            places[oldest_first], times = np.arange(size), times[oldest_first]
        customers = None
        if line_customers is not None:
            _check_length("customers", line_customers, basket_of_line)
            customers = _one_customer_each(places[basket_of_line], line_customers, size)
        channels = None
        if line_channels is not None:
            _check_length("channels", line_channels, basket_of_line)
            if line_channels.max(initial=-1) >= len(channel_names):
                raise InputError("Each channel must index channel_names.")
            channels = np.full(size, -1, np.int32)
            np.maximum.at(channels, places[basket_of_line], line_channels.astype(np.int32, copy=False))
        starts, codes = group_lines(basket_of_line, codes, places, len(items))
        return cls(starts, codes, items, times, customers, {}, channels, tuple(channel_names))

    @classmethod
    def from_file(cls, path: str | PathLike[str], **options: Any) -> "Baskets":
        """From an order export, oldest first. The options are the fields of `mining.files.FileOptions`."""
        from mining.files import OrderFile

        with OrderFile(path, **options) as file:
            return replace(cls.from_codes(*file.coded()), names=file.names)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets, {len(self.items):,} items, {len(self.codes):,} lines>"

    def item_counts(self) -> NDArray[np.int64]:
        """For each item code, the number of baskets that hold it."""
        return count_codes(self.codes, len(self.items))

    def codes_of(self, items: Iterable[Hashable], setting: str = "items") -> NDArray[np.int32]:
        """The codes of the items that a setting names. An unknown one is refused as mistyped."""
        try:
            return np.array([self._code_by_item[item] for item in collection(setting, items)], np.int32)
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
        customers = None if self.customers is None else self.customers[mask]
        channels = None if self.channels is None else self.channels[mask]
        codes = self.codes[np.repeat(mask, sizes)]
        return replace(self, starts=starts, codes=codes, times=times, customers=customers, channels=channels)


def count_codes(codes: NDArray[np.int32], item_count: int) -> NDArray[np.int64]:
    """`np.bincount`, which would copy the codes at twice their size."""
    counts = np.zeros(item_count, np.int64)
    np.add.at(counts, codes, 1)
    return counts


def _check_length(name: str, column: NDArray[Any], orders: NDArray[Any]) -> None:
    if len(column) != len(orders):
        raise InputError(f"orders has {len(orders):,} values but {name} has {len(column):,}.")


def _one_customer_each(
    basket_of_line: NDArray[Any], line_customers: NDArray[Any], size: int
) -> NDArray[np.int32]:
    """Exports often name the customer on an order's first line only, so a guest's line contradicts nobody."""
    known = np.flatnonzero(line_customers >= 0)
    baskets, named = basket_of_line[known], line_customers[known]
    customers = np.full(size, -1, np.int32)
    customers[baskets] = named
    if len(others := known[customers[baskets] != named]):
        raise InputError(
            f"An order has one customer, but the order of the line at position {others[0]:,} has several. "
            "If order numbers repeat between customers, make each order's key from both."
        )
    return customers


def as_baskets(baskets: Baskets | Iterable[Iterable[Hashable]]) -> Baskets:
    return baskets if isinstance(baskets, Baskets) else Baskets.from_lists(baskets)
