"""Have PostgreSQL free the space of deleted rules, also when a run has filled its disk.

On a full disk it can neither record that the run failed nor vacuum, since both take a few new pages. So a
table holds a megabyte in reserve, which is given up when that happens.
"""

import time
from contextlib import suppress

from django.db import DatabaseError, connections, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from recommendations.models import Rule, RunProduct, ShardPart, SummaryPart

TABLES = [model._meta.db_table for model in (Rule, RunProduct, SummaryPart, ShardPart)]
RESERVE = "recommendations_reserve"
DISK_FULL = "53100"
POLLS, POLL_SECONDS = 100, 0.1


def release_if_disk_full(error: BaseException) -> bool:
    """Call this when a run's writers have stopped on an error, before recording it."""
    cause = error.__cause__
    full = DISK_FULL in (getattr(cause, "sqlstate", None), getattr(cause, "pgcode", None))
    if full:
        _attempt(connections[router.db_for_write(Rule)], f"TRUNCATE {RESERVE}")
    return full


def free_space(db: BaseDatabaseWrapper, deleted: set[int], unpublished: set[int]) -> None:
    """Call this after a clean-up, with the runs whose rows it deleted and those that were never published."""
    was_full = unpublished and _attempt(db, f"SELECT WHERE NOT EXISTS (SELECT FROM {RESERVE})")
    if was_full:
        if not _older_transactions_end(db):
            return  # the reserve stays empty, so the next clean-up tries again
        _vacuum(db, shrink=True)
        for name in TABLES:  # a vacuum never shrinks an index
            _attempt(db, f"REINDEX TABLE {name}")
    elif deleted:
        _vacuum(db, shrink=bool(deleted & unpublished))
    rows = f"SELECT '' FROM generate_series(1, 10000) WHERE NOT EXISTS (SELECT FROM {RESERVE})"
    _attempt(db, f"INSERT INTO {RESERVE} {rows}")


def _vacuum(db: BaseDatabaseWrapper, shrink: bool) -> None:
    """Free deleted rows' space for the next run, which may come before autovacuum does.

    `shrink` hands it back to the file system. That takes a brief lock, which readers wait for.
    """
    if _applies(db):
        if shrink:  # a run that was killed may have left the disk full
            _attempt(db, f"TRUNCATE {RESERVE}")
        with db.cursor() as cursor:
            cursor.execute(f"VACUUM (SKIP_LOCKED {not shrink}, TRUNCATE {shrink}) {', '.join(TABLES)}")


def _older_transactions_end(db: BaseDatabaseWrapper) -> bool:
    """Wait a while for those that began before now: no row that they can still see is freed."""
    older = """SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND greatest(age(backend_xmin), age(backend_xid)) > age(%s::xid)"""
    with db.cursor() as cursor:
        cursor.execute("SELECT pg_current_xact_id()::xid::text")
        now = cursor.fetchone()
        for _ in range(POLLS):
            cursor.execute(older, now)
            if not cursor.rowcount:
                return True
            time.sleep(POLL_SECONDS)
    return False


def _applies(db: BaseDatabaseWrapper) -> bool:
    return db.vendor == "postgresql" and not db.in_atomic_block


def _attempt(db: BaseDatabaseWrapper, statement: str) -> int:
    """The number of rows. Nothing else depends on these statements, so they may fail, and wait for little."""
    if _applies(db):
        with suppress(DatabaseError), transaction.atomic(db.alias), db.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '2s'")
            cursor.execute(statement)
            return int(cursor.rowcount)
    return 0
