"""The public basket files, read without the project's own reader.

They are not part of the repository: ALSOBOUGHT_DATA names the folder that holds them.
"""

import csv
import gzip
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

FILES = {
    "groceries": "groceries.csv",
    "retail": "retail.dat.gz",
    "online_retail": "online_retail.csv.gz",
    "BMS-WebView-1": "BMS-WebView-1.dat.gz",
    "T10I4D100K": "T10I4D100K.dat.gz",
    "mushroom": "mushroom.dat.gz",
    "chess": "chess.dat.gz",
    "tafeng": "tafeng.csv.gz",
    "eniac": "eniac.csv.gz",
    "eniac_products": "eniac_products.csv.gz",
    "amazon_beauty": "amazon_beauty.csv.gz",
    "amazon_beauty_categories": "amazon_beauty_categories.csv.gz",
}


def path(name: str) -> Path:
    folder = os.environ.get("ALSOBOUGHT_DATA")
    if not folder:
        raise SystemExit(f"Set ALSOBOUGHT_DATA to the folder that holds {FILES[name]}.")
    return Path(folder, FILES[name])


def load(name: str) -> list[list[Any]]:
    """A list of distinct items for each basket, oldest first: ints from a .dat file, else strings."""
    return load_with_times(name)[0]


def load_with_times(name: str) -> tuple[list[list[Any]], list[float] | None]:
    """The baskets and, where the file has them, their times in seconds since 1970."""
    if name == "online_retail":
        return _invoices(path(name))
    if name == "groceries":
        with path(name).open(newline="", encoding="utf-8") as file:
            return [_distinct([cell.strip() for cell in row if cell]) for row in csv.reader(file)], None
    with gzip.open(path(name), "rt") as lines:
        return [_distinct([int(word) for word in line.split()]) for line in lines], None


def _invoices(source: Path) -> tuple[list[list[Any]], list[float]]:
    """Online Retail without its cancellations and its lines of no positive quantity."""
    goods: dict[str, list[str]] = {}
    placed: dict[str, float] = {}
    with gzip.open(source, "rt", newline="", encoding="utf-8") as file:
        for line in csv.DictReader(file):
            invoice = line["InvoiceNo"]
            if invoice.startswith("C") or int(line["Quantity"]) <= 0:
                continue
            if invoice not in goods:
                placed[invoice] = datetime.fromisoformat(line["InvoiceDate"]).replace(tzinfo=UTC).timestamp()
            goods.setdefault(invoice, []).append(line["StockCode"])
    oldest_first = sorted(goods, key=placed.__getitem__)
    return [_distinct(goods[invoice]) for invoice in oldest_first], [
        placed[invoice] for invoice in oldest_first
    ]


def _distinct(items: list[Any]) -> list[Any]:
    return list(dict.fromkeys(items))
