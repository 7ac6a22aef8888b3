"""Insert an Arrow table into a model's database table, with no model instances."""

from io import BytesIO
from itertools import chain

import pyarrow as pa
import pyarrow.csv
from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

BATCH_ROWS = 20_000
SQLITE_VARIABLES = 999  # the lowest limit among common builds


def insert_table(model: type[Model], table: pa.Table, using: str) -> None:
    """Add the rows of `table`, whose columns are named as the database's. Each batch commits on its own,
    unless the caller holds a transaction."""
    connection = connections[using]
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, table.column_names))})"
    write = _copy if connection.vendor == "postgresql" else _insert
    for start in range(0, len(table), BATCH_ROWS):
        write(connection, target, table.slice(start, BATCH_ROWS))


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
    width = table.num_columns
    values = list(chain.from_iterable(zip(*(column.to_pylist() for column in table.columns), strict=True)))
    row = f"({', '.join(['%s'] * width)})"
    # SQLite is quickest with many rows a statement; the MySQL driver joins single rows by itself.
    step = SQLITE_VARIABLES // width * width if connection.vendor == "sqlite" else width
    whole = len(values) - len(values) % step
    statements = [values[start : start + step] for start in range(0, whole, step)]
    with transaction.atomic(connection.alias), connection.cursor() as cursor:
        for batch in (statements, [values[whole:]]):
            if batch and batch[0]:
                rows = ", ".join([row] * (len(batch[0]) // width))
                cursor.executemany(f"INSERT INTO {target} VALUES {rows}", batch)
