"""Fill the demo's PostgreSQL database for the serving benchmark."""

import csv
import gzip
import random
import string
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, models
from django.db.models import F, Max
from django.db.models.functions import Cast
from django.utils import timezone
from scipy.sparse import csr_matrix

from benchmarks import datasets
from recommendations import decisions, store
from recommendations.models import Decision
from recommendations.models.decision_kinds import Kind
from shop.models import Order, Product


class PairRule(models.Model):
    """The table that a developer would make for the obvious view."""

    antecedent = models.IntegerField(db_index=True)
    consequent = models.IntegerField()
    confidence = models.FloatField()
    lift = models.FloatField()

    class Meta:
        app_label = "benchmarks"

    def __str__(self) -> str:
        return f"{self.antecedent} → {self.consequent}"


class Sales(models.Model):
    """Each product's number of orders, which a careful developer would store and not count for each page."""

    product_id = models.IntegerField()
    orders = models.IntegerField(db_index=True)

    class Meta:
        app_label = "benchmarks"

    def __str__(self) -> str:
        return str(self.orders)


class Shop(NamedTuple):
    orders: list[list[int]]  # of products' primary keys
    customers: list[int]
    rule_count: int


def load(name: str, most: int | None) -> Shop:
    """Replace the shop with a file's orders, and mine them."""
    baskets, owners = _tafeng() if name == "tafeng" else (datasets.load(name), [])
    baskets, owners = baskets[:most], owners[:most]
    skus = dict.fromkeys(sku for basket in baskets for sku in basket)
    return _replace({sku: (f"Product {sku}", "") for sku in skus}, baskets, owners)


def load_synthetic(size: int, most: int | None) -> Shop:
    """A catalogue in which each kind of product has its own words, and an order for each product."""
    draw = np.random.default_rng(0)
    words = ["".join(letters) for letters in draw.choice(list(string.ascii_lowercase), (size // 5, 7))]
    kinds = np.arange(size) // 20
    picks = np.column_stack([kinds, kinds // 10, draw.zipf(1.2, (size, 3)) % len(words)]).tolist()
    products = {
        sku: (" ".join(words[pick] for pick in own), f"Aisle {sku // 200}") for sku, own in enumerate(picks)
    }
    themes = draw.zipf(1.1, most or size) * 7
    baskets = [set(((theme + draw.geometric(0.2, 4)) % size).tolist()) for theme in themes % size]
    return _replace(products, baskets, [])


def _replace(products: dict[Any, tuple[str, str]], baskets: list[Any], owners: list[str]) -> Shop:
    """`products` has a name and a category for each SKU. Without `owners`, all orders are guests'."""
    call_command("migrate", verbosity=0)
    call_command("flush", interactive=False, verbosity=0)
    keys = {sku: key for key, sku in enumerate(products, 1)}
    rows = ((keys[sku], sku, *texts, 1, 1000, "", True) for sku, texts in products.items())
    _copy("shop_product (id, sku, name, category, price, stock, emoji, active)", rows)
    users = User.objects.bulk_create(User(username=owner) for owner in dict.fromkeys(owners))
    customers = {each.username: each.pk for each in users}
    orders = [[keys[sku] for sku in basket] for basket in baskets]
    _place(orders, [customers[owner] for owner in owners] or [None] * len(orders))
    call_command("mine_rules", verbosity=0)
    _settle()
    return Shop(orders, list(customers.values()), store.live().rule_count)


def add_customer(orders: list[list[int]]) -> int:
    customer = User.objects.create(username="trade").pk
    _place(orders, [customer] * len(orders))
    return customer


def add_boosts(most: int) -> dict[str, str]:
    """Give the products categories and margins, and boost them in three ways. Says what each channel has."""
    Product.objects.update(category=Cast(F("pk") % 40, models.TextField()), price=2 + F("pk") % 9, cost=1)
    draw = random.Random(0)
    keys = Product.objects.order_by("pk").values_list("pk", flat=True)[:most]
    boosts = [
        Decision(kind=Kind.BOOST, consequent=str(key), factor=draw.choice([0.5, 2.0]), channel="products")
        for key in keys
    ]
    decisions.record([*boosts, Decision(kind=Kind.MARGIN, factor=0.5, channel="margin")])
    decisions.boost_category("7", 2, channel="category")
    _settle()
    return {
        "products": f"{len(boosts):,} boosts",
        "category": "a category boosted",
        "margin": "the margin control on",
    }


def fill_pair_rules(orders: list[list[int]]) -> None:
    """Up to 50 partners for each product, real or not, so that the obvious view also gives full lists."""
    with connection.schema_editor() as editor:
        for model in (PairRule, Sales):
            editor.execute(f"DROP TABLE IF EXISTS {model._meta.db_table}")
            editor.create_model(model)
    numbers = [number for number, order in enumerate(orders) for _ in order]
    lines = csr_matrix((np.ones(len(numbers), int), (numbers, np.concatenate(orders))))
    together = (lines.T @ lines).tocsr()
    sold = together.diagonal()

    def rules() -> Iterator[tuple[int, int, float, float]]:
        for product, (start, end) in enumerate(pairwise(together.indptr)):
            partners, counts = together.indices[start:end], together.data[start:end]
            best = np.argsort(-counts, kind="stable")
            best = best[partners[best] != product][:50]
            confidence = counts[best] / sold[product]
            lift = confidence / sold[partners[best]] * len(orders)
            yield from zip(repeat(product), partners[best].tolist(), confidence.tolist(), lift.tolist())

    _copy(f"{Sales._meta.db_table} (product_id, orders)", enumerate(sold.tolist()))
    _copy(f"{PairRule._meta.db_table} (antecedent, consequent, confidence, lift)", rules())
    _settle()


def _place(baskets: list[list[int]], customers: list[int | None]) -> None:
    now = timezone.now()
    first = (Order.objects.aggregate(last=Max("pk"))["last"] or 0) + 1
    times = (now - timedelta(minutes=2 * ago) for ago in range(len(baskets), 0, -1))
    orders = ((key, key, "placed", *own) for key, own in enumerate(zip(times, customers, strict=True), first))
    _copy("shop_order (id, reference, status, placed_at, customer_id)", orders)
    lines = ((order, key, 1, 1) for order, keys in enumerate(baskets, first) for key in keys)
    _copy("shop_orderline (order_id, product_id, quantity, unit_price)", lines)
    _settle()


def _copy(columns: str, rows: Any) -> None:
    with connection.cursor() as cursor, cursor.copy(f"COPY {columns} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _settle() -> None:
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


def _tafeng() -> tuple[list[list[str]], list[str]]:
    baskets, owners = defaultdict(list), {}
    with gzip.open(datasets.path("tafeng"), "rt", newline="") as file:
        for line in csv.DictReader(file):
            baskets[line["order_id"]].append(line["sku"])
            owners[line["order_id"]] = line["customer_id"]
    return list(baskets.values()), list(owners.values())
