"""Write a run's rules. Nobody sees them until the run is published."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from django.db import IntegrityError, connections, router
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from mining.records import to_arrays
from recommendations.models import Rule, RunProduct, SummaryPart
from recommendations.models.fields import join_keys
from recommendations.store import sql
from recommendations.store.arrays import RulesGone, keys_as_array, save_arrays
from recommendations.store.digests import Digest, saved_digests
from recommendations.store.reading import CONTENTS, FIGURES, ORDERS, SUMMARY, StoredRun

BATCH_ROWS = 20_000  # in one transaction, for which SQLite's one write lock is held


class Batch(NamedTuple):
    """Some products, which are written in one transaction."""

    leads: NDArray[Any]
    first_runs: NDArray[np.int64]  # by lead: this run, or the earlier one whose rows it shares
    rules: RuleTable  # all that are filed under the leads


class RunWriter:
    """Several threads and processes may write for one run at once, each for other products.

    `keys` are the products by code. `fence` is called inside every transaction, and raises if the run may
    no longer write.
    """

    def __init__(self, run_id: int, keys: list[str], summary: Summary, fence: Callable[[], None]) -> None:
        self._run_id, self._summary, self._fence = run_id, summary, fence
        self._keys = np.array(keys, object)
        # Chosen here, since in another thread a router may not know whose run this is.
        self._alias = router.db_for_write(Rule)

    def batches(
        self,
        leads: NDArray[Any],
        table: RuleTable,
        base: int | None = None,
        score_tolerance: float = 0,
        shard: int = 0,
    ) -> list[Batch]:
        """Decide which of these leads' rules need new rows, and divide the work between calls of `write`.

        A lead shares the rows of the run `base` if its rules and counts are the same there, and no score
        differs by more than the share `score_tolerance`.
        """
        digest = Digest.of(table, self._keys.tolist(), self._run_id)
        for earlier in saved_digests(base) if base else ():
            digest.share_rows(earlier, score_tolerance)
        digest.save(self._run_id, shard, self._fence)

        leads = np.sort(leads)
        sizes, first_runs = _rules_by_lead(leads, table), np.full(len(leads), self._run_id)
        first_runs[sizes > 0] = digest.first_runs
        rows = 1 + np.where(first_runs == self._run_id, sizes, 0)
        firsts = np.flatnonzero(np.diff((rows.cumsum() - rows) // BATCH_ROWS, prepend=-1))
        starts = np.append(0, sizes.cumsum())
        return [
            Batch(leads[first:end], first_runs[first:end], table.take(slice(starts[first], starts[end])))
            for first, end in pairwise([*firsts, len(leads)])
        ]

    def write(self, batch: Batch) -> int:
        """Store a batch, all or nothing, and return the number of rules that it wrote."""
        leads, sizes = batch.leads, _rules_by_lead(batch.leads, batch.rules)
        products = {
            "run_id": np.full(len(leads), self._run_id),
            "product": self._keys[leads],
            "order_count": self._summary.order_counts[leads],
            "customer_count": self._summary.customer_counts[leads],
            "first_run": batch.first_runs,
            "rule_count": sizes,
        }
        changed = batch.rules.take((batch.first_runs == self._run_id).repeat(sizes))
        columns, db = self._columns(changed), connections[self._alias]
        # If a shard is delivered twice, the products' unique constraint undoes the second write.
        with suppress(IntegrityError), sql.fenced_write(self._alias, self._fence):
            sql.insert(db, RunProduct._meta.db_table, products)
            sql.insert(db, Rule._meta.db_table, columns)
        return len(changed)

    def finish(self, checksum: int, orders: NDArray[np.uint64]) -> StoredRun:
        """Save the rest, once all rules are written. `checksum` is the sum of `checksum_of` their tables."""
        keys = self._keys.tolist()
        written = RunProduct.objects.using(self._alias).filter(run=self._run_id)
        rule_counts = dict(written.values_list("product", "rule_count"))
        if (missing := np.count_nonzero(self._summary.order_counts) - len(rule_counts)) > 0:
            self._fence()  # the usual cause, with the clearer error: a run that took over has deleted them
            raise RulesGone(f"The rules of {missing:,} products were not written.")
        sizes = np.array([rule_counts.get(key, 0) for key in keys], np.int32)
        sets: dict[str, dict[str, Any]] = {
            SUMMARY: to_arrays(self._summary),
            CONTENTS: {"keys": keys_as_array(keys), "sizes": sizes, "checksum": checksum},
            ORDERS: {"hashes": orders},
        }
        for name, arrays in sets.items():
            save_arrays(SummaryPart, self._run_id, name, arrays, self._fence)
        sql.update_statistics(connections[self._alias], RunProduct._meta.db_table)
        return StoredRun(self._run_id, self._summary, keys, sizes, checksum)

    def _columns(self, rules: RuleTable) -> dict[str, NDArray[Any]]:
        return {
            "first_run": np.full(len(rules), self._run_id),
            "lead": self._keys[rules.leads],
            "antecedent": self._antecedents(rules),
            "consequent": self._keys[rules.consequent],
            "length": rules.sizes + 1,
            **{name: getattr(rules, name) for name in FIGURES},
        }

    def _antecedents(self, rules: RuleTable) -> NDArray[Any]:
        """As their column holds them. A rule often has that of the rule before it, and reuses its text."""
        is_new = np.diff(rules.antecedent, axis=0, prepend=-1).any(axis=1)
        rows = rules.antecedent[is_new].tolist()
        texts = [join_keys(self._keys[code] for code in codes if code >= 0) for codes in rows]
        return np.repeat(np.array(texts, object), np.diff(np.flatnonzero(is_new), append=len(rules)))


def _rules_by_lead(leads: NDArray[Any], table: RuleTable) -> NDArray[np.intp]:
    return table.leads.searchsorted(leads, "right") - table.leads.searchsorted(leads)


def checksum_of(rules: RuleTable) -> int:
    return int(rules.count.sum(dtype=np.int64) + rules.antecedent_count.sum(dtype=np.int64))
