"""A run that several workers share. Each reads some orders, then mines and writes some products' rules.

The shard that ends a phase takes the one step that cannot be shared: it makes the plan, or publishes.
A broker may deliver a task twice, late or never. So the run's findings say how far each shard is, and a task
that finds its work done, or its run over, does nothing.
"""

import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import gettext as _

from mining.errors import MiningError
from mining.ranking.fit import Plan
from mining.ranking.options import Options
from mining.records import from_arrays, to_arrays
from recommendations import store
from recommendations.host.batches import Batch
from recommendations.host.settings import config
from recommendations.models import MiningRun, ShardPart
from recommendations.models.findings import Shard
from recommendations.runs import lease, pipeline
from recommendations.runs.attempts import Attempt, attempt, beside_others, describe, reconnect, tidy
from recommendations.runs.options import mining_options, recorded_settings
from recommendations.runs.planning import Prepared, prepare
from recommendations.runs.reading import Reading
from recommendations.store.arrays import keys_as_array, keys_in_array

logger = logging.getLogger(__name__)
Phase, State = MiningRun.Phase, MiningRun.State

TRIES = 3

Send = Callable[..., None]  # (phase, run, shard, *further arguments) queues that shard's task
Result = TypeVar("Result")


class TryAgain(Exception):
    """The shard failed in a way that may pass."""


def start(send: Send, work: Attempt, reading: Reading) -> None:
    parts = reading.split(config().shards)
    _share_out(send, work, Phase.READ, [(part.to_json(),) for part in parts])
    logger.info("Run %s is split into %s shards.", work.run.pk, len(parts))


def read(send: Send, run_id: int, number: int, reading: dict[str, Any]) -> None:
    def read_part(work: Attempt, options: Options) -> None:
        with work.phase(Phase.READ):
            batch = Reading.from_json(reading).read(work.progress)
            store.save_arrays(ShardPart, run_id, f"orders {number}", to_arrays(batch), work.fence)

    def join_parts(work: Attempt) -> Batch:
        names = [f"orders {shard.number}" for shard in _shards(work.run, Phase.READ)]
        batches = [from_arrays(Batch, store.load_arrays(ShardPart, run_id, name)) for name in names]
        store.drop_arrays(ShardPart, run_id)
        return Batch.join(batches)

    if last := _take_part(run_id, Phase.READ, number, read_part):
        with attempt(last[0]) as work:
            if prepared := prepare(work, partial(join_parts, work), mining_options()):
                with work.phase(Phase.TUNE):
                    arrays = to_arrays(prepared.plan, without=["options"])
                    arrays |= {"keys": keys_as_array(prepared.keys), "order_hashes": prepared.order_hashes}
                    store.save_arrays(ShardPart, run_id, "plan", arrays, work.fence)
                _share_out(send, work, Phase.MINE, [()] * len(_shards(work.run, Phase.READ)))
            else:
                pipeline.close(work)


def mine(run_id: int, number: int) -> None:
    def mine_part(work: Attempt, options: Options) -> Prepared:
        with work.phase(Phase.MINE):
            arrays = store.load_arrays(ShardPart, run_id, "plan")
            plan = from_arrays(Plan, arrays, options=options)
            prepared = Prepared(plan, keys_in_array(arrays["keys"]), arrays["order_hashes"])
        pipeline.mine_and_write(work, prepared, number, len(_shards(work.run, Phase.MINE)))
        return prepared

    if last := _take_part(run_id, Phase.MINE, number, mine_part):
        with attempt(last[0]) as work:
            pipeline.finish(work, last[1])
            pipeline.close(work)


def abandon(run_id: int, why: str) -> None:
    """Fail a run that is still under way."""
    with suppress(lease.LeaseLost):
        with _locked(run_id) as run:
            run.finish(State.FAILED, error=why)
            lease.renew(run)  # for the short term, as no shard is waited for any more
        logger.error("Run %s failed. %s", run_id, why)
        tidy(run)
        lease.release(run)


