"""Write a run's rules. Nobody sees them until the run is published."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from django.db import IntegrityError, connections, router
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from mining.records import to_arrays
from recommendations.models import Rule, RunProduct, SummaryPart
from recommendations.models.fields import escape_key
from recommendations.store import sql
from recommendations.store.arrays import RulesGone, keys_as_array, save_arrays
from recommendations.store.expressions import KeyIn
from recommendations.store.reading import CONTENTS, FIGURES, ORDERS, SUMMARY, StoredRun, read_rules

BATCH_ROWS = 20_000  # in one transaction, for which SQLite's one write lock is held


class RunWriter:
    """Several threads and processes may write for one run at once, each for other products.

    `keys` are the products by code. `fence` is called inside every transaction, and raises if the run may
    no longer write. A product whose rules are the same as in the run `base` shares that run's rows.
    """

    def __init__(
        self,
        run_id: int,
        keys: list[str],
        summary: Summary,
        fence: Callable[[], None],
        base: int | None = None,
    ) -> None:
        self._run_id, self._summary, self._fence, self._base = run_id, summary, fence, base
        self._keys, self._codes = np.array(keys, object), {key: code for code, key in enumerate(keys)}
        self._escaped = np.array([f"{escape_key(key)}|" for key in keys] + [""], object)
        self._alphabetical = np.append(self._keys.argsort().argsort(), len(keys))
        # Chosen here, since in another thread a router may not know whose run this is.
        self._alias = router.db_for_write(Rule)

    def batches(self, leads: NDArray[Any], table: RuleTable) -> list[NDArray[Any]]:
        """The leads, in rising order, in groups that are each to be written by one call of `write`."""
        leads = np.sort(leads)
        rows_before = table.leads.searchsorted(leads) + np.arange(len(leads))
        return np.split(leads, np.flatnonzero(np.diff(rows_before // BATCH_ROWS)) + 1) if len(leads) else []

    def write(self, leads: NDArray[Any], table: RuleTable, score_tolerance: float = 0) -> int:
        """Store one of the `batches`, all or nothing, and return the number of rules that it wrote.

        Rules count as the same if their scores differ by no more than the share `score_tolerance`.
        """
        rules = table.take(slice(*table.leads.searchsorted([leads[0], leads[-1] + 1])))
        shared = self._shared(leads, rules, score_tolerance)
        products = {
            "run_id": np.full(len(leads), self._run_id),
            "product": self._keys[leads],
            "order_count": self._summary.order_counts[leads],
            "customer_count": self._summary.customer_counts[leads],
            "first_run": np.array([shared.get(lead, self._run_id) for lead in leads.tolist()]),
            "rule_count": self._count_by_lead(rules.leads)[leads],
        }
        changed = rules.take(~np.isin(rules.leads, list(shared)))
        columns, db = self._columns(changed), connections[self._alias]
        # If a shard is delivered twice, the products' unique constraint undoes the second write.
        with suppress(IntegrityError), sql.fenced_write(self._alias, self._fence):
            sql.insert(db, RunProduct._meta.db_table, products)
            sql.insert(db, Rule._meta.db_table, columns)
        return len(changed)

    def finish(self, checksum: int, orders: NDArray[np.uint64]) -> StoredRun:
        """Save the rest, once all rules are written. `checksum` is the sum of `checksum_of` their tables."""
        sizes, keys = np.zeros(len(self._keys), np.int32), self._keys.tolist()
        written = RunProduct.objects.using(self._alias).filter(run=self._run_id)
        rule_counts = dict(written.values_list("product", "rule_count"))
        if (missing := np.count_nonzero(self._summary.order_counts) - len(rule_counts)) > 0:
            self._fence()  # the usual cause, with the clearer error: a run that took over has deleted them
            raise RulesGone(f"The rules of {missing:,} products were not written.")
        sizes[[self._codes[key] for key in rule_counts]] = list(rule_counts.values())
        sets: dict[str, dict[str, Any]] = {
            SUMMARY: to_arrays(self._summary),
            CONTENTS: {"keys": keys_as_array(keys), "sizes": sizes, "checksum": checksum},
            ORDERS: {"hashes": orders},
        }
        for name, arrays in sets.items():
            save_arrays(SummaryPart, self._run_id, name, arrays, self._fence)
        sql.update_statistics(connections[self._alias], RunProduct._meta.db_table)
        return StoredRun(self._run_id, self._summary, keys, sizes, checksum)

    def _shared(self, leads: NDArray[Any], rules: RuleTable, score_tolerance: float) -> dict[int, int]:
        """For each lead whose rules are the same in the base, the run that wrote them.

        The rows themselves are compared, so any that are missing or were altered are written anew.
        """
        if self._base is None:
            return {}
        keys: Sequence[str] = self._keys[leads].tolist()
        old = read_rules(self._alias, self._base, keys, self._codes)
        _, rows, old_rows = np.intersect1d(rules.identities(), old.identities(), return_indices=True)
        ours, theirs = rules.take(rows), old.take(old_rows)
        same = (
            (ours.leads == theirs.leads)
            & (ours.count == theirs.count)
            & (ours.antecedent_count == theirs.antecedent_count)
            & np.isclose(ours.score, theirs.score, rtol=score_tolerance, atol=0)
            & np.isclose(ours.cart_score, theirs.cart_score, rtol=score_tolerance, atol=0)
        )
        matched, now, before = map(self._count_by_lead, (ours.leads[same], rules.leads, old.leads))
        unchanged = leads[((matched == now) & (matched == before) & (now > 0))[leads]]
        products = RunProduct.objects.using(self._alias).filter(run=self._base)
        found = products.filter(KeyIn("product", self._keys[unchanged].tolist()))
        return {self._codes[key]: run for key, run in found.values_list("product", "first_run")}

    def _count_by_lead(self, leads: NDArray[Any]) -> NDArray[np.int64]:
        return np.bincount(leads, minlength=len(self._keys))

    def _columns(self, rules: RuleTable) -> dict[str, NDArray[Any]]:
        # This is `join_keys` for all rules at once. The padding, -1, sorts last and adds no text.
        in_order = np.take_along_axis(rules.antecedent, self._alphabetical[rules.antecedent].argsort(), 1)
        return {
            "first_run": np.full(len(rules), self._run_id),
            "lead": self._keys[rules.leads],
            "antecedent": np.add.reduce(self._escaped[in_order], axis=1, initial="|"),
            "consequent": self._keys[rules.consequent],
            "length": rules.sizes + 1,
            **{name: getattr(rules, name) for name in FIGURES},
        }


def checksum_of(rules: RuleTable) -> int:
    return int(rules.count.sum(dtype=np.int64) + rules.antecedent_count.sum(dtype=np.int64))
