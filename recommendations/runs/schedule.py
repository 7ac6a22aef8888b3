"""The task's entry in Celery beat's schedule. The host's own entry, or its edits to ours, always win."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from django.apps import apps

from recommendations.host.settings import config

TASK = "recommendations.tasks.mine_rules"  # and the name of our entry
ROUTING = ("queue", "exchange", "routing_key", "priority")


def install(scheduler: Any) -> None:
    """At beat's start: add the task to the schedule, unless the host has scheduled it."""
    every = config().mine_every
    entry: dict[str, Any] = {
        "task": TASK,
        "schedule": every,
        "last_run_at": datetime(2000, 1, 1, tzinfo=UTC),  # due at once: a new install should not wait
    }
    # With an expiry, a worker that was away does not face a backlog.
    if not _in_database(scheduler):
        if not any(other.task == TASK for name, other in scheduler.schedule.items() if name != TASK):
            scheduler.update_from_dict({TASK: entry | {"options": {"expires": every.total_seconds()}}})
    elif step_aside():
        scheduler.schedule.pop(TASK, None)
    elif row := _rows().filter(name=TASK).first():
        _follow_setting(scheduler, row, every)
    else:
        entry |= {"description": _note(every), "options": {"expire_seconds": _seconds(every)}}
        scheduler.update_from_dict({TASK: entry})


def step_aside() -> bool:
    """Remove our row of django-celery-beat if the host has added its own, and say whether it has."""
    if not apps.is_installed("django_celery_beat"):
        return False
    if own := bool(_rows().filter(enabled=True, one_off=False).exclude(name=TASK).exists()):
        _rows().filter(name=TASK).delete()
    return own


def routing(app: Any, task: str = TASK) -> dict[str, Any]:
    """Where to send one of our tasks, as options of `apply_async`: to the workers that scheduled runs go to.

    As in Celery, the options of the schedule's entry outweigh `task_routes`.
    """
    entries: list[Mapping[str, Any]] = [
        entry.get("options", {}) for entry in app.conf.beat_schedule.values() if entry.get("task") == TASK
    ]
    if apps.is_installed("django_celery_beat"):
        entries += _rows().order_by("-enabled", "one_off", "-pk").values(*ROUTING)[:1]
    route = app.amqp.router.lookup_route(task) or app.amqp.router.lookup_route(TASK) or {}
    # A route may hold a queue or an exchange itself, where a message can only carry its name.
    return {
        name: getattr(value, "name", value)
        for options in (route, *entries[:1])
        for name in ROUTING
        if (value := options.get(name))
    }


def _in_database(scheduler: Any) -> bool:
    return apps.is_installed("django_celery_beat") and getattr(scheduler, "Model", None) is _rows().model


def _rows() -> Any:
    return (
        apps.get_app_config("django_celery_beat").get_model("PeriodicTask")._default_manager.filter(task=TASK)
    )


def _follow_setting(scheduler: Any, row: Any, every: timedelta) -> None:
    """Bring the interval into line with MINE_EVERY, if it is still the one that its description records."""
    if row.interval and (row.description or _note(every)) == _note(was := row.interval.schedule.run_every):
        row.interval, row.description = scheduler.Entry.to_model_schedule(every)[0], _note(every)
        if not row.expires and row.expire_seconds in (None, _seconds(was)):
            row.expire_seconds = _seconds(every)
        row.save()
        if row.enabled:
            scheduler.schedule[TASK] = scheduler.Entry(row, app=scheduler.app)


def _note(every: timedelta) -> str:
    return f"Mines the suggestions. It follows MINE_EVERY ({_seconds(every)} s) until you edit its schedule."


def _seconds(period: timedelta) -> int:
    return max(int(period.total_seconds()), 1)
