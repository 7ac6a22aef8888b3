"""The steps of a run that several workers share. `tasks` strings them into a Celery chord.

A broker may deliver any step twice, late or never. So the run's row says how far each shard is, under
"shards" in its report, and a step that finds its work done, or its run over, does nothing.
"""

import logging
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from mining.errors import MiningError
from mining.ranking.sharding import Part, Plan, Share, merge, mine_share
from recommendations.models import MiningRun
from recommendations.runs import lease, pipeline, snapshots
from recommendations.runs.attempts import Attempt, attempt, describe, heartbeat, reconnect, tidy

logger = logging.getLogger(__name__)
Phase, State = MiningRun.Phase, MiningRun.State

TRIES = 3


class TryAgain(Exception):
    """The shard failed in a way that may pass."""


def split(work: Attempt, plan: Plan, count: int) -> tuple[str, list[str]]:
    """Store the plan and its shares, and leave the run to the workers. Gives the names of those files."""
    run = work.run
    with work.phase(Phase.MINE):
        run.report["shards"] = []
        run.save_findings()
        shares = [snapshots.save(run, share) for share in plan.split(count)]
        whole = snapshots.save(run, plan)
    run.report["shards"] = [{"tries": 0} for _share in shares]
    work.leave()
    logger.info("Run %s is split into %s shards.", run.pk, len(shares))
    return whole, shares


def mine_one(run_id: int, index: int, share: str) -> None:
    """Mine a share and store its rules. An error fails the whole run, unless it is `TryAgain`."""
    try:
        _mine_one(run_id, index, share)
    except lease.LeaseLost:
        logger.info("Shard %s of run %s is no longer needed.", index, run_id)
        snapshots.sweep()
    except MiningError as error:  # the same orders would give the same error
        abandon(run_id, describe(error))
    except Exception as error:
        logger.warning("Shard %s of run %s failed.", index, run_id, exc_info=True)
        with suppress(Exception):  # the database may be what failed
            reconnect()
            with _mining(run_id) as run:
                run.report["shards"][index]["error"] = describe(error)
        raise TryAgain from error


def gather(run_id: int, whole: str) -> None:
    """Merge the shards' rules, then write and publish them."""
    try:
        with _mining(run_id) as run:
            run.phase = Phase.WRITE  # a second delivery finds the run past mining
    except lease.LeaseLost:
        return
    with attempt(run) as work:
        names = [shard.get("part") for shard in run.report["shards"]]
        if not all(names):
            raise snapshots.Unreadable(_("A shard was lost."))
        book = merge(snapshots.load(run, whole, Plan), [snapshots.load(run, name, Part) for name in names])
        # Mining took all the time that no other phase did, the wait in the queue included.
        elapsed = (timezone.now() - (run.started_at or run.created_at)).total_seconds()
        run.timings["mine"] = round(run.timings["mine"] + max(elapsed - sum(run.timings.values()), 0), 3)
        pipeline.finish(work, book)


def abandon(run_id: int, why: str) -> None:
    """Fail a run that is still waiting for its shards."""
    with suppress(lease.LeaseLost):
        with _mining(run_id) as run:
            run.finish(State.FAILED, error=why)
            lease.release(run)
        logger.error("Run %s failed. %s", run_id, why)
        tidy()


def _mine_one(run_id: int, index: int, share: str) -> None:
    with _mining(run_id) as run:
        shard = run.report["shards"][index]
        if "part" in shard:
            return
        # Counted here, since Celery does not count the deliveries of a task that kills its process.
        shard["tries"] += 1
    if shard["tries"] > TRIES:
        cause = shard.get("error") or _("Its process died, perhaps for lack of memory.")
        failed = _("Shard %(number)s failed %(tries)s times.") % {"number": index, "tries": TRIES}
        abandon(run_id, f"{failed} {cause}")
        return

    started = time.perf_counter()
    with heartbeat(run, lambda: lease.renew(run, lease.QUEUE_TERM)):
        part = snapshots.save(run, mine_share(snapshots.load(run, share, Share)))
    with _mining(run_id) as run:
        shards: list[dict[str, Any]] = run.report["shards"]
        shards[index] |= {
            "part": part,
            "worker": f"{socket.gethostname()}:{os.getpid()}",
            "seconds": round(time.perf_counter() - started, 3),
        }
        run.progress = sum("part" in shard for shard in shards) / len(shards)


@contextmanager
def _mining(run_id: int) -> Iterator[MiningRun]:
    """The run, to change under the lease's lock. Raises `LeaseLost` unless it is waiting for its shards."""
    with lease.atomic():
        lease.renew(MiningRun(pk=run_id), lease.QUEUE_TERM)
        run = MiningRun.stored().filter(pk=run_id, state=State.RUNNING, phase=Phase.MINE).first()
        if run is None:
            raise lease.LeaseLost
        yield run
        run.advance(State.RUNNING, report=run.report, phase=run.phase, progress=run.progress)
