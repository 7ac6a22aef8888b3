"""Anonymous suggestions beside the usual recommenders: `python -m benchmarks.quality`.

Ours is fitted with its defaults. Each peer is given the setting that did best on the very cases that it is
judged by, for each figure and for page and cart apart.
"""

import argparse
from dataclasses import replace
from statistics import geometric_mean

import numpy as np

from benchmarks import datasets
from benchmarks.quality_peers import PEERS, Orders, matrix
from mining import Baskets, Recommender
from mining.ranking.cases import LIMIT, Holdout
from mining.ranking.evaluation import Figures, as_ranker

SHOPS = ("groceries", "retail", "online_retail", "BMS-WebView-1")
PLACES = ("page", "cart")
MEASURES = {"hit_rate": "hit rate", "tail_hit_rate": "outside the top 20", "weighted_hit_rate": "weighted"}
CASES = 5000
AT_A_TIME = 500


def load(name):
    rows, times = datasets.load_with_times(name)
    return replace(Baskets.from_lists(rows), times=None if times is None else np.array(times))


def holdout_of(baskets, inner):
    """With item codes that are ranks by the older orders' sales, as the peers want them."""
    baskets = Holdout.of(baskets, CASES).older if inner else baskets
    order = (-Holdout.of(baskets, CASES).older.item_counts()).argsort(kind="stable")
    codes = order.argsort().astype(np.int32)[baskets.codes]
    return Holdout.of(replace(baskets, codes=codes, items=[baskets.items[code] for code in order]), CASES)


def steady_cases(holdout, place):
    """Where there are few orders, each is asked several times, so that the luck of the draw decides less."""
    draws = range(CASES // len(holdout.cases[place]))
    return [case for seed in draws for case in replace(holdout, seed=seed).cases[place]]


def rows_of(lists, item_count):
    starts, codes = np.cumsum([0, *map(len, lists)]), np.concatenate([[], *lists]).astype(np.int32)
    return matrix(starts, codes, item_count)


def best_ten(scores, carts):
    """Ties, such as those among items that a peer has no score for, go by sales."""
    loss = np.arange(scores.shape[1], dtype=np.float32) * np.float32(1e-15) - scores
    loss[carts.nonzero()] = np.inf
    top = np.argpartition(loss, LIMIT)[:, :LIMIT]
    return np.take_along_axis(top, np.take_along_axis(loss, top, 1).argsort(), 1)


def figures_of(lists, cases, sales):
    answers = iter(lists)
    return Figures.of(lambda case: next(answers), cases, sales)


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |", flush=True)


def measure(name, inner):
    """Print one data set's table, and return our figures over the best peer's, by measure and place."""
    holdout = holdout_of(load(name), inner)
    orders, sales = Orders(holdout.older), holdout.older.item_counts()
    cases = {place: steady_cases(holdout, place) for place in PLACES}
    ours = as_ranker(Recommender.fit(holdout.older), holdout)
    tried = {"alsobought": [{place: Figures.of(ours, cases[place], sales) for place in PLACES}]}

    def ask(score, cases):
        carts = rows_of([case.given for case in cases], len(sales))[:, : orders.item_count]
        parts = (carts[first : first + AT_A_TIME] for first in range(0, len(cases), AT_A_TIME))
        return figures_of(np.concatenate([best_ten(score(part), part) for part in parts]), cases, sales)

    for label, peer in PEERS.items():
        tried[label] = [{place: ask(score, cases[place]) for place in PLACES} for _, score in peer(orders)]
    best = {
        label: np.max(
            [[[getattr(each[p], m).value for p in PLACES] for m in MEASURES] for each in results], 0
        )
        for label, results in tried.items()
    }
    table(
        f"{name}: page / cart, {len(cases['cart']):,} cases",
        ["ranker", *MEASURES.values()],
        [[label, *(f"{page:.3f} / {cart:.3f}" for page, cart in values)] for label, values in best.items()],
    )
    return best.pop("alsobought") / np.max(list(best.values()), 0)


def share_of_pages_with_a_rule_when_shuffled(baskets, size):
    some = baskets.select(slice(size))
    orders = np.repeat(np.arange(len(some)), np.diff(some.starts))
    shuffled = Baskets.from_codes(orders, np.random.default_rng(0).permutation(some.codes), some.items)
    book = Recommender.fit(shuffled, tune=False).book
    return f"{len(np.unique(book.rules.leads)) / len(book.summary.bestsellers):.2%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="DATASET", help=f"default: {', '.join(SHOPS)}")
    parser.add_argument("--inner", action="store_true", help="leave the newest 20%% unseen, for development")
    arguments = parser.parse_args()
    names = arguments.names or SHOPS
    ratios = np.array([measure(name, arguments.inner) for name in names])
    rows = [
        [name, *(f"{page:.2f}× / {cart:.2f}×" for page, cart in row)]
        for name, row in zip(names, ratios, strict=True)
    ]
    means = [f"{geometric_mean(column.ravel()):.2f}×" for column in ratios.swapaxes(0, 1)]
    table("Ours over the best peer", ["data", *MEASURES.values()], [*rows, ["geometric mean", *means]])
    table(
        "Pages with a rule, once products are shuffled among orders",
        ["data", "300 orders", "3,000", "all"],
        [
            [name, *(share_of_pages_with_a_rule_when_shuffled(load(name), n) for n in (300, 3000, None))]
            for name in names
        ],
    )


if __name__ == "__main__":
    main()
