"""Keep the tables from growing: drop the rules and files that runs no longer need, and old history."""

import time
from collections.abc import Iterator

from django.db import connections, router
from django.db.backends.base.base import BaseDatabaseWrapper

from recommendations.models import MiningRun, Rule, RuleDigests
from recommendations.models.runs import IDS_A_RUN
from recommendations.runs import snapshots
from recommendations.runs.bulk import tuned_for_rules

KEPT_RUNS = 200
BATCH_ROWS = 20_000
PAUSE_SECONDS = 0.005


def retire() -> None:
    """Safe at any time and from any process: a run never returns to a state with rules once it has left."""
    db = connections[router.db_for_write(Rule)]
    runs = MiningRun.stored()
    dead = [
        run for run in _runs_with_rows(db) if not runs.filter(pk=run, state__in=MiningRun.WITH_RULES).exists()
    ]
    for run in dead:
        _delete_rules(db, run)
    RuleDigests.objects.exclude(run__in=runs.filter(state__in=MiningRun.WITH_RULES)).delete()
    if dead and db.vendor == "postgresql" and not db.in_atomic_block:
        # Frees the space for the next run, which may come before autovacuum does.
        with db.cursor() as cursor:
            cursor.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {Rule._meta.db_table}")

    snapshots.sweep()
    history = runs.exclude(state__in=MiningRun.WITH_RULES)
    history.exclude(ranking="").update(ranking="")
    # Only the newest of each is news, and frequent ones would push out the runs that mined.
    for old in (
        history.filter(state=MiningRun.State.UNCHANGED)[1:],
        history.filter(state=MiningRun.State.SKIPPED)[5:],
        history[KEPT_RUNS:],
    ):
        if keys := list(old.values_list("pk", flat=True)[:500]):
            history.filter(pk__in=keys).delete()


def _runs_with_rows(db: BaseDatabaseWrapper) -> Iterator[int]:
    """One index probe a run, where DISTINCT would read every rule."""
    runs = Rule.objects.using(db.alias).order_by("run_id").values_list("run_id", flat=True)
    run = runs.first()
    while run is not None:
        yield run
        run = runs.filter(run_id__gt=run).first()


def _delete_rules(db: BaseDatabaseWrapper, run: int) -> None:
    # Plain SQL: `delete()` would load every row if the host listens to all deletions.
    sql = f"DELETE FROM {Rule._meta.db_table} WHERE"
    with tuned_for_rules(db), db.cursor() as cursor:
        if db.vendor != "postgresql":
            rest = Rule.objects.using(db.alias).filter(pk__range=(run * IDS_A_RUN, (run + 1) * IDS_A_RUN - 1))
            while (first := rest.values_list("pk", flat=True).order_by("pk").first()) is not None:
                cursor.execute(f"{sql} id >= %s AND id < %s", [first, first + BATCH_ROWS])
                time.sleep(PAUSE_SECONDS)  # lets a checkout take SQLite's one write lock
        cursor.execute(f"{sql} run_id = %s", [run])
