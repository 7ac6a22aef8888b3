"""Find the rules between words, with the Apriori search that finds those between products.

Each buyer of a term gives one basket, which holds the *other* products of their orders with that term, and
the terms of those products. So two words of one name make no rule, and a count is a number of buyers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets
from mining.budget import Budget
from mining.encoding.codes import without_repeats
from mining.gather import gather
from mining.metrics import Metrics
from mining.ranking.buyers import Buyers
from mining.ranking.chance import places_among
from mining.ranking.criteria import MAX_FDR
from mining.ranking.demand import LEAST_BUYERS
from mining.ranking.terms import Terms
from mining.ranking.word_rules import WordRuleTable, strength
from mining.search.conditional import frequent_items
from mining.significance import discovery_cutoff, p_values
from mining.spans import spans
from mining.text.sparse import SparseRows

LARGEST_ORDER = 10  # products; in a larger one, nearly every word meets every other
MOST_ORDERS = 100_000  # the newest
MOST_WORK = 10_000_000  # pairs of terms in those orders; older orders than fit are left out
HINT_P_VALUE = 0.05  # a rule that chance explains more easily than this is not kept
MOST_RULES = 150  # of one antecedent


class Companions(NamedTuple):
    """A basket for each term and buyer. Term `n` has the baskets `firsts[n]:firsts[n + 1]`."""

    firsts: NDArray[np.int64]
    baskets: Baskets
    product_counts: NDArray[np.intp]  # by basket: how many other products it stands for


def find_word_rules(baskets: Baskets, all_buyers: Buyers, terms: Terms) -> WordRuleTable:
    antecedents, consequents = terms.all_by_item(), _terms_and_self(terms)
    chosen = _newest_small_orders(baskets, antecedents) & all_buyers.counted
    orders, buyers = baskets.select(chosen), all_buyers.numbers[chosen]
    companions = _companions(orders, buyers, terms, antecedents, consequents)
    if not len(companions.baskets):
        return WordRuleTable()
    antecedent, consequent, count = frequent_items(
        companions.baskets, companions.firsts, LEAST_BUYERS, Budget.unlimited(threads=1)
    )

    # By chance alone, each other product of an order would be drawn from all that sell with something else.
    shares = _shares_of_lines(orders, consequents, len(companions.baskets.items))
    expected, tried = _expected_counts(companions, antecedent, shares[consequent])
    p_value = p_values(Metrics(count, tried, *_in_a_large_shop(expected / tried)))
    score = strength(count, expected, tried, shares[consequent])

    antecedent_counts = _buyer_counts(orders, buyers, antecedents, terms.first_item)
    consequent_counts = _buyer_counts(orders, buyers, consequents, len(shares))
    counts = count, antecedent_counts[antecedent], consequent_counts[consequent]
    buyer_count = len(np.unique(buyers))

    # Every pair that could have had enough buyers counts as tested.
    tested = np.count_nonzero(np.diff(companions.firsts) >= LEAST_BUYERS)
    tested *= np.count_nonzero(shares * (consequent_counts >= LEAST_BUYERS))
    is_real = p_value * tested <= discovery_cutoff(p_value * tested, MAX_FDR)
    if not is_real.any():  # nothing in this shop goes with anything, so its hints would be noise
        return WordRuleTable()
    is_real &= Metrics(*counts, buyer_count).lift > 1

    # The rules of a word that only one product has are that product's own. They are kept only to hand its
    # real partners on to a new product with the same word.
    is_shared = np.bincount(terms.by_item.columns, minlength=terms.first_item)[antecedent] > 0
    keep = np.where(is_shared, p_value <= HINT_P_VALUE, is_real & (consequent >= terms.first_item))
    return _strongest(WordRuleTable(antecedent, consequent, *counts, score, is_real, buyer_count).take(keep))


def _newest_small_orders(baskets: Baskets, terms_by_item: SparseRows) -> NDArray[np.bool_]:
    """Which orders are searched. Their number is bounded, so that a large shop takes no longer."""
    sizes = np.diff(baskets.starts)
    orders = np.flatnonzero(sizes <= LARGEST_ORDER)[::-1][:MOST_ORDERS]
    lines, owners = spans(baskets.starts, orders)
    term_counts = np.bincount(owners, np.diff(terms_by_item.starts)[baskets.codes[lines]] + 1, len(orders))
    pairs_of_terms = term_counts**2 * (1 - 1 / np.maximum(sizes[orders], 1))
    chosen = np.zeros(len(baskets), bool)
    chosen[orders[pairs_of_terms.cumsum() <= MOST_WORK]] = True
    return chosen


def _terms_and_self(terms: Terms) -> SparseRows:
    """Items x all that may be a consequent: an item's terms, and the item itself."""
    by_item, items = terms.by_item, np.arange(terms.item_count)
    columns = np.insert(by_item.columns, by_item.starts[1:], terms.first_item + items)
    return SparseRows(by_item.starts + np.arange(len(items) + 1), columns, np.ones(len(columns), np.float32))


