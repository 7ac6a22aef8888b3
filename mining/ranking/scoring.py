"""Order the candidates for a page or a cart. Serving, evaluation and tuning all score here."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mining.ranking.alternatives import alternatives
from mining.ranking.catalogue import NewItem
from mining.ranking.history import RECENCY, History
from mining.ranking.partner_signals import Product
from mining.ranking.ranked import Ranked, all_of
from mining.ranking.rules import RuleTable
from mining.ranking.shopper import Shopper
from mining.ranking.signals import owned, personal_candidates
from mining.ranking.sources import Source
from mining.ranking.summary import Summary
from mining.ranking.votes import Votes, all_but, cart_votes, partner_votes, recent_votes, strongest
from mining.ranking.weights import Weights

__all__ = ["Ranked", "owned", "rank", "similar"]

BESTSELLERS = 100  # that fill a list where nothing can be inferred
VIEWED_BESIDE_A_CART = 0.3  # the weight of the last viewed product, where a product of the cart has 1
UBIQUITOUS_FACTOR = 1e-6  # puts a carrier bag last, unless a rule suggests it

TermPair = tuple[tuple[str, str], tuple[str, str]]


def rank(
    summary: Summary,
    rules: RuleTable,
    cart: Sequence[int],
    history: History | None = None,
    *,
    new: Sequence[NewItem] = (),
    viewed: Sequence[int] = (),
    channel: str | None = None,
    blocked: Collection[TermPair] = (),
    needed: int | None = None,
) -> Ranked:
    """The best few hundred candidates. All items are given by their codes.

    `rules` are those filed under the items of `cart`, `viewed` and `history.leads`.
    `new` are further products of the cart, and `viewed` has the latest first.
    `blocked` holds pairs of `Term`: a shopper's product with the first brings no filler with the second.
    If rules alone give `needed` candidates, the list may end there, which is quicker.
    """
    history = history if history is not None and len(history.codes) else None
    shopper = Shopper(np.array(cart, np.intp), new, viewed, history, summary.known_channel(channel))
    if history is None:
        ranked = _anonymous(summary, rules, shopper, needed)
    else:
        ranked = _personal(summary, rules, shopper)
    return ranked.take(~_is_blocked(ranked, shopper, blocked)) if blocked else ranked


def similar(summary: Summary, product: Product) -> Ranked:
    """Alternatives to a product, given by its code or as a `NewItem`."""
    items, scores = alternatives(summary, product)
    sources, none = all_of(Source.SIMILAR, len(items)), np.full(len(items), -1)
    return Ranked(items, scores, sources, none, none, (), summary)


def _personal(summary: Summary, rules: RuleTable, shopper: Shopper) -> Ranked:
    """One score orders the whole list."""
    candidates, values = personal_candidates(summary, rules, shopper)
    scores = np.exp(np.array(summary.weights) @ values)
    scores[summary.ubiquitous[candidates.items] & (candidates.rows < 0)] *= UBIQUITOUS_FACTOR
    ranked = replace(candidates, scores=scores).take((-scores).argsort(kind="stable"))
    return _rules_before_bestsellers(ranked) if summary.weights == Weights() else ranked


def _rules_before_bestsellers(ranked: Ranked) -> Ranked:
    """Of the places that these two sources hold, give the best to the rules. Each place keeps its score.

    This is for a shop that has too few orders to fit its own weights. Its rules rest on few orders, which
    keeps their scores below the popularity of a bestseller, however confident they are.
    """
    is_rule, is_popular = ranked.rows >= 0, ranked.sources == Source.POPULAR
    order = np.arange(len(ranked))
    order[is_rule | is_popular] = np.append(order[is_rule], order[is_popular])
    return replace(ranked.take(order), scores=ranked.scores)


def _anonymous(summary: Summary, rules: RuleTable, shopper: Shopper, needed: int | None) -> Ranked:
    """What rules suggest comes first. Likely partners and bestsellers fill the list."""
    allowed = all_but(summary, shopper.cart)
    ruled = _by_rules(summary, rules, shopper, allowed)
    if needed is not None and len(ruled) >= needed:
        return ruled
    allowed[ruled.items] = allowed[list(shopper.viewed)] = False
    fillers = _fillers(summary, shopper, allowed)
    return Ranked(
        np.concatenate([ruled.items, fillers.items]),
        np.concatenate([ruled.scores, fillers.scores]),
        np.concatenate([ruled.sources, fillers.sources]),
        np.concatenate([ruled.rows, fillers.rows]),
        np.concatenate([ruled.origins, fillers.origins]),
        fillers.products,
        summary,
    )


def _by_rules(
    summary: Summary, rules: RuleTable, shopper: Shopper, outside_cart: NDArray[np.bool_]
) -> Ranked:
    votes = cart_votes(summary, rules, shopper.cart, outside_cart)
    strength = rules.score[votes.voters]
    if len(shopper.viewed):
        viewed = recent_votes(rules, shopper.recent, outside_cart)
        viewed = viewed.of(outside_cart[viewed.items] & ~np.isin(viewed.items, shopper.viewed))
        if shopper.cart_products:
            votes = _reinforced(votes, viewed)
        else:
            votes, strength = viewed, viewed.points

    items, slots = np.unique(votes.items, return_inverse=True)
    scores = np.zeros(len(items))
    (np.add if summary.rank_by == "blend" else np.maximum).at(scores, slots, votes.points)
    rows = strongest(len(items), slots, votes.voters, strength)
    best = (-scores).argsort(kind="stable")
    sources, no_origins = all_of(Source.RULE, len(items)), np.full(len(items), -1)
    return Ranked(items[best].astype(np.intp), scores[best], sources, rows[best], no_origins, (), summary)


def _fillers(summary: Summary, shopper: Shopper, allowed: NDArray[np.bool_]) -> Ranked:
    """The likely partners of the shopper's products; or, if they have none, the bestsellers."""
    products, viewed = shopper.cart_products, shopper.recent_products
    viewed_votes = partner_votes(summary, viewed, RECENCY[: len(viewed)].tolist(), shopper.channel)
    if products:
        votes = _reinforced(
            partner_votes(summary, products, [1.0] * len(products), shopper.channel), viewed_votes
        )
    else:
        products, votes = viewed, viewed_votes
    if len(votes.items):
        items, slots = np.unique(votes.items, return_inverse=True)
        scores = np.bincount(slots, votes.points, len(items)).astype(np.float64)
        origins = strongest(len(items), slots, votes.voters, votes.points * (votes.voters >= 0))
    else:
        items = summary.bestsellers_in(shopper.channel)[: BESTSELLERS + len(shopper.cart)]
        scores = summary.popularity_in(shopper.channel)[items].astype(np.float64)
        origins = np.full(len(items), -1)
    scores[summary.ubiquitous[items]] *= UBIQUITOUS_FACTOR
    sources = all_of(Source.POPULAR, len(items))
    sources[origins >= 0] = all_of(Source.INFERRED, 1)

    best = (-scores).argsort(kind="stable")
    fillers = Ranked(
        items.astype(np.intp), scores, sources, np.full(len(items), -1), origins, products, summary
    )
    return fillers.take(best[allowed[items[best]]])


