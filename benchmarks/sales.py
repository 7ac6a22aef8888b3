"""What a year of the Sales page costs a web process, with synthetic sales that each have their own order.

python -m benchmarks sales [ROWS]
"""

import os
import sys
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import django

from benchmarks.isolated import measure

ROWS, PRODUCTS, REFUNDED_ONE_IN, BATCH = 250_000, 2_000, 20, 10_000


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="shop.settings", DATABASE_URL="", SHOP_STATE_DIR=folder, REDIS_URL=""
        )
        django.setup()
        fill(rows)
        result = measure(prepare, lambda response: response.status_code, limit=300)
    if isinstance(result, str) or result.summary != 200:
        sys.exit(f"The page failed: {result}")
    print("| sales in the year, on SQLite | ms | MB added to the process |\n|--:|--:|--:|")
    print(f"| {rows:,} | {result.milliseconds:,.0f} | {result.megabytes:.0f} |")


def fill(rows: int) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection

    from recommendations.models import Sale
    from shop.models import Order, OrderLine, Product

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin")
    Product.objects.bulk_create(Product(pk=n, sku=f"S{n}", name=f"No. {n}") for n in range(1, PRODUCTS + 1))
    for start in range(1, rows + 1, BATCH):
        bought = {n: n % PRODUCTS + 1 for n in range(start, min(start + BATCH, rows + 1))}
        Order.objects.bulk_create(
            Order(pk=n, status="placed" if n % REFUNDED_ONE_IN else "refunded") for n in bought
        )
        OrderLine.objects.bulk_create(OrderLine(order_id=n, product_id=key) for n, key in bought.items())
        Sale.objects.bulk_create(
            Sale(
                day=date.today() - timedelta(364 * (rows - n) // rows),
                click=f"{n:032x}",
                order=str(n),
                product=str(key),
                because=[str(n % 7 + 1)],
                placement=("product", "cart", "bundle")[n % 3],
                source="rule",
                revenue=5,
            )
            for n, key in bought.items()
        )
    connection.close()  # the page is measured in a forked process


def prepare() -> Callable[[], Any]:
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get())
    client.get("/admin/recommendations/dailytotal/?days=7")  # imports and templates
    return lambda: client.get("/admin/recommendations/dailytotal/?days=365")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ROWS)
