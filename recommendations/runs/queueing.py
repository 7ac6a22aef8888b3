"""Ask for a run from a web request. A Celery worker carries it out, or else the next `mine_rules` command."""

import logging
from importlib.util import find_spec

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from recommendations.models import MiningRun
from recommendations.models.clock import database_now
from recommendations.runs import schedule

logger = logging.getLogger(__name__)

BROKER_SECONDS = 2


def queue_run(by: str = "") -> MiningRun:
    """The run that was queued. If it could not be, it is failed and its error says why.

    Call this outside a transaction, or the worker may look for the run before it is committed.
    """
    run = MiningRun.in_state(MiningRun.State.QUEUED) or MiningRun.queue(by)
    if has_celery() and (problem := _send(run)):
        run.advance(
            MiningRun.State.QUEUED, state=MiningRun.State.FAILED, finished_at=database_now(), error=problem
        )
    return run


def has_celery() -> bool:
    return find_spec("celery") is not None


def waiting_for_command() -> MiningRun | None:
    """The run that "Mine now" queued in a shop that has no worker to send it to."""
    return None if has_celery() else MiningRun.in_state(MiningRun.State.QUEUED)


def _send(run: MiningRun) -> str:
    """What went wrong, if anything."""
    mine_rules = import_string(schedule.TASK)  # by its name, as in the schedule: its module needs Celery

    # A connection of its own: the host's has no time limit by default, and would hang with the broker.
    limits = {"socket_timeout": BROKER_SECONDS, "socket_connect_timeout": BROKER_SECONDS, "max_retries": 0}
    try:
        with mine_rules.app.connection_for_write(
            connect_timeout=BROKER_SECONDS, transport_options=limits
        ) as broker:
            options = {"connection": broker, "retry": False, **schedule.routing(mine_rules.app)}
            mine_rules.apply_async((run.pk,), **options)
    except Exception as error:  # each transport raises its own kinds
        logger.exception("Run %s could not be queued.", run.pk)
        return _("The task queue cannot be reached (%(error)s). “manage.py mine_rules” works without it.") % {
            "error": error
        }
    return ""
