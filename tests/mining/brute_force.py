"""A miner too simple to be wrong, in exact fractions, and seeded baskets to try it on."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations


def random_baskets(seed):
    """From sparse to dense, with repeated and empty baskets and items that always sell together."""
    rng = random.Random(seed)
    item_count, basket_count = rng.choice([(4, 6), (7, 30), (8, 150), (40, 200), (90, 400)])
    density = rng.choice([0.3, 0.6, 0.9]) if item_count < 10 else 3 / item_count
    chances = [density * rng.uniform(0.2, 1.2) for _ in range(item_count)]
    baskets = [
        [item for item in range(item_count) if rng.random() < chances[item]] for _ in range(basket_count)
    ]
    baskets += rng.choices(baskets, k=basket_count // 3)
    return [[*basket, "twin"] if 0 in basket else basket for basket in baskets]


def subsets(items, longest=None):
    for length in range(1, min(len(items), longest or len(items)) + 1):
        yield from map(frozenset, combinations(items, length))


def all_counts(baskets):
    return Counter(subset for basket in baskets for subset in subsets(set(basket)))


def frequent(counts, least, max_length=None):
    """`least` gives an item's minimum count."""
    return {
        items: count
        for items, count in counts.items()
        if count >= min(map(least, items)) and len(items) <= (max_length or len(items))
    }


def rules(counts, itemsets, basket_count, min_confidence="0", min_lift="0", max_consequent_length=1):
    """(antecedent, consequent) -> the counts of the whole, the antecedent and the consequent."""
    found = {}
    least_confidence, least_lift = Fraction(min_confidence), Fraction(min_lift)
    for whole, count in itemsets.items():
        for consequent in subsets(whole, max_consequent_length):
            if antecedent := whole - consequent:
                confidence = Fraction(count, counts[antecedent])
                if (
                    confidence >= least_confidence
                    and confidence * basket_count >= least_lift * counts[consequent]
                ):
                    found[antecedent, consequent] = (count, counts[antecedent], counts[consequent])
    return found
