"""One run, from the host's order lines to published rules. The task and the command both call `mine`.

A run reads, prepares, mines and writes, and finishes. `shards` has several workers take the same steps.
"""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from django.db import Error, router
from django.utils.translation import gettext as _

from mining.ranking.fit import Plan
from recommendations import store
from recommendations.host.checks import require_valid_settings
from recommendations.models import MiningRun
from recommendations.models.clock import database_now
from recommendations.runs import lease, publishing
from recommendations.runs.attempts import Attempt, Watcher, attempt, tidy
from recommendations.runs.holding import describe_hold, reason_to_hold
from recommendations.runs.options import mining_options, recorded_settings
from recommendations.runs.planning import prepare
from recommendations.runs.reading import Reading
from recommendations.runs.threads import query_threads, side_by_side

logger = logging.getLogger(__name__)
Phase, State = MiningRun.Phase, MiningRun.State

PARTS_A_SHARD = 16

HandOver = Callable[[Attempt, Reading, bool], None]


def mine(
    run: MiningRun | None = None,
    *,
    force: bool = False,
    confirmed: bool = False,
    patient: bool = False,
    overrides: Mapping[str, Any] | None = None,
    watcher: Watcher | None = None,
    hand_over: HandOver | None = None,
) -> MiningRun:
    """Carry out a queued run, or a new one. Its state says how it ended; an error is recorded, then raised.

    `force` mines everything even if nothing changed, and `confirmed` publishes a run that would be held.
    `patient` gives way to a run whose shards are waiting for workers. `overrides` replace mining settings.
    `hand_over` takes the lease, what to read and `force`, for other processes to carry on.
    """
    run = run or MiningRun.queue()
    if not lease.claim(run, patient):
        busy = _("Another run was in progress.")
        run.advance(State.QUEUED, state=State.SKIPPED, finished_at=database_now(), error=busy)
        logger.info("Run %s is skipped: another is in progress.", run.pk)
        return run
    if run.state != State.RUNNING:
        return run
    logger.info("Run %s started.", run.pk)
    with attempt(run, watcher) as work:
        require_valid_settings()
        options = mining_options(overrides)
        run.settings = recorded_settings(options)
        with work.phase(Phase.RETIRE):
            tidy()
        with work.phase(Phase.READ):
            reading = Reading.of_all_orders()
        if hand_over:
            hand_over(work, reading, force)
            return run
        if plan := prepare(work, partial(reading.read, work.progress), options, force):
            mine_and_write(work, plan)
            finish(work, plan, confirmed)
            del plan
        close(work)
    return run


def mine_and_write(work: Attempt, plan: Plan, shard: int = 0, shards: int = 1) -> None:
    """Store, unseen, the rules of this shard's part of the products whose rules can have changed."""
    run, writer = work.run, store.RuleWriter(work.run)
    with work.phase(Phase.MINE):
        # Dealt out in turn, since slow sellers have more rules for their work than bestsellers.
        parts = plan.split(shards * PARTS_A_SHARD, writer.changed(plan.leads, plan.digests))
        leads = np.concatenate(parts[shard::shards])
        table = plan.mine(leads, work.progress)
        plan.check_size(len(table))

    def before_batch(fraction: float) -> None:
        work.renew()  # a run that was taken over stops writing here
        work.progress(fraction)

    with work.phase(Phase.WRITE):
        threads = query_threads(work.alias) if store.writes_side_by_side(work.alias) else 1
        written = writer.write(leads, table, before_batch, partial(side_by_side, threads=threads))
    run.note(mined_products=len(leads), written_rules=written)


def finish(work: Attempt, plan: Plan, confirmed: bool = False) -> None:
    """Make one run of what was written and what is shared, and publish or hold it."""
    run = work.run
    with work.phase(Phase.PUBLISH):
        summary = plan.summary
        stored = store.RuleWriter(run).finish(summary, plan.digests)
        plan.check_size(stored.rule_count)
        sold, covered = summary.order_counts, np.flatnonzero(stored.sizes)
        run.rule_count, run.order_count = stored.rule_count, summary.order_count
        run.product_count, run.covered_products = int(np.count_nonzero(sold)), len(covered)
        run.covered_sales = float(sold[covered].sum() / max(sold.sum(), 1))
        run.left_out["oversize_orders"] = plan.oversize_baskets
        thresholds = {"min_count": plan.criteria.min_count, "raised": plan.criteria.raised}
        run.note(customer_count=summary.customer_count, thresholds=thresholds)

        if not confirmed and (live := MiningRun.in_state(State.LIVE)):
            losing = store.lost_leads(stored, store.load(live.pk, router.db_for_write(MiningRun)))
            if reason := reason_to_hold(run, live, len(losing)):
                run.note(hold=describe_hold(run, live, losing))
                return publishing.hold(run, reason)
        publishing.publish(run)


def close(work: Attempt) -> None:
    """Clear up after a run that has ended, and give up the lease."""
    run = work.run
    with work.phase(Phase.RETIRE):
        tidy()
    with suppress(Error):  # the run has ended, and its lease lapses by itself
        run.finished_at = database_now()
        MiningRun.objects.filter(pk=run.pk).update(timings=run.timings, finished_at=run.finished_at)
        lease.release(run)
    logger.info("Run %s ended as %s. Seconds by phase: %s", run.pk, run.state, run.timings)
