"""Read order lines from the host's LINE_SOURCE function."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

from recommendations.host.batches import Batch
from recommendations.host.columns import table_of
from recommendations.host.keys import key_of
from recommendations.host.lines import as_seconds

TEXT = pa.large_string()
TYPES = {"order": TEXT, "product": TEXT, "time": pa.float64(), "customer": TEXT}


def read_source(lines: Iterable[Sequence[Any]], since: datetime | None, salt: str) -> Batch:
    earliest = since.timestamp() if since else -math.inf
    table = table_of((row for row in map(_row, lines) if row[2] is None or row[2] >= earliest), TYPES)
    gives_times = table["time"].null_count < len(table)
    return Batch.of(table, [], salt, excluded=0, needs_time=since is not None and gives_times)


def _row(line: Sequence[Any]) -> tuple[str | None, str | None, float | None, str | None]:
    if not isinstance(line, tuple | list) or not 2 <= len(line) <= 4:
        # The row is not quoted: it may name a customer, and the error is stored on the run.
        found = f"{len(line)} values" if isinstance(line, tuple | list) else f"a {type(line).__name__}"
        raise ValueError(
            f"LINE_SOURCE must give (order, product), then a time and a customer if it has them, not {found}."
        )
    order, product, placed, customer = (*line, None, None)[:4]
    placed = as_seconds(placed)
    if isinstance(placed, str) or not (placed is None or hasattr(placed, "__float__")):
        raise ValueError(
            f"LINE_SOURCE must give a date, datetime or number third, not a {type(placed).__name__}."
        )
    customer = getattr(customer, "pk", customer)
    return (
        # Padded, so that order 9 still sorts before order 10.
        None if order is None else str(getattr(order, "pk", order)).rjust(12),
        None if product is None else key_of(product),
        None if placed is None else float(placed),
        None if customer is None else str(customer),
    )
