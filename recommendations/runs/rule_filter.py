"""What staff may ask of a run's rules, in the admin and through the API."""

from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Case, Exists, OuterRef, When
from django.utils.translation import gettext_lazy as _

from recommendations.host.keys import BadProduct, key_of
from recommendations.models import Decision, Review
from recommendations.models.rules import RuleQuerySet

RULE_KINDS = {False: _("Bought together"), True: _("Went on to buy")}  # by `later`
ANY = _("Any")
SORTED_BY = ("count", "support", "confidence", "lift", "conviction", "score")
ORDERS = [(sign + name, sign + name) for name in SORTED_BY for sign in ("", "-")]


class IntegerFilter(filters.Filter):
    field_class = forms.IntegerField


class ProductField(forms.CharField):
    """Cleans to a product's key."""

    def key_of(self, value: str) -> str:
        return key_of(value)

    def to_python(self, value: Any) -> str:
        try:
            return self.key_of(value) if value else ""
        except BadProduct as error:
            # As a parameter, because the message is a format and the caller's text may hold a "%".
            raise forms.ValidationError("%(error)s", params={"error": error}) from None


class ProductFilter(filters.CharFilter):
    field_class: Any = ProductField

    def filter(self, rules: Any, key: str) -> Any:
        """As on the product's page, its own rules come first."""
        own = Case(When(lead=key, length=2, then=0), default=1)
        return rules.involving(key).order_by(own, "-score", "pk") if key else rules


class OrderFilter(filters.ChoiceFilter):
    def filter(self, rules: Any, order: str) -> Any:
        return rules.order_by(order, "pk") if order else rules


def choice(label: Any, choices: dict[str, Any], method: str, blank: Any = ANY) -> filters.ChoiceFilter:
    return filters.ChoiceFilter(label=label, choices=list(choices.items()), method=method, empty_label=blank)


def _minimum(measure: str, label: Any, most: int) -> filters.NumberFilter:
    return filters.NumberFilter(measure, "gte", label=label, min_value=0, max_value=most)


class RuleFilter(filters.FilterSet):
    """Thresholds are inclusive. Unless another order is asked for, the strongest rules come first."""

    product = ProductFilter(label=_("Product, on either side"))
    length: filters.Filter = IntegerFilter(label=_("Products in the rule"), min_value=2, max_value=1000)
    decision = choice(_("Decision"), {"none": _("Not reviewed")} | Review.CHOICES, "by_decision")
    later = choice(_("Kind"), {"false": RULE_KINDS[False], "true": RULE_KINDS[True]}, "by_kind")
    min_count = IntegerFilter("count", "gte", label=_("Orders, at least"), min_value=0, max_value=2**31 - 1)
    min_support = _minimum("support", _("Support, at least"), 1)
    min_confidence = _minimum("confidence", _("Confidence, at least"), 1)
    min_lift = _minimum("lift", _("Lift, at least"), 10**12)
    min_conviction = _minimum("conviction", _("Conviction, at least"), 10**12)

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(self.of_chosen_run(queryset).order_by("-score", "pk"))

    def of_chosen_run(self, live: RuleQuerySet) -> RuleQuerySet:
        """The rules that the filters narrow. The admin and the API each name runs in their own way."""
        return live

    def chooses_run(self, rules: RuleQuerySet, name: str, value: Any) -> RuleQuerySet:
        """The method of a filter that `of_chosen_run` has already applied."""
        return rules

    def by_kind(self, rules: RuleQuerySet, name: str, later: str) -> RuleQuerySet:
        return rules.filter(later=later == "true")

    def by_decision(self, rules: RuleQuerySet, name: str, kind: str) -> RuleQuerySet:
        """A block outweighs an approval of the same rule."""
        same_products = {side: OuterRef(side) for side in ("antecedent", "consequent")}
        reviews = Decision.objects.current().filter(channel="", **same_products)
        if kind == "none":
            return rules.filter(~Exists(reviews.filter(kind__in=Review.KINDS)))
        decided = rules.filter(Exists(reviews.filter(kind=kind)))
        return decided if kind == "block" else decided.filter(~Exists(reviews.filter(kind="block")))