def _share_out(send: Send, work: Attempt, phase: MiningRun.Phase, arguments: list[tuple[Any, ...]]) -> None:
    run = work.run
    run.phase = phase
    run.note(shards=(*run.findings.shards, *(Shard(phase.value, number) for number in range(len(arguments)))))
    work.leave()
    for number, further in enumerate(arguments):
        send(phase, run.pk, number, *further)


def _take_part(
    run_id: int, phase: str, number: int, part: Callable[[Attempt, Options], Result]
) -> tuple[MiningRun, Result] | None:
    """Do one shard's part of a phase. The run and the result, for the one delivery that ends the phase.

    An error fails the whole run, unless it is `TryAgain`.
    """
    waiting = partial(_waiting, run_id, phase, number)
    try:
        with waiting() as (run, shard):
            # Counted here, since Celery does not count the deliveries of a task that kills its process.
            _update(run, shard._replace(tries=shard.tries + 1))
        if shard.tries >= TRIES:
            cause = shard.error or _("Its process died, perhaps for lack of memory.")
            failed = _("Shard %(number)s failed %(tries)s times.") % {"number": number, "tries": TRIES}
            abandon(run_id, f"{failed} {cause}")
            return None
        with beside_others(run) as work:
            result = part(work, _options(run))
        with waiting() as (run, shard):
            _add(run, work.run, shard._replace(worker=f"{socket.gethostname()}:{os.getpid()}"))
        return (run, result) if run.progress == 1 else None
    except lease.LeaseLost:
        logger.info("Shard %s of run %s is no longer needed.", number, run_id)
    except (MiningError, ImproperlyConfigured) as error:  # another try would give the same
        abandon(run_id, describe(error))
    except Exception as error:
        logger.warning("Shard %s of run %s failed.", number, run_id, exc_info=True)
        with suppress(Exception):  # the database may be what failed
            reconnect()
            if store.release_if_disk_full(error):  # the shop needs the space more than another try
                abandon(run_id, describe(error))
                return None
            with waiting() as (run, shard):
                _update(run, shard._replace(error=describe(error)))
        raise TryAgain from error
    return None


def _options(run: MiningRun) -> Options:
    options = mining_options()
    if recorded_settings(options) != run.settings:
        raise ImproperlyConfigured(
            _("The workers have different RECOMMENDATIONS settings. Restart them all.")
        )
    return options


def _add(run: MiningRun, own: MiningRun, shard: Shard) -> None:
    """Count what a shard did, on its `own` copy of the run. A phase takes as long as its slowest shard."""
    _update(run, shard)
    ours, theirs = own.findings, run.findings
    run.note(
        written_rules=theirs.written_rules + ours.written_rules, checksum=theirs.checksum + ours.checksum
    )
    run.timings |= {phase: max(run.timings.get(phase, 0), seconds) for phase, seconds in own.timings.items()}
    shards = _shards(run, shard.phase)
    run.progress = sum(each.done for each in shards) / len(shards)


def _shards(run: MiningRun, phase: str) -> list[Shard]:
    return [shard for shard in run.findings.shards if shard.phase == phase]


def _update(run: MiningRun, shard: Shard) -> None:
    place = (shard.phase, shard.number)
    run.note(
        shards=tuple(shard if (each.phase, each.number) == place else each for each in run.findings.shards)
    )


@contextmanager
def _waiting(run_id: int, phase: str, number: int) -> Iterator[tuple[MiningRun, Shard]]:
    """The run, to change under the lease's lock. Raises `LeaseLost` unless it is waiting for this shard."""
    with _locked(run_id) as run:
        shard = _shards(run, phase)[number]
        if shard.done:
            raise lease.LeaseLost
        yield run, shard
        run.advance(State.RUNNING, report=run.report, timings=run.timings, progress=run.progress)


@contextmanager
def _locked(run_id: int) -> Iterator[MiningRun]:
    with lease.atomic():
        lease.renew(MiningRun(pk=run_id), lease.QUEUE_TERM)
        run = MiningRun.stored().filter(pk=run_id, state=State.RUNNING).first()
        if run is None:
            raise lease.LeaseLost
        yield run
