"""Change which run is live. Each change is one small transaction: a shopper sees the old rules or the new."""

import logging
from datetime import datetime, timedelta

from django.db import router, transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from recommendations.models import MiningRun, Publication
from recommendations.models.clock import database_now
from recommendations.runs import lease
from recommendations.signals import run_published

logger = logging.getLogger(__name__)
State = MiningRun.State

ROLLBACK_REACHES = timedelta(days=1)


class NotPossible(Exception):
    """The run is no longer in the state that the action needs; the message is for the merchant."""


def publish(run: MiningRun) -> None:
    """Make a running run live, if it still holds the lease."""
    with lease.atomic():
        lease.renew(run)
        if gives_way_to_rollback(run):
            return
        Publication.renew(refreshed_at=database_now(), rolled_back_at=None)
        _retire_held()
        _step_down(run)
        if not run.finish(State.LIVE):
            raise lease.LeaseLost
        _announce(run)


def gives_way_to_rollback(run: MiningRun) -> bool:
    """While a rollback stands, skip a running run, unless someone has asked for it since the rollback."""
    since = Publication.stored().values_list("rolled_back_at", flat=True).first()
    if since is None or (run.findings.forced and run.created_at >= since):
        return False
    run.finish(State.SKIPPED, error=_("A rollback stands. End it on the admin's Overview."))
    return True


def hold(run: MiningRun, reason: str) -> None:
    """Keep a running run's rules unseen until a merchant confirms them."""
    with lease.atomic():
        lease.renew(run)
        _retire_held()
        run.finish(State.HELD, error=reason)
    logger.warning("Run %s is held: %s", run.pk, reason)


def confirm(run: MiningRun) -> None:
    """Publish a held run."""
    with lease.atomic():
        Publication.renew(refreshed_at=_last_matched(run), rolled_back_at=None)
        _step_down(run)
        if not run.advance(State.HELD, state=State.LIVE, error=""):
            raise NotPossible(_("That run is no longer held."))
        _announce(run)


def discard(run: MiningRun) -> None:
    """Reject a held run. The next run removes its rules, and mines only if the orders have changed."""
    if not run.advance(State.HELD, state=State.DISCARDED):
        raise NotPossible(_("That run is no longer held."))


def cancel(run: MiningRun) -> None:
    """Withdraw a run that no worker has started."""
    cancelled = _("Cancelled before it started.")
    if not run.advance(State.QUEUED, state=State.SKIPPED, finished_at=database_now(), error=cancelled):
        raise NotPossible(_("That run is no longer waiting."))


def rollback_choices() -> list[MiningRun]:
    """Newest first. One that is newer than the live run undoes a rollback."""
    return list(MiningRun.stored().filter(state=State.PREVIOUS))


def roll_back(run: MiningRun) -> None:
    """Make one of the `rollback_choices` live; the live run takes its place, so this can be undone.

    Unless it is the newest of them, it stays live until `end_rollback` or a forced run.
    """
    with lease.atomic():
        Publication.renew(refreshed_at=_last_matched(run))
        MiningRun.objects.filter(state=State.LIVE).update(state=State.PREVIOUS)
        if not run.advance(State.PREVIOUS, state=State.LIVE):
            raise NotPossible(_("That run is no longer kept for rollback."))
        is_older = MiningRun.stored().filter(state=State.PREVIOUS, pk__gt=run.pk).exists()
        Publication.objects.update(rolled_back_at=database_now() if is_older else None)
        _announce(run)


def end_rollback(run: MiningRun) -> None:
    """Let the next run replace the live one, to which a merchant had rolled back."""
    with lease.atomic():
        if not Publication.objects.exclude(rolled_back_at=None).update(rolled_back_at=None):
            raise NotPossible(_("The rollback has already ended."))
        if run != MiningRun.in_state(State.LIVE):
            raise NotPossible(_("That run is no longer live."))


def _last_matched(run: MiningRun) -> datetime | None:
    """When a run last found the orders from which this one was mined."""
    alike = MiningRun.stored().filter(fingerprint=run.fingerprint).exclude(state=State.FAILED)
    latest: datetime | None = alike.aggregate(latest=Max("finished_at"))["latest"]
    return latest


def _step_down(successor: MiningRun) -> None:
    """Keep the run that was live, the newest that is a day old, and the one that will be that next.

    A run from the same orders as its successor is nothing to roll back to, so it displaces none that is.
    """
    runs = MiningRun.stored().filter(state__in=(State.LIVE, State.PREVIOUS))
    earlier = sorted(runs, key=lambda run: run.state != State.LIVE)  # then newest first
    different = [run for run in earlier if run.fingerprint != successor.fingerprint] or earlier[:1]
    yesterday = database_now() - ROLLBACK_REACHES
    old = [run.pk for run in different if (run.finished_at or run.created_at) <= yesterday]
    young = [run.pk for run in different if run.pk not in old]
    kept = [*(run.pk for run in different[:1]), *sorted(old)[-1:], *sorted(young)[:1]]
    runs.exclude(pk__in=kept).update(state=State.RETIRED)
    runs.update(state=State.PREVIOUS)


def _retire_held() -> None:
    MiningRun.objects.filter(state=State.HELD).update(state=State.RETIRED)


def _announce(run: MiningRun) -> None:
    def announce() -> None:
        logger.info("Run %s is live with %s rules.", run.pk, run.rule_count)
        run_published.send_robust(MiningRun, run=run)  # a receiver's error is logged, and undoes nothing

    transaction.on_commit(announce, router.db_for_write(Publication))
