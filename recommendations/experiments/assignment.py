"""Which group a request belongs to.

A visitor is a random number in a cookie, and the group follows from the number. So no query is needed to
learn it, and one to count a new visitor.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from recommendations.host import privacy, visitors
from recommendations.host.guards import contained
from recommendations.host.orders import order_key
from recommendations.host.settings import config
from recommendations.host.undocumented import in_cache_block
from recommendations.models import Experiment, Visitor, VisitorOrder
from recommendations.models.experiments import Group
from recommendations.models.totals import shop_day

__all__ = ["Group", "group", "running"]

COOKIE = "alsobought_visitor"


class Assignment(NamedTuple):
    """What the cookie holds."""

    experiment: int
    visitor: int

    def is_held_out(self, experiment: Experiment) -> bool:
        return self.visitor % 100 < experiment.percent


@dataclass
class Enrolment:
    """On a request while the middleware can still set a cookie."""

    new: tuple[Assignment, Experiment] | None = None


def running() -> Experiment | None:
    """Starting or stopping one renews the publication's version, so this may be cached under it."""
    return Experiment.running().first() if config().track else None


def group(request: HttpRequest | None, experiment: Experiment | None) -> Group:
    """Call where suggestions would be shown: the first call makes the visitor part of the experiment."""
    if request is None or experiment is None or not experiment.is_running or not config().track:
        return Group.SUGGESTIONS
    privacy.keep_private(request)  # also for those left out, whose page must not reach the holdout group
    if not visitors.consents(request) or in_cache_block():
        return Group.SUGGESTIONS
    assignment = assignment_of(request)
    if assignment is None or assignment.experiment != experiment.pk:
        assignment = _enrol(request, experiment)
    held_out = assignment and assignment.is_held_out(experiment)
    return Group(experiment.holdout) if held_out else Group.SUGGESTIONS


def group_of_order(order: Any) -> Group:
    """The group of the visitor who placed it, while that experiment runs."""
    placed = VisitorOrder.objects.filter(order=order_key(order), visitor__held_out=True)
    current = placed.filter(visitor__experiment__in=Experiment.running())
    return Group(current.values_list("visitor__experiment__holdout", flat=True).first() or Group.SUGGESTIONS)


def assignment_of(request: HttpRequest) -> Assignment | None:
    if (enrolment := _enrolment(request)) and enrolment.new:
        return enrolment.new[0]
    found = re.fullmatch("([0-9]{1,18})-([0-9]{1,18})", request.COOKIES.get(COOKIE, ""))
    return Assignment(*map(int, found.groups())) if found else None


def _enrol(request: HttpRequest, experiment: Experiment) -> Assignment | None:
    enrolment = _enrolment(request)
    if enrolment is None or not visitors.keeps_cookies(request):
        return None
    enrolment.new = Assignment(experiment.pk, secrets.randbelow(10**18)), experiment
    return enrolment.new[0]


def _enrolment(request: HttpRequest) -> Enrolment | None:
    return getattr(request, "alsobought_enrolment", None)


def open_enrolment(request: HttpRequest) -> None:
    vars(request)["alsobought_enrolment"] = Enrolment()


def close_enrolment(request: HttpRequest, response: HttpResponseBase) -> None:
    enrolment = vars(request).pop("alsobought_enrolment", None)
    if enrolment and enrolment.new:
        assignment, experiment = enrolment.new
        held_out, lasts = assignment.is_held_out(experiment), experiment.ends_at - timezone.now()
        with contained("Counting a visitor"):
            Visitor.objects.create(
                id=assignment.visitor, experiment=experiment, day=shop_day(), held_out=held_out
            )
            value = f"{assignment.experiment}-{assignment.visitor}"
            visitors.set_cookie(request, response, COOKIE, value, lasts)
