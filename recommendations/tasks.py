"""Celery's way in. Only Celery and "Mine now" import this module, so a host without Celery never needs it.

Each task imports its work when it runs, so that numba stays out of beat and of the web process that sends it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from celery import shared_task
from celery.signals import beat_init
from django.utils.translation import gettext as _

from recommendations.host.settings import config
from recommendations.models import MiningRun
from recommendations.runs import schedule

RETRY_SECONDS = 2
SHARD_TASK: dict[str, Any] = {
    "bind": True,
    "ignore_result": True,
    "acks_late": True,
    "reject_on_worker_lost": True,
    "max_retries": 10,
}


@shared_task(name=schedule.TASK, ignore_result=True)
def mine_rules(run_id: int | None = None) -> None:
    """Mine and publish. With `run_id`, carry out that queued run, even if no order has changed."""
    from recommendations.runs import pipeline, shards

    alone = config().shards == 1 or mine_rules.request.is_eager or mine_rules.request.called_directly
    hand_over = None if alone else partial(shards.start, _send_shard)
    if run_id is None:
        schedule.step_aside()
        pipeline.mine(patient=True, hand_over=hand_over)
    elif run := MiningRun.stored().filter(pk=run_id, state=MiningRun.State.QUEUED).first():
        pipeline.mine(run, force=True, hand_over=hand_over)


@shared_task(name="recommendations.tasks.read_shard", **SHARD_TASK)
def read_shard(task: Any, run_id: int, number: int, reading: dict[str, Any]) -> None:
    from recommendations.runs import shards

    with _retrying(task):
        shards.read(_send_shard, run_id, number, reading)


@shared_task(name="recommendations.tasks.mine_shard", **SHARD_TASK)
def mine_shard(task: Any, run_id: int, number: int) -> None:
    from recommendations.runs import shards

    with _retrying(task):
        shards.mine(run_id, number)


@shared_task(name="recommendations.tasks.abandon_shards", ignore_result=True)
def abandon_shards(run_id: int) -> None:
    from recommendations.runs import shards

    shards.abandon(run_id, _("Celery gave up on a shard, as it does at a time limit. See the worker's log."))


def _send_shard(phase: str, run_id: int, number: int, *further: Any) -> None:
    task: Any = read_shard if phase == MiningRun.Phase.READ else mine_shard
    routing = schedule.routing(task.app, task.name)
    task.apply_async(
        (run_id, number, *further),
        argsrepr=repr((run_id, number)),  # keeps the salt out of logs and events
        link_error=abandon_shards.si(run_id).set(**routing),
        **routing,
    )


@contextmanager
def _retrying(task: Any) -> Iterator[None]:
    from recommendations.runs.shards import TryAgain

    try:
        yield
    except TryAgain as error:
        raise task.retry(exc=error, countdown=RETRY_SECONDS, argsrepr=task.request.argsrepr) from error


@beat_init.connect
def _schedule(sender: Any, **kwargs: Any) -> None:
    schedule.install(sender.scheduler)
