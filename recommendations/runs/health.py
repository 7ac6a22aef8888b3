"""Whether the live rules are fresh. The admin's overview and `manage.py check_rules` both ask here."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from recommendations import store
from recommendations.host.settings import config
from recommendations.models import MiningRun, Publication
from recommendations.models.clock import database_now
from recommendations.runs import lease
from recommendations.runs.queueing import has_celery

GRACE = timedelta(minutes=10)
PICKED_UP_WITHIN = timedelta(minutes=1)
State = MiningRun.State


@dataclass(frozen=True)
class Health:
    now: datetime  # by the database's clock, as every time of a run is
    live: MiningRun | None
    held: MiningRun | None
    discarded: MiningRun | None  # the newest run that mined, if a merchant rejected it
    rolled_back_from: MiningRun | None  # the newest run that was published, unless it is live
    rollback_stands: bool  # whether scheduled runs publish nothing until a merchant ends it
    waiting_orders: int  # new orders that too few buyers have placed for a scheduled run to take them in
    failed: MiningRun | None  # the newest run that ended, if it failed
    refreshed_at: datetime | None  # when the live rules were last known to match the orders
    overdue: bool
    stalled: MiningRun | None  # running, but its lease has lapsed
    unclaimed: MiningRun | None  # sent to a worker a while ago, with no other run to wait for

    @cached_property
    def damaged(self) -> bool:
        """Whether some of what the live run wrote is missing or was altered."""
        with suppress(store.RulesGone):
            if self.live and not store.is_intact(self.live):
                return self.live == MiningRun.in_state(State.LIVE)  # or it was replaced while we counted
        return False

    @property
    def fresh(self) -> bool:
        return self.live is not None and not self.overdue and not self.damaged

    @property
    def up_to_date(self) -> bool:
        """Fresh, and no later run has found other orders."""
        return self.fresh and not (self.held or self.discarded or self.rolled_back_from)

    @property
    def problems(self) -> list[str]:
        problems = []
        if self.live is None:
            problems.append(_("No rules have been published yet."))
        if self.damaged:
            problems.append(
                _("The live rules are damaged: rows are missing or altered. The next run repairs them.")
            )
        if self.overdue and self.refreshed_at:
            age = timesince(self.refreshed_at, self.now)
            problems.append(_("The rules are overdue: they were last refreshed %(age)s ago.") % {"age": age})
        for run, problem in (
            (
                self.rolled_back_from,
                _("%(run)s was rolled back. %(live)s is live until the rollback is ended.")
                if self.rollback_stands
                else _("%(run)s was rolled back. %(live)s is live until the next run."),
            ),
            (self.failed, _("%(run)s failed. %(why)s")),
            (self.held, _("%(run)s is held. %(why)s")),
            (self.discarded, _("%(run)s was discarded. %(why)s %(repair)s")),
            (self.stalled, _("%(run)s has stopped responding. The next run takes over.")),
            (self.unclaimed, _("No worker has picked up %(run)s. Is a Celery worker running?")),
        ):
            if run:
                hold = run.findings.hold
                values = {
                    "run": run,
                    "live": self.live,
                    "why": run.error,
                    "repair": hold.repair if hold else "",
                }
                problems.append((problem % values).strip())
        return problems


def health(max_age: timedelta | None = None) -> Health:
    """By default the rules are overdue once two scheduled runs in a row have not refreshed them."""

    def newest_if(state: str, *among: str) -> MiningRun | None:
        newest = MiningRun.stored().filter(state__in=[state, *among]).first()
        return newest if newest and newest.state == state else None

    now, publication = database_now(), Publication.stored().first() or Publication()
    refreshed_at = publication.refreshed_at
    last_to_read = MiningRun.stored().filter(state__in=[State.UNCHANGED, *MiningRun.MINED]).first()
    allowed = 2 * config().mine_every + GRACE if max_age is None else max_age
    # Read before and after the lease, so that a run that starts or ends meanwhile is not taken for dead.
    running, queued = MiningRun.in_state(State.RUNNING), MiningRun.in_state(State.QUEUED)
    idle = bool(running or queued) and not lease.is_held()
    late = queued and has_celery() and now - queued.created_at > PICKED_UP_WITHIN
    return Health(
        now=now,
        live=MiningRun.in_state(State.LIVE),
        held=MiningRun.in_state(State.HELD),
        discarded=newest_if(State.DISCARDED, *MiningRun.MINED),
        rolled_back_from=newest_if(State.PREVIOUS, State.LIVE),
        rollback_stands=publication.rolled_back_at is not None,
        waiting_orders=last_to_read.findings.waiting_orders if last_to_read else 0,
        failed=newest_if(State.FAILED, State.UNCHANGED, *MiningRun.MINED),
        refreshed_at=refreshed_at,
        overdue=refreshed_at is not None and now - refreshed_at > allowed,
        stalled=running if idle and running == MiningRun.in_state(State.RUNNING) else None,
        unclaimed=queued if idle and late else None,
    )
