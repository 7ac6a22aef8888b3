"""The live run as lookups use it, with what this process has read or worked out from it so far.

Nothing here is about a customer, and no cache server is needed.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from heapq import nsmallest
from time import monotonic
from typing import Any, Self

from mining.ranking.catalogue import NewItem
from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from recommendations.host import arrivals
from recommendations.host.keys import key_field
from recommendations.host.texts import catalogue_of
from recommendations.serving.recent import Recent
from recommendations.store import StoredRun

CACHED_RULES = 1_000_000  # about 40 MB
TABLE_OVERHEAD = 30  # an empty table takes as much memory as this many rules
CACHED_RESULTS = 5_000  # a product page takes three to five
SECONDS_A_PRODUCT = 0.03  # before the first run, the catalogue is read again after 30 s for 1,000 products
MOST_WITHOUT_A_RUN = 10_000  # products; a request cannot wait for the names of more to be compared
ARRIVALS_SECONDS = 60
FIRST_PRODUCTS = 200


class LiveRun:
    def __init__(self, summary: Summary, keys: Sequence[str], stored: StoredRun | None) -> None:
        self.summary, self.keys, self._stored = summary, keys, stored
        self.codes: Mapping[str, int] = stored.codes if stored else {key: n for n, key in enumerate(keys)}
        self.results = Recent[Any](CACHED_RESULTS)  # what depends on one product, and on no shopper
        self._tables = Recent[RuleTable](CACHED_RULES, _size)
        self._made_at = monotonic()
        self._arrivals: tuple[float, dict[str, None]] | None = None

    @classmethod
    def of_stored(cls, stored: StoredRun) -> Self:
        return cls(stored.summary, stored.keys, stored)

    @classmethod
    def of_catalogue(cls) -> Self:
        """Before the first run, names and categories alone give each product a fitting page."""
        catalogue = catalogue_of(most=MOST_WITHOUT_A_RUN)
        keys = catalogue.items
        return cls(Summary.of_catalogue(keys, catalogue), keys, None)

    def is_outdated(self) -> bool:
        return self._stored is None and monotonic() - self._made_at > 1 + SECONDS_A_PRODUCT * len(self.keys)

    @cached_property
    def first_keys(self) -> list[str]:
        """The run's first products by primary key, an order that says nothing about their sales."""
        return nsmallest(FIRST_PRODUCTS, self.keys, key=key_field().to_python)

    def codes_of(self, keys: Iterable[str]) -> list[int]:
        """Of those products that the run knows."""
        return [self.codes[key] for key in keys if key in self.codes]

    def tables(self, codes: Collection[int]) -> dict[int, RuleTable]:
        """The rules filed under each of these products. Those not cached yet are read together."""
        if self._stored is None:
            return {}
        tables = {code: table for code in codes if (table := self._tables.get(code)) is not None}
        if unread := [code for code in codes if code not in tables]:
            for code, table in self._stored.tables(unread).items():
                tables[code] = table
                self._tables.set(code, table)
        return tables

    def rules(self, codes: Iterable[int]) -> RuleTable:
        """In order of code, so that neither a sum nor a tie depends on the order of a cart."""
        tables = self.tables(set(codes))
        return RuleTable.join([tables[code] for code in sorted(tables)])

    def new_items(self, keys: Iterable[str]) -> dict[str, NewItem]:
        """The descriptions of those products that were added after the run."""
        cached = {key: self.results.get(("new", key)) for key in keys if key not in self.codes}
        items = {key: item for key, item in cached.items() if item is not None}
        if unread := [key for key in cached if key not in items]:
            found = catalogue_of(unread)
            for key in found.items:
                categories = tuple(map(str, found.categories.get(key, ())))
                items[key] = NewItem(found.names.get(key, ""), categories, found.prices.get(key))
                self.results.set(("new", key), items[key])
        return items

    def arrivals(self) -> Collection[str]:
        """The keys of the shop's new products, newest first, as of the last minute."""
        if self._arrivals is None or monotonic() - self._arrivals[0] > ARRIVALS_SECONDS:
            self._arrivals = monotonic(), dict.fromkeys(arrivals.newest_products())
        return self._arrivals[1]


def _size(table: RuleTable) -> int:
    return min(TABLE_OVERHEAD + len(table), CACHED_RULES)
