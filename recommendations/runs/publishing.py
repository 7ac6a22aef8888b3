"""Change which run is live. Each change is one small transaction: a shopper sees the old rules or the new."""

import logging
from collections.abc import Collection

from django.db import router, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.models import MiningRun, Publication, Rule
from recommendations.runs import lease
from recommendations.signals import run_published

logger = logging.getLogger(__name__)
State = MiningRun.State


class NotPossible(Exception):
    """The run is no longer in the state that the action needs; the message is for the merchant."""


def publish(run: MiningRun) -> None:
    """Make a running run live, if it still holds the lease."""
    with lease.atomic():
        lease.renew(run)
        Publication.renew(refreshed_at=timezone.now())
        _retire(State.HELD)
        _step_down()
        if not run.finish(State.LIVE):
            raise lease.LeaseLost
        _announce(run)


def hold(run: MiningRun, reason: str) -> None:
    """Keep a running run's rules unseen until a merchant confirms them."""
    with lease.atomic():
        lease.renew(run)
        _retire(State.HELD)
        run.finish(State.HELD, error=reason)
    logger.warning("Run %s is held: %s", run.pk, reason)


def reason_to_hold(run: MiningRun, leads: Collection[str]) -> str:
    """Why publishing would wipe out most of what is live; empty if it would not."""
    live = MiningRun.in_state(State.LIVE)
    if live is None:
        return ""
    # Tuning may well choose fewer rules from the same settings and about as many lines.
    same_footing = run.settings == live.settings and run.line_count >= 0.9 * live.line_count
    if 2 * run.rule_count < live.rule_count and not same_footing:
        return _("It has %(new)s rules from %(orders)s orders, where %(old)s rules are live.") % {
            "new": f"{run.rule_count:,}",
            "orders": f"{run.order_count:,}",
            "old": f"{live.rule_count:,}",
        }
    served = set(Rule.objects.filter(run=live).values_list("lead", flat=True).distinct())
    lost = served.difference(leads)
    if 2 * len(lost) > len(served):
        return _("%(lost)s of the %(served)s products that have rules would lose them all.") % {
            "lost": f"{len(lost):,}",
            "served": f"{len(served):,}",
        }
    return ""


def confirm(run: MiningRun) -> None:
    """Publish a held run."""
    with lease.atomic():
        Publication.renew(refreshed_at=run.finished_at)
        _step_down()
        if not run.advance(State.HELD, state=State.LIVE, error=""):
            raise NotPossible(_("That run is no longer held."))
        _announce(run)


def discard(run: MiningRun) -> None:
    """Reject a held run. The next run removes its rules."""
    if not run.advance(
        State.HELD, state=State.FAILED, error=_("Discarded. %(reason)s") % {"reason": run.error}
    ):
        raise NotPossible(_("That run is no longer held."))


def roll_back(run: MiningRun) -> None:
    """Make the previous run live again; the live one takes its place, so this can be undone."""
    with lease.atomic():
        Publication.renew()
        MiningRun.objects.filter(state=State.LIVE).update(state=State.PREVIOUS)
        if not run.advance(State.PREVIOUS, state=State.LIVE):
            raise NotPossible(_("That run is no longer the one kept for rollback."))
        _announce(run)


def _step_down() -> None:
    _retire(State.PREVIOUS)
    MiningRun.objects.filter(state=State.LIVE).update(state=State.PREVIOUS)


def _retire(state: str) -> None:
    MiningRun.objects.filter(state=state).update(state=State.RETIRED)


def _announce(run: MiningRun) -> None:
    def announce() -> None:
        logger.info("Run %s is live with %s rules.", run.pk, run.rule_count)
        run_published.send_robust(MiningRun, run=run)  # a receiver's error is logged, and undoes nothing

    transaction.on_commit(announce, router.db_for_write(Publication))
