"""Suggestions for a known customer beside personal recommenders: `python -m benchmarks.personal`.

Ours fits its weights on the older orders alone. Each peer is given the setting that did best on the very
cases that it is judged by.
"""

import argparse
from collections import Counter
from dataclasses import replace
from statistics import geometric_mean

import numpy as np
import pandas as pd

from benchmarks import datasets
from benchmarks.personal_peers import PEERS, Histories, Questions
from benchmarks.quality import AT_A_TIME, PLACES, best_ten, holdout_of, rows_of, table
from benchmarks.quality_peers import Orders, matrix
from mining import Baskets, Recommender
from mining.ranking.cases import LIMIT
from mining.ranking.evaluation import Figures, as_ranker

SHOPS = ("online_retail", "tafeng")


def load(name):
    if name != "online_retail":
        lines = pd.read_csv(datasets.path(name))
        return Baskets.from_lines(lines.order_id, lines.sku, customers=lines.customer_id)
    lines = pd.read_csv(
        datasets.path(name), dtype={"InvoiceNo": str, "StockCode": str}, parse_dates=["InvoiceDate"]
    )
    lines = lines[~lines.InvoiceNo.str.startswith("C") & (lines.Quantity > 0)]
    return Baskets.from_lines(lines.InvoiceNo, lines.StockCode, lines.InvoiceDate, lines.CustomerID)


def histories(everything, groups):
    """`groups` has each customer's order numbers, oldest first."""
    sizes = np.array(list(map(len, groups)))
    owner = np.repeat(np.arange(len(groups)), sizes)
    ago = sizes.cumsum()[owner] - np.arange(len(owner)) - 1
    return Histories(everything[np.concatenate(groups)], owner, ago, len(groups))


def measure(name, inner):
    """Print one data set's table, and return our hit rates over the best peer's."""
    holdout = holdout_of(load(name), inner)
    baskets, orders, sales = holdout.baskets, Orders(holdout.older), holdout.older.item_counts()
    everything = matrix(baskets.starts, baskets.codes, len(sales))[:, : orders.item_count]
    by_customer = pd.Series(baskets.customers).groupby(baskets.customers).indices | {-1: np.empty(0, int)}
    others = histories(everything, [own[~holdout.held_out[own]] for own in by_customer.values()])

    def earlier(case):
        own = by_customer[baskets.customers[case.order]]
        return own[own < case.order]

    def hit_rate(model, cases):
        hits = Counter()
        for first in range(0, len(cases), AT_A_TIME):
            some = cases[first : first + AT_A_TIME]
            carts = rows_of([case.given for case in some], len(sales))[:, : orders.item_count]
            hidden = np.array([[case.hidden] for case in some])
            for setting, scores in model(Questions(carts, histories(everything, list(map(earlier, some))))):
                hits[setting] += int((best_ten(scores, carts) == hidden).sum())
        return max(hits.values()) / len(cases)

    def without_reorders(ranker):
        """Neither ranker may offer what the customer has bought, nor the anonymous one lose a place to it."""

        def ask(case):
            best = ranker(case)
            return best[~np.isin(best, everything[earlier(case)].indices)][:LIMIT]

        return ask

    recommender = Recommender.fit(holdout.older)
    personal, anonymous = (
        as_ranker(recommender, holdout, personal=True),
        as_ranker(recommender, holdout, needed=None),
    )
    ours = {
        "alsobought": personal,
        "alsobought, anonymous": anonymous,
        "alsobought, reorders left out": without_reorders(personal),
        "anonymous, reorders left out": without_reorders(anonymous),
    }
    rates = {
        label: [Figures.of(ranker, holdout.cases[place], sales).hit_rate.value for place in PLACES]
        for label, ranker in ours.items()
    }
    for label, peer in PEERS.items():
        tried = [
            [hit_rate(model, holdout.cases[place]) for place in PLACES] for model in peer(orders, others)
        ]
        rates[label] = np.max(tried, 0)
    ratios = rates["alsobought"] / np.max([rates[label] for label in PEERS], 0)
    rows = [[label, *(f"{rate:.3f}" for rate in row)] for label, row in rates.items()]
    rows.append(["ours over the best peer", *(f"{ratio:.2f}×" for ratio in ratios)])
    table(f"{name}: hit rate at ten, {len(holdout.cases['cart']):,} cases", ["ranker", *PLACES], rows)
    return ratios


def measure_single_product_orders(inner):
    """Every customer's last order is predicted, from the whole catalogue."""
    holdout = replace(holdout_of(load("amazon_beauty"), inner), most_cases=10**6)
    listed = pd.read_csv(datasets.path("amazon_beauty_categories")).groupby("sku").category.agg(list)
    cases, sales, rows = holdout.cases["for you"], holdout.older.item_counts(), []
    for label, categories in (("with categories", listed.to_dict()), ("without", None)):
        ranker = as_ranker(Recommender.fit(holdout.older, categories), holdout, personal=True)
        rows.append([f"alsobought, {label}", f"{Figures.of(ranker, cases, sales).hit_rate.value:.4f}"])
    table(f"amazon_beauty: hit rate at ten, {len(cases):,} cases", ["ranker", "for you"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--inner", action="store_true", help="leave the judged orders unseen, for development"
    )
    inner = parser.parse_args().inner
    ratios = np.concatenate([measure(name, inner) for name in SHOPS])
    print(f"\nOver the best peer: geometric mean {geometric_mean(ratios):.3f}×, lowest {ratios.min():.3f}×.")
    measure_single_product_orders(inner)


if __name__ == "__main__":
    main()
