"""One run, from the host's order lines to published rules. The task and the command both call `mine`.

A run reads, prepares, mines and writes, and finishes. `shards` has several workers take the same steps.
"""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from django.db import Error
from django.utils.translation import gettext as _

from recommendations import store
from recommendations.host.checks import require_valid_settings
from recommendations.models import MiningRun
from recommendations.models.clock import database_now
from recommendations.runs import lease, publishing
from recommendations.runs.attempts import Attempt, Watcher, attempt, tidy
from recommendations.runs.holding import describe_hold, losing_their_rules, reason_to_hold
from recommendations.runs.options import mining_options, recorded_settings
from recommendations.runs.planning import Prepared, prepare
from recommendations.runs.reading import Reading
from recommendations.runs.threads import query_threads, side_by_side

logger = logging.getLogger(__name__)
Phase, State = MiningRun.Phase, MiningRun.State

PARTS_A_SHARD = 16
# Every order moves every score a little. In a shop with few rules they are all written anew. In a larger one
# that would fill the database's log, so rules keep their rows until a score has moved by this share.
FEW_RULES, SCORE_TOLERANCE = 20_000, 0.1

HandOver = Callable[[Attempt, Reading], None]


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

    `force` takes in all orders, writes all rules even if nothing changed, and ends a rollback. `confirmed`
    publishes a run that would be held. `patient` gives way to a run whose shards are waiting for workers.
    `overrides` replace mining settings. `hand_over` passes the lease and what to read to other processes.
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
        run.note(forced=force)
        with work.phase(Phase.RETIRE):
            tidy(run)
        if not publishing.gives_way_to_rollback(run):
            with work.phase(Phase.READ):
                reading = Reading.of_all_orders()
            if hand_over:
                hand_over(work, reading)
                return run
            if prepared := prepare(work, partial(reading.read, work.progress), options):
                mine_and_write(work, prepared)
                finish(work, prepared, confirmed)
                del prepared
        close(work)
    return run


def mine_and_write(work: Attempt, prepared: Prepared, shard: int = 0, shards: int = 1) -> None:
    """Mine the rules of this shard's part of the products, and store, unseen, those that have changed."""
    run, plan = work.run, prepared.plan
    with work.phase(Phase.MINE):
        # Dealt out in turn, since slow sellers have more rules for their work than bestsellers.
        leads = np.concatenate(plan.split(shards * PARTS_A_SHARD)[shard::shards])
        table = plan.mine(leads, work.progress)
        plan.check_size(len(table))

    with work.phase(Phase.WRITE):
        writer = store.RunWriter(run.pk, prepared.keys, plan.summary, work.fence)
        tolerance = SCORE_TOLERANCE if len(table) * shards > FEW_RULES else 0
        batches, done = writer.batches(leads, table, run.findings.base, tolerance, shard), count(1)

        def write(batch: Any) -> int:
            written = writer.write(batch)
            work.progress(next(done) / len(batches))
            return written

        threads = query_threads(work.alias) if store.writes_side_by_side(work.alias) else 1
        written = side_by_side([partial(write, batch) for batch in batches], threads)
    run.note(written_rules=sum(written), checksum=store.checksum_of(table))


def finish(work: Attempt, prepared: Prepared, confirmed: bool = False) -> None:
    """Complete a run whose rules are all written, and publish or hold it."""
    run, plan, summary = work.run, prepared.plan, prepared.plan.summary
    with work.phase(Phase.PUBLISH):
        writer = store.RunWriter(run.pk, prepared.keys, summary, work.fence)
        stored = writer.finish(run.findings.checksum, prepared.order_hashes)
        plan.check_size(stored.rule_count)
        sold, covered = summary.order_counts, np.flatnonzero(stored.sizes)
        run.rule_count, run.order_count = stored.rule_count, summary.order_count
        run.customer_count = summary.customer_count
        run.product_count, run.covered_products = int(np.count_nonzero(sold)), len(covered)
        run.covered_sales = float(sold[covered].sum() / max(sold.sum(), 1))
        run.left_out["oversize_orders"] = plan.oversize_baskets
        thresholds = {"min_count": plan.criteria.min_count, "raised": plan.criteria.raised}
        run.note(thresholds=thresholds)

        if not confirmed and (live := MiningRun.in_state(State.LIVE)):
            losing = losing_their_rules(stored, live)
            if reason := reason_to_hold(run, live, len(losing)):
                run.note(hold=describe_hold(run, live, losing))
                return publishing.hold(run, reason)
        publishing.publish(run)


def close(work: Attempt) -> None:
    """Clear up after a run that has ended, and give up the lease."""
    run = work.run
    with work.phase(Phase.RETIRE):
        tidy(run)
    with suppress(Error):  # the run has ended, and its lease lapses by itself
        run.finished_at = database_now()
        MiningRun.objects.filter(pk=run.pk).update(timings=run.timings, finished_at=run.finished_at)
        lease.release(run)
    logger.info("Run %s ended as %s. Seconds by phase: %s", run.pk, run.state, run.timings)
