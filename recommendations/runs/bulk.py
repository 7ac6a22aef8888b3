"""Insert an Arrow table into a model's database table, with no model instances."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BytesIO
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

BATCH_ROWS = 20_000
SQLITE_VARIABLES = 999  # the lowest limit among common builds
MYSQL_ROWS = 2000  # a statement, well inside the default max_allowed_packet


def insert_table(model: type[Model], table: pa.Table, using: str) -> None:
    """Add the rows of `table`, whose columns are named as the database's. Each batch commits on its own,
    unless the caller holds a transaction."""
    connection = connections[using]
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, table.column_names))})"
    write = _copy if connection.vendor == "postgresql" else _insert
    for start in range(0, len(table), BATCH_ROWS):
        write(connection, target, table.slice(start, BATCH_ROWS))


@contextmanager
def tuned_for_rules(connection: BaseDatabaseWrapper) -> Iterator[None]:
    """Let SQLite keep the index of a run's rules in memory, and not overwrite the pages that it frees."""
    wanted = {"cache_size": -32_000, "secure_delete": 0} if connection.vendor == "sqlite" else {}
    usual = {name: _pragma(connection, name)[0] for name in wanted}
    try:
        for name, value in wanted.items():
            _pragma(connection, f"{name} = {value}")
        yield
    finally:
        if not connection.needs_rollback:
            for name, value in usual.items():
                _pragma(connection, f"{name} = {'FAST' if (name, value) == ('secure_delete', 2) else value}")


def _pragma(connection: BaseDatabaseWrapper, pragma: str) -> Any:
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {pragma}").fetchone()


def _copy(connection: BaseDatabaseWrapper, target: str, table: pa.Table) -> None:
    text = BytesIO()
    pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False))
    sql = f"COPY {target} FROM STDIN (FORMAT csv, ENCODING 'UTF8')"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if hasattr(cursor, "copy_expert"):  # psycopg2
            text.seek(0)
            cursor.copy_expert(sql, text)
        else:
            with cursor.copy(sql) as copy:
                copy.write(text.getbuffer())


def _insert(connection: BaseDatabaseWrapper, target: str, table: pa.Table) -> None:
    # Values are made before the transaction opens: that pause is when a checkout gets SQLite's write lock.
    values = np.empty(table.shape, object)
    for place, column in enumerate(table.columns):
        values[:, place] = _values(column)
    sqlite = connection.vendor == "sqlite"
    # OR FAIL spares SQLite a journal for each statement; the transaction undoes a failed one instead.
    insert = f"INSERT {'OR FAIL ' if sqlite else ''}INTO {target} VALUES "
    row = f"({', '.join(['%s'] * table.num_columns)})"
    step = SQLITE_VARIABLES // table.num_columns if sqlite else MYSQL_ROWS
    statements = [values[start : start + step].ravel().tolist() for start in range(0, len(table), step)]
    # No transaction on a server, where a process that stalled would keep its rows locked.
    together = transaction.atomic(connection.alias, savepoint=False) if sqlite else nullcontext()
    with together, connection.cursor() as cursor:
        for size, alike in groupby(statements, len):
            sql = insert + ", ".join([row] * (size // table.num_columns))
            if sqlite:
                cursor.executemany(sql, list(alike))
            else:
                for statement in alike:
                    cursor.execute(sql, statement)


def _values(column: Any) -> Any:
    """Numbers come quickest through NumPy. (`to_numpy` would import pandas, where that is installed.)"""
    if column.null_count or not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return column.to_pylist()
    return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks])
