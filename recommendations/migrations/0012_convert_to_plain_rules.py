"""Rewrite the live, previous and held runs of version 0.2.0 as rows with the host's keys.

In that version a rule held codes: places in a list of keys that all runs shared. Each run had a layout, which
gave the first primary key and the number of the rules filed under each code, and a summary. Both are NumPy
files, cut into the parts of a blob.
"""

import json
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps
from django.db.models import QuerySet
from django.utils import timezone
from numpy.typing import NDArray

KEPT = ("live", "previous", "held")
PART_BYTES = 4_000_000
BATCH = 900  # rules in one query: SQLite may allow only 999 variables
FIGURES = ("later", "count", "antecedent_count", "score", "cart_score")


class Conversion:
    def __init__(self, apps: StateApps, alias: str) -> None:
        names = "MiningRun", "Publication", "Blob", "Rule", "PlainRule", "RunProduct", "SummaryPart"
        tables: list[QuerySet[Any]] = [
            QuerySet(apps.get_model("recommendations", name), using=alias) for name in names
        ]
        self.runs, self.publication, self.blobs, self.coded, self.rules, self.products, self.parts = tables
        # By the first primary key of a lead's old rows: the run that now has them, and their checksum.
        self.converted: dict[int, tuple[int, int]] = {}

    def run(self) -> None:
        self.runs.filter(state="running").update(
            state="failed", finished_at=timezone.now(), error="An upgrade interrupted it."
        )
        additions = set(self.blobs.filter(owner="products").values_list("name", flat=True))
        keys = [key for name in sorted(additions, key=int) for key in json.loads(self.blob("products", name))]
        for run in self.runs.filter(state__in=KEPT).order_by("pk"):
            self.convert(run, keys)
        newest = self.runs.filter(state__in=("live", "previous")).order_by("pk").last()
        if newest and newest.state == "previous":
            self.publication.update(rolled_back_at=timezone.now())

    def convert(self, run: Any, keys: list[str]) -> None:
        layout_file, summary_file = (self.blob(f"run {run.pk}", name) for name in ("layout", "summary"))
        if not layout_file or not summary_file:  # already lost, so the next run has to start afresh
            self.runs.filter(pk=run.pk).update(state="retired")
            return
        layout, summary = np.load(BytesIO(layout_file)), np.load(BytesIO(summary_file))
        first_ids, sizes = layout["first_id"].tolist(), layout["size"]
        self.copy_rules(run.pk, keys, first_ids, sizes.tolist())

        orders, customers = summary["order_counts"], summary["customer_counts"]
        groups = [
            self.converted[first] if size else (run.pk, 0)
            for first, size in zip(first_ids, sizes, strict=True)
        ]
        self.products.bulk_create(
            (
                self.products.model(
                    run_id=run.pk,
                    product=keys[code],
                    order_count=int(orders[code]),
                    customer_count=int(customers[code]),
                    first_run=groups[code][0],
                    rule_count=int(sizes[code]),
                )
                for code in np.flatnonzero(orders).tolist()
            ),
            BATCH,
        )
        own_keys = np.frombuffer(json.dumps(keys[: len(sizes)]).encode(), np.uint8)
        checksum = sum(checksum for _, checksum in groups)
        np.savez(contents := BytesIO(), keys=own_keys, sizes=sizes, checksum=checksum)
        for name, data in {"summary": summary_file, "contents": contents.getvalue()}.items():
            for part, start in enumerate(range(0, len(data), PART_BYTES)):
                self.parts.create(run=run.pk, name=name, part=part, data=data[start : start + PART_BYTES])
        self.runs.filter(pk=run.pk).update(customer_count=int(summary["customer_count"]))

    def copy_rules(self, run: int, keys: list[str], first_ids: list[int], sizes: list[int]) -> None:
        """Those that no earlier run has. The rest stay shared."""
        new = {
            first: size
            for first, size in zip(first_ids, sizes, strict=True)
            if size and first not in self.converted
        }
        checksums = dict.fromkeys(new, 0)
        for ids in _batches(new):
            rows = list(self.coded.filter(pk__in=ids.tolist()).order_by("pk").values())
            rules = []
            for row in rows:
                antecedent = [keys[code] for code in (row["lead"], *map(int, row["others"].split()))]
                products = {
                    "lead": antecedent[0],
                    "antecedent": antecedent,
                    "consequent": keys[row["consequent"]],
                }
                figures = {name: row[name] for name in FIGURES}
                rules.append(
                    self.rules.model(first_run=run, length=len(antecedent) + 1, **products, **figures)
                )
                checksums[first_ids[row["lead"]]] += row["count"] + row["antecedent_count"]
            self.rules.bulk_create(rules)
        self.converted |= {first: (run, checksum) for first, checksum in checksums.items()}

    def blob(self, owner: str, name: str) -> bytes:
        parts = self.blobs.filter(owner=owner, name=name).order_by("part")
        return b"".join(parts.values_list("data", flat=True))


def _batches(sizes: dict[int, int]) -> Iterator[NDArray[np.int64]]:
    """The primary keys of groups of rows, each given as its first key and its size."""
    ids = np.concatenate([np.empty(0, np.int64), *(first + np.arange(size) for first, size in sizes.items())])
    return (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))


def convert(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    Conversion(apps, editor.connection.alias).run()


def retire_all(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """Going back leaves no rules, so 0.2.0 has to mine anew."""
    tables = Conversion(apps, editor.connection.alias)
    tables.runs.filter(state__in=KEPT).update(state="retired")
    for table in (tables.rules, tables.products, tables.parts):
        table.delete()


class Migration(migrations.Migration):
    dependencies = [("recommendations", "0011_plain_rules")]

    operations = [migrations.RunPython(convert, retire_all, atomic=True, hints={"model_name": "rule"})]
