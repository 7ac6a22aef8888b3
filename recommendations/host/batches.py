"""Order lines as arrays: a batch for each range of orders that is read, and all batches joined as baskets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from hashlib import blake2b, sha256
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mining.baskets import Baskets, count_codes
from mining.encoding.codes import encode_close_integers, encode_objects, without_repeats
from mining.gather import gather, recode
from mining.ranking.rules import scrambled
from recommendations.host.keys import key_field
from recommendations.host.memory import release_memory
from recommendations.host.paths import field_at
from recommendations.host.settings import config
from recommendations.store.expressions import stored_field

GUEST = 0
LEFT_OUT = ("excluded_lines", "lines_without_product", "lines_without_time")
BY_ORDER = ("sizes", "times", "customers", "channels", "hashes", "contents")


@dataclass(frozen=True, eq=False)
class Batch:
    """Whole orders in the order of their keys, each with its distinct products in the order of theirs."""

    keys: NDArray[Any]  # of the products: integers, or text as UTF-8
    products: NDArray[np.int32]  # places in `keys`, order after order
    sizes: NDArray[np.int32]
    times: NDArray[np.float64]  # NaN where an order has none
    customers: NDArray[np.uint64]  # pseudonyms, or GUEST
    channels: NDArray[np.bytes_]  # keys as UTF-8; empty where an order has none
    hashes: NDArray[np.uint64]  # of the orders' keys, by which a later run tells which orders are new
    contents: NDArray[np.uint64]  # hashes of their keys and products, which tell whether they were edited
    tally: NDArray[np.int64]  # the lines kept, then those of LEFT_OUT

    @classmethod
    def of(
        cls, lines: pa.Table, facts: Sequence[pa.Table], salt: str, excluded: int, needs_time: bool
    ) -> Self:
        """`lines` has the columns order and product. It or one of the `facts` may have the other columns."""
        read, facts = len(lines), [lines, *facts]
        lines = lines.select(["order", "product"]).drop_null()
        order, orders = _ranked(lines["order"])
        product, keys = _ranked(lines["product"])
        times, customers = _times(facts, orders), _customers(facts, orders, salt)
        if needs_time:
            timed = ~np.isnan(times)[order]
            order, product = order[timed], product[timed]

        pairs = np.sort(order.astype(np.int64) << 32 | product)
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        sizes = np.bincount(pairs >> 32, minlength=len(orders)).astype(np.int32)
        kept = sizes > 0
        hashes, by_product = (_pseudonyms(pa.chunked_array([each]), salt="") for each in (orders, keys))
        contents = scrambled(hashes)
        np.add.at(contents, pairs >> 32, by_product[pairs.astype(np.int32)])
        return cls(
            _key_array(keys),
            pairs.astype(np.int32),
            sizes[kept],
            times[kept],
            customers[kept],
            _channels(facts, orders)[kept],
            hashes[kept],
            contents[kept],
            np.array([len(order), excluded, read - len(lines), len(lines) - len(order)]),
        )

    @classmethod
    def join(cls, batches: list[Self]) -> Self:
        """One batch, whose keys are those that sold, bestsellers first, however the orders were cut.

        Empties the list as it goes, since the batches are as long as the shop's history.
        """
        tally = sum((batch.tally for batch in batches), np.zeros(len(LEFT_OUT) + 1, np.int64))
        batches[:] = [batch for batch in batches if len(batch.products)]
        if not batches:
            codes, hashes = np.empty(0, np.int32), np.empty(0, np.uint64)
            return cls(codes, codes, codes, np.empty(0), hashes, np.empty(0, "S1"), hashes, hashes, tally)
        parts = {field.name: [getattr(batch, field.name) for batch in batches] for field in fields(cls)}
        batches.clear()
        keys, products = _join_products(parts.pop("keys"), parts.pop("products"))
        return cls(
            keys, products, tally=tally, **{name: np.concatenate(parts.pop(name)) for name in BY_ORDER}
        )

    def select(self, keep: NDArray[np.bool_]) -> Self:
        """Some of the orders, as `join` would give them if the others had never been placed."""
        products, tally = self.products[np.repeat(keep, self.sizes)], self.tally.copy()
        tally[0] -= len(self.products) - len(products)
        by_order = {name: getattr(self, name)[keep] for name in BY_ORDER}
        return self.join([replace(self, products=products, tally=tally, **by_order)])


@dataclass(frozen=True)
class Orders:
    baskets: Baskets
    lines: int
    left_out: dict[str, int]

    @classmethod
    def of(cls, joined: Batch) -> Self:
        """Oldest first; orders of the same time go by their key."""
        lines, *left_out = joined.tally.tolist()
        starts, codes = np.append(0, joined.sizes.cumsum(dtype=np.int64)), joined.products
        times, customers, channels = joined.times, joined.customers, joined.channels
        if timed := not np.isnan(times).all():
            times[np.isnan(times)] = np.nanmin(times)
        if (times[1:] < times[:-1]).any():
            oldest_first = np.argsort(times, kind="stable")
            starts, codes = gather(starts, codes, oldest_first)
            times, customers, channels = times[oldest_first], customers[oldest_first], channels[oldest_first]
        primary_key = key_field().to_python
        items = [
            str(primary_key(key.decode() if isinstance(key, bytes) else key)) for key in joined.keys.tolist()
        ]
        if len(set(items)) < len(items):  # a text column can spell one key in two ways, such as "7" and "07"
            place, items = encode_objects(items, "products")
            starts, codes = without_repeats(starts, place[codes], len(items))
        baskets = Baskets(starts, codes, items, times if timed else None, _numbered(customers))
        if path := config().channel_field:
            baskets = _with_channels(baskets, channels, path)
        return cls(baskets, lines, dict(zip(LEFT_OUT, left_out, strict=True)))

    def with_unsold(self, keys: Iterable[str]) -> Self:
        """With these products too. Those that never sold get the last item codes."""
        return replace(
            self, baskets=replace(self.baskets, items=list(dict.fromkeys([*self.baskets.items, *keys])))
        )

    def digest(self) -> bytes:
        baskets = self.baskets
        digest = sha256("\0".join([*baskets.items, *baskets.channel_names]).encode())
        for array in (baskets.starts, baskets.codes, baskets.times, baskets.customers, baskets.channels):
            digest.update(b"" if array is None else np.ascontiguousarray(array).data)
        return digest.digest()


def _join_products(
    keys: list[NDArray[Any]], parts: list[NDArray[np.int32]]
) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Each part indexes its own keys, and is given up once it has been copied."""
    place, distinct = _ranked(pa.chunked_array([pa.array(np.concatenate(keys))]))
    places = np.split(place, np.cumsum(list(map(len, keys)))[:-1])
    sold = np.zeros(len(distinct), np.int64)
    for number, own in enumerate(places):
        sold[own] += count_codes(parts[number], len(own))
    by_sales = np.argsort(-sold, kind="stable")
    code = np.argsort(by_sales).astype(np.int32)

    products = np.empty(sold.sum(), np.int32)
    for own, target in zip(places, np.split(products, np.cumsum(list(map(len, parts)))[:-1]), strict=True):
        recode(parts.pop(0), code[own], target)
        release_memory()
    return _key_array(distinct.take(by_sales[: np.count_nonzero(sold)])), products