def _companions(
    orders: Baskets, buyers: NDArray[np.int32], terms: Terms, antecedents: SparseRows, consequents: SparseRows
) -> Companions:
    # Each line of an order with several, once for every term of its product, sorted by term and by buyer.
    sizes = np.diff(orders.starts)
    order_of_line = np.arange(len(orders)).repeat(sizes)
    lines = np.flatnonzero(sizes[order_of_line] > 1)
    cells, places = spans(antecedents.starts, orders.codes[lines])
    keys = antecedents.columns[cells].astype(np.int64) << 32 | buyers[order_of_line[lines[places]]]
    by_key = keys.argsort()
    keys, lines = keys[by_key], lines[places[by_key]]

    # For each of those, the other products of its order.
    order_starts, ordered = gather(orders.starts, orders.codes, order_of_line[lines])
    own_places = order_starts[:-1] + lines - orders.starts[order_of_line[lines]]
    other_starts, others = order_starts - np.arange(len(lines) + 1), np.delete(ordered, own_places)

    # Those of one term and one buyer make one basket.
    bounds = np.append(np.flatnonzero(np.diff(keys, prepend=-1)), len(keys))
    firsts = (keys[bounds[:-1]] >> 32).searchsorted(np.arange(terms.first_item + 1))
    product_bounds, products = without_repeats(other_starts[bounds], others, terms.item_count)
    starts, codes = gather(consequents.starts, consequents.columns, products)
    size = terms.first_item + terms.item_count
    baskets = Baskets(*without_repeats(starts[product_bounds], codes, size), range(size))
    return Companions(firsts, baskets, np.diff(product_bounds))


def _shares_of_lines(orders: Baskets, consequents: SparseRows, size: int) -> NDArray[np.float64]:
    """By consequent: the share of the lines that have it, in orders of several products."""
    sizes = np.diff(orders.starts)
    items = orders.codes[(sizes > 1).repeat(sizes)]
    return np.bincount(consequents.take(items).columns, minlength=size) / len(items)


def _expected_counts(
    companions: Companions, antecedent: NDArray[np.int32], share: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """By rule: the buyers that chance would give it, and all who bought its antecedent with something."""
    buyers = np.diff(companions.firsts)[antecedent]
    products = np.diff(np.append(0, companions.product_counts.cumsum())[companions.firsts])[antecedent]
    return buyers * (1 - (1 - share) ** (products / buyers)), buyers


def _in_a_large_shop(chance: NDArray[np.float64]) -> tuple[NDArray[np.int64], int]:
    """A consequent's count and a total, with which Fisher's test is the binomial test of this chance."""
    total = 100 * MOST_ORDERS
    return np.ceil(chance * total).astype(np.int64), total


def _buyer_counts(
    orders: Baskets, buyers: NDArray[np.int32], by_item: SparseRows, size: int
) -> NDArray[np.int32]:
    """For each column of `by_item`: how many buyers bought an item that has it."""
    by_buyer = buyers.argsort(kind="stable")
    order_starts, items = gather(orders.starts, orders.codes, by_buyer)
    line_starts, codes = gather(by_item.starts, by_item.columns, items)
    bounds = np.append(np.flatnonzero(np.diff(buyers[by_buyer], prepend=-1)), len(orders))
    _, codes = without_repeats(line_starts[order_starts[bounds]], codes, size)
    return np.bincount(codes, minlength=size).astype(np.int32)


def _strongest(table: WordRuleTable) -> WordRuleTable:
    table = table.take(np.lexsort((table.consequent, -table.score * table.count, table.antecedent)))
    return table.take(places_among(table.antecedent) < MOST_RULES)
