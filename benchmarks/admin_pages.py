"""Time each admin page with 200,000 and two million synthetic rules live, and as many kept for rollback.

    python -m benchmarks.admin_pages [sqlite] [postgresql] [--rules N]

Each time is the second of two whole requests. The admin keeps no cache of its own, but the count of the most
suggested products uses serving's, so it is also timed with that cache empty, as it is after a run.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from contextlib import ExitStack
from datetime import date, timedelta
from typing import Any

import django
import numpy as np

from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from tests import servers

SIZES, RULES_EACH, DECISIONS = (200_000, 2_000_000), 50, 1_000
COLOURS, THINGS = ("red", "blue", "green", "white"), 100

PAGES = {
    "overview": "miningrun/",
    "most suggested, which the overview fetches": "miningrun/suggested/",
    "rules": "rule/",
    "rules, page 2,000": "rule/?p=2000",
    "rules by lift": "rule/?order=-lift",
    "rules by lift, page 2,000": "rule/?order=-lift&p=2000",
    "rules by conviction": "rule/?order=-conviction",
    "filter that many pass, by lift": "rule/?min_confidence=50&order=-lift",
    "filter that few pass": "rule/?min_confidence=99&min_lift=95",
    "blocked": "rule/?decision=block",
    "not reviewed": "rule/?decision=none",
    "not reviewed, by lift": "rule/?decision=none&order=-lift",
    "one product's rules": "rule/?product=3100",
    "search, 1 product": "rule/?q=SKU03100",
    "search, a 400th of the products": "rule/?q=red+thing-40",
    "search, a quarter of the products, by lift": "rule/?q=red&order=-lift",
    "new in this run": "rule/?change=new",
    "new in this run, by lift": "rule/?change=new&order=-lift",
    "a run's additions and drops": "miningrun/2/change/",
    "pictures": "rule/pictures/?product=3100",
    "preview of a cart": "rule/preview/?products=5&products=3100",
    "autocomplete": "rule/products/?term=red",
    "decisions": "decision/",
    "sales, a year": "dailytotal/?days=365",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("databases", nargs="*", default=["sqlite", "postgresql"])
    parser.add_argument("--rules", type=int, action="append", help="200,000 or more")
    arguments = parser.parse_args()
    shops = [(vendor, rules) for rules in arguments.rules or SIZES for vendor in arguments.databases]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = pool.starmap(_on, shops, chunksize=1)
    print(f"| page | queries | {' | '.join(f'{rules:,} rules on {vendor}, ms' for vendor, rules in shops)} |")
    print("|---|---:|" + "---:|" * len(shops))
    for name in results[0]:
        queries, seconds = zip(*(result[name] for result in results), strict=True)
        print(f"| {name} | {max(queries)} | {' | '.join(f'{1000 * each:,.0f}' for each in seconds)} |")


def _on(vendor: str, rules: int) -> dict[str, tuple[int, float]]:
    with ExitStack() as stack:
        url = stack.enter_context(servers.postgresql()).url if vendor == "postgresql" else ""
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(
            DJANGO_SETTINGS_MODULE="shop.settings", DATABASE_URL=url, SHOP_STATE_DIR=folder, REDIS_URL=""
        )
        django.setup()
        fill(rules // RULES_EACH)
        return measure(PAGES)


def fill(products: int) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection
    from django.db.models import F

    from recommendations import decisions
    from recommendations.models import DailyTotal, Review, Rule
    from shop.models import Product
    from tests.recommendations.store.shops import store_run

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin")
    Product.objects.bulk_create(
        Product(pk=n, sku=f"SKU{n:05}", name=f"{COLOURS[n // THINGS % 4]} thing-{n % THINGS:02} no. {n}")
        for n in range(1, products + 1)
    )
    keys = [str(key) for key in range(1, products + 1)]
    for seed in (0, 1):
        store_run(keys, *_rules(products, seed))
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")
    some = Rule.objects.alias(place=F("pk") % (products * RULES_EACH // DECISIONS)).filter(place=0)
    decisions.record(
        Review(kind="block", antecedent=rule.antecedent, consequent=rule.consequent) for rule in some
    )
    DailyTotal.objects.bulk_create(
        DailyTotal(
            day=date.today() - timedelta(back), placement=placement, source=source, clicks=9, revenue=5
        )
        for back in range(365)
        for placement in ("product", "cart", "bundle")
        for source in ("rule", "pinned", "popular")
    )


def _rules(products: int, seed: int) -> tuple[RuleTable, Summary]:
    """One rule in five has three products, and one in twenty-five differs from seed to seed."""
    lead, place = np.divmod(np.arange(products * RULES_EACH, dtype=np.int32), RULES_EACH)
    other = np.where(place % 5 == 4, lead - 1, -1)
    consequent = (lead + 2 + 701 * place + seed * ((lead + place) % 25 == 0)) % products
    draw = np.random.default_rng(seed)
    count, score = draw.integers(2, 500, len(lead), np.int32), draw.random(len(lead), np.float32)
    antecedent_count = count + draw.integers(0, 500, len(lead), np.int32)
    later = np.zeros(len(lead), bool)
    table = RuleTable(
        np.column_stack([lead, other]), consequent, later, count, antecedent_count, score, score
    )
    return table, Summary.of_counts(draw.integers(500, 5000, products), 100_000)


def measure(pages: dict[str, str]) -> dict[str, tuple[int, float]]:
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from recommendations.serving import cache

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get())
    results = {}
    for name, address in pages.items():
        with CaptureQueriesContext(connection) as queries:
            _get(client, address)
        results[name] = len(queries), _get(client, address)
    cache.forget()
    with CaptureQueriesContext(connection) as queries:
        seconds = _get(client, "miningrun/suggested/")
    return results | {"most suggested, first after a run": (len(queries), seconds)}


def _get(client: Any, address: str) -> float:
    started = time.perf_counter()
    response = client.get(f"/admin/recommendations/{address}")
    seconds = time.perf_counter() - started
    if response.status_code != 200 or b"ab-empty" in response.content or b"errorlist" in response.content:
        raise RuntimeError(f"{address} answered {response.status_code}, or with nothing to show.")
    return seconds


if __name__ == "__main__":
    main()
