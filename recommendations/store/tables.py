"""The store's tables in one database, and the named arrays that it keeps beside the rules."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from io import BytesIO
from typing import Any

import numpy as np
from django.db import connections, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import QuerySet
from numpy.typing import NDArray

from recommendations.models import Blob, MiningRun, Rule, RuleBlock
from recommendations.store.sql import binary_cursor, bounded_atomic

PART_BYTES = 4_000_000  # escaped, still inside MariaDB's default max_allowed_packet
STALL_SECONDS = 20

Arrays = Mapping[str, NDArray[Any]]


class RulesGone(LookupError):
    """The run is no longer kept, and what was asked for has been deleted."""


class Tables:
    """By default those that a run writes to. A migration passes the models as they were in its day."""

    def __init__(self, alias: str | None = None, models: Any = (Rule, RuleBlock, Blob, MiningRun)) -> None:
        self.alias = alias or router.db_for_write(Rule)
        querysets: list[QuerySet[Any]] = [QuerySet(model, using=self.alias) for model in models]
        self.rules, self.blocks, self.blobs, self.runs = querysets
        self.rule_table, self.blob_table = self.rules.model._meta.db_table, self.blobs.model._meta.db_table

    @property
    def db(self) -> BaseDatabaseWrapper:
        """The calling thread's connection."""
        return connections[self.alias]

    def put(self, owner: str, blobs: Mapping[str, bytes], replace: bool = True) -> None:
        """Store all of them or none."""
        parts = [
            self.blobs.model(owner=owner, name=name, part=part, data=data[start : start + PART_BYTES])
            for name, data in blobs.items()
            for part, start in enumerate(range(0, len(data), PART_BYTES))
        ]
        small = sum(map(len, blobs.values())) <= PART_BYTES
        with bounded_atomic(self.alias, STALL_SECONDS):
            if replace:
                self.drop(owner, blobs)
            self.blobs.bulk_create(parts, batch_size=None if small else 1)

    def get(self, *conditions: Any, **lookups: Any) -> defaultdict[str, dict[str, bytes]]:
        """By owner and name. One statement reads them, so they agree with each other."""
        rows = self.blobs.filter(*conditions, **lookups).values_list("owner", "name", "part", "data")
        return _joined(rows)

    def get_long(self, owners: Collection[str], names: Collection[str]) -> defaultdict[str, dict[str, bytes]]:
        """`get`, for many megabytes."""
        owner_marks, name_marks = (", ".join(["%s"] * len(each)) for each in (owners, names))
        where = f"owner IN ({owner_marks}) AND name IN ({name_marks})"
        with binary_cursor(self.alias) as cursor:
            cursor.execute(
                f"SELECT owner, name, part, data FROM {self.blob_table} WHERE {where}", [*owners, *names]
            )
            return _joined(cursor.fetchall())

    def drop(self, owner: str, names: Collection[str]) -> None:
        """`delete()` reads first if the host listens to all deletions; SQLite then fails, not waits."""
        sql = f"DELETE FROM {self.blob_table} WHERE owner = %s AND name = %s"
        with self.db.cursor() as cursor:
            cursor.executemany(sql, [(owner, name) for name in names])

    def arrays(self, run_id: int, name: str) -> dict[str, NDArray[Any]]:
        owner = of_run(run_id)
        return unpack(self.get(owner=owner, name=name)[owner].get(name))


def _joined(rows: Iterable[Any]) -> defaultdict[str, dict[str, bytes]]:
    parts = defaultdict(list)
    for owner, name, _, data in sorted(rows, key=lambda row: row[2]):
        parts[owner, name].append(data)
    found: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    for (owner, name), pieces in parts.items():
        found[owner][name] = b"".join(pieces)
    return found


def of_run(run_id: int) -> str:
    return f"run {run_id}"


def pack(arrays: Arrays) -> bytes:
    file = BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def unpack(data: bytes | None) -> dict[str, NDArray[Any]]:
    if data is None:
        raise RulesGone("The run is no longer kept.")
    return dict(np.load(BytesIO(data), allow_pickle=False))


def resized(by_code: NDArray[Any], length: int) -> NDArray[Any]:
    """For another run's number of products. Those that it did not know yet get zeros."""
    return np.pad(by_code[:length], (0, max(length - len(by_code), 0)))
