"""The margin control: its steps, with what each would have cost and gained on the shop's own orders."""

from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.admin.base import TabbedAdmin, require
from recommendations.admin.wording import labelled, money, number, percent
from recommendations.decisions.boosts import MARGIN_STEPS
from recommendations.host import margins
from recommendations.host.settings import config
from recommendations.models import Boost, MarginTrial
from recommendations.models.decision_kinds import Kind

FEWEST_HITS = 30  # with fewer, the differences between the steps are mostly chance
PER_LISTS = 100


class Step(NamedTuple):
    value: str
    name: Any
    chosen: bool
    hit_rate: str = ""
    hit_change: str = ""
    margin: str = ""
    margin_change: str = ""


class MarginForm(forms.Form):
    power = forms.TypedChoiceField(choices=MARGIN_STEPS, coerce=float)


def view(pages: TabbedAdmin, request: HttpRequest) -> HttpResponse:
    """It sets the decision for all channels. That decision's own form limits it to dates or a channel."""
    require(pages.has_view_permission(request))
    if config().margin_field is None:
        raise Http404("MARGIN_FIELD is not set.")
    stored = labelled(Boost.objects.filter(kind=Kind.MARGIN).order_by("channel"))
    current = next((each for each in stored if not each.channel), None)
    may_change = pages.has_change_permission(request)
    if request.method == "POST":
        require(may_change)
        if (form := MarginForm(request.POST)).is_valid():
            _set(pages, request, current, form.cleaned_data["power"])
        return HttpResponseRedirect(request.path)

    trials = {trial.power: trial for trial in MarginTrial.objects.all()}
    plain = trials.get(0)
    enough = plain is not None and plain.hits >= FEWEST_HITS
    steps = [
        Step(str(power), name, power == (current.factor if current else 0))._replace(
            **(_figures(trials[power], plain) if plain and enough and power in trials else {})
        )
        for power, name in MARGIN_STEPS.items()
    ]
    context = {"steps": steps, "trial": plain, "enough": enough, "stored": stored, "may_change": may_change}
    context["no_margins"] = plain is None and margins.median() is None
    return pages.page(request, "margin", context, tab="margin")


def _set(pages: TabbedAdmin, request: HttpRequest, current: Boost | None, power: float) -> None:
    if power:
        decision = current or Boost(kind=Kind.MARGIN)
        decision.factor = power
        decision.decided_by, decision.decided_at = request.user.get_username(), timezone.now()
        decision.save()
        labelled([decision])
        pages.log_change(request, decision, str(MARGIN_STEPS[power]))
        messages.success(request, str(decision))
        return
    if current:
        pages.log_deletions(request, [current])  # type: ignore[arg-type]
        current.delete()
    messages.success(request, _("Margin is not favoured."))


def _figures(trial: MarginTrial, plain: MarginTrial) -> dict[str, Any]:
    figures = {
        "hit_rate": percent(trial.hits / trial.cases, 1),
        "margin": money(trial.margin / trial.cases * PER_LISTS),
    }
    if trial.power:
        figures["hit_change"] = _change(trial.hits, plain.hits)
        figures["margin_change"] = _change(trial.margin, plain.margin)
    return figures


def _change(value: float, before: float) -> str:
    if before <= 0:
        return ""
    change = round(100 * (value / before - 1), 1)
    sign = "+" if change > 0 else "−" if change < 0 else "±"
    return sign + _("%(number)s%%") % {"number": number(abs(change), 1)}
