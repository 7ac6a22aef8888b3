"""Synthetic order histories, and comparisons of rule books."""

import numpy as np

from mining import Baskets

COLUMNS = ("antecedent", "consequent", "count", "antecedent_count", "score", "cart_score", "item_counts")


def kit_orders(count, seed=0, items=120, kits=60):
    """Each order has parts of one or two overlapping kits, and a few long-tailed extras."""
    random = np.random.default_rng(seed)
    contents = [random.choice(items, 5, replace=False) for _ in range(kits)]
    popularity = 1 / np.arange(2, items + 2)
    extras = random.choice(items, (count, 2), p=popularity / popularity.sum())
    orders = []
    for extra in extras:
        parts = np.concatenate([contents[kit] for kit in random.integers(kits, size=random.integers(1, 3))])
        bought = [*parts[random.random(len(parts)) < 0.7], *extra[: random.integers(3)]]
        orders.append([f"p{item}" for item in dict.fromkeys(bought)])
    return orders


def kit_shop(count, seed=0):
    return Baskets.from_lists(kit_orders(count, seed))


def rules_of(recommender):
    return [recommender.rule(row) for row in range(len(recommender.book))]


def suggested(recommender, items, limit=10):
    return [suggestion.item for suggestion in recommender.recommend(items, limit)]


def assert_same_book(one, other):
    for column in COLUMNS:
        np.testing.assert_array_equal(getattr(one, column), getattr(other, column), column, strict=True)
    assert (one.items, one.baskets, one.report) == (other.items, other.baskets, other.report)
    assert one.scorer.to_json() == other.scorer.to_json()
