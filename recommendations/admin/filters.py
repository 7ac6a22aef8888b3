"""What a merchant may ask of the list of rules."""

from typing import Any

import django_filters as filters
from django import forms
from django.contrib import admin
from django.contrib.admin import AdminSite
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommendations import store
from recommendations.admin.fields import LONGEST_SEARCH, RuleKeyField
from recommendations.admin.wording import counted
from recommendations.host.search import search
from recommendations.host.settings import config
from recommendations.models import MiningRun, RuleKey
from recommendations.models.rules import RuleQuerySet
from recommendations.runs import kept
from recommendations.runs.rule_filter import ORDERS, OrderFilter, RuleFilter, choice

LIVE = MiningRun.State.LIVE
MOST_FOUND = 20_000  # products that one search may match
CHANGES = {"new": _("New in this run"), "dropped": _("Dropped by this run")}


class PercentFilter(filters.NumberFilter):
    def __init__(self, measure: str, label: Any) -> None:
        super().__init__(measure, "gte", label=label, min_value=0, max_value=100)

    def filter(self, rules: Any, percent: Any) -> Any:
        return super().filter(rules, percent and percent / 100)


class OneRuleFilter(filters.Filter):
    field_class = RuleKeyField

    def filter(self, rules: Any, rule: RuleKey | None) -> Any:
        return rules.filter(lead__in=rule.antecedent, **rule._asdict()) if rule else rules


class RuleFilters(RuleFilter):
    q = filters.CharFilter(label=_("Product"), max_length=LONGEST_SEARCH, method="by_name")
    change = choice(_("Changes"), CHANGES, "chooses_run", _("All rules"))
    run = choice(_("Run"), {}, "chooses_run", _("Live"))
    length = choice(_("Products in the rule"), {"2": "2", "3": "3", "4": _("4 or more")}, "by_length")
    min_support = PercentFilter("support", _("Support, at least (%)"))
    min_confidence = PercentFilter("confidence", _("Confidence, at least (%)"))
    rule = OneRuleFilter()
    order = OrderFilter(choices=ORDERS, widget=forms.HiddenInput)

    def __init__(self, site: AdminSite, request: HttpRequest, rules: RuleQuerySet) -> None:
        query = request.GET.copy()
        if query.get("q", "").strip():  # a new search replaces the product that a link chose
            query.pop("product", None)
        super().__init__(query, rules)
        self._site, self._request, self.runs = site, request, kept.by_name()
        self.filters["run"].extra.update(
            choices=[
                (name, f"{run}: {run.get_state_display()}") for name, run in self.runs.items() if name != LIVE
            ],
            error_messages={"invalid_choice": _("That run's rules are no longer kept.")},
        )
        self.form.fields["q"].widget.attrs["placeholder"] = _("Name or code")
        self.form.fields["product"].widget = forms.HiddenInput()
        self.form.label_suffix = ""
        self.listed_run: MiningRun | None = None  # the run whose rows are in the list

    def of_chosen_run(self, live: RuleQuerySet) -> RuleQuerySet:
        wanted = self.form.cleaned_data
        if self.errors or not (run := self.runs.get(wanted["run"] or LIVE)):
            return live.none()
        self.listed_run, baseline = run, kept.baseline(run, self.runs.values())
        if wanted["change"] != "dropped":
            return store.not_in(run, baseline) if wanted["change"] and baseline else run.rules
        self.listed_run = baseline or run
        return store.not_in(baseline, run) if baseline else live.none()

    def by_name(self, rules: RuleQuerySet, name: str, words: str) -> RuleQuerySet:
        found = search(self._site, self._request, words).values_list("pk", flat=True)[: MOST_FOUND + 1]
        if len(found) > MOST_FOUND:
            too_many = counted(_("More than %(count)s products match. Type more of the name."), MOST_FOUND)
            self.form.errors[name] = self.form.error_class([ValidationError(too_many)])
            return rules.none()
        return store.involving_any(rules, list(map(str, found)))

    def by_length(self, rules: RuleQuerySet, name: str, length: str) -> RuleQuerySet:
        return rules.filter(length__gte=4) if length == "4" else rules.filter(length=length)

    def main(self) -> list[forms.BoundField]:
        has_customers = config().customer_field or config().line_source
        return [
            self.form[name] for name in ("q", *(["later"] if has_customers else []), "decision", "change")
        ]

    def further(self) -> list[forms.BoundField]:
        return [
            self.form[name] for name in ("run", "length", *(n for n in self.filters if n.startswith("min_")))
        ]

    def uses_further(self) -> bool:
        return any(field.data for field in self.further())


class RuleListFilter(admin.ListFilter):
    """Gives the change list the filters that the API has, as one form. The page draws that form itself."""

    title = _("Filters")

    def __init__(self, request: HttpRequest, params: dict[str, Any], model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        self.filters = RuleFilters(model_admin.admin_site, request, model.objects.all())
        for name in self.expected_parameters():
            params.pop(name, None)

    def has_output(self) -> bool:
        return True

    def expected_parameters(self) -> list[Any]:
        return [*self.filters.filters, "export"]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return self.filters.qs
