"""How much PostgreSQL logs for scheduled runs on Online Retail, which backups and replicas have to carry.

    python -m benchmarks.database_log

The file's last orders are held back, then let in twelve at a time, with a run after each twelve. The first
few of those runs are not measured, so each measured one also deletes the rules of an earlier one, as in a
real shop. A checkpoint precedes each run, as one would within the hour. The server has its default settings.
"""

import multiprocessing
import os
import tempfile
from datetime import timedelta
from io import StringIO
from statistics import median

import django

from benchmarks import datasets
from tests import servers

HOUR = timedelta(hours=1)
FIRST_DAY = "2011-12-05T00:00Z"  # a Monday in the shop's busiest season; the file ends on Friday
ORDERS_A_RUN, UNMEASURED, MEASURED = 12, 3, 7
SHOPS = {"without customers": None, "with customers": "order__customer"}


def main() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = pool.map(_measure, SHOPS.values(), chunksize=1)
    print(f"| MB of log | {' | '.join(SHOPS)} |\n|---|{'--:|' * len(SHOPS)}")
    for name in results[0]:
        print(f"| {name} | {' | '.join(f'{result[name]:,.1f}'.removesuffix('.0') for result in results)} |")


def _measure(customer_field: str | None) -> dict[str, float]:
    with servers.postgresql(durable=False) as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(DJANGO_SETTINGS_MODULE="shop.settings", DATABASE_URL=server.url)
        os.environ.update(SHOP_STATE_DIR=folder, REDIS_URL="", SHOP_DEBUG="")
        django.setup()
        from django.conf import settings
        from django.test import override_settings

        override_settings(
            RECOMMENDATIONS=settings.RECOMMENDATIONS | {"CUSTOMER_FIELD": customer_field, "MIN_NEW_BUYERS": 1}
        ).enable()
        return _runs()


def _runs() -> dict[str, float]:
    from django.core.management import call_command
    from django.utils.dateparse import parse_datetime

    from recommendations.models import MiningRun
    from shop.models import Order

    call_command("migrate", verbosity=0)
    call_command("import_orders", datasets.path("online_retail"), stdout=StringIO(), stderr=StringIO())
    start = parse_datetime(FIRST_DAY)
    last = Order.objects.filter(placed_at__gte=start, status="placed").order_by("placed_at", "pk")
    waiting = list(last.values_list("pk", flat=True))
    last.update(status="cancelled")
    _sql("VACUUM ANALYZE")
    first = _run([])
    batches = [waiting[ORDERS_A_RUN * n : ORDERS_A_RUN * (n + 1)] for n in range(UNMEASURED + MEASURED)]
    logged = list(map(_run, batches))[UNMEASURED:]
    return {
        "the first run, which writes all rules": first,
        "a run after twelve orders, the median": median(logged),
        "a run after twelve orders, the most": max(logged),
        "(rules that are live)": MiningRun.in_state("live").rule_count,
    }


def _run(orders: list[int]) -> float:
    """The megabytes logged by a run an hour later, with these orders placed."""
    from recommendations.runs.pipeline import mine
    from shop.models import Order
    from tests.recommendations.runs.rules import let_pass

    let_pass(HOUR)
    Order.objects.filter(pk__in=orders).update(status="placed")
    _sql("CHECKPOINT")
    before = _sql("SELECT pg_current_wal_insert_lsn()")
    if (run := mine()).state != "live":
        raise SystemExit(f"{run} is {run.state}. {run.error}")
    return float(_sql("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", before)) / 1e6


def _sql(statement: str, *values: object) -> object:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.description and cursor.fetchone()[0]


if __name__ == "__main__":
    main()
