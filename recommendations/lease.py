"""The right to mine: held by one run at a time, and lapsing when that run stops renewing it."""

import time
from datetime import timedelta

from django.db import router, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.models import MiningRun, Publication

TERM = timedelta(seconds=20)
POLL_SECONDS = 0.25


class LeaseLost(Exception):
    def __init__(self) -> None:
        super().__init__(_("The run stalled, and another took over."))


def atomic() -> transaction.Atomic:
    return transaction.atomic(router.db_for_write(Publication))


def claim(run: MiningRun) -> bool:
    """Take the lease for a queued run and start it. False if a living run holds it.

    A holder that died looks like a living one until it misses a renewal, so this waits to see which it is.
    """
    row = Publication.row().using(router.db_for_write(Publication))
    first_seen = None
    while not _take(run):
        held = row.filter(lease_until__gte=Now()).values_list("lease_holder", "lease_until").first()
        first_seen = first_seen or held
        if (held and held != first_seen) or row.filter(lease_until__gt=Now() + TERM).exists():
            return False
        time.sleep(POLL_SECONDS)
    return True


def renew(run: MiningRun, term: timedelta = TERM) -> None:
    """Extend the lease. Inside a transaction, this also keeps it from being taken until the commit."""
    if not _held_by(run).update(lease_until=Now() + term):
        raise LeaseLost


def release(run: MiningRun) -> None:
    _held_by(run).update(lease_holder=None, lease_until=None)


def is_held() -> bool:
    return Publication.objects.filter(lease_until__gte=Now()).exists()


def _held_by(run: MiningRun) -> QuerySet[Publication]:
    return Publication.objects.filter(lease_holder=run.pk)


def _take(run: MiningRun) -> bool:
    # Times are the database's, so that workers with different clocks agree.
    free = Publication.objects.filter(Q(lease_holder=None) | Q(lease_until__lt=Now()))
    with atomic():
        if not free.update(lease_holder=run.pk, lease_until=Now() + TERM):
            return False
        MiningRun.objects.filter(state=MiningRun.State.RUNNING).update(
            state=MiningRun.State.FAILED,
            finished_at=timezone.now(),
            error=_("Its process died or stalled, and a later run took over."),
        )
        # A task delivered twice finds its run no longer queued.
        if not run.advance(MiningRun.State.QUEUED, state=MiningRun.State.RUNNING, started_at=timezone.now()):
            release(run)
        return True
