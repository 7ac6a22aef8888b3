"""The right to mine: held by one run at a time, and lapsing when that run stops renewing it."""

import time
from contextlib import AbstractContextManager
from datetime import timedelta

from django.db import router
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from recommendations import store
from recommendations.models import MiningRun, Publication
from recommendations.models.clock import database_now

TERM = timedelta(seconds=20)
# While a run's shards wait in the queue, no process is there to renew its lease.
QUEUE_TERM = timedelta(minutes=15)
POLL_SECONDS = 0.25
State = MiningRun.State


class LeaseLost(Exception):
    def __init__(self) -> None:
        super().__init__(_("The run stalled, and another took over."))


def atomic() -> AbstractContextManager[None]:
    """A transaction that locks the lease's row. The server ends it if this process stalls or is cut off,
    as it would otherwise hold up every later run and every decision of a merchant."""
    return store.bounded_atomic(router.db_for_write(Publication), int(TERM.total_seconds()))


def claim(run: MiningRun, patient: bool = False) -> bool:
    """Take the lease for a queued run and start it. False if a living run holds it.

    A holder that died looks like a living one until it misses a renewal, so this waits to see which it is.
    A `patient` claim also leaves alone a run whose shards may be waiting for a worker.
    """
    row = Publication.row().using(router.db_for_write(Publication))
    # Times are the database's, so that workers with different clocks agree.
    free = Q(lease_holder=None) | Q(lease_until__lt=Now())
    first_seen, since = None, time.monotonic()
    while not _take(run, free):
        held = row.filter(lease_until__gte=Now()).values("lease_holder", "lease_until").first()
        first_seen = first_seen or held
        if (held and held != first_seen) or (patient and row.filter(lease_until__gt=Now() + TERM).exists()):
            return False
        if held and time.monotonic() - since > TERM.total_seconds():
            free |= Q(**held)
        time.sleep(POLL_SECONDS)
    return True


def renew(run: MiningRun, term: timedelta | None = None, using: str | None = None) -> None:
    """Extend the lease. Inside a transaction, this also keeps it from being taken until the commit."""
    if not _held_by(run).using(using).update(lease_until=Now() + (term or TERM)):
        raise LeaseLost


def release(run: MiningRun) -> None:
    _held_by(run).update(lease_holder=None, lease_until=None)


def is_held() -> bool:
    return Publication.stored().filter(lease_until__gte=Now()).exists()


def _held_by(run: MiningRun) -> QuerySet[Publication]:
    return Publication.objects.filter(lease_holder=run.pk)


def _take(run: MiningRun, free: Q) -> bool:
    with atomic():
        if not Publication.objects.filter(free).update(lease_holder=run.pk, lease_until=Now() + TERM):
            return False
        now = database_now()
        MiningRun.objects.filter(state=State.RUNNING).update(
            state=State.FAILED,
            finished_at=now,
            error=_("Its process died or stalled, and a later run took over."),
        )
        # A task delivered twice finds its run no longer queued.
        if not run.advance(State.QUEUED, state=State.RUNNING, started_at=now):
            release(run)
            return True
        # The broker may have lost these, and they would wait for ever.
        MiningRun.objects.filter(state=State.QUEUED, pk__lt=run.pk).update(
            state=State.SKIPPED, finished_at=now, error=_("A later run started first.")
        )
        return True
