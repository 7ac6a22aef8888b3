"""Fill the demo shop's tables with orders for `benchmarks.runs`. Needs Django to be set up."""

from datetime import timedelta
from io import StringIO
from typing import Any

import numpy as np
import pyarrow as pa
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import F

from benchmarks import datasets
from shop.importing.bulk import insert_table
from shop.models import Order, OrderLine, Product

PRODUCTS = 100_000
FAMILY = 50
MEAN_BASKET = 6
ORDERS_A_CUSTOMER = 5
GUESTS = 0.2


def load_retail() -> None:
    baskets = datasets.load("retail")
    order = np.repeat(np.arange(len(baskets)), [len(basket) for basket in baskets])
    items, product = np.unique(np.concatenate(baskets), return_inverse=True)
    _load(order, product, len(items), cancelled=0)


def import_file(name: str) -> None:
    call_command("migrate", verbosity=0)
    call_command("import_orders", datasets.path(name), stdout=StringIO(), stderr=StringIO())
    Product.objects.update(emoji="")


def load_synthetic(lines: int, customers: bool = False) -> None:
    order, product, customer = _synthetic(lines, seed=0)
    _load(order, product, PRODUCTS, cancelled=0.02, customer=customer if customers else None, named=True)


def add_orders(count: int) -> None:
    """New orders like the synthetic ones, placed just after the last."""
    order, product, _ = _synthetic(2 * MEAN_BASKET * count, seed=Order.objects.count())
    placed_at = Order.objects.latest("placed_at").placed_at + timedelta(minutes=1)
    orders = Order.objects.bulk_create(Order(placed_at=placed_at) for _ in range(count))
    OrderLine.objects.bulk_create(
        OrderLine(order=orders[number], product_id=code + 1)
        for number, code in zip(order.tolist(), product.tolist(), strict=True)
        if number < count
    )


def give_one_customer_a_tenth() -> None:
    Order.objects.alias(digit=F("pk") % 10).filter(digit=0).update(customer=1)


def rename_a_product() -> None:
    product = Product.objects.order_by("pk")[0]
    product.name += " plus"
    product.save()


def _synthetic(lines: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each line's order and product, and each order's customer; -1 is a guest.

    Sales are long-tailed. An order takes half of its lines from one family of related products, which for
    half of a customer's orders is that customer's favourite.
    """
    random = np.random.default_rng(seed)

    def long_tailed(choices: int, size: int) -> np.ndarray:
        weights = np.cumsum(1 / (np.arange(choices) + 10) ** 0.9)
        return np.searchsorted(weights, random.random(size) * weights[-1])

    order = np.cumsum(random.random(lines) < 1 / MEAN_BASKET)
    order -= order[0]
    families, orders = PRODUCTS // FAMILY, order[-1] + 1
    customer = random.integers(0, orders // ORDERS_A_CUSTOMER + 1, orders)
    favourite = long_tailed(families, customer.max() + 1)[customer]
    family = np.where(random.random(orders) < 0.5, favourite, long_tailed(families, orders))
    related = family[order] + families * long_tailed(FAMILY, lines)
    product = np.where(random.random(lines) < 0.5, related, long_tailed(PRODUCTS, lines))
    customer[random.random(orders) < GUESTS] = -1
    return order, np.random.default_rng(0).permutation(PRODUCTS)[product], customer


def _names() -> pa.Array:
    """Synthetic names of five words, by product. The first is shared by the product's family."""
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("abcdefghijklmnopqrstuvwxyz"), (20_000, 7))]
    families = np.random.default_rng(0).permutation(PRODUCTS).argsort() % (PRODUCTS // FAMILY)
    others = (len(words) * random.random((PRODUCTS, 4)) ** 3).astype(int)
    return pa.array(
        [" ".join(words[code] for code in row) for row in np.column_stack([families, -1 - others])]
    )


def _load(
    order: np.ndarray,
    product: np.ndarray,
    catalogue: int,
    cancelled: float,
    customer: np.ndarray | None = None,
    named: bool = False,
) -> None:
    """Orders are spread evenly over two years."""
    call_command("migrate", verbosity=0)
    products, orders = np.arange(1, catalogue + 1), np.arange(1, order.max() + 2)
    seconds = np.linspace(0, 730 * 86400, len(orders)).astype("timedelta64[s]")
    is_cancelled = np.random.default_rng(0).random(len(orders)) < cancelled
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        indexes = _drop_indexes(cursor)
        names = _names() if named else _text(products)
        goods = {"price": 1, "stock": 1000, "emoji": "", "active": True}
        _insert(
            Product, id=products, sku=_text(products), name=names, category=_text(products % 100), **goods
        )
        buyers = {}
        if customer is not None:
            users = np.arange(1, customer.max() + 2)
            blank = dict.fromkeys(("password", "first_name", "last_name", "email"), "")
            flags = dict.fromkeys(("is_superuser", "is_staff", "is_active"), False)
            _insert(User, id=users, username=_text(users), date_joined="2024-01-01 00:00", **blank, **flags)
            buyers = {"customer_id": pa.array(customer + 1, mask=customer < 0)}
        _insert(
            Order,
            id=orders,
            reference=_text(orders),
            placed_at=_text(np.datetime64("2024-01-01") + seconds),
            status=pa.array(["placed", "cancelled"]).take(is_cancelled.astype(np.int8)),
            **buyers,
        )
        _insert(OrderLine, order_id=order + 1, product_id=product + 1, quantity=1, unit_price=1)
        for statement in [*indexes, *connection.ops.sequence_reset_sql(no_style(), [Product, Order])]:
            cursor.execute(statement)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("CHECKPOINT")


def _drop_indexes(cursor: Any) -> list[str]:
    """Those of the lines, which are quicker to build afterwards. Gives the statements that do so."""
    if connection.vendor == "postgresql":
        cursor.execute("SET LOCAL session_replication_role = replica")  # skips the foreign key checks
        listed = "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s AND indexdef !~ 'UNIQUE'"
    else:
        cursor.execute("PRAGMA cache_size = -500000")
        listed = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = %s"
    cursor.execute(listed, [OrderLine._meta.db_table])
    indexes = dict(cursor.fetchall())
    for name in indexes:
        cursor.execute(f"DROP INDEX {name}")
    return list(indexes.values())


def _text(values: np.ndarray) -> pa.Array:
    return pa.array(values).cast(pa.string())


def _insert(model: type, **columns: object) -> None:
    """A plain value fills its whole column."""
    size = len(next(iter(columns.values())))
    filled = {
        name: pa.repeat(value, size) if isinstance(value, int | str) else value
        for name, value in columns.items()
    }
    insert_table(model, pa.table(filled), "default")
