"""What one process remembers of the live run and the merchant's decisions.

A cache belongs to one version of the publication. It is filled a product at a time, and replaced as soon as a
query brings back another version. It holds nothing about a customer, and needs no cache server.
"""

from collections.abc import Collection, Hashable, MutableMapping, Sequence
from itertools import accumulate, pairwise
from threading import Lock
from typing import Any, Generic, TypeVar

import numpy as np
from cachetools import LRUCache
from django.db.models import Subquery
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from recommendations import store
from recommendations.decisions.index import DecisionIndex
from recommendations.experiments.assignment import running
from recommendations.host.catalogue import database_of
from recommendations.models import Decision, MiningRun, Publication
from recommendations.store.expressions import KeyIn

CACHED_RULES = 1_000_000  # about 40 MB
CACHED_PAGES = 2_000
TABLE_OVERHEAD = 10  # what an empty table weighs, in rules

Value = TypeVar("Value")
Packed = NDArray[np.int32]  # a `RuleTable` with a row for each column: twice as quick to join


class Locked(Generic[Value]):
    """One of cachetools' caches, for several threads."""

    def __init__(self, entries: MutableMapping[Hashable, Value]) -> None:
        self._entries, self._lock = entries, Lock()

    def get(self, name: Hashable) -> Value | None:
        with self._lock:
            return self._entries.get(name)

    def set(self, name: Hashable, value: Value) -> None:
        with self._lock:
            self._entries[name] = value

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


class RunCache:
    """The live run's rules, and the rankings of its product pages. A decision leaves these as they are."""

    def __init__(self, identity: Hashable, run: store.StoredRun | None) -> None:
        self.identity, self.run = identity, run
        self.rankings = Locked[Any](LRUCache(CACHED_PAGES))
        self._tables = Locked[Packed](LRUCache(CACHED_RULES, _weight))

    def tables(self, codes: Collection[int]) -> dict[int, Packed]:
        known = {code: table for code in codes if (table := self._tables.get(code)) is not None}
        if self.run and len(known) < len(codes):
            for code, rules in self.run.tables([code for code in codes if code not in known]).items():
                known[code] = _packed(rules)
                self._tables.set(code, known[code])
        return known


class Cache:
    def __init__(self, earlier: "Cache | None") -> None:
        live = MiningRun.objects.filter(state=MiningRun.State.LIVE)
        columns = [Subquery(live.values(name)[:1]) for name in ("pk", "started_at")]
        row: Any = Publication.objects.values_list("version", *columns).first() or ("", None, None)
        self.version, run_id, started_at = row
        identity = run_id, started_at
        self.rules: RunCache
        if earlier and earlier.rules.identity == identity:
            self.rules = earlier.rules
        else:
            self.rules = RunCache(identity, store.load(run_id) if run_id else None)
        self.last_names: dict[str, str | None] = earlier.last_names if earlier else {}
        self.choices = Locked[Any](LRUCache(CACHED_PAGES))  # the lists of product pages
        self.experiment = running()
        self.decisions = DecisionIndex()
        self._unread = set(Decision.objects.order_by().values_list("lead", flat=True).distinct())

    def read_decisions(self, keys: Collection[str]) -> None:
        """Those filed under these products or under none. Most products have none, and cost no query."""
        if self._unread and (leads := self._unread & {"", *keys}):
            self.decisions.add(Decision.objects.filter(KeyIn("lead", list(leads))))
            self._unread = self._unread - leads


_caches = Locked[Cache](LRUCache(16))


def remembered() -> Cache | None:
    """This database's cache, which may be out of date."""
    return _caches.get(database_of(Publication))


def renewed() -> Cache:
    cache = Cache(remembered())
    _caches.set(database_of(Publication), cache)
    return cache


def forget() -> None:
    _caches.clear()


def joined(tables: Sequence[Packed]) -> RuleTable:
    ends = list(accumulate((table.shape[1] for table in tables), initial=0))
    rows = np.full((max(map(len, tables), default=7), ends[-1]), -1, np.int32)
    for table, (start, end) in zip(tables, pairwise(ends), strict=True):
        rows[: len(table), start:end] = table
    consequent, later, count, antecedent_count = rows[:4]
    return RuleTable(rows[6:].T, consequent, later > 0, count, antecedent_count, *rows[4:6].view(np.float32))


def _packed(rules: RuleTable) -> Packed:
    counts = rules.consequent, rules.later, rules.count, rules.antecedent_count
    scores = rules.score.view(np.int32), rules.cart_score.view(np.int32)
    return np.vstack([*counts, *scores, rules.antecedent.T])


def _weight(table: Packed) -> int:
    return min(TABLE_OVERHEAD + int(table.shape[1]), CACHED_RULES)
