"""What `benchmarks.runs` does in a process of its own. A step prints its findings as one line of JSON."""

import json
import resource
import sys
import time
from collections import defaultdict
from hashlib import sha256
from typing import Any

import django
from django.conf import settings
from django.db import connection, models, transaction
from django.test import override_settings

THRESHOLDS = {"MIN_COUNT": 5, "MAX_LENGTH": 2}


def load(source: int | str, customers: bool) -> None:
    """So many synthetic lines, or a public file."""
    from benchmarks import run_orders

    if isinstance(source, int):
        run_orders.load_synthetic(source, customers)
    elif source == "retail":
        run_orders.load_retail()
    else:
        run_orders.import_file(source)


def ours(kinds: list[str], keys: dict[str, Any]) -> list[dict[str, Any]]:
    """A run of each kind in turn, as in one worker, with `keys` added to the settings."""
    from benchmarks import run_orders
    from recommendations.runs.pipeline import mine

    override_settings(RECOMMENDATIONS=settings.RECOMMENDATIONS | keys).enable()
    found = []
    for kind in kinds:
        if kind == "100 new orders":
            run_orders.add_orders(100)
        elif kind == "one has a tenth":
            run_orders.give_one_customer_a_tenth()
        elif kind == "one renamed":
            run_orders.rename_a_product()
        started = time.perf_counter()
        run = mine(force=kind not in ("100 new orders", "unchanged"), confirmed=True)
        seconds = time.perf_counter() - started
        if run.state != ("unchanged" if kind == "unchanged" else "live"):
            raise SystemExit(f"{run} is {run.state}. {run.error}")
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        found.append(_figures(run) | {"seconds": seconds, "peak_mb": peak_mb})
    return found


def recipe(runs: int) -> list[dict[str, Any]]:
    """`values_list`, pyfim and `bulk_create`, into a table with five columns."""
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
        limits = {"supp": -THRESHOLDS["MIN_COUNT"], "zmin": 2, "zmax": THRESHOLDS["MAX_LENGTH"], "conf": 0}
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


def by_workers() -> list[dict[str, Any]]:
    """Ask the running workers for a run, as "Mine now" does, and wait until it is over."""
    from recommendations.models import Publication
    from recommendations.runs.queueing import queue_run

    run = queue_run()
    while not run.finished_at or Publication.objects.get().lease_holder:
        time.sleep(0.5)
        run.refresh_from_db()
    run.refresh_from_db()
    if run.state != "live":
        raise SystemExit(f"{run} is {run.state}. {run.error}")
    columns = "antecedent", "consequent", "later", "count", "antecedent_count", "score", "cart_score"
    digest = sha256(repr(sorted(run.rules.values_list(*columns))).encode())
    return [_figures(run) | {"seconds": run.duration.total_seconds(), "digest": digest.hexdigest()}]


def _figures(run: Any) -> dict[str, Any]:
    return {"phases": run.timings, "rules": run.rule_count, "written": run.findings.written_rules}


if __name__ == "__main__":
    django.setup()
    step = {each.__name__: each for each in (load, ours, recipe, by_workers)}[sys.argv[1]]
    print(json.dumps(step(*json.loads(sys.argv[2]))))
