"""The form for one decision. Its fields follow from the decision's kind."""

from datetime import datetime, time
from typing import Any

from django import forms
from django.contrib.admin import AdminSite
from django.utils.translation import gettext_lazy as _

from recommendations.admin.fields import ProductsField, search_on
from recommendations.admin.wording import CategoryNames, ChannelNames, Names
from recommendations.decisions.boosts import MARGIN_STEPS
from recommendations.decisions.validation import LAST_POSITION, validate
from recommendations.models import Decision
from recommendations.models.decision_kinds import Effect, Kind, Side
from recommendations.models.decisions import PROXY_OF

END_OF_DAY = time(23, 59, 59)
LIMITS = ("starts_at", "ends_at", "yearly", "channel")
GIVEN_LABELS = {Side.PRODUCT: _("For"), Side.CATEGORY: _("For every product of")}
TARGET_LABELS = {
    Effect.PIN: _("Suggest"),
    Effect.BAR: _("Never suggest"),
    Effect.BOOST: _("Boost or bury"),
    Effect.APPROVE: _("Suggested product"),
}


class MomentWidget(forms.SplitDateTimeWidget):
    """The browser's own date and time pickers, which work under every admin theme."""

    def __init__(self, usual_time: time) -> None:
        time_attrs: dict[str, Any] = {"type": "time", "aria-label": _("Time, optional")}
        super().__init__(
            date_format="%Y-%m-%d",
            time_format="%H:%M",
            date_attrs={"type": "date"},
            time_attrs=time_attrs,
        )
        self.usual_time = usual_time

    def decompress(self, value: Any) -> Any:
        day, clock = super().decompress(value)
        return [day, None if clock == self.usual_time else clock]

    def id_for_label(self, id_: str) -> str:
        return f"{id_}_0"


class MomentField(forms.SplitDateTimeField):
    """A date alone will do: it then has the `usual_time`."""

    def __init__(self, usual_time: time, **options: Any) -> None:
        super().__init__(widget=MomentWidget(usual_time), required=False, **options)
        self.usual_time = usual_time

    def compress(self, data_list: Any) -> datetime | None:
        if data_list and data_list[0] and data_list[1] in self.empty_values:
            data_list = [data_list[0], self.usual_time]
        return super().compress(data_list)


class DecisionForm(forms.ModelForm):  # type: ignore[type-arg]
    """The fields `given` and `suggested` stand for the decision's antecedent and consequent."""

    position = forms.IntegerField(
        label=_("Position"), min_value=1, max_value=LAST_POSITION, initial=1, help_text=_("1 is first.")
    )
    factor = forms.FloatField(
        label=_("Factor"),
        initial=2,
        help_text=_("2 doubles the score, so it moves up where it fits. 0.5 halves it, so it moves down."),
    )
    starts_at = MomentField(time.min, label=_("From"), help_text=_("Leave empty to start now."))
    ends_at = MomentField(END_OF_DAY, label=_("Until"), help_text=_("The last day. Leave empty for no end."))
    channel = forms.ChoiceField(label=_("Channel"), required=False)

    class Meta:
        model = Decision
        fields = ("position", "factor", *LIMITS)
        labels = {"yearly": _("Repeat on these dates every year")}

    def __init__(self, *args: Any, kind: Kind, site: AdminSite, editable: bool, **kwargs: Any) -> None:
        kwargs["instance"] = kwargs.get("instance") or PROXY_OF[kind](kind=kind.value)
        kwargs["label_suffix"] = ""
        super().__init__(*args, **kwargs)
        self.kind = kind
        if not self.instance.pk:
            self.initial["factor"] = self.fields["factor"].initial
        self._add_side("given", kind.given, GIVEN_LABELS.get(kind.given), self.instance.antecedent)
        target = (self.instance.consequent,) if self.instance.pk else ()
        self._add_side("suggested", kind.target, TARGET_LABELS.get(kind.effect), target)
        self._fit_to_kind()
        self._list_channels()
        self.order_fields(["given", "suggested"])
        search_on(site, self)
        for field in self.fields.values():
            field.disabled = not editable

    def _add_side(self, name: str, side: Side, label: Any, keys: tuple[str, ...]) -> None:
        """A stored product or category stays among the choices, even if it has been deleted since."""
        if side is Side.PRODUCT:
            # A rule may have several products before its arrow. Code can also pin for a whole cart.
            several = name == "given" and (self.kind.effect is not Effect.PIN or len(keys) > 1)
            note = _("With several, all must be in the cart.") if several else ""
            self.fields[name] = ProductsField(several, whole=True, kept=keys, label=label, help_text=note)
        elif side is Side.CATEGORY:
            self.fields[name] = forms.ChoiceField(label=label, choices=_choices(CategoryNames.all(), keys))
        if keys:
            self.initial[name] = keys if side is Side.PRODUCT else keys[0]

    def _fit_to_kind(self) -> None:
        if self.kind.effect is not Effect.PIN:
            del self.fields["position"]
        if self.kind.effect is not Effect.BOOST:
            del self.fields["factor"]
        if self.kind is Kind.MARGIN:
            steps = [(power, name) for power, name in MARGIN_STEPS.items() if power]
            self.fields["factor"] = forms.TypedChoiceField(label=_("How much"), choices=steps, coerce=float)

    def _list_channels(self) -> None:
        stored = (self.instance.channel,) if self.instance.channel else ()
        if (names := ChannelNames.all()) or stored:
            self.fields["channel"].choices = _choices(names, stored, _("All channels"))  # type: ignore[attr-defined]
        else:
            del self.fields["channel"]

    def what(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in LIMITS]

    def limits(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in LIMITS]

    def clean(self) -> dict[str, Any]:
        data, decision = self.cleaned_data, self.instance
        if self.errors:
            return data
        if "given" in data:
            decision.antecedent = _keys(data["given"])
        if "suggested" in data:
            [decision.consequent] = _keys(data["suggested"])
        decision.channel = data.get("channel", "")
        validate(decision, "suggested")
        return data


def _keys(cleaned: str | tuple[str, ...]) -> tuple[str, ...]:
    return (cleaned,) if isinstance(cleaned, str) else cleaned


def _choices(names: Names, stored: tuple[str, ...], blank: Any = "---------") -> list[tuple[str, Any]]:
    return [("", blank), *((key, names[key]) for key in dict.fromkeys([*names, *stored]))]
