"""A fit: a plan for the whole shop, from which any leads can be mined, here or on another machine."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.ranking.buyers import Buyers, find_buyers
from mining.ranking.categories import Categories, ItemCategories
from mining.ranking.chance import places_among
from mining.ranking.criteria import Criteria, too_many
from mining.ranking.customers import Customers
from mining.ranking.miner import Evidence, Miner, Progress, pieces
from mining.ranking.options import Options
from mining.ranking.purchases import Ints, Purchases
from mining.ranking.rules import RuleTable
from mining.ranking.sales import Sales
from mining.ranking.summary import Summary
from mining.ranking.sums import basket_hashes, by_item
from mining.ranking.weights import Tuning
from mining.search.ranked import check_lines
from mining.validation import whole_number

BASKET_WEIGHTING = 0.75
CATEGORY_LIFT = 1.5  # below it, a category's bestsellers say no more than the shop's
CATEGORY_ORDERS = 100_000  # the newest; categories are so few that more would add only time


@dataclass(frozen=True, eq=False)
class Plan:
    """All the work that concerns the whole shop is done. `mining.records` turns the result into arrays."""

    options: Options
    criteria: Criteria
    sales: Sales
    summary: Summary
    digests: NDArray[np.uint64]  # by item: changes whenever the counts of its rules can have
    oversize_baskets: int
    within_orders: Evidence
    across_orders: Evidence | None = None

    @property
    def leads(self) -> Ints:
        """The codes of the items that sold."""
        return np.flatnonzero(self.summary.order_counts).astype(np.int32)

    def split(self, count: int, leads: NDArray[Any] | None = None) -> list[Ints]:
        """`count` runs of the leads, of about equal work. Some may be empty."""
        leads = self.leads if leads is None else np.asarray(leads, np.int32)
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
        """For the rules of all leads together."""
        if rule_count > self.criteria.most_rules:
            too_many(self.options)

    @cached_property
    def _miners(self) -> list[Miner]:
        kinds = filter(None, (self.within_orders, self.across_orders))
        return [Miner(evidence, self.sales, self.criteria, self.options) for evidence in kinds]


def make_plan(
    baskets: Baskets, options: Options, categories: ItemCategories | None = None, tuning: Tuning | None = None
) -> Plan:
    """The same arguments give the same plan. Item codes stay those of `baskets`."""
    given, baskets = len(baskets), _fitting(baskets, options.max_basket_size)
    hashes = basket_hashes(baskets)
    buyers, digests = find_buyers(baskets, hashes), by_item(baskets, hashes)
    if options.min_support or options.relative_support or options.min_lift:  # these depend on every order
        digests += hashes.sum(keepdims=True) + np.uint64(len(baskets))
    del hashes

    sales, purchases = _weigh(baskets, buyers, options)
    criteria = Criteria.of(baskets, purchases.counts, options)
    customers = Customers.of(baskets, purchases.weights)
    settings = sales, criteria, options
    within = Miner.calibrate(purchases, baskets, *settings)
    # A fixed support asks for exactly the Apriori rules, which are those within orders.
    across = (
        None if options.fixed_support else Miner.calibrate(customers.purchases, customers.bought, *settings)
    )

    grouped = Categories.of(baskets.items, categories)
    category_rules, by_category = _category_rules(grouped, baskets, buyers, options)
    summary = Summary(
        order_count=len(baskets),
        customer_count=customers.purchases.total,
        order_counts=purchases.counts.astype(np.int32),
        customer_counts=customers.purchases.counts.astype(np.int32),
        popularity=sales.popularity.astype(np.float32),
        repurchase=customers.repurchase().astype(np.float32),
        categories=grouped.names,
        category_starts=grouped.starts,
        category_codes=grouped.codes,
        category_rules=category_rules,
        category_counts=by_category[:-1].astype(np.int32),
        category_order_count=min(len(baskets), CATEGORY_ORDERS),
        weights=(tuning or Tuning()).weights,
        rank_by=options.rank_by,
    )
    digests += customers.digests()
    return Plan(options, criteria, sales, summary, digests, given - len(baskets), within, across)


def _fitting(baskets: Baskets, most_items: int) -> Baskets:
    check_lines(baskets)
    fits = np.diff(baskets.starts) <= most_items
    kept = baskets if fits.all() else baskets.select(fits)
    # numba compiles a kernel anew for each type of array.
    starts = np.require(kept.starts, np.int64, ["C", "W"])
    codes = np.require(kept.codes, np.int32, ["C", "W"])
    return replace(kept, starts=starts, codes=codes)


def _weigh(baskets: Baskets, buyers: Buyers, options: Options) -> tuple[Sales, Purchases]:
    weighting = BASKET_WEIGHTING if options.basket_weighting is None else float(options.basket_weighting)
    sales, weights = Sales.weigh(baskets, buyers.counted, weighting, options.half_life)
    return sales, Purchases.within_orders(baskets, buyers.numbers, weights)


def _category_rules(
    categories: Categories, baskets: Baskets, buyers: Buyers, given: Options
) -> tuple[RuleTable, NDArray[np.int64]]:
    """The same search and the same bar, with each item standing for its categories; and their counts."""
    if not categories.names:
        return RuleTable.join([]), np.empty(0, np.int64)
    newest = slice(-CATEGORY_ORDERS, None)
    baskets = categories.baskets(baskets.select(newest))
    options = Options(max_length=2, min_lift=CATEGORY_LIFT, half_life=given.half_life, threads=given.threads)
    sales, purchases = _weigh(baskets, Buyers(buyers.numbers[newest], buyers.counted[newest]), options)
    settings = sales, Criteria.of(baskets, purchases.counts, options), options
    miner = Miner(Miner.calibrate(purchases, baskets, *settings), *settings)
    rules = RuleTable.join(miner.mine(np.arange(len(categories.names), dtype=np.int32)))
    rules = rules.take(rules.consequent < len(categories.names))
    rules = rules.take(categories.apart(rules))
    return rules.take(_in_order(rules)), purchases.counts


def _in_order(rules: RuleTable) -> NDArray[np.intp]:
    """By lead, then by falling score; the rest only settles ties."""
    key = rules.leads.astype(np.int64) << 32 | (2**31 - 1 - rules.score.view(np.int32))
    by_ties = rules.identities().argsort()
    return np.asarray(by_ties[key[by_ties].argsort(kind="stable")])
