"""What each database does in its own way: bulk inserts, locks, and connections side by side."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import groupby
from typing import Any

import numpy as np
from django.db import Error, OperationalError, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from numpy.typing import NDArray

SQLITE_VARIABLES = 999  # the lowest limit among common builds
SQLITE_PAUSE = 0.25  # after a write, as a share of the time that it took
SQLITE_BRIEF_WAIT = 50  # milliseconds
MYSQL_ROWS = 2000  # a statement, well inside the default max_allowed_packet
STALL_SECONDS = 20


def insert(db: BaseDatabaseWrapper, table: str, columns: Mapping[str, NDArray[Any]]) -> None:
    """Add rows without making model instances, which would take four times as long as the rest of a run."""
    if db.vendor == "postgresql":
        import pyarrow.csv  # here, since web processes import this module too

        text = BytesIO()
        pyarrow.csv.write_csv(pyarrow.table(columns), text)
        copy(db, table, columns, "FORMAT csv, HEADER", text.getvalue())
    else:
        # SQLite's driver looks for an adapter for each bool, and for no int.
        plain = {name: each.astype(np.int8) if each.dtype == bool else each for name, each in columns.items()}
        insert_values(db, table, plain)


def copy(db: BaseDatabaseWrapper, table: str, names: Iterable[str], options: str, data: bytes) -> None:
    """PostgreSQL's COPY, with either driver."""
    sql = f"COPY {_target(db, table, names)} FROM STDIN ({options})"
    with db.cursor() as cursor, db.wrap_database_errors:
        if _is_psycopg2(cursor):
            cursor.copy_expert(sql, BytesIO(data))
        else:
            with cursor.copy(sql) as stream:
                stream.write(data)


@contextmanager
def binary_cursor(alias: str) -> Iterator[Any]:
    """For long bytes. Django's own cursor has psycopg 3 spell them in hexadecimal, both ways."""
    db = connections[alias]
    with db.cursor() as cursor, db.wrap_database_errors:
        if db.vendor != "postgresql" or _is_psycopg2(cursor):
            yield cursor
            return
        import psycopg

        with psycopg.Cursor(db.connection) as binary:
            binary.format = psycopg.pq.Format.BINARY
            yield binary


def _is_psycopg2(cursor: Any) -> bool:
    return hasattr(cursor, "copy_expert")


def insert_values(db: BaseDatabaseWrapper, table: str, columns: Mapping[str, Any]) -> None:
    """INSERT statements of many rows each, from arrays or lists, on SQLite or MariaDB."""
    values = np.empty((max(map(len, columns.values())), len(columns)), object)
    for place, column in enumerate(columns.values()):
        values[:, place] = column
    sqlite = db.vendor == "sqlite"
    step = SQLITE_VARIABLES // len(columns) if sqlite else MYSQL_ROWS
    statements = [values[start : start + step].ravel().tolist() for start in range(0, len(values), step)]
    # OR FAIL spares SQLite a journal for each statement; the transaction undoes a failed one instead.
    insert = f"INSERT {'OR FAIL ' if sqlite else ''}INTO {_target(db, table, columns)} VALUES "
    row = f"({','.join(['%s'] * len(columns))})"
    with transaction.atomic(db.alias, savepoint=False), db.cursor() as cursor:
        for size, alike in groupby(statements, len):
            sql = insert + ",".join([row] * (size // len(columns)))
            if sqlite:
                cursor.executemany(sql, list(alike))
            else:
                for statement in alike:
                    cursor.execute(sql, statement)


def _target(db: BaseDatabaseWrapper, table: str, names: Iterable[str]) -> str:
    return f"{db.ops.quote_name(table)} ({', '.join(map(db.ops.quote_name, names))})"


@contextmanager
def fenced_write(alias: str, fence: Callable[[], None]) -> Iterator[None]:
    """A transaction that commits only if `fence` does not raise.

    The fence locks the lease's row. It comes last, so that the lock is brief and writers do not queue for it.
    """
    db, started = connections[alias], time.perf_counter()
    with bounded_atomic(alias, STALL_SECONDS):
        yield
        fence()
    if db.vendor == "sqlite" and not db.in_atomic_block:
        # Those who wait for SQLite's one write lock do not queue: they look for it ten times a second.
        time.sleep((time.perf_counter() - started) * SQLITE_PAUSE)


@contextmanager
def bounded_atomic(alias: str, seconds: int) -> Iterator[None]:
    """A transaction that the server ends if this process stalls or is cut off for so long."""
    db = connections[alias]
    ours = not db.in_atomic_block
    mariadb = ours and getattr(db, "mysql_is_mariadb", False)
    try:
        with transaction.atomic(alias):
            with db.cursor() as cursor:
                if mariadb:
                    cursor.execute(f"SET idle_write_transaction_timeout = {seconds:d}")
                elif ours and db.vendor == "postgresql":
                    cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{seconds:d}s'")
            yield
    finally:
        if mariadb:
            with suppress(Error), db.cursor() as cursor:
                cursor.execute("SET idle_write_transaction_timeout = DEFAULT")


@contextmanager
def gives_way(alias: str) -> Iterator[None]:
    """For a write that may be skipped: without WAL, one that waits for SQLite's readers locks out new ones.

    The shorter wait stays with this thread's connection.
    """
    db = connections[alias]
    try:
        if db.vendor == "sqlite":
            with db.cursor() as cursor:
                if cursor.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                    cursor.execute(f"PRAGMA busy_timeout = {SQLITE_BRIEF_WAIT}")
        yield
    except OperationalError as error:
        if db.vendor != "sqlite" or "locked" not in str(error):
            raise


def update_statistics(db: BaseDatabaseWrapper, table: str) -> None:
    """The other databases do this by themselves. Without it, SQLite takes a run to have ten products."""
    if db.vendor == "sqlite":
        with db.cursor() as cursor:
            cursor.execute(f"ANALYZE {table}")


def seen_by_threads(alias: str) -> bool:
    """Whether another thread's connection would see what this one's does."""
    db: Any = connections[alias]
    return not db.in_atomic_block and not (db.vendor == "sqlite" and db.is_in_memory_db())


def writes_side_by_side(alias: str) -> bool:
    """A COPY keeps one core of the server busy, so several at once are quicker."""
    return connections[alias].vendor == "postgresql"
