"""Copy back the rows that a fixture made a moment ago, in place of mining the same orders for each test."""

import time
from copy import deepcopy
from typing import NamedTuple

from django.apps import apps
from django.conf import settings
from django.db import connection

# Older orders and runs could make a difference to a test, such as that the rules are overdue.
LONGEST_SECONDS = 5


class Snapshot(NamedTuple):
    taken_at: float
    rows: dict  # by table
    result: object


_snapshots = {}


def built_or_restored(build):
    """What `build()` returns, with the rows that it writes to the tables of the shop and of the app.

    It must write to no other table. On a database server, or outside a transaction, it is always called.
    """
    if connection.vendor != "sqlite" or not connection.in_atomic_block:
        return build()
    key = build.__code__, repr(settings.RECOMMENDATIONS), repr(_rows())
    snapshot = _snapshots.get(key)
    if snapshot and time.monotonic() - snapshot.taken_at < LONGEST_SECONDS:
        _restore(snapshot.rows)
    else:
        result = build()
        snapshot = _snapshots[key] = Snapshot(time.monotonic(), _rows(), result)
    return deepcopy(snapshot.result)


def _rows():
    models = [
        model
        for label in ("shop", "recommendations")
        for model in apps.get_app_config(label).get_models(include_auto_created=True)
    ]
    with connection.cursor() as cursor:
        return {
            table: cursor.execute(f"SELECT * FROM {table}").fetchall()
            for table in {model._meta.db_table for model in models}
        }


def _restore(rows_by_table):
    with connection.cursor() as cursor:
        for table, rows in rows_by_table.items():
            if rows:
                places = ", ".join(["%s"] * len(rows[0]))
                cursor.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({places})", rows)
