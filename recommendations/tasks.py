"""Celery's way in. Only Celery and "Mine now" import this module, so a host without Celery never needs it."""

from datetime import UTC, datetime
from typing import Any

from celery import shared_task
from celery.signals import beat_init

from recommendations.conf import config
from recommendations.models import MiningRun


@shared_task(name="recommendations.tasks.mine_rules", ignore_result=True)
def mine_rules(run_id: int | None = None) -> None:
    """Mine and publish. With `run_id`, carry out that queued run, even if no order has changed."""
    from recommendations.pipeline import mine  # numba stays out of the web process that sends this task

    if run_id is None:
        mine()
    elif run := MiningRun.objects.filter(pk=run_id, state=MiningRun.State.QUEUED).first():
        mine(run, force=True)


@beat_init.connect
def _schedule(sender: Any, **kwargs: Any) -> None:
    """Add the task to beat's schedule, unless the host has scheduled it."""
    entries = sender.scheduler.schedule
    if any(entry.task == mine_rules.name for name, entry in entries.items() if name != mine_rules.name):
        return
    every = config().mine_every
    entry = {
        "task": mine_rules.name,
        "schedule": every,
        "last_run_at": datetime(2000, 1, 1, tzinfo=UTC),  # due at once: a new install should not wait
    }
    sender.scheduler.update_from_dict({mine_rules.name: entry})
