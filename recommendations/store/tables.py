"""What migration 0005 imports, to write runs in the format of version 0.2.0. Nothing else uses it.

It writes only what the later conversion to plain rows reads, and must not follow changes to the store.
"""

import json
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from django.db.models import Max, QuerySet
from numpy.typing import NDArray

from mining.records import to_arrays

PART_BYTES = 4_000_000
BATCH_ROWS = 5_000
COLUMNS = ("consequent", "count", "antecedent_count", "score", "cart_score", "later")


class Tables:
    def __init__(self, alias: str, models: Sequence[Any]) -> None:
        self.alias = alias
        querysets: list[QuerySet[Any]] = [QuerySet(model, using=alias) for model in models]
        self.rules, _, self.blobs, self.runs = querysets

    def put(self, owner: str, name: str, data: bytes) -> None:
        self.blobs.filter(owner=owner, name=name).delete()
        for part, start in enumerate(range(0, len(data), PART_BYTES)):
            self.blobs.create(owner=owner, name=name, part=part, data=data[start : start + PART_BYTES])


def assign_codes(keys: Iterable[str], tables: Tables) -> tuple[list[str], NDArray[np.int32]]:
    """All keys by code, and the codes of these. New keys get the next codes."""
    parts = tables.blobs.filter(owner="products").order_by("part").values_list("data", flat=True)
    code_of = {key: code for code, key in enumerate(json.loads(b"".join(parts) or "[]"))}
    codes = np.array([code_of.setdefault(key, len(code_of)) for key in keys], np.int32)
    tables.put("products", "0", json.dumps(list(code_of)).encode())
    return list(code_of), codes


class RuleWriter:
    def __init__(self, run: Any, tables: Tables) -> None:
        self._owner, self._tables = f"run {run.pk}", tables
        self._first_id = (tables.rules.aggregate(last=Max("pk"))["last"] or 0) + 1

    def write(self, leads: NDArray[Any], table: Any) -> None:
        """`table` is in order of lead, so each lead's rules get consecutive primary keys."""
        self._leads, rules = table.leads, self._tables.rules
        for start in range(0, len(table), BATCH_ROWS):
            batch = table.take(slice(start, start + BATCH_ROWS))
            rows = zip(*(getattr(batch, name).tolist() for name in ("antecedent", *COLUMNS)), strict=True)
            rules.bulk_create(
                rules.model(
                    pk=pk,
                    lead=lead,
                    others=" ".join(str(code) for code in others if code >= 0),
                    **dict(zip(COLUMNS, values, strict=True)),
                )
                for pk, ((lead, *others), *values) in enumerate(rows, self._first_id + start)
            )

    def finish(self, summary: Any, digests: NDArray[np.uint64]) -> None:
        sizes = np.bincount(self._leads, minlength=len(summary.order_counts)).astype(np.int32)
        layout = {"first_id": self._first_id + sizes.cumsum(dtype=np.int64) - sizes, "size": sizes}
        stored: dict[str, dict[str, Any]] = {"layout": layout, "summary": to_arrays(summary)}
        for name, arrays in stored.items():
            np.savez(file := BytesIO(), **arrays)
            self._tables.put(self._owner, name, file.getvalue())
