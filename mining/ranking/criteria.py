"""The thresholds and limits that a rule must meet, worked out from the options and the shop's sales."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.errors import BudgetExceededError
from mining.metrics import Metrics
from mining.ranking.demand import LEAST_BUYERS
from mining.ranking.options import Options
from mining.ranking.rules import RuleTable
from mining.ranking.transactions import Transactions
from mining.rules import apriori
from mining.thresholds import count_for_support, item_thresholds

DEFAULT_LENGTH = 4

# By default, each lead keeps its best real rules.
MAX_FDR = 0.1  # the false discovery rate: the share of the kept pairs that may be due to chance
MOST_PAIRS, MOST_LATER, MOST_LONGER = 60, 30, 20  # "bought together", "went on to buy" and longer rules
PARTNERS = 14  # longer rules are made of this many of the lead's commonest partners
MOST_ITEMSETS = 512  # that those partners may form; a high max_length leaves fewer partners

# With a fixed support, every frequent rule is kept.
LEAST_FIXED_COUNT = 2  # a rule never rests on a single order
UNLISTED_SUPPORT = 0.001  # tried first for the items that a mapping of supports leaves out
RELATIVE_FLOOR = 5  # orders; tried first under relative_support, if UNLISTED_SUPPORT would be more


@dataclass(frozen=True, eq=False)
class Criteria:
    thresholds: NDArray[np.int64]  # by item; a rule needs the lowest count among its items'
    min_count: int  # the threshold of an item that has none of its own
    min_confidence: float
    min_lift: float
    max_length: int
    raised: bool  # whether max_rules made any of these stricter
    most_partners: float = math.inf  # of each lead, that its longer rules may be made of
    most_rules: float = math.inf  # in all; more are an error
    max_fdr: float | None = None  # None keeps every frequent rule; otherwise only the best real ones are kept
    # By item: its share of max_rules, if that is too low for all to keep what they would.
    most_by_lead: NDArray[np.int64] | None = None

    @classmethod
    def of(cls, baskets: Baskets, counts: NDArray[np.int64], options: Options) -> Self:
        confidence, lift = float(options.min_confidence or 0), float(options.min_lift or 0)
        length = int(options.max_length or DEFAULT_LENGTH)
        if options.fixed_support:
            thresholds, floor, raised = _fixed_thresholds(baskets, options, length)
            return cls(thresholds, floor, confidence, lift, length, raised, most_rules=options.max_rules)
        wanted = rule_limits(counts, MOST_PAIRS) + rule_limits(counts, MOST_LONGER) * (length > 2)
        wanted += rule_limits(counts, MOST_LATER) * (baskets.customers is not None)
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

    def passes(self, rules: RuleTable, transactions: Transactions) -> NDArray[np.bool_]:
        """Whether each rule has the confidence and the lift that are asked for."""
        totals = transactions.counts[rules.consequent], transactions.total
        metrics = Metrics(rules.count, rules.antecedent_count, *totals)
        return np.asarray((metrics.confidence >= self.min_confidence) & (metrics.lift >= self.min_lift))


def _partner_count(max_length: int) -> int:
    """The most partners whose itemsets, up to this length, stay within MOST_ITEMSETS."""
    return next(
        count
        for count in range(PARTNERS, 0, -1)
        if sum(math.comb(count, size) for size in range(min(max_length, count + 1))) <= MOST_ITEMSETS
    )


def _shared_out(wanted: NDArray[np.int64], total: int) -> NDArray[np.int64] | None:
    """Divide `total` equally, but give no lead more than it wants. None if all can have what they want."""
    if wanted.sum() <= total:
        return None
    # How many leads want more than 0 rules, more than 1, and so on. That is the cost of each round.
    round_costs = np.bincount(wanted)[::-1].cumsum()[::-1][1:]
    shares = np.minimum(wanted, round_costs.cumsum().searchsorted(total, "right"))
    # What is left over goes to the lowest codes, which are the bestsellers.
    shares[np.flatnonzero(wanted > shares)[: total - shares.sum()]] += 1
    return np.asarray(shares)


def rule_limits(counts: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """How many rules of one kind a lead with each of these counts may keep. A slow seller keeps fewer."""
    return np.asarray(np.minimum(most * (1 / 6 + np.sqrt(counts) / 20), most), np.int64)


def _fixed_thresholds(baskets: Baskets, options: Options, length: int) -> tuple[NDArray[np.int64], int, bool]:
    """Each item's threshold, the floor for items with none of their own, and whether that had to be raised.

    If the options set no floor, it is doubled until the rules fit within `max_rules`.
    """
    supports, given_floor = _item_supports(baskets, options), _given_floor(baskets, options)
    floor = first_floor = max(LEAST_FIXED_COUNT, given_floor or _default_floor(baskets, options))
    while given_floor is None and not _rules_fit(baskets, options, length, floor, supports):
        if floor > len(baskets):
            too_many(options)
        floor *= 2
    thresholds = item_thresholds(baskets, None, floor, supports, options.relative_support)
    return np.maximum(thresholds, LEAST_FIXED_COUNT), floor, floor > first_floor


def _item_supports(baskets: Baskets, options: Options) -> dict[Hashable, float]:
    """The supports that a mapping gives to single items, none lower than LEAST_FIXED_COUNT orders."""
    given = options.min_support
    if not isinstance(given, Mapping):
        return {}
    lowest = min(LEAST_FIXED_COUNT / max(len(baskets), 1), 1)
    return {item: max(given[item], lowest) for item in baskets.items if item in given}


def _given_floor(baskets: Baskets, options: Options) -> int | None:
    floors = [] if options.min_count is None else [int(options.min_count)]
    if options.min_support is not None and not isinstance(options.min_support, Mapping):
        floors.append(count_for_support(options.min_support, len(baskets)))
    return max(floors, default=None)


def _default_floor(baskets: Baskets, options: Options) -> int:
    floor = count_for_support(UNLISTED_SUPPORT, len(baskets))
    return floor if options.relative_support is None else min(floor, RELATIVE_FLOOR)


def _rules_fit(
    baskets: Baskets, options: Options, length: int, floor: int, supports: Mapping[Hashable, float]
) -> bool:
    """Whether a trial search at these thresholds stays within `max_rules`."""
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
    except BudgetExceededError:
        return False
    return True


def too_many(options: Options) -> NoReturn:
    """Raise the error for too many rules. The search's own would name settings that a fit does not have."""
    fixed = [name for name in ("min_support", "min_count", "relative_support") if getattr(options, name)]
    raise BudgetExceededError(
        f"There would be more rules than max_rules={options.max_rules:,}. "
        f"Raise {' or '.join(fixed)}, or lower max_length; or raise max_rules.",
        "max_rules",
    ) from None
