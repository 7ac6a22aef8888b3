"""What `benchmarks.runs` does in a process of its own. A step prints its findings as one line of JSON."""

import json
import resource
import sys
import time
from collections import defaultdict
from typing import Any

import django
from django.db import connection, models, transaction

THRESHOLDS = {"min_count": 5, "max_length": 2}


def load(lines: int | None) -> None:
    from benchmarks import run_orders

    run_orders.load_synthetic(lines) if lines else run_orders.load_retail()


def ours(runs: int, overrides: dict[str, Any]) -> list[dict[str, Any]]:
    """So many runs that mine, as in one worker, then one that finds nothing changed."""
    from recommendations.models import Rule
    from recommendations.runs.pipeline import mine

    found = []
    for force in [True] * runs + [False]:
        started = time.perf_counter()
        run = mine(force=force, overrides=overrides)
        seconds = time.perf_counter() - started
        if run.state != ("live" if force else "unchanged"):
            raise SystemExit(f"{run} is {run.state}. {run.error}")
        found.append(
            {
                "seconds": seconds,
                "phases": run.timings,
                "rules": run.rule_count,
                "rows": Rule.objects.count(),
                "table_mb": _bytes_of(Rule._meta.db_table) / 1e6,
                "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
            }
        )
    return found


def recipe(runs: int) -> list[dict[str, Any]]:
    """`values_list`, pyfim and `bulk_create`, into a table with five columns where ours has fourteen."""
    import fim

    from shop.models import OrderLine

    class PlainRule(models.Model):  # noqa: DJ008
        antecedent = models.BigIntegerField(db_index=True)
        consequent = models.BigIntegerField()
        support = models.FloatField()
        confidence = models.FloatField()
        lift = models.FloatField()

        class Meta:
            app_label = "benchmarks"

    with connection.schema_editor() as schema:
        schema.create_model(PlainRule)

    def run() -> dict[str, Any]:
        started, baskets = time.perf_counter(), defaultdict(list)
        lines = OrderLine.objects.exclude(order__status__in=["cancelled", "refunded"])
        for order, product in lines.values_list("order_id", "product_id"):
            baskets[order].append(product)
        read = time.perf_counter()
        limits = {"supp": -THRESHOLDS["min_count"], "zmin": 2, "zmax": THRESHOLDS["max_length"], "conf": 0}
        rules = fim.apriori(baskets.values(), target="r", report="scl", mode="o", **limits)
        mined = time.perf_counter()
        with transaction.atomic():
            PlainRule.objects.all().delete()
            PlainRule.objects.bulk_create(
                (PlainRule(None, given, consequent, *metrics) for consequent, (given,), *metrics in rules),
                batch_size=5000,
            )
        ended = time.perf_counter()
        phases = {"read": read - started, "mine": mined - read, "write": ended - mined}
        return {"seconds": ended - started, "phases": phases, "rules": len(rules)}

    return [run() for _ in range(runs)]


def by_workers(runs: int) -> list[dict[str, Any]]:
    """Ask the running workers for each run, as "Mine now" does, and wait until it is over."""
    from recommendations.runs import lease
    from recommendations.runs.queueing import queue_run
    from tests.servers import wait_until

    def run() -> dict[str, Any]:
        run = queue_run()
        wait_until(lambda: run.refresh_from_db(fields=["finished_at"]) or run.finished_at, 900)
        wait_until(lambda: not lease.is_held(), 900)
        run.refresh_from_db()
        if run.state != "live":
            raise SystemExit(f"{run} is {run.state}. {run.error}")
        shards = [shard["seconds"] for shard in run.report.get("shards", [])]
        seconds = run.duration.total_seconds()
        return {"seconds": seconds, "phases": run.timings, "rules": run.rule_count, "shards": shards}

    return [run() for _ in range(runs)]


def _bytes_of(table: str) -> int:
    """With its indexes and free space. SQLite's free pages belong to no table, so all of them count."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_total_relation_size(%s)", [table])
        else:
            cursor.execute(
                "SELECT (SELECT sum(pgsize) FROM dbstat('main', 1) WHERE name LIKE %s)"
                " + freelist_count * page_size FROM pragma_freelist_count, pragma_page_size",
                [f"{table}%"],
            )
        return cursor.fetchone()[0]


if __name__ == "__main__":
    django.setup()
    step = {each.__name__: each for each in (load, ours, recipe, by_workers)}[sys.argv[1]]
    print(json.dumps(step(*json.loads(sys.argv[2]))))
