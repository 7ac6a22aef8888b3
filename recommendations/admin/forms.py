"""Forms for pins, never-suggested products, and decisions on rules and categories."""

from datetime import time
from typing import Any, ClassVar

from django import forms
from django.contrib.admin import AdminSite
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from recommendations import decisions
from recommendations.admin.fields import ProductsField, search_on
from recommendations.admin.wording import CategoryNames
from recommendations.host import catalogue
from recommendations.models import Decision, Review, RuleKey

Kind = Decision.Kind
LAST_POSITION = 50
ANY_CATEGORY = _("Any category")


class DecisionForm(forms.ModelForm):  # type: ignore[type-arg]
    """The fields `given` and `suggested` stand for the decision's keys."""

    site: ClassVar[AdminSite]
    repeated = _("That decision has been made already.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial.update(given=self.instance.antecedent, suggested=(self.instance.consequent,))
        if len(self.instance.antecedent) > 1:  # code can pin for a whole cart
            self.fields["given"].several = True  # type: ignore[attr-defined]
        search_on(self.site, self)

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            self.fill(self.instance, self.cleaned_data)
            if decisions.stored([self.instance]).exclude(pk=self.instance.pk).exists():
                raise ValidationError(self.repeated)
        return self.cleaned_data

    def fill(self, decision: Decision, data: dict[str, Any]) -> None:
        kept = {*decision.antecedent, decision.consequent}  # a product deleted since may stay
        for name in data.keys() & {"given", "suggested"}:
            if set(data[name]) - kept - set(catalogue.products(data[name])):
                raise ValidationError({name: _("That product is not in the catalogue.")})
        decision.antecedent, (decision.consequent,) = data.get("given", ()), data["suggested"]
        if decision.consequent in decision.antecedent:
            raise ValidationError({"suggested": _("A product is never suggested for itself.")})


class StartField(forms.SplitDateTimeField):
    """A date alone will do: it means the start of that day."""

    usual_time = time.min

    def compress(self, data_list: Any) -> Any:
        if data_list and data_list[0] and data_list[1] in self.empty_values:
            data_list = [data_list[0], self.usual_time]
        return super().compress(data_list)


class EndField(StartField):
    usual_time = time(23, 59, 59)


class PinForm(DecisionForm):
    repeated = _("This product is already pinned there. Change that pin instead.")

    given = ProductsField(label=_("For"))
    suggested = ProductsField(label=_("Suggest"))
    position = forms.IntegerField(
        label=_("Position"), min_value=1, max_value=LAST_POSITION, initial=1, help_text=_("1 is first.")
    )

    class Meta:
        field_classes = {"starts_at": StartField, "ends_at": EndField}
        help_texts = {
            "starts_at": _("Leave empty to start now."),
            "ends_at": _("Leave empty to keep it until you remove it."),
        }

    def clean_ends_at(self) -> Any:
        starts, ends = self.cleaned_data.get("starts_at"), self.cleaned_data["ends_at"]
        if starts and ends and ends <= starts:
            raise ValidationError(_("The end must come after the start."))
        return ends


class HiddenProductForm(DecisionForm):
    repeated = _("This product is on the list already.")

    suggested = ProductsField(label=_("Product"))


class ReviewForm(DecisionForm):
    kind = forms.ChoiceField(label=_("Decision"), choices=Review.CHOICES, initial=Kind.BLOCK)
    given = ProductsField(several=True, label=_("For"), help_text=_("With several, all must be in the cart."))
    suggested = ProductsField(label=_("Suggested product"))

    def fill(self, decision: Decision, data: dict[str, Any]) -> None:
        super().fill(decision, data)
        decision.kind = data.get("kind", decision.kind)
        if decision.kind != Kind.APPROVE:
            return
        if decisions.blocks_on([decision]):
            raise ValidationError(_("That rule is blocked. Delete the block first to approve it."))
        if decisions.without_rule([RuleKey.of(decision)]):
            raise ValidationError(
                _("No rule links these products, so there is nothing to approve. A pin would show it.")
            )


class CategoryDecisionForm(DecisionForm):
    suggested = forms.ChoiceField(label=_("Never suggest"), choices={"": "---------"})
    given = forms.ChoiceField(label=_("For products of"), choices={"": ANY_CATEGORY}, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names, decision = CategoryNames.all(), self.instance
        kept = (*decision.antecedent, decision.consequent) if decision.pk else ()  # perhaps deleted since
        for field in (self.fields["suggested"], self.fields["given"]):
            field.choices += [(key, names[key]) for key in dict.fromkeys([*names, *kept])]  # type: ignore[attr-defined]
        if decision.pk:
            self.initial.update(given="".join(decision.antecedent), suggested=decision.consequent)

    def fill(self, decision: Decision, data: dict[str, Any]) -> None:
        """A category may be blocked from itself: a shopper who looks at a bed then sees no other bed."""
        decision.kind = Kind.BLOCK_CATEGORY if data["given"] else Kind.HIDE_CATEGORY
        decision.antecedent, decision.consequent = [data["given"]] if data["given"] else [], data["suggested"]
