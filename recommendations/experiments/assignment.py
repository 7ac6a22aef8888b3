"""Which group a request belongs to, and when its client is counted as a visitor.

A client is given a random number in a cookie, and its group follows from the number, so no query is needed to
learn it. The client is counted once it sends the cookie back, which most robots never do. `beacon` sees to it
that a shopper who opens a single page does so too.
"""

import re
import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.core import signing
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from recommendations.experiments.beacon import add_beacon
from recommendations.host import privacy, visitors
from recommendations.host.cache_blocks import in_cache_block
from recommendations.host.guards import contained
from recommendations.host.orders import order_key
from recommendations.host.settings import config
from recommendations.models import Experiment, Visitor, VisitorOrder
from recommendations.models.experiments import Group
from recommendations.models.totals import shop_day

__all__ = ["Group", "group", "running"]

COOKIE = "alsobought_visitor"
# The numbers given to staff who view the shop as one group. No `Visitor` has them, so no order is counted.
STAFF_HELD_OUT, STAFF_SHOWN = 0, 99


class Assignment(NamedTuple):
    """What the cookie holds.

    Until the visitor is counted the cookie is signed, so that nobody can add visitors with made-up ones.
    """

    experiment: int
    visitor: int
    is_counted: bool = True

    def is_held_out(self, experiment: Experiment) -> bool:
        return self.visitor % 100 < experiment.percent

    def group_in(self, experiment: Experiment) -> Group:
        return Group(experiment.holdout) if self.is_held_out(experiment) else Group.SUGGESTIONS


@dataclass
class Enrolment:
    """What the middleware has to do once the view has answered."""

    # By experiment: a process whose cache is out of date first asks about one that has just ended.
    offered: dict[int, Assignment] = field(default_factory=dict)
    returned: Assignment | None = None


def running() -> Experiment | None:
    """Starting or stopping one renews the publication's version, so this may be cached under it."""
    return Experiment.running().first() if config().track else None


def group(request: HttpRequest | None, experiment: Experiment | None) -> Group:
    """Call where suggestions would be shown: the first call gives a new client its group."""
    if request is None or experiment is None or not experiment.is_running or not config().track:
        return Group.SUGGESTIONS
    privacy.keep_private(request)  # also for those left out, whose page must not reach the holdout group
    found = Group.SUGGESTIONS if in_cache_block() else _group_in(request, experiment)
    if found is not Group.SUGGESTIONS:
        # A later `{% cache %}` block may show this visitor's empty list, and must not store it for everyone.
        privacy.keep_private(request, shoppers=[None])
    return found


def _group_in(request: HttpRequest, experiment: Experiment) -> Group:
    if chosen := staff_view(request, experiment):
        return chosen
    if not _takes_part(request):
        return Group.SUGGESTIONS
    known = read_cookie(request)
    if known and known.experiment == experiment.pk:
        note_return(request)
        return known.group_in(experiment)
    offered = _offer(request, experiment)
    # A program that keeps no cookies would be in a random group each time. So a program's group applies from
    # its second request, when it has sent the cookie back.
    return offered.group_in(experiment) if offered and not visitors.is_program(request) else Group.SUGGESTIONS


def group_of_order(order: Any) -> Group:
    """The group of the visitor who placed it, while that experiment runs."""
    if not (experiment := running()):
        return Group.SUGGESTIONS
    recorded = VisitorOrder.objects.filter(order=order_key(order), visitor__experiment=experiment)
    assignment = None
    if (visitor := recorded.values_list("visitor", flat=True).first()) is not None:
        assignment = Assignment(experiment.pk, visitor)
    elif request := privacy.current_request.get():  # a checkout that has yet to call `record_purchase`
        assignment = assignment_of(request)
    is_current = assignment and assignment.experiment == experiment.pk
    return assignment.group_in(experiment) if assignment and is_current else Group.SUGGESTIONS


