"""Fill the demo's PostgreSQL database for the serving benchmark."""

import csv
import gzip
import random
from collections import defaultdict
from datetime import timedelta
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, models
from django.utils import timezone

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
    call_command("migrate", verbosity=0)
    call_command("flush", interactive=False, verbosity=0)
    baskets, owners = _tafeng() if name == "tafeng" else (datasets.load(name), [])
    baskets, owners = baskets[:most], owners[:most]
    skus = list(dict.fromkeys(sku for basket in baskets for sku in basket))
    products = Product.objects.bulk_create(Product(sku=sku, name=f"Product {sku}") for sku in skus)
    users = User.objects.bulk_create(User(username=owner) for owner in dict.fromkeys(owners))
    keys, customers = {each.sku: each.pk for each in products}, {each.username: each.pk for each in users}
    orders = [[keys[sku] for sku in basket] for basket in baskets]
    _place(orders, [customers[owner] for owner in owners] or [None] * len(orders))
    call_command("mine_rules", verbosity=0)
    _settle()
    return Shop(orders, list(customers.values()), store.live().rule_count)


def add_customer(orders: list[list[int]]) -> int:
    customer = User.objects.create(username="trade").pk
    _place(orders, [customer] * len(orders))
    return customer


def add_boosts(most: int, channel: str) -> int:
    draw = random.Random(0)
    keys = Product.objects.order_by("pk").values_list("pk", flat=True)[:most]
    boosts = [
        Decision(kind=Kind.BOOST, consequent=str(key), factor=draw.choice([0.5, 2.0]), channel=channel)
        for key in keys
    ]
    return len(decisions.record(boosts))


def fill_pair_rules() -> None:
    """Up to 50 partners for each product, real or not, so that the obvious view also gives full lists."""
    with connection.schema_editor() as editor:
        editor.create_model(PairRule)
        editor.create_model(Sales)
    with connection.cursor() as cursor:
        cursor.execute(f"""
            INSERT INTO {Sales._meta.db_table} (product_id, orders)
            SELECT product_id, count(*) FROM shop_orderline GROUP BY 1
        """)
        cursor.execute(f"""
            WITH sold AS (SELECT product_id AS id, count(*) AS orders FROM shop_orderline GROUP BY 1),
            pairs AS (
                SELECT a.product_id AS a, b.product_id AS b, count(*)::float AS orders,
                    row_number() OVER (PARTITION BY a.product_id ORDER BY count(*) DESC) AS place
                FROM shop_orderline a JOIN shop_orderline b USING (order_id)
                WHERE a.product_id <> b.product_id GROUP BY 1, 2
            )
            INSERT INTO {PairRule._meta.db_table} (antecedent, consequent, confidence, lift)
            SELECT a, b, pairs.orders / x.orders,
                pairs.orders / x.orders / y.orders * (SELECT count(*) FROM shop_order)
            FROM pairs JOIN sold x ON x.id = a JOIN sold y ON y.id = b WHERE place <= 50 ORDER BY a
        """)
    _settle()


def _place(baskets: list[list[int]], customers: list[int | None]) -> None:
    now = timezone.now()
    orders = Order.objects.bulk_create(
        Order(customer_id=customer, placed_at=now - timedelta(minutes=2 * (len(baskets) - number)))
        for number, customer in enumerate(customers)
    )
    lines = ((order.pk, key, 1, 1) for order, keys in zip(orders, baskets, strict=True) for key in keys)
    _copy("shop_orderline (order_id, product_id, quantity, unit_price)", lines)


def _copy(columns: str, rows: Any) -> None:
    with connection.cursor() as cursor, cursor.copy(f"COPY {columns} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    _settle()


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
