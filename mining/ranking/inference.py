"""Likely partners of one product, from its words, its categories and what sells.

This needs no rule of the product's own, so it serves rare and new products, and shops with few orders.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.ranking.arrays import Floats
from mining.ranking.catalogue import NewItem
from mining.ranking.partner_signals import BESTSELLERS, SALES_SIGNALS, Product, candidates, has_evidence
from mining.ranking.summary import Summary
from mining.ranking.weights import InferenceWeights
from mining.spans import spans
from mining.text.likeness import highest

MOST_PARTNERS = 100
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
# A product with this many buyers has had its turn. It gets such a place on the page of a product that sells
# only if that multiplies its chance by no more than MOST_PROMOTION.
MANY_BUYERS, MOST_PROMOTION = 10, 3


class Partners(NamedTuple):
    """Best first."""

    items: NDArray[np.int32]
    chances: NDArray[np.float32]  # that a further product in the order is this one
    is_inferred: NDArray[np.bool_]  # or else it is here as a bestseller


NO_PARTNERS = Partners(np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, bool))


def partners(summary: Summary, product: Product, channel: str | None = None) -> Partners:
    """There are none if nothing is known of the product's name or categories."""
    if isinstance(product, NewItem):
        product = product._replace(categories=frozenset(product.categories))
    found: Partners | None = summary.remembered.get((product, channel))
    if found is None:
        if len(summary.remembered) >= summary.remembered.most:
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

    is_bestseller = np.isin(items, summary.bestsellers_in(channel)[:BESTSELLERS])
    is_inferred = evidence > np.where(is_bestseller, np.log(CLEAR_EVIDENCE), 0)

    alike = _most_alike(values, summary.tie_breakers[items])
    if isinstance(product, NewItem) or not summary.has_enough_buyers[product]:
        inherited = np.flatnonzero(np.isin(items, _inherited(summary, product))).tolist()
        promoted = list(dict.fromkeys([*alike[:1], *inherited, *alike[1:]]))
        # The likeliest of the others is not moved down, unless it is there only as a bestseller.
        others = np.delete(np.arange(len(items)), promoted)
        first = int(len(others) > 0 and is_inferred[others[chances[others].argmax()]])
        _promote(chances, promoted, tuple(first + place for place in PLACES_ON_A_NEW_PAGE))
    else:
        chance_there = np.sort(chances)[-1 - PLACES_ON_A_PAGE[-1] :][0]
        deserves = (summary.buyer_counts[items] < MANY_BUYERS) | (chances * MOST_PROMOTION >= chance_there)
        promoted = [column for column in alike if deserves[column]][: len(PLACES_ON_A_PAGE)]
        _promote(chances, promoted, PLACES_ON_A_PAGE)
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
    scores = likeness * (1 + signals["same_category"]) * np.exp(signals["buyers"] / 5)
    columns: list[int] = highest(scores * tie_breakers, MOST_ALIKE).tolist()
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
        # It goes between two of the others, and a little below any that was put there before it.
        below = others[place - promoted :].max(initial=0)
        above = others[: place - promoted].min(initial=1.01 * below)
        chances[column] = max(chances[column], above - (above - below) * (promoted + 1) / 10)
