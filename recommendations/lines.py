"""Read the host's order lines in bulk, as baskets of product keys."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from hashlib import sha256
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.core.exceptions import EmptyResultSet
from django.db import connections, transaction
from django.db.models import F, IntegerField, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone
from numpy.typing import NDArray

from mining.baskets import Baskets
from recommendations.conf import config, field_at, stored_field
from recommendations.expressions import Seconds
from recommendations.keys import key_field, key_of

CHUNK = 20_000

Progress = Callable[[float], None]
Columns = dict[str, "pa.ChunkedArray[Any]"]


@dataclass(frozen=True)
class History:
    baskets: Baskets
    lines: int
    left_out: dict[str, int]

    def digest(self) -> bytes:
        """The same for the same baskets, in whatever order the database gave each one's lines."""
        baskets = self.baskets
        running = np.cumsum(
            marks(baskets.items)[baskets.codes]
        )  # wraps round, which is what a checksum wants
        digest = sha256(running[baskets.starts[1:] - 1].tobytes())
        if baskets.times is not None:
            digest.update(baskets.times.tobytes())
        return digest.digest()


def marks(keys: Iterable[str]) -> NDArray[np.uint64]:
    """A random number for each key, the same in every run. A sum of them stands for a set of products."""
    return np.frombuffer(b"".join(sha256(key.encode()).digest()[:8] for key in keys), "<u8")


def read_history(progress: Progress = lambda fraction: None) -> History:
    settings = config()
    since = timezone.now() - settings.history if settings.history else None
    if settings.source:
        columns, total = _from_source(settings.source(), since)
    else:
        columns, total = _from_model(since, progress)
    read = len(columns["order"])
    left_out = {
        "excluded_lines": max(total - read, 0),
        "lines_without_product": columns["product"].null_count,
    }
    if columns["product"].null_count or columns["order"].null_count:
        whole = pc.and_(columns["product"].is_valid(), columns["order"].is_valid())
        columns = {name: column.filter(whole) for name, column in columns.items()}
    lines = len(columns["order"])
    return History(_baskets(columns), lines, left_out)


def read_categories(keys: Sequence[str]) -> dict[str, list[str]]:
    """The categories of each of these products."""
    settings = config()
    categories: dict[str, list[str]] = {key: [] for key in keys}
    if settings.category_field:
        products = settings.product_class._default_manager.using(settings.database).order_by()
        for key, category in products.values_list("pk", settings.category_field):
            if category not in (None, "") and str(key) in categories:
                categories[str(key)].append(str(category))
    return {key: sorted(names) for key, names in categories.items() if names}


def _baskets(columns: Columns) -> Baskets:
    """Empties `columns` as it goes, since each is as long as the shop's history."""
    # Orders placed at the same time go by their key, so that the result never depends on the query plan.
    by_order = pc.sort_indices(columns["order"])
    times = None
    if "time" in columns:
        oldest = pc.min(columns["time"]).as_py() or 0.0  # stands in for a missing time
        times = columns.pop("time").fill_null(oldest).take(by_order)
    baskets = Baskets.from_lines(
        columns.pop("order").take(by_order), columns.pop("product").take(by_order), times
    )
    primary_key = key_field().to_python
    return replace(baskets, items=[str(primary_key(item)) for item in baskets.items])


def _from_model(since: datetime | None, progress: Progress) -> tuple[Columns, int]:
    settings = config()
    lines: QuerySet[Any] = settings.line_class._default_manager.using(settings.database).order_by()
    if since:
        lines = lines.filter(**{f"{settings.time_field}__gte": since})
    total = lines.count()
    for condition in settings.exclusions:
        lines = lines.exclude(condition)

    order, order_type = _key([settings.order_field])
    product, product_type = _key(settings.product_paths)
    selected, types = [order, product], {"order": order_type, "product": product_type}
    if settings.time_field:
        selected.append(Seconds(settings.time_field))
        types["time"] = pa.float64()
    return _columns(_fetch(lines.values_list(*selected), total, progress), types), total


def _key(paths: Sequence[str]) -> tuple[Any, pa.DataType]:
    """The first non-null of the paths, as a plain number or text."""
    value = Coalesce(*paths) if len(paths) > 1 else F(paths[0])
    if isinstance(stored_field(field_at(config().line_class, paths[0])), IntegerField):
        return value, pa.int64()
    return Cast(value, TextField()), pa.large_string()


def _fetch(rows: QuerySet[Any, Any], total: int, progress: Progress) -> Iterator[list[Any]]:
    """One statement, so one snapshot; past the ORM's work on each row."""
    try:
        sql, values = rows.query.get_compiler(rows.db).as_sql()
    except EmptyResultSet:
        return
    database = connections[rows.db]
    # A transaction makes a server-side cursor safe under pgbouncer; on SQLite it could take the write lock.
    with (
        transaction.atomic(rows.db) if database.vendor == "postgresql" else nullcontext(),
        database.chunked_cursor() as cursor,
    ):
        cursor.execute(sql, values)
        done = 0
        while chunk := cursor.fetchmany(CHUNK):
            yield chunk
            done += len(chunk)
            progress(done / max(total, done))


def _from_source(lines: Iterable[Sequence[Any]], since: datetime | None) -> tuple[Columns, int]:
    earliest = since.timestamp() if since else -math.inf
    rows = (row for row in map(_source_row, lines) if row[2] is None or row[2] >= earliest)
    types = {"order": pa.large_string(), "product": pa.large_string(), "time": pa.float64()}
    columns = _columns(iter(lambda: list(islice(rows, CHUNK)), []), types)
    if columns["time"].null_count == len(columns["time"]):
        del columns["time"]
    return columns, len(columns["order"])


def _source_row(line: Sequence[Any]) -> tuple[str | None, str | None, float | None]:
    if not isinstance(line, tuple | list) or len(line) not in (2, 3):
        raise ValueError(f"LINE_SOURCE must give (order, product) or (order, product, time), not {line!r}.")
    order, product, placed = (*line, None)[:3]
    if not isinstance(placed, datetime) and isinstance(placed, date):
        placed = datetime.combine(placed, time())
    return (
        # Padded, so that order 9 still sorts before order 10.
        None if order is None else str(getattr(order, "pk", order)).rjust(12),
        None if product is None else key_of(product),
        placed.timestamp() if isinstance(placed, datetime) else placed,
    )


def _columns(chunks: Iterable[list[Any]], types: dict[str, pa.DataType]) -> Columns:
    row = pa.struct(types)
    arrays = pa.chunked_array([pa.array(chunk, row) for chunk in chunks], row)
    return dict(zip(types, arrays.flatten(), strict=True))
