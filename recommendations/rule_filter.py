"""What staff may ask of a run's rules, in the admin and through the API."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from recommendations.decisions.index import reviewed
from recommendations.host.keys import BadProduct, key_of
from recommendations.models import Review
from recommendations.store import ORDERS, RuleQuery

RULE_KINDS = {False: _("Bought together"), True: _("Went on to buy")}  # by `later`
ORDER_CHOICES = [(order, order) for order in ORDERS]


def choice(label: Any, choices: dict[str, Any], blank: Any = None) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices={"": blank or _("Any")} | choices, required=False)


def _minimum(label: Any, most: int) -> forms.DecimalField:
    return forms.DecimalField(label=label, min_value=0, max_value=most, required=False)


class RuleFilter(forms.Form):
    product = forms.CharField(label=_("Product, on either side"), required=False, strip=False)
    length = forms.IntegerField(label=_("Products in the rule"), min_value=2, max_value=1000, required=False)
    decision = choice(_("Decision"), {"none": _("Not reviewed")} | Review.CHOICES)
    later = choice(_("Kind"), {"false": RULE_KINDS[False], "true": RULE_KINDS[True]})
    min_count = forms.IntegerField(
        label=_("Orders, at least"), min_value=0, max_value=2**31 - 1, required=False
    )
    min_support = _minimum(_("Support, at least"), 1)
    min_confidence = _minimum(_("Confidence, at least"), 1)
    min_lift = _minimum(_("Lift, at least"), 10**12)
    min_conviction = _minimum(_("Conviction, at least"), 10**12)

    def clean_product(self) -> str:
        try:
            return key_of(self.cleaned_data["product"]) if self.cleaned_data["product"] else ""
        except BadProduct as error:
            raise forms.ValidationError(str(error)) from None

    def query(self, **further: Any) -> RuleQuery:
        """For a valid form. `further` are fields of the query that a subclass fills or overrides."""
        wanted = self.cleaned_data
        if wanted["decision"] == "none":
            further["without"] = reviewed()
        elif wanted["decision"]:
            decided = {rule for rule, kind in reviewed().items() if kind == wanted["decision"]}
            further["only"] = decided.intersection(further.get("only") or decided)
        length = int(wanted["length"] or 0)
        given: dict[str, Any] = {"product": wanted["product"], "min_length": length, "max_length": length}
        given |= {name: float(least or 0) for name, least in wanted.items() if name.startswith("min_")}
        return RuleQuery(later={"true": True, "false": False}.get(wanted["later"]), **given | further)