def assignment_of(request: HttpRequest) -> Assignment | None:
    """What the request's cookie holds, unless the client is left out of experiments."""
    known = read_cookie(request)
    return known if known and _takes_part(request) else None


def count(assignment: Assignment) -> Experiment | None:
    """Store the visitor, once. Returns the experiment, or stores nothing if it has ended."""
    if experiment := Experiment.running().filter(pk=assignment.experiment).first():
        held_out = assignment.is_held_out(experiment)
        visitor = Visitor(id=assignment.visitor, experiment=experiment, day=shop_day(), held_out=held_out)
        Visitor.objects.bulk_create([visitor], ignore_conflicts=True)
    return experiment


def note_return(request: HttpRequest) -> None:
    """Have the middleware count the client, if it has sent back a cookie that is not counted yet."""
    enrolment, known = _enrolment(request), read_cookie(request)
    if (
        enrolment
        and known
        and not known.is_counted
        and _takes_part(request)
        and not visitors.is_unseen(request)
    ):
        enrolment.returned = known


def open_enrolment(request: HttpRequest) -> None:
    vars(request)["alsobought_enrolment"] = Enrolment()


def close_enrolment(request: HttpRequest, response: HttpResponseBase) -> None:
    enrolment = vars(request).pop("alsobought_enrolment", None)
    if not enrolment or not (enrolment.returned or enrolment.offered):
        return
    with contained("Counting a visitor"):
        if enrolment.returned and (experiment := count(enrolment.returned)):
            _write_cookie(request, response, enrolment.returned._replace(is_counted=True), experiment)
        elif experiment := Experiment.running().filter(pk__in=enrolment.offered).first():
            _write_cookie(request, response, enrolment.offered[experiment.pk], experiment)
            add_beacon(request, response)


def view_as(request: HttpRequest, response: HttpResponseBase, experiment: Experiment, held_out: bool) -> None:
    """Make this browser see the shop as one group does, without being counted."""
    number = STAFF_HELD_OUT if held_out else STAFF_SHOWN
    _write_cookie(request, response, Assignment(experiment.pk, number), experiment)


def staff_view(request: HttpRequest, experiment: Experiment) -> Group | None:
    """The group that `view_as` chose for this browser."""
    known = read_cookie(request)
    if known and known.experiment == experiment.pk and known.visitor in (STAFF_HELD_OUT, STAFF_SHOWN):
        return known.group_in(experiment)
    return None


def _takes_part(request: HttpRequest) -> bool:
    return visitors.consents(request) and not visitors.is_crawler(request) and not visitors.is_staff(request)


def _offer(request: HttpRequest, experiment: Experiment) -> Assignment | None:
    """A new number, unless it could replace a cookie that the browser has but did not send."""
    enrolment = _enrolment(request)
    if enrolment is None or request.method == "HEAD" or visitors.may_withhold_cookies(request):
        return None
    new = Assignment(experiment.pk, secrets.randbelow(10**18), is_counted=False)
    return enrolment.offered.setdefault(experiment.pk, new)


def _enrolment(request: HttpRequest) -> Enrolment | None:
    return getattr(request, "alsobought_enrolment", None)


def read_cookie(request: HttpRequest) -> Assignment | None:
    value = visitors.as_sent(request).COOKIES.get(COOKIE, "")
    found = re.fullmatch("([0-9]{1,18})-([0-9]{1,18})(:.+)?", value)
    if not found:
        return None
    experiment, visitor, signature = found.groups()
    if signature:
        try:
            signing.Signer(salt=COOKIE).unsign(value)
        except signing.BadSignature:
            return None
    return Assignment(int(experiment), int(visitor), is_counted=not signature)


def _write_cookie(
    request: HttpRequest, response: HttpResponseBase, assignment: Assignment, experiment: Experiment
) -> None:
    value = f"{assignment.experiment}-{assignment.visitor}"
    if not assignment.is_counted:
        value = signing.Signer(salt=COOKIE).sign(value)
    visitors.set_cookie(request, response, COOKIE, value, experiment.ends_at - timezone.now())
