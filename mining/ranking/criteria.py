"""Which rules a fit keeps. Default and fixed thresholds are two sets of these arguments."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.errors import BudgetExceededError
from mining.metrics import Metrics
from mining.ranking.options import Options
from mining.ranking.purchases import Purchases
from mining.ranking.rules import RuleTable
from mining.rules import apriori
from mining.thresholds import count_for_support, item_thresholds

DEFAULT_LENGTH = 4
MAX_FDR = 0.1
LEAST_BUYERS = 3
LEAST_FIXED_COUNT = 2  # a rule never rests on a single order
UNLISTED_SUPPORT = 0.001  # the first floor tried for items that a mapping leaves out
RELATIVE_FLOOR = 5  # the first floor tried under relative_support, where UNLISTED_SUPPORT is more
PARTNERS = 14  # a lead's commonest, of which its real longer rules are made
MOST_ITEMSETS = 512  # of those partners
MOST_PAIRS, MOST_LATER, MOST_LONGER = 60, 30, 20  # for each lead


@dataclass(frozen=True, eq=False)
class Criteria:
    thresholds: NDArray[np.int64]  # by item; a rule needs the lowest count among its items'
    min_count: int  # the threshold of an item that has none of its own
    min_confidence: float
    min_lift: float
    max_length: int
    raised: bool  # whether max_rules made any of these stricter
    most_partners: float = math.inf  # a lead's commonest, of which its longer rules are made
    most_rules: float = math.inf  # more are an error
    max_fdr: float | None = None  # None keeps every frequent rule; otherwise only the best real ones are kept
    most_by_lead: NDArray[np.int64] | None = None  # where max_rules leaves less room than leads could use

    @classmethod
    def of(cls, baskets: Baskets, counts: NDArray[np.int64], options: Options) -> Self:
        confidence, lift = float(options.min_confidence or 0), float(options.min_lift or 0)
        length = int(options.max_length or DEFAULT_LENGTH)
        if options.fixed_support:
            thresholds, floor, raised = _fixed_thresholds(baskets, options, length)
            return cls(thresholds, floor, confidence, lift, length, raised, most_rules=options.max_rules)
        wanted = room(counts, MOST_PAIRS) + room(counts, MOST_LONGER) * (length > 2)
        wanted += room(counts, MOST_LATER) * (baskets.customers is not None)
        most = _shared_out(wanted * (counts >= LEAST_BUYERS), options.max_rules)
        return cls(
            np.full(len(baskets.items), LEAST_BUYERS),
            LEAST_BUYERS,
            confidence,
            lift,
            length,
            raised=most is not None,
            most_partners=_partner_count(length),
            max_fdr=MAX_FDR,
            most_by_lead=most,
        )

    @property
    def lowest_count(self) -> int:
        return int(self.thresholds.min(initial=self.min_count))

    def passes(self, rules: RuleTable, purchases: Purchases) -> NDArray[np.bool_]:
        totals = purchases.counts[rules.consequent], purchases.total
        metrics = Metrics(rules.count, rules.antecedent_count, *totals)
        return np.asarray((metrics.confidence >= self.min_confidence) & (metrics.lift >= self.min_lift))


def _partner_count(max_length: int) -> int:
    """Fewer for longer rules, so that a lead's itemsets stay few."""
    return next(
        count
        for count in range(PARTNERS, 0, -1)
        if sum(math.comb(count, size) for size in range(min(max_length, count + 1))) <= MOST_ITEMSETS
    )


def _shared_out(wanted: NDArray[np.int64], total: int) -> NDArray[np.int64] | None:
    """Equal shares, of which no lead gets more than it wants. What is left goes to the lowest codes."""
    if wanted.sum() <= total:
        return None
    wanting_more = np.bincount(wanted)[::-1].cumsum()[::-1][1:]  # than 0, than 1, and so on
    shares = np.minimum(wanted, wanting_more.cumsum().searchsorted(total, "right"))
    shares[np.flatnonzero(wanted > shares)[: total - shares.sum()]] += 1
    return np.asarray(shares)


def room(counts: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """How many rules of a kind a lead may have. Slow sellers get fewer: each costs a database row."""
    return np.asarray(np.minimum(most * (1 / 6 + np.sqrt(counts) / 20), most), np.int64)


def _fixed_thresholds(baskets: Baskets, options: Options, length: int) -> tuple[NDArray[np.int64], int, bool]:
    """Each item's, their floor, and whether a floor that the options leave open had to rise."""
    floors = [] if options.min_count is None else [int(options.min_count)]
    supports = {}
    if isinstance(options.min_support, Mapping):
        supports = {item: options.min_support[item] for item in baskets.items if item in options.min_support}
    elif options.min_support is not None:
        floors.append(count_for_support(options.min_support, len(baskets)))
    open_floor = count_for_support(UNLISTED_SUPPORT, len(baskets))
    if options.relative_support is not None:
        open_floor = min(open_floor, RELATIVE_FLOOR)
    floor = first_floor = max(LEAST_FIXED_COUNT, *floors or [open_floor])
    supports = {
        item: max(share, min(LEAST_FIXED_COUNT / max(len(baskets), 1), 1)) for item, share in supports.items()
    }
    while not floors:
        try:
            apriori(
                baskets,
                min_count=floor,
                item_supports=supports,
                item_support_ratio=options.relative_support,
                min_confidence=options.min_confidence or 0,
                min_lift=options.min_lift or 0,
                max_length=length,
                max_itemsets=int(np.clip(options.max_rules, 10**6, 2 * 10**7)),
                max_rules=options.max_rules,
                threads=options.threads,
            )
            break
        except BudgetExceededError:
            if floor > len(baskets):
                too_many(options)
            floor *= 2
    thresholds = item_thresholds(baskets, None, floor, supports, options.relative_support)
    return np.maximum(thresholds, LEAST_FIXED_COUNT), floor, floor > first_floor


def too_many(options: Options) -> NoReturn:
    """The search's own message would offer settings that a fit does not have."""
    fixed = [name for name in ("min_support", "min_count", "relative_support") if getattr(options, name)]
    raise BudgetExceededError(
        f"There would be more rules than max_rules={options.max_rules:,}. "
        f"Raise {' or '.join(fixed)}, or lower max_length; or raise max_rules.",
        "max_rules",
    ) from None
