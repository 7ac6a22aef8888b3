"""The candidates to be a product's partner, and the signals for each. `InferenceWeights` lists them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.ranking.arrays import Floats
from mining.ranking.catalogue import NewItem
from mining.ranking.summary import Items, Summary
from mining.ranking.weights import InferenceWeights
from mining.ranking.word_rules import WordRule
from mining.spans import spans
from mining.text.likeness import highest

Product = int | NewItem  # an item code, or a product that has none

# Candidates come from several places, and are then all measured alike.
BESTSELLERS = 60
NEAREST = 40  # names
FROM_AN_OWN_TERM = 15  # bestsellers with each word and category of the product
CONSEQUENTS = 40  # the strongest words and categories that its word rules lead to
FROM_A_CONSEQUENT = 10  # bestsellers
CONSEQUENT_ITEMS = 60  # that its word rules lead to directly

RULE_SCALE = 12  # word rules count in proportion up to a score of about 1 / this, and then ever less
LEAST_LIKENESS = 0.05  # below it, names share only a few letters

SALES_SIGNALS = np.isin(InferenceWeights._fields, ("buyers", "trend", "bought_with_others", "unsold"))


class Ground(NamedTuple):
    """What an inferred suggestion rests on: a given product's word rule, or else being like that product."""

    word_rule: WordRule | None
    like: int | None  # the given product's code; None if it is a `NewItem`


def candidates(summary: Summary, product: Product, channel: str | None = None) -> tuple[Items, Floats]:
    """The candidates in order of code, and their signals: a row for each of the `InferenceWeights`."""
    first_item, (own_terms, _) = summary.terms.first_item, summary.terms.of(product)
    consequents = _consequent_scores(summary, product)
    found: list[NDArray[Any]] = [
        summary.bestsellers_in(channel)[:BESTSELLERS],
        summary.bestsellers_with(own_terms, FROM_AN_OWN_TERM),
        summary.bestsellers_with(highest(consequents[:first_item], CONSEQUENTS), FROM_A_CONSEQUENT),
        highest(consequents[first_item:], CONSEQUENT_ITEMS),
    ]
    if summary.likeness:
        found.append(summary.likeness.nearest(_text_or_code(product), NEAREST)[0])
    is_found = np.zeros(summary.item_count, bool)
    is_found[np.concatenate(found)] = True
    if not isinstance(product, NewItem):
        is_found[product] = False
    items = is_found.nonzero()[0]
    return items, _measure(summary, product, items, consequents)


def has_evidence(values: Floats) -> bool:
    """Whether any of a product's `candidates` has more than its sales to speak for it."""
    return bool(values[~SALES_SIGNALS].any())


def ground(summary: Summary, product: Product, item: int) -> Ground:
    """Why `item` is a likely partner of `product`."""
    values = _measure(summary, product, np.array([item]), _consequent_scores(summary, product))
    points = InferenceWeights(*(np.array(summary.inference_weights) * values[:, 0]))
    by_rules = points.word_rules + points.category_rules + points.rules_to_the_item
    by_likeness = points.alike_names + points.shared_words + points.same_category
    rule = _strongest_rule(summary, product, item) if by_rules > by_likeness else None
    return Ground(rule, None if isinstance(product, NewItem) else product)


def _consequent_scores(summary: Summary, product: Product) -> Floats:
    """By code of `Terms`: how strongly the rules of the product's terms lead there.

    This is a mean of square roots, so several words that agree outweigh one that may have another sense
    here: "Wi-Fi" leads to tablet covers, but nothing else in the name of a baby monitor does.
    """
    terms, shares = summary.terms.of(product)
    rules = summary.word_rules.scores.take(terms)
    size = summary.terms.first_item + summary.item_count
    return np.square(
        np.bincount(rules.columns, np.sqrt(rules.values) * shares[rules.rows()], size), dtype=float
    )


def _measure(summary: Summary, product: Product, items: Items, consequents: Floats) -> Floats:
    terms, (own_terms, _) = summary.terms, summary.terms.of(product)
    cells = terms.by_item.take(items)
    owners, is_category = cells.rows(), cells.columns < terms.first_word

    def by_item(by_cell: NDArray[np.generic]) -> Floats:
        return np.bincount(owners, by_cell, len(items))  # type: ignore[return-value]

    votes = consequents[cells.columns] * cells.values
    own_categories = own_terms[own_terms < terms.first_word]
    in_own_category = (cells.columns[:, None] == own_categories).any(axis=1)
    likeness = np.zeros(len(items))
    if summary.likeness:
        likeness += summary.likeness.scores(_text_or_code(product), items)
    measured = {
        "alike_names": likeness * (likeness >= LEAST_LIKENESS),
        "shared_words": np.sqrt(np.maximum(likeness - LEAST_LIKENESS, 0)),
        "same_category": by_item(in_own_category) / max(len(own_categories), 1),
        "word_rules": np.log1p(RULE_SCALE * by_item(votes * ~is_category)),
        "category_rules": np.log1p(RULE_SCALE * by_item(votes * is_category)),
        "rules_to_the_item": np.log1p(RULE_SCALE * consequents[terms.first_item + items]),
    } | _sales_signals(summary, items)
    return np.array([measured[name] for name in InferenceWeights._fields])


def _sales_signals(summary: Summary, items: Items) -> dict[str, Floats]:
    shows = summary.sales_may_show[items]
    buyers, orders = summary.buyer_counts[items] * shows, summary.order_counts[items] * shows
    orders_at_todays_rate = summary.popularity[items] * summary.order_count * shows
    with_others = buyers if summary.buyers_with_others is None else summary.buyers_with_others[items] * shows
    return {
        "buyers": np.log1p(buyers),
        "trend": np.log1p(orders_at_todays_rate) - np.log1p(orders),
        "bought_with_others": np.log1p(with_others) - np.log1p(buyers),
        "unsold": (buyers == 0).astype(np.float64),
    }


def _strongest_rule(summary: Summary, product: Product, item: int) -> WordRule | None:
    """Of the word rules that lead from the product to the item, a real one if there is any."""
    table, terms = summary.word_rule_table, summary.terms
    rows, _ = spans(summary.word_rules.scores.starts, terms.of(product)[0])
    rows = rows[np.isin(table.consequent[rows], [*terms.of(item)[0], terms.first_item + item])]
    best = np.lexsort((table.score[rows] * table.count[rows], table.is_real[rows]))[-1:]
    return next(iter(summary.word_rules.at(rows[best])), None)


def _text_or_code(product: Product) -> str | int:
    return product.text if isinstance(product, NewItem) else product