def _numbers(column: Any) -> NDArray[Any]:
    """`to_numpy` would import pandas, where that is installed."""
    return np.from_dlpack(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)


def _key_array(keys: Any) -> NDArray[Any]:
    if pa.types.is_integer(keys.type):
        return _numbers(keys)
    return np.array(keys.cast(pa.large_binary()).to_pylist(), "S")


def _ranked(column: Any) -> tuple[NDArray[np.int32], Any]:
    """Each value's place among the distinct values in order, and those values."""
    values = column.combine_chunks()
    if pa.types.is_integer(values.type) and (close := encode_close_integers(_numbers(values))):
        codes, distinct = close[0], values.take(close[1])
    else:
        encoded = values.dictionary_encode()
        codes, distinct = _numbers(encoded.indices).copy(), encoded.dictionary
    order = pc.sort_indices(distinct)
    place = np.empty(len(order), np.int32)
    place[_numbers(order)] = np.arange(len(order))
    recode(codes, place, codes)
    return codes, distinct.take(order)


def _known(name: str, facts: Sequence[pa.Table], orders: Any) -> Iterator[tuple[NDArray[np.int32], Any]]:
    """From the table that has this column, if any: places among the `orders`, and their values."""
    for table in facts:
        if name in table.column_names:
            known = pa.table({"place": pc.index_in(table["order"], orders), name: table[name]}).drop_null()
            yield _numbers(known["place"]), known[name]


