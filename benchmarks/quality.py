"""Hit rate at ten beside the usual recommenders: `python -m benchmarks.quality`.

Ours is fitted with its defaults, and tunes itself on the older orders alone. Each peer is given the
setting that did best on the very cases that it is judged by, for page and cart apart.
"""

import argparse
import time
from statistics import geometric_mean

import numpy as np

from benchmarks import datasets
from benchmarks.quality_peers import PEERS, Orders, matrix, simple_blend
from mining.baskets import Baskets
from mining.ranking.cases import LIMIT, Cases, split
from mining.ranking.evaluation import Holdout
from mining.ranking.options import Options

SHOPS = ("groceries", "retail", "online_retail", "BMS-WebView-1")
PLACES = ("page", "cart")
CASES = 10_000
CARTS_AT_A_TIME = 500


def load(name):
    rows, times = datasets.load_with_times(name)
    baskets = Baskets.from_lists(rows)
    return Baskets(baskets.starts, baskets.codes, baskets.items, None if times is None else np.array(times))


def steady_holdout(baskets):
    """Where there are few baskets, each is asked several times, so that the luck of the draw decides less."""
    first = Holdout.of(baskets, CASES)
    seeds = range(CASES // len(first.cases["cart"]))
    draws = [Holdout.of(baskets, CASES, seed).cases["cart"] for seed in seeds]
    sizes, given, hidden = (
        np.concatenate(column)
        for column in zip(*((np.diff(d.starts), d.given, d.hidden) for d in draws), strict=True)
    )
    carts = Cases(np.append(0, np.cumsum(sizes)), given, hidden)
    return Holdout(first.older, {"page": carts.pages(), "cart": carts})


def suggestions(score, cases, holdout, item_count):
    """A peer's best ten. Ties, such as those among items that it has no score for, go by sales."""
    carts = matrix(cases.starts, cases.given, len(holdout.older.items))[:, :item_count]
    tie_break = np.arange(item_count, dtype=np.float32) * np.float32(1e-15)
    best = []
    for first in range(0, len(cases), CARTS_AT_A_TIME):
        some = carts[first : first + CARTS_AT_A_TIME]
        loss = tie_break - score(some)
        loss[some.nonzero()] = np.inf
        top = np.argpartition(loss, LIMIT)[:, :LIMIT]
        best.append(np.take_along_axis(top, np.take_along_axis(loss, top, 1).argsort(), 1))
    return np.concatenate(best)


def at_its_best(peer, holdout, orders):
    """{place: (figures, setting)}"""
    tried = [
        (holdout.figures(lambda cases, s=score: suggestions(s, cases, holdout, orders.item_count)), setting)
        for setting, score in peer(orders)
    ]
    return {
        place: max(((figures[place], setting) for figures, setting in tried), key=lambda t: t[0].hit_rate)
        for place in PLACES
    }


def timed_fit(holdout, **options):
    seconds = []
    for _ in range(3):  # the first may load or compile kernels
        start = time.perf_counter()
        recommender = holdout.fit(Options(**options))
        seconds.append(time.perf_counter() - start)
    return recommender, min(seconds)


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |", flush=True)


def measure(name, inner):
    """Print one data set's table. Return the ratios to the best peer, and its row of the cost table."""
    baskets = load(name)
    holdout = steady_holdout(split(baskets)[0] if inner else baskets)
    orders = Orders(holdout.older)
    (tuned, tuned_seconds), (untuned, untuned_seconds) = timed_fit(holdout), timed_fit(holdout, tune=False)
    results = {
        label: {place: (figures, "") for place, figures in holdout.ask(recommender).items()}
        for label, recommender in (("alsobought", tuned), ("alsobought, untuned", untuned))
    }
    results["simple blend"] = at_its_best(simple_blend, holdout, orders)
    results |= {label: at_its_best(peer, holdout, orders) for label, peer in PEERS.items()}

    def cells(places):
        for show in (
            "{0.hit_rate.value:.3f}",
            "{0.tail_hit_rate.value:.3f}",
            "{0.mrr.value:.3f}",
            "{0.coverage:.0%}",
            "{1}",
        ):
            yield " / ".join(filter(None, (show.format(*places[place]) for place in PLACES)))

    table(
        f"{name}: page / cart, {len(holdout.cases['cart']):,} cases",
        ["ranker", "hit rate", "outside the top 20", "MRR", "coverage", "best setting"],
        [[label, *cells(places)] for label, places in results.items()],
    )
    ratios = []
    for place in PLACES:
        figures = {label: places[place][0] for label, places in results.items()}
        ours, best = figures["alsobought"], max(PEERS, key=lambda label: figures[label].hit_rate)
        tail = ours.tail_hit_rate.value / figures["simple blend"].tail_hit_rate.value
        ratios.append((name, place, best, ours.hit_rate.value / figures[best].hit_rate.value, tail))
    seconds = f"{untuned_seconds:.3f} s", f"{tuned_seconds:.3f} s", f"{tuned_seconds / untuned_seconds:.1f}×"
    return ratios, [name, f"{len(tuned.book):,}", *seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="DATASET", help=f"default: {', '.join(SHOPS)}")
    parser.add_argument("--inner", action="store_true", help="leave the newest 20%% unseen, for development")
    arguments = parser.parse_args()
    ratios, costs = zip(*(measure(name, arguments.inner) for name in arguments.names or SHOPS), strict=True)
    ratios = [row for rows in ratios for row in rows]
    table(
        "Against the best peer",
        ["data", "place", "best peer", "our hit rate over its", "our tail over the simple blend's"],
        [[*labels, f"{hits:.3f}×", f"{tail:.2f}×"] for *labels, hits, tail in ratios],
    )
    hits = [row[3] for row in ratios]
    print(f"\nGeometric mean {geometric_mean(hits):.3f}×, lowest {min(hits):.3f}×.")
    table("Cost of a fit", ["data", "rules", "untuned", "tuned", "ratio"], costs)


if __name__ == "__main__":
    main()
