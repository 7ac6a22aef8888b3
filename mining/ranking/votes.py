"""What rules say for which items, given a cart."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from mining.spans import spans

Items = NDArray[np.intp]

FROM_A_CATEGORY = 3  # bestsellers, for each rule between categories
CATEGORY_FILLERS = 12
NOTHING = np.empty(0, np.intp)


class Reason(IntEnum):
    RULE = 0
    CATEGORY = 1
    BESTSELLER = 2
    REORDER = 3


class Votes(NamedTuple):
    """What some rules say for some items. An item may be there several times."""

    items: NDArray[Any]
    points: NDArray[Any]
    rows: NDArray[np.intp]


def all_but(summary: Summary, items: Items) -> NDArray[np.bool_]:
    """By item code. A last, false entry answers for the padding of antecedents, -1."""
    free = np.ones(len(summary.order_counts) + 1, bool)
    free[items] = free[-1] = False
    return free


def distinct(codes: NDArray[Any], count: int) -> Items:
    """As `np.unique`, and several times quicker for a lookup's few codes below `count`."""
    seen = np.zeros(count, bool)
    seen[codes] = True
    return seen.nonzero()[0]


def cart_votes(summary: Summary, rules: RuleTable, cart: Items, free: NDArray[np.bool_]) -> Votes:
    """The rules whose antecedent is in the cart, and whose consequent is not."""
    fires = free[rules.consequent]
    for column in rules.antecedent.T:
        fires &= ~free[column]
    rows = fires.nonzero()[0]
    if summary.rank_by != "blend":
        points = getattr(summary.measures(rules.take(rows)), summary.rank_by)
    elif len(cart) > 1:
        points = rules.cart_score[rows].astype(np.float64)
        if rules.antecedent.shape[1] > 1:  # a large cart fires many longer rules that say the same
            points[rules.antecedent[rows, 1] >= 0] /= len(cart)
    else:
        points = rules.score[rows].astype(np.float64)
    return Votes(rules.consequent[rows], points, rows)


def strongest(size: int, slots: Items, rows: Items, strength: NDArray[Any]) -> Items:
    """For each slot, the row of its strongest vote; -1 if it has none."""
    most, place = np.full(size, -np.inf, strength.dtype), np.full(size, -1)
    np.maximum.at(most, slots, strength)
    tops = (strength == most[slots]).nonzero()[0]
    np.maximum.at(place, slots[tops], tops)  # of equals, the last
    found: Items = np.concatenate([rows, [-1]])[place]
    return found


def category_votes(
    summary: Summary, cart: Items, further: Sequence[int], free: NDArray[np.bool_], own: bool
) -> Votes:
    """Bestsellers of the categories that go with the cart's, best first; then, if `own`, of its own."""
    if not len(summary.category_codes):
        return Votes(NOTHING, NOTHING, NOTHING)
    own_categories = [summary.categories_of(code) for code in cart.tolist()]
    categories = distinct(
        np.concatenate([*own_categories, np.array(further, np.intp)]), len(summary.categories)
    )
    rules, (starts, members) = summary.category_rules, summary.category_members
    rows = spans(rules.leads.searchsorted(np.arange(len(summary.categories) + 1)), categories)[0]
    places, owner = spans(starts, rules.consequent[rows], FROM_A_CATEGORY)
    items, rows = members[places], rows[owner]
    share = summary.popularity[items] / summary.category_counts[rules.consequent[rows]]
    best = (-rules.score[rows] * share).argsort(kind="stable")
    items, rows = items[best], rows[best]
    if own:
        alike = members[spans(starts, categories, CATEGORY_FILLERS)[0]]
        alike = alike[(-summary.popularity[alike]).argsort(kind="stable")]
        items, rows = np.append(items, alike), np.append(rows, np.full(len(alike), -1))
    firsts = np.sort(np.unique(items, return_index=True)[1])
    firsts = firsts[free[items[firsts]] & ~summary.ubiquitous[items[firsts]]][: 2 * CATEGORY_FILLERS]
    return Votes(items[firsts], NOTHING, rows[firsts])
