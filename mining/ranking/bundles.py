"""Which partners are sold together with a product."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable

CANDIDATES = 8  # the best partners, of which a bundle is made
LEAST_CONFIDENCE = 0.08  # a partner in fewer of the product's orders is not "frequently bought together"
MARGIN = 1.5  # standard deviations by which a partner must pass that confidence
LEAST_SHARE = 0.4  # of the pair's orders, that must hold a third product too
LEAST_ORDERS = 3


def bundle(rules: RuleTable, anchor: int, partners: Sequence[int]) -> list[int]:
    """The best of `partners` that was often bought with `anchor`, and another if it mostly came with the two.

    `partners` are best first. `rules` holds those filed under the anchor and under the first few partners.
    """
    pairs = rules.take(_is_frequent_pair(rules, anchor))
    orders_with = dict(zip(pairs.consequent.tolist(), pairs.count.tolist(), strict=True))
    found = [partner for partner in partners if partner in orders_with][:CANDIDATES]
    if len(found) < 2:
        return found
    best, *others = found

    # If two partners' orders add up to more than the anchor has, at least the excess held all three.
    # Where a longer rule has counted the three, its count is exact.
    anchor_orders = int(pairs.antecedent_count[0])
    at_least = {other: orders_with[best] + orders_with[other] - anchor_orders for other in others}
    orders_with_all = at_least | _counted_trios(rules, anchor, best)
    third = max(others, key=orders_with_all.__getitem__)
    is_frequent = orders_with_all[third] >= max(LEAST_SHARE * orders_with[best], LEAST_ORDERS)
    return [best, third] if is_frequent else [best]


def _is_frequent_pair(rules: RuleTable, anchor: int) -> NDArray[np.bool_]:
    is_pair = (rules.leads == anchor) & (rules.sizes == 1) & ~rules.later
    is_confident = rules.count - MARGIN * np.sqrt(rules.count) >= LEAST_CONFIDENCE * rules.antecedent_count
    # A rule's score is low if its orders were very large ones, and then a few of them are not enough.
    return np.asarray(is_pair & is_confident & (rules.count * rules.cart_score >= 1))


def _counted_trios(rules: RuleTable, anchor: int, partner: int) -> dict[int, int]:
    """For each third item that is in one rule with these two, the orders that hold all three."""
    counts = {}
    for row in np.flatnonzero(rules.sizes == 2).tolist():
        members = {*rules.antecedent[row, :2].tolist(), int(rules.consequent[row])}
        if {anchor, partner} < members:
            (third,) = members - {anchor, partner}
            counts[third] = int(rules.count[row])
    return counts
