"""Read a kept run as the ranking needs it: its summary, and the rules of some products as arrays."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np
from django.db import router
from django.db.models import Count, F, Sum
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from mining.records import from_arrays
from recommendations.models import MiningRun, Rule, RunProduct, SummaryPart
from recommendations.store.arrays import RulesGone, keys_in_array, load_arrays
from recommendations.store.expressions import KeyIn

logger = logging.getLogger(__name__)

SUMMARY, CONTENTS, ORDERS = "summary", "contents", "orders"  # the arrays that a finished run has
# The columns that a `Rule` row and a `RuleTable` hold alike.
FIGURES: dict[str, type] = {
    "later": np.bool_,
    "count": np.int32,
    "antecedent_count": np.int32,
    "score": np.float32,
    "cart_score": np.float32,
}


@dataclass(frozen=True, eq=False)
class StoredRun:
    """Each run numbers its products in its own way, bestsellers first. Those numbers are its `codes`."""

    run_id: int
    summary: Summary
    keys: list[str]  # by code
    sizes: NDArray[np.int32]  # by code, how many rules are filed under it
    checksum: int | None  # the sum of the rules' two counts; None if the run's summary was lost

    @cached_property
    def codes(self) -> dict[str, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))

    @cached_property
    def rule_count(self) -> int:
        return int(self.sizes.sum())

    def tables(self, codes: Iterable[int]) -> dict[int, RuleTable]:
        """The rules filed under each of these products. Raises `RulesGone` once the run is no longer kept."""
        leads = sorted(set(codes))
        table = self._read([lead for lead in leads if self.sizes[lead]])
        # Copies, so that a cache which keeps one product's rules does not keep them all.
        bounds = table.leads.searchsorted(leads), table.leads.searchsorted(leads, "right")
        return {lead: table.take(np.arange(*ends)) for lead, *ends in zip(leads, *bounds, strict=True)}

    def _read(self, leads: list[int]) -> RuleTable:
        for alias in _databases():
            table = _read_rules(alias, self.run_id, [self.keys[lead] for lead in leads], self.codes)
            unknown = np.maximum(table.antecedent.max(axis=1), table.consequent) == len(self.keys)
            table = table.take(~unknown)
            if len(table) == self.sizes[leads].sum():
                return table
        _kept(self.run_id)
        logger.error("Rules of run %s are damaged. The others are served until the next run.", self.run_id)
        return table


def _read_rules(alias: str, run_id: int, leads: Sequence[str], codes: Mapping[str, int]) -> RuleTable:
    """A run's rules under these products, in order of lead. A key that `codes` lacks gets the next code."""
    rules = (
        Rule.stored.using(alias).filter(lead_in_run__run=run_id).filter(KeyIn("lead_in_run__product", leads))
    )
    if not (rows := list(rules.values_list("pk", "lead", "antecedent", "consequent", *FIGURES))):
        return RuleTable.join([])
    ids, lead_keys, antecedents, consequents, *figures = zip(*rows, strict=True)

    def coded(keys: Iterable[str | None]) -> NDArray[np.int32]:
        return np.array([-1 if key is None else codes.get(key, len(codes)) for key in keys], np.int32)

    lead = coded(lead_keys)
    members = np.column_stack([coded(keys) for keys in zip_longest(*antecedents)])
    others = -np.sort(-np.where(members == lead[:, None], -1, members))[:, :-1]
    table = RuleTable(
        antecedent=np.column_stack([lead, others]),
        consequent=coded(consequents),
        **{name: np.array(values, FIGURES[name]) for name, values in zip(FIGURES, figures, strict=True)},
    )
    return table.take(np.lexsort((ids, lead)))  # a product's rules were written from the strongest


def load(run_id: int) -> StoredRun:
    """Raises `RulesGone` if the run is no longer kept."""
    for alias in _databases():
        with suppress(RulesGone):
            arrays = load_arrays(SummaryPart, run_id, SUMMARY, CONTENTS, using=alias)
            summary, keys = from_arrays(Summary, arrays), keys_in_array(arrays["keys"])
            return StoredRun(run_id, summary, keys, arrays["sizes"], int(arrays["checksum"]))
    return _without_summary(_kept(run_id))


def live() -> StoredRun | None:
    run_id = MiningRun.objects.filter(state=MiningRun.State.LIVE).values_list("pk", flat=True).first()
    return load(run_id) if run_id else None


def orders_taken(run: MiningRun) -> NDArray[np.uint64] | None:
    """The hashes of the orders that a run learnt from. None for a run of an earlier version."""
    with suppress(RulesGone):
        return load_arrays(SummaryPart, run.pk, ORDERS)["hashes"]
    return None


def is_intact(run: MiningRun) -> bool:
    """Whether the database still holds what a kept run wrote. This reads all of the run's rules."""
    stored, alias = load(run.pk), router.db_for_write(Rule)
    rules = Rule.stored.using(alias).filter(lead_in_run__run=run.pk)
    found = rules.aggregate(rules=Count("*"), checksum=Sum(F("count") + F("antecedent_count"), default=0))
    found |= RunProduct.objects.using(alias).filter(run=run).aggregate(sales=Sum("order_count", default=0))
    sales = int(stored.summary.order_counts.sum())
    return found == {"rules": stored.rule_count, "checksum": stored.checksum, "sales": sales}


def _databases() -> Iterable[str]:
    """Where the host's router reads, and then the primary: a replica may not have a new run yet."""
    return dict.fromkeys([router.db_for_read(Rule), router.db_for_write(Rule)])


def _kept(run_id: int) -> MiningRun:
    if run := MiningRun.stored().filter(pk=run_id, state__in=MiningRun.KEPT).first():
        return run
    raise RulesGone(f"The rules of run {run_id} are no longer kept.")


def _without_summary(run: MiningRun) -> StoredRun:
    """The rules and the bestsellers can still be served from the run's rows."""
    logger.error("The summary of run %s is damaged. Its rules are served until the next run.", run.pk)
    products = RunProduct.objects.using(router.db_for_write(RunProduct)).filter(run=run)
    columns = "product", "order_count", "customer_count", "rule_count"
    rows = list(products.order_by("-order_count", "pk").values_list(*columns))
    orders, customers, sizes = np.array([row[1:] for row in rows], np.int32).reshape(-1, 3).T
    summary = Summary.of_counts(orders, run.order_count)
    summary = replace(summary, customer_count=run.customer_count, customer_counts=customers)
    return StoredRun(run.pk, summary, [row[0] for row in rows], sizes, None)
