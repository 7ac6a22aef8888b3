"""Start an experiment, stop it, and forget its visitors."""

from datetime import timedelta

from django.db import router, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from recommendations.experiments.assignment import running
from recommendations.experiments.results import as_stored, looks
from recommendations.host.privacy import MIDDLEWARE, has_middleware
from recommendations.host.settings import config
from recommendations.models import Experiment, Publication, Visitor, VisitorOrder

REFUNDS_AWAITED = timedelta(days=30)


class CannotStart(Exception):
    """The message tells the merchant why."""


def obstacle() -> str:
    """What keeps any experiment from working; blank if nothing does."""
    if not config().track:
        return _("Counting is off. A developer turns it on with the TRACK setting.")
    if not has_middleware():
        return _("A developer must first add %(path)s to the MIDDLEWARE setting.") % {"path": MIDDLEWARE}
    return ""


def start(experiment: Experiment) -> Experiment:
    with transaction.atomic(router.db_for_write(Experiment)):
        Publication.renew()  # its lock also makes the second of two starts see the first
        if reason := obstacle():
            raise CannotStart(reason)
        if running():
            raise CannotStart(_("Another experiment is running. Stop it first."))
        experiment.save()
    return experiment


def stop(experiment: Experiment) -> bool:
    """Whether it was still running."""
    with transaction.atomic(router.db_for_write(Experiment)):
        Publication.renew()
        return bool(Experiment.running().filter(pk=experiment.pk).update(ends_at=timezone.now()))


def forget_visitors() -> None:
    """Of experiments that ended long enough ago, keep only each day's figures."""
    settled = Experiment.objects.filter(ends_at__lt=timezone.now() - REFUNDS_AWAITED)
    unsummed = settled.filter(days__isnull=True)
    for experiment in unsummed:
        unsummed.filter(pk=experiment.pk).update(days=as_stored(looks(experiment)))
    # A day at a time: on SQLite, one long delete would hold up checkouts.
    visitors = Visitor.objects.filter(experiment__in=list(settled.filter(days__isnull=False).only("pk")))
    for day in list(visitors.values_list("day", flat=True).distinct()):
        VisitorOrder.objects.filter(visitor__in=visitors.filter(day=day)).delete()
        visitors.filter(day=day).delete()
