"""Small and young shops, made from the public files, each with its catalogue."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks import datasets
from mining import Baskets
from mining.ranking.cases import Holdout

# Codes of Online Retail that are charges, not goods.
CHARGES = ("POST", "DOT", "M", "C2", "D", "S", "B", "BANK CHARGES", "AMAZONFEE", "CRUK")
SMALL_ORDER = 10  # goods


@dataclass(frozen=True)
class Shop:
    """`baskets.items` is every product of the file, whether or not the orders to learn from hold it."""

    baskets: Baskets
    names: dict
    categories: dict | None = None

    def holdout(self, orders, inner):
        """Learn from the newest `orders` of the older four fifths, and judge on the newest fifth.

        With `inner`, the same split is made inside the older part, so that the judged orders stay unseen.
        """
        baskets = Holdout.of(self.baskets, 0).older if inner else self.baskets
        held_out = Holdout.of(baskets, 0).held_out
        first = max(np.count_nonzero(~held_out) - orders, 0)
        return Holdout(baskets.select(slice(first, None)), held_out[first:], len(baskets))


def eniac():
    lines = pd.read_csv(datasets.path("eniac"), dtype={"category": str}, parse_dates=["order_date"])
    products = lines.drop_duplicates("sku").set_index("sku")
    categories = {sku: [category] for sku, category in products.category.dropna().items()}
    baskets = Baskets.from_lines(lines.order_id, lines.sku, lines.order_date)
    return Shop(baskets, products.product_name.to_dict(), categories)


def online_small():
    """Online Retail's orders of at most ten goods."""
    lines = pd.read_csv(
        datasets.path("online_retail"),
        dtype={"InvoiceNo": str, "StockCode": str},
        parse_dates=["InvoiceDate"],
    )
    lines = lines.assign(StockCode=lines.StockCode.str.upper())
    lines = lines[
        ~lines.InvoiceNo.str.startswith("C") & (lines.Quantity > 0) & ~lines.StockCode.isin(CHARGES)
    ]
    commonest = lines.value_counts(["StockCode", "Description"]).reset_index().drop_duplicates("StockCode")
    lines = lines[lines.groupby("InvoiceNo").StockCode.transform("nunique") <= SMALL_ORDER]
    baskets = Baskets.from_lines(lines.InvoiceNo, lines.StockCode, lines.InvoiceDate, lines.CustomerID)
    names = dict(zip(commonest.StockCode, commonest.Description.str.strip(), strict=True))
    return Shop(baskets, {item: names.get(item, "") for item in baskets.items})


def without_categories(shop):
    return replace(shop, categories=None)
