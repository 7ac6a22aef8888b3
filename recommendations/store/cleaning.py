"""Delete the rows and arrays that no kept run uses."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from django.db import connections, router
from django.db.models import Exists, Model, OuterRef

from recommendations.models import MiningRun, Rule, RunProduct, ShardPart, SummaryPart
from recommendations.store import disk, sql
from recommendations.store.arrays import drop_arrays
from recommendations.store.expressions import among
from recommendations.store.writing import BATCH_ROWS

State = MiningRun.State


def drop_unused(fence: Callable[[], None]) -> None:
    """`fence` is called inside every transaction, and raises unless the caller holds the lease.

    Only the rows of runs that have ended are looked at. Such a run never has rules again, and a new run
    shares rows only with a kept one, so what is found to be unused stays unused.
    """
    alias = router.db_for_write(Rule)
    db, runs = connections[alias], MiningRun.objects.using(alias)
    kept = runs.filter(state__in=MiningRun.WITH_RULES).values("pk")
    products = RunProduct.objects.using(alias)
    ended = set(products.exclude(run__in=kept).values_list("run", flat=True).distinct())
    for run in sorted(ended):
        same_rules = products.filter(
            run__in=kept, product=OuterRef("product"), first_run=OuterRef("first_run")
        )
        unshared = products.filter(~Exists(same_rules), run=run, rule_count__gt=0)
        for first_run, leads in _batches(list(unshared.values_list("first_run", "product", "rule_count"))):
            condition, keys = among(db.ops.quote_name("lead"), Rule._meta.get_field("lead"), leads, db)
            _delete(alias, fence, Rule, f"first_run = %s AND {condition}", [first_run, *keys])
        # Last, so that a clean-up that is cut short finds the rest of the rules again.
        _delete(alias, fence, RunProduct, "run_id = %s", [run])

    running = runs.filter(state=State.RUNNING).values("pk")
    for table, needed in ((SummaryPart, kept), (ShardPart, running)):
        for run in set(table.objects.using(alias).exclude(run__in=needed).values_list("run", flat=True)):
            ended.add(run)
            with sql.fenced_write(alias, fence):
                drop_arrays(table, run)

    unpublished = set(runs.filter(state__in=(State.FAILED, State.DISCARDED)).values_list("pk", flat=True))
    disk.free_space(db, deleted=ended, unpublished=unpublished)


def _batches(groups: list[tuple[int, str, int]]) -> Iterator[tuple[int, list[str]]]:
    """From the first run, lead and size of groups of rules: a first run, with the leads of a batch."""
    by_run = defaultdict(list)
    for first_run, lead, size in groups:
        by_run[first_run].append((lead, size))
    for first_run, sized in by_run.items():
        leads: list[str] = []
        rows = 0
        for lead, size in sized:
            if rows >= BATCH_ROWS:
                yield first_run, leads
                leads, rows = [], 0
            leads.append(lead)
            rows += size
        yield first_run, leads


def _delete(alias: str, fence: Callable[[], None], model: type[Model], where: str, values: list[Any]) -> None:
    """In plain SQL, since `delete()` would load every row if the host listens to all deletions."""
    with sql.fenced_write(alias, fence), connections[alias].cursor() as cursor:
        cursor.execute(f"DELETE FROM {model._meta.db_table} WHERE {where}", values)