def _times(facts: Sequence[pa.Table], orders: Any) -> NDArray[np.float64]:
    """Each order's earliest."""
    times = np.full(len(orders), np.nan)
    for place, column in _known("time", facts, orders):
        seconds = _numbers(column)
        np.fmin.at(times, place, np.where(np.isfinite(seconds), seconds, np.nan))
    return times


def _customers(facts: Sequence[pa.Table], orders: Any, salt: str) -> NDArray[np.uint64]:
    """An order whose lines name several customers is a guest's."""
    customers = np.full(len(orders), GUEST, np.uint64)
    for places, column in _known("customer", facts, orders):
        pseudonyms = _pseudonyms(column, salt)
        place, named = places[pseudonyms != GUEST], pseudonyms[pseudonyms != GUEST]
        customers[place] = named
        customers[place[customers[place] != named]] = GUEST
    return customers


def _channels(facts: Sequence[pa.Table], orders: Any) -> NDArray[np.bytes_]:
    """An order whose lines name several channels is in the one that sorts last."""
    codes, names = np.zeros(len(orders), np.int32), [b""]
    for places, column in _known("channel", facts, orders):
        own, distinct = _ranked(column)
        np.maximum.at(codes, places, own + 1)
        names += [str(name).encode() for name in distinct.to_pylist()]
    return np.array(names)[codes]


def _with_channels(baskets: Baskets, channels: NDArray[np.bytes_], path: str) -> Baskets:
    """Channels are named as Python spells their keys. SQLite, for one, stores a UUID without its dashes."""
    names = np.unique(channels[channels != b""])
    codes = np.where(channels == b"", -1, names.searchsorted(channels)).astype(np.int32)
    value_of = stored_field(field_at(config().line_class, path)).to_python
    keys = tuple(str(value_of(name.decode())) for name in names.tolist())
    return replace(baskets, channels=codes, channel_names=keys)


def _pseudonyms(keys: Any, salt: str) -> NDArray[np.uint64]:
    """Equal for equal keys, and of no use once the run's salt is forgotten."""
    if not pa.types.is_integer(keys.type):
        place, names = _ranked(keys)
        digests = (
            blake2b(name.encode(), digest_size=8, key=salt.encode()).digest() if name else bytes(8)
            for name in names.to_pylist()
        )
        return np.frombuffer(b"".join(digests), np.uint64)[place]
    mixed = _numbers(keys).astype(np.uint64)
    for round_key in np.frombuffer(sha256(salt.encode()).digest(), np.uint64):
        mixed = (mixed ^ round_key) * np.uint64(0xBF58476D1CE4E5B9)
        mixed ^= mixed >> np.uint64(29)
    return mixed


def _numbered(pseudonyms: NDArray[np.uint64]) -> NDArray[np.int32] | None:
    """Customers from 0 in the order of their first purchase, and -1 for a guest. None if all are guests."""
    known = pseudonyms != GUEST
    if not known.any():
        return None
    numbers = np.full(len(pseudonyms), -1, np.int32)
    numbers[known] = _numbers(pa.array(pseudonyms[known]).dictionary_encode().indices)
    return numbers
