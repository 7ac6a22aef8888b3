"""A fit: a plan for the whole shop, from which any leads can be mined, here or on another machine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.ranking.arrays import Ints
from mining.ranking.bestsellers import measure_demand
from mining.ranking.buyers import Buyers, find_buyers
from mining.ranking.catalogue import Catalogue, CodedCatalogue
from mining.ranking.categories import ItemCategories
from mining.ranking.chance import places_among
from mining.ranking.criteria import Criteria, too_many
from mining.ranking.customers import Customers
from mining.ranking.factorisation import find_smoothing
from mining.ranking.miner import Evidence, Miner, Progress, pieces
from mining.ranking.options import Options
from mining.ranking.rules import RuleTable
from mining.ranking.sales import Sales
from mining.ranking.summary import Summary
from mining.ranking.sums import by_item_once_each
from mining.ranking.transactions import Transactions
from mining.ranking.weights import Tuning
from mining.ranking.word_search import find_word_rules
from mining.search.ranked import check_lines
from mining.text import Likeness
from mining.text.neighbours import with_neighbours
from mining.validation import whole_number

BASKET_WEIGHTING = 0.75  # by default, an order weighs its size to the power of minus this

AnyCatalogue = Catalogue | CodedCatalogue | ItemCategories | None


@dataclass(frozen=True, eq=False)
class Plan:
    """The part of a fit that concerns the whole shop. `mining.records` turns it into arrays."""

    options: Options
    criteria: Criteria
    sales: Sales
    summary: Summary
    oversize_baskets: int
    within_orders: Evidence
    across_orders: Evidence | None = None

    @property
    def leads(self) -> Ints:
        """The codes of the items that sold."""
        return np.flatnonzero(self.summary.order_counts).astype(np.int32)

    def split(self, count: int) -> list[Ints]:
        """Divide the leads into `count` parts of about equal work, one for each shard. Some may be empty."""
        leads = self.leads
        work = sum(miner.work[leads] for miner in self._miners) + np.ones(len(leads))
        size = (work.sum() + 1) / whole_number("count", count)
        parts = [leads[start:end] for start, end in pieces(work, size)]
        return parts + [leads[:0]] * (count - len(parts))

    def mine(
        self, leads: NDArray[Any] | None = None, progress: Progress = lambda fraction: None
    ) -> RuleTable:
        """The rules filed under `leads`, or under all, in order of lead and then from the strongest."""
        leads = self.leads if leads is None else np.unique(leads).astype(np.int32)
        done, work = [], sum(miner.work[leads].sum() for miner in self._miners)

        def report(more: float) -> None:
            done.append(more)
            progress(sum(done) / work)

        rules = RuleTable.join([table for miner in self._miners for table in miner.mine(leads, report)])
        rules = rules.take(_in_order(rules))
        if (most := self.criteria.most_by_lead) is not None:
            rules = rules.take(places_among(rules.leads) < most[rules.leads])
        return replace(
            rules, antecedent=np.ascontiguousarray(rules.antecedent[:, : rules.sizes.max(initial=1)])
        )

    def check_size(self, rule_count: int) -> None:
        """Raise an error if the rules of all leads together are more than the options allow."""
        if rule_count > self.criteria.most_rules:
            too_many(self.options)

    @cached_property
    def _miners(self) -> list[Miner]:
        kinds = filter(None, (self.within_orders, self.across_orders))
        return [Miner(evidence, self.sales, self.criteria, self.options) for evidence in kinds]


def prepare_catalogue(
    catalogue: AnyCatalogue, items: Sequence[Any], options: Options, likeness: Likeness | None = None
) -> CodedCatalogue:
    """Read the names and find the alike ones. `tune` and `make_plan` can share the result.

    `likeness` saves that work, if an earlier fit found it for the same names.
    """
    if isinstance(catalogue, CodedCatalogue):
        return catalogue
    if not isinstance(catalogue, Catalogue):
        catalogue = Catalogue(categories=catalogue or {})
    if likeness is None and (likeness := catalogue.likeness(items)):
        likeness = with_neighbours(likeness, options.threads)
    return catalogue.coded(items, likeness)


def make_plan(
    baskets: Baskets, options: Options, catalogue: AnyCatalogue = None, tuning: Tuning | None = None
) -> Plan:
    """The same arguments give the same plan. Item codes stay those of `baskets`."""
    given, baskets = len(baskets), _without_oversize(baskets, options.max_basket_size)
    buyers = find_buyers(baskets)
    sales, transactions = _weigh(baskets, buyers, options)
    criteria = Criteria.of(baskets, transactions.counts, options)
    customers = Customers.of(baskets, transactions.weights)
    settings = sales, criteria, options
    within = Miner.calibrate(transactions, baskets, *settings)
    across = None
    if not options.fixed_support:  # that asks for exactly the Apriori rules, which are those within orders
        across = Miner.calibrate(customers.transactions, customers.bought, *settings)

    summary = _summarise(baskets, buyers, customers, options, tuning or Tuning())
    summary = summary.with_catalogue(prepare_catalogue(catalogue, baskets.items, options))
    summary = _with_inference(summary, baskets, buyers)
    return Plan(options, criteria, sales, summary, given - len(baskets), within, across)


def _summarise(
    baskets: Baskets, buyers: Buyers, customers: Customers, options: Options, tuning: Tuning
) -> Summary:
    """What the orders say of each item, whatever the catalogue holds."""
    demand = measure_demand(baskets, buyers, options.half_life)
    return replace(
        Summary.of_counts(baskets.item_counts(), len(baskets)),
        customer_count=customers.transactions.total,
        customer_counts=customers.transactions.counts.astype(np.int32),
        popularity=demand.popularity,
        demand=demand,
        smoothing=find_smoothing(baskets, buyers),
        repurchase=customers.repurchase().astype(np.float32),
        weights=tuning.weights,
        inference_weights=tuning.inference_weights,
        rank_by=options.rank_by,
    )


def _without_oversize(baskets: Baskets, most_items: int) -> Baskets:
    check_lines(baskets)
    fits = np.diff(baskets.starts) <= most_items
    kept = baskets if fits.all() else baskets.select(fits)
    # numba compiles a kernel anew for each type of array.
    starts = np.require(kept.starts, np.int64, ["C", "W"])
    codes = np.require(kept.codes, np.int32, ["C", "W"])
    return replace(kept, starts=starts, codes=codes)


def _weigh(baskets: Baskets, buyers: Buyers, options: Options) -> tuple[Sales, Transactions]:
    weighting = BASKET_WEIGHTING if options.basket_weighting is None else float(options.basket_weighting)
    sales, weights = Sales.weigh(baskets, buyers.counted, weighting, options.half_life)
    return sales, Transactions.within_orders(baskets, buyers.numbers, weights)


def _with_inference(summary: Summary, baskets: Baskets, buyers: Buyers) -> Summary:
    """Add what `inference` needs of the orders. It has nothing to go on without names or categories."""
    if not summary.is_described:
        return summary
    sizes = np.diff(baskets.starts)
    orders = np.flatnonzero((sizes > 1) & buyers.counted)
    orders = orders[buyers.numbers[orders].argsort(kind="stable")]
    with_others = by_item_once_each(baskets, orders, buyers.numbers[orders], 2 / sizes[orders])
    return replace(
        summary,
        buyers_with_others=with_others.astype(np.float32),
        word_rule_table=find_word_rules(baskets, buyers, summary.terms),
    )


def _in_order(rules: RuleTable) -> NDArray[np.intp]:
    """The rows by lead and then by falling score. Ties go by a hash, so that every shard agrees."""
    # The bits of a positive float sort as its value does, so one integer key holds both lead and score.
    key = rules.leads.astype(np.int64) << 32 | (2**31 - 1 - rules.score.view(np.int32))
    by_ties = rules.identities().argsort()
    return np.asarray(by_ties[key[by_ties].argsort(kind="stable")])
