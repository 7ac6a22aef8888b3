"""What a merchant may ask of the list of rules."""

from typing import Any

from django import forms
from django.contrib.admin import AdminSite
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommendations import kept_runs, store
from recommendations.admin.fields import LONGEST_SEARCH, RuleKeyField
from recommendations.admin.wording import counted
from recommendations.host.search import search
from recommendations.host.settings import config
from recommendations.models import MiningRun
from recommendations.rule_filter import ORDER_CHOICES, RuleFilter, choice

LIVE = MiningRun.State.LIVE
MOST_FOUND = 20_000  # products that one search may match


class PercentField(forms.DecimalField):
    """Cleans to a fraction."""

    def __init__(self, label: Any) -> None:
        super().__init__(label=label, min_value=0, max_value=100, required=False)

    def clean(self, value: Any) -> Any:
        return (super().clean(value) or 0) / 100


class RuleFilters(RuleFilter):
    q = forms.CharField(label=_("Product"), max_length=LONGEST_SEARCH, required=False)
    change = choice(
        _("Changes"), {"new": _("New in this run"), "dropped": _("Dropped by this run")}, _("All rules")
    )
    run: Any = choice(_("Run"), {}, _("Live"))
    length: Any = choice(_("Products in the rule"), {"2": "2", "3": "3", "4": _("4 or more")})
    min_support = PercentField(_("Support, at least (%)"))
    min_confidence = PercentField(_("Confidence, at least (%)"))

    rule = RuleKeyField(required=False)
    order = forms.ChoiceField(choices=ORDER_CHOICES, required=False, widget=forms.HiddenInput)
    page = forms.IntegerField(min_value=1, max_value=10**6, required=False)

    def __init__(self, site: AdminSite, request: HttpRequest) -> None:
        query = request.GET.copy()
        if query.get("q", "").strip():  # a new search replaces the product that a link chose
            query.pop("product", None)
        super().__init__(query, label_suffix="")
        self._site, self._request, self.runs = site, request, kept_runs.by_name()
        self.fields["q"].widget.attrs["placeholder"] = _("Name or code")
        self.fields["product"].widget = forms.HiddenInput()
        field: Any = self.fields["run"]
        field.choices += [
            (name, f"{run}: {run.get_state_display()}") for name, run in self.runs.items() if name != LIVE
        ]
        field.error_messages["invalid_choice"] = _("That run's rules are no longer kept.")

    def clean_q(self) -> list[str] | None:
        """The keys of the products that match."""
        if not (words := self.cleaned_data["q"]):
            return None
        found = search(self._site, self._request, words).values_list("pk", flat=True)[: MOST_FOUND + 1]
        if len(found) > MOST_FOUND:
            raise ValidationError(
                counted(_("More than %(count)s products match. Type more of the name."), MOST_FOUND)
            )
        return list(map(str, found))

    def matches(self) -> store.Matches | None:
        """None if a filter is wrong, or no run is live."""
        if not self.is_valid() or not (run := self.runs.get(self.cleaned_data["run"] or LIVE)):
            return None
        wanted, baseline = self.cleaned_data, kept_runs.baseline(run, self.runs)
        if wanted["change"] == "dropped":
            run, baseline = baseline or run, run
        query = self.query(
            order=wanted["order"],
            any_of=wanted["q"],
            only=[wanted["rule"]] if wanted["rule"] else None,
            not_in=store.load(baseline.pk) if wanted["change"] and baseline else None,
            max_length={"2": 2, "3": 3}.get(wanted["length"], 0),
        )
        return store.search(store.load(run.pk), query)

    def main(self) -> list[forms.BoundField]:
        has_customers = config().customer_field or config().line_source
        return [self[name] for name in ("q", *(["later"] if has_customers else []), "decision", "change")]

    def further(self) -> list[forms.BoundField]:
        return [self["run"], self["length"], *(field for field in self if field.name.startswith("min_"))]

    def uses_further(self) -> bool:
        return any(field.data for field in self.further())
