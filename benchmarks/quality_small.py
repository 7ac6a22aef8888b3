"""Small and young shops, where most products have no rule: `python -m benchmarks.quality_small`.

Ours is fitted with its defaults, and is given the names and categories that the peers may use, but no prices.
The catalogue is every product of the file, whether or not the orders to learn from hold it.
"""

import argparse
from dataclasses import replace
from statistics import geometric_mean

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.quality import PLACES, rows_of, table
from benchmarks.quality_peers import matrix
from benchmarks.quality_shops import eniac, online_small, without_categories
from mining import Baskets, Recommender
from mining.ranking.cases import LIMIT
from mining.ranking.evaluation import Figures, as_ranker

SHOPS = {eniac: (1000, 5000, 14_664), online_small: (300, 1000, 5884)}
DRAWS = 3  # of a hidden item from each judged order
BLENDS = (
    0.1,
    0.3,
    1,
    3,
    10,
)  # the weights of names beside item-kNN; the best on the judged cases is reported
SINGLE_PEERS = ("bestsellers", "item-kNN", "names")


def name_cosines(names):
    """The mean of two TF-IDF cosines: of words and pairs of words, and of letter 3- and 4-grams."""
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", dtype=np.float32).fit_transform(names)
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), dtype=np.float32).fit_transform(names)
    return ((words @ words.T).toarray() + (grams @ grams.T).toarray()) / 2


def item_cosines(baskets):
    """The cosine of all pairs, those seen once included. An order weighs its size to the power of -0.75."""
    orders = matrix(baskets.starts, baskets.codes, len(baskets.items))
    together = (orders.T @ sparse.diags(np.diff(baskets.starts) ** -0.75) @ orders).tocsr()
    scale = sparse.diags(np.maximum(together.diagonal(), 1e-9) ** -0.5)
    return (scale @ together @ scale).astype(np.float32)


def peer_rates(older, cosines, cases):
    sales = older.item_counts()
    carts = rows_of([case.given for case in cases], len(sales))
    hidden = np.array([[case.hidden] for case in cases])
    by_sales = (-sales).argsort(kind="stable").argsort() * -1e-12  # breaks ties

    def rate(scores):
        scores = scores + by_sales
        scores[carts.nonzero()] = -np.inf
        return np.mean((scores > np.take_along_axis(scores, hidden, 1)).sum(axis=1) < LIMIT)

    neighbours = (carts @ item_cosines(older)).toarray()
    names = carts @ cosines**2 * (sales + 1.0) ** 0.4
    scaled_names = names / (sales.max() + 1) ** 0.4
    return {
        "bestsellers": rate(np.zeros(carts.shape)),
        "item-kNN": rate(neighbours),
        "names": rate(names),
        "blend": max(rate(neighbours + weight * scaled_names) for weight in BLENDS),
    }


def our_rates(shop, holdout, cases):
    ranker = as_ranker(Recommender.fit(holdout.older, shop.categories, shop.names), holdout)
    sales = holdout.older.item_counts()
    return [Figures.of(ranker, cases[place], sales).hit_rate.value for place in PLACES]


def measure(shop, cosines, orders, inner):
    """Hit rates by ranker, for page and cart."""
    holdout = shop.holdout(orders, inner)
    draws = [replace(holdout, seed=seed).cases for seed in range(DRAWS)]
    cases = {place: [case for draw in draws for case in draw[place]] for place in PLACES}
    peers = [peer_rates(holdout.older, cosines, cases[place]) for place in PLACES]
    rates = {peer: [by_peer[peer] for by_peer in peers] for peer in peers[0]}
    rates["alsobought"] = our_rates(shop, holdout, cases)
    if shop.categories:
        rates["without categories"] = our_rates(without_categories(shop), holdout, cases)
    return rates


def word_rule_counts(shop):
    """How many word rules a merchant is shown: as the orders are, and with their products shuffled."""
    baskets = shop.baskets
    orders = np.arange(len(baskets)).repeat(np.diff(baskets.starts))
    shuffled = Baskets.from_codes(orders, np.random.default_rng(0).permutation(baskets.codes), baskets.items)
    fits = (Recommender.fit(each, shop.categories, shop.names, tune=False) for each in (baskets, shuffled))
    return [f"{len(fit.book.summary.word_rules.listed()):,}" for fit in fits]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inner", action="store_true", help="leave the newest 20%% unseen, for development")
    inner = parser.parse_args().inner
    columns = [*SINGLE_PEERS, "blend", "alsobought", "without categories"]
    rows, over_best, over_blend, word_rules = [], [], [], []
    for load, sizes in SHOPS.items():
        shop = load()
        cosines = name_cosines([shop.names[item] for item in shop.baskets.items])
        word_rules.append([load.__name__, *word_rule_counts(shop)])
        for orders in sizes:
            rates = measure(shop, cosines, orders, inner)
            ratios = rates["alsobought"] / np.max([rates[peer] for peer in SINGLE_PEERS], axis=0)
            over_best += ratios.tolist()
            over_blend += np.divide(rates["alsobought"], rates["blend"]).tolist()
            cells = ["{:.3f} / {:.3f}".format(*rates[name]) if name in rates else "" for name in columns]
            rows.append([f"{load.__name__}, {orders:,}", *cells, "{:.2f}× / {:.2f}×".format(*ratios)])
    table(
        "Hit rate at ten: page / cart", ["shop, orders", *columns, "over the best of the first three"], rows
    )
    for label, ratios in ("the best of the first three", over_best), ("the blend", over_blend):
        print(f"\nOver {label}: geometric mean {geometric_mean(ratios):.3f}×, lowest {min(ratios):.3f}×.")
    table("Word rules", ["shop", "real orders", "shuffled"], word_rules)


if __name__ == "__main__":
    main()
