"""Likely partners of one product, from its words, its categories and what sells.

This needs no rule of the product's own, so it serves rare and new products, and shops with few orders.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.ranking.catalogue import NewItem
from mining.ranking.summary import Items, Summary
from mining.ranking.weights import InferenceWeights
from mining.ranking.word_rules import WordRule
from mining.spans import spans
from mining.text.likeness import highest

Floats = NDArray[np.float64]
Product = int | NewItem  # an item code, or a product that has none

# Candidates come from several places, and are then all measured alike.
BESTSELLERS = 60
NEAREST = 40  # names
FROM_AN_OWN_TERM = 15  # bestsellers with each word and category of the product
CONSEQUENTS = 40  # the strongest words and categories that its word rules lead to
FROM_A_CONSEQUENT = 10  # bestsellers
CONSEQUENT_ITEMS = 60  # that its word rules lead to directly

RULE_SCALE = 12  # word rules count in proportion up to a score of about 1 / this, and then ever less
MOST_PARTNERS = 100
MOST_REMEMBERED = 5000  # products' partners
LEAST_LIKENESS = 0.05  # below it, names share only a few letters
# Part of a candidate's chance comes of its sales alone. So much of that part is taken off, which puts what
# has to do with the product before an unrelated bestseller.
CHANCE_DISCOUNT = 0.7
# A bestseller is called popular unless what it has to do with the product multiplies its chance by this.
CLEAR_EVIDENCE = 2

# Whatever the weights say, a few clearly related products get at least these places, counted from 0. Where
# bestsellers predict best, every page would otherwise be the same, and a new product would be on none.
PLACES_ON_A_PAGE = (1, 2)
PLACES_ON_A_NEW_PAGE = (0, 1, 3, 4, 5)  # that of a product that has hardly sold
MOST_ALIKE, CLEAR_LIKENESS = 3, 0.25
MOST_INHERITED, SURE_CONFIDENCE, SURE_LIFT = 2, 0.25, 5

SALES_SIGNALS = np.isin(InferenceWeights._fields, ("buyers", "trend", "bought_with_others", "unsold"))


class Partners(NamedTuple):
    """Best first."""

    items: NDArray[np.int32]
    chances: NDArray[np.float32]  # that a further product in the order is this one
    is_inferred: NDArray[np.bool_]  # or else it is here as a bestseller


class Ground(NamedTuple):
    """What an inferred suggestion rests on: a given product's word rule, or else being like that product."""

    word_rule: WordRule | None
    like: int | None  # the given product's code; None if it is a `NewItem`


NO_PARTNERS = Partners(np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, bool))


def partners(summary: Summary, product: Product, channel: str | None = None) -> Partners:
    """There are none if nothing is known of the product's name or categories."""
    if isinstance(product, NewItem):
        product = product._replace(categories=frozenset(product.categories))
    found: Partners | None = summary.remembered.get((product, channel))
    if found is None:
        if len(summary.remembered) >= MOST_REMEMBERED:
            summary.remembered.clear()
        found = summary.remembered[product, channel] = _find_partners(summary, product, channel)
    return found


def _find_partners(summary: Summary, product: Product, channel: str | None) -> Partners:
    items, values = candidates(summary, product, channel)
    if not has_evidence(values):
        return NO_PARTNERS
    weights = np.array(summary.inference_weights)
    scores, evidence = weights @ values, weights[~SALES_SIGNALS] @ values[~SALES_SIGNALS]
    chances = np.exp(scores - scores.max()) * (1 - CHANCE_DISCOUNT * np.exp(-np.maximum(evidence, 0)))
    chances *= summary.tie_breakers[items]
    if channel:
        one_sale = 1 / max(summary.order_count, 1)
        chances *= (summary.popularity_in(channel)[items] + one_sale) / (summary.popularity[items] + one_sale)

    alike = _most_alike(values, summary.tie_breakers[items])
    if isinstance(product, NewItem) or not summary.has_enough_buyers[product]:
        inherited = np.flatnonzero(np.isin(items, _inherited(summary, product))).tolist()
        promoted = list(dict.fromkeys([*alike[:1], *inherited, *alike[1:]]))
        _promote(chances, promoted, PLACES_ON_A_NEW_PAGE)
    else:
        promoted = alike[: len(PLACES_ON_A_PAGE)]
        _promote(chances, promoted, PLACES_ON_A_PAGE)
    is_bestseller = np.isin(items, summary.bestsellers_in(channel)[:BESTSELLERS])
    is_inferred = evidence > np.where(is_bestseller, np.log(CLEAR_EVIDENCE), 0)
    is_inferred[promoted] = True

    best = highest(chances * (is_inferred | is_bestseller), MOST_PARTNERS)
    return Partners(
        items[best].astype(np.int32), (chances[best] / chances.sum()).astype(np.float32), is_inferred[best]
    )


def _most_alike(values: Floats, tie_breakers: NDArray[np.float32]) -> list[int]:
    """The columns of the few candidates whose names are clearly alike, the most alike first."""
    signals = dict(zip(InferenceWeights._fields, values, strict=True))
    likeness = signals["alike_names"] * (signals["alike_names"] >= CLEAR_LIKENESS)
    # Among names that are about as alike, the product's own category comes first, and then what sells.
    merit = likeness * (1 + signals["same_category"]) * np.exp(signals["buyers"] / 5)
    columns: list[int] = highest(merit * tie_breakers, MOST_ALIKE).tolist()
    return columns


def _inherited(summary: Summary, product: Product) -> NDArray[np.int32]:
    """The few items that buyers of one of the product's words or categories very often had with it."""
    table, first_item = summary.word_rule_table, summary.terms.first_item
    rules = table.take(spans(summary.word_rules.scores.starts, summary.terms.of(product)[0])[0])
    measures = rules.measures()
    is_sure = rules.is_real & (measures.confidence >= SURE_CONFIDENCE) & (measures.lift >= SURE_LIFT)
    confidence = measures.confidence * is_sure * (rules.consequent >= first_item)
    return rules.consequent[highest(confidence, MOST_INHERITED)] - first_item


def _promote(chances: Floats, columns: list[int], places: tuple[int, ...]) -> None:
    """Raise the chances of these candidates as far as it takes to give them these places."""
    others = np.sort(np.delete(chances, columns))[::-1]
    for promoted, (column, place) in enumerate(zip(columns, places, strict=False)):
        to_beat = others[place - promoted :].max(initial=0)
        chances[column] = max(chances[column], to_beat * (1.01 - promoted / 1000))


def candidates(summary: Summary, product: Product, channel: str | None = None) -> tuple[Items, Floats]:
    """The candidates in order of code, and their signals: a row for each of the `InferenceWeights`."""
    first_item, (own_terms, _) = summary.terms.first_item, summary.terms.of(product)
    consequents = _consequent_scores(summary, product)
    found = [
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
        return np.bincount(owners, by_cell, len(items))  # type: ignore[return-value, arg-type]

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
