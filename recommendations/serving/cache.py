"""What one process remembers of the live run and the merchant's decisions.

A cache belongs to one version of the publication. It is filled a product at a time, and replaced as soon as a
query brings back another version. It holds nothing about a customer, and needs no cache server.
"""

from collections.abc import Collection, Hashable
from threading import Lock
from typing import Any

from cachetools import LRUCache
from django.db.models import Subquery

from mining.ranking.rules import RuleTable
from recommendations import store
from recommendations.decision_index import DecisionIndex
from recommendations.experiments.assignment import running
from recommendations.host.catalogue import database_of
from recommendations.models import Decision, MiningRun, Publication
from recommendations.store.expressions import KeyIn

CACHED_RULES = 1_000_000  # about 40 MB
CACHED_RANKINGS = 2_000
TABLE_OVERHEAD = 25  # what an empty table weighs, in rules


class RunCache:
    """The live run's rules, and the rankings of its product pages. A decision leaves these as they are."""

    def __init__(self, identity: Hashable, run: store.StoredRun | None) -> None:
        self.identity, self.run = identity, run
        self._tables: LRUCache[int, RuleTable] = LRUCache(CACHED_RULES, _weight)
        self._rankings: LRUCache[Hashable, Any] = LRUCache(CACHED_RANKINGS)
        self._lock = Lock()

    def tables(self, codes: Collection[int]) -> dict[int, RuleTable]:
        with self._lock:
            known = {code: table for code in codes if (table := self._tables.get(code)) is not None}
        if self.run and len(known) < len(codes):
            found = self.run.tables([code for code in codes if code not in known])
            with self._lock:
                self._tables.update(found)
            known |= found
        return known

    def ranking(self, name: Hashable) -> Any:
        with self._lock:
            return self._rankings.get(name)

    def keep_ranking(self, name: Hashable, ranking: Any) -> None:
        with self._lock:
            self._rankings[name] = ranking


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
        self.experiment = running()
        self.decisions = DecisionIndex()
        self._unread = set(Decision.objects.order_by().values_list("lead", flat=True).distinct())

    def read_decisions(self, keys: Collection[str]) -> None:
        """Those filed under these products or under none. Most products have none, and cost no query."""
        if self._unread and (leads := self._unread & {"", *keys}):
            self.decisions.add(Decision.objects.filter(KeyIn("lead", list(leads))))
            self._unread = self._unread - leads


_caches: LRUCache[Hashable, Cache] = LRUCache(16)
_lock = Lock()


def remembered() -> Cache | None:
    """This database's cache, which may be out of date."""
    with _lock:
        return _caches.get(database_of(Publication))


def renewed() -> Cache:
    cache = Cache(remembered())
    with _lock:
        _caches[database_of(Publication)] = cache
    return cache


def stored_version() -> str:
    return Publication.objects.values_list("version", flat=True).first() or ""


def forget() -> None:
    with _lock:
        _caches.clear()


def _weight(table: RuleTable) -> int:
    return min(TABLE_OVERHEAD + len(table.consequent), CACHED_RULES)