def _reinforced(votes: Votes, viewed: Votes) -> Votes:
    """Beside a page or a cart, viewed products bring no candidates of their own. They only reorder."""
    if not len(viewed.items) or not len(votes.items):
        return votes
    size = max(votes.items.max(), viewed.items.max()) + 1
    extra = (
        np.bincount(viewed.items, viewed.points, size)[votes.items] / np.bincount(votes.items)[votes.items]
    )
    return votes._replace(points=votes.points + VIEWED_BESIDE_A_CART * extra)


def _is_blocked(ranked: Ranked, shopper: Shopper, blocked: Collection[TermPair]) -> NDArray[np.bool_]:
    """A block keeps its consequent out altogether, or other words of the products would bring it back."""
    terms = ranked.summary.terms
    products = [*shopper.new, *shopper.cart.tolist(), *shopper.recent.tolist()]
    own_terms = {term for product in products for term in terms.of(product)[0].tolist()}
    barred = [
        terms.code(consequent) for antecedent, consequent in blocked if terms.code(antecedent) in own_terms
    ]
    codes = [code for code in barred if code is not None]

    cells = terms.by_item.take(ranked.items)
    is_barred = np.isin(terms.first_item + ranked.items, codes)
    is_barred[cells.rows()[np.isin(cells.columns, codes)]] = True
    return np.asarray(is_barred & (ranked.rows < 0) & (ranked.sources != Source.REORDER))
