"""The merchant's decisions, for staff: what the admin's Decisions tab does, over REST."""

from collections.abc import Iterable
from copy import copy
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from rest_framework import serializers
from rest_framework.generics import ListCreateAPIView, RetrieveUpdateDestroyAPIView

from mining.text import words
from recommendations.api.parameters import FlatErrorList
from recommendations.api.schema import extend_schema
from recommendations.api.staff_access import REFUSED, ProductIdFilter, StaffView, StrictSerializer, key_of_id
from recommendations.decisions.index import term
from recommendations.decisions.validation import LAST_POSITION, validate
from recommendations.host import categories, channels, ids, variants
from recommendations.host.keys import BadProduct
from recommendations.host.settings import config
from recommendations.models import Decision
from recommendations.models.decision_kinds import Effect, Kind, Side
from recommendations.models.decisions import PROXY_OF
from recommendations.models.fields import KEY_LENGTH
from recommendations.store.expressions import KeyIn

KINDS = [kind.value for kind in Kind]
MOST_GIVEN = 20


def product_keys(decisions: Iterable[Decision]) -> list[str]:
    """The keys of the products that these decisions name."""
    keys: list[str] = []
    for decision in decisions:
        if decision.given_side is Side.PRODUCT:
            keys += decision.antecedent
        if decision.target_side is Side.PRODUCT:
            keys.append(decision.consequent)
    return keys


class DecisionSerializer(StrictSerializer):
    """`context["ids"]` may hold the ids of the products, by key, so that a list needs one query for them."""

    id = serializers.IntegerField(read_only=True)
    kind = serializers.ChoiceField(KINDS)
    antecedent = FlatErrorList(
        child=serializers.CharField(max_length=2 * KEY_LENGTH, allow_null=True),
        max_length=MOST_GIVEN,
        required=False,
        help_text="On whose pages it holds: products' ids, or one category or word. Empty for every page.",
    )
    consequent = serializers.CharField(
        max_length=2 * KEY_LENGTH,
        allow_null=True,
        required=False,
        help_text="What it acts on: a product's id, a category or a word. Null for boost_new and margin.",
    )
    position = serializers.IntegerField(
        min_value=1, max_value=LAST_POSITION, required=False, help_text="For a pin. 1 is first."
    )
    factor = serializers.FloatField(required=False, help_text="For a boost. Under 1 buries.")
    starts_at = serializers.DateTimeField(allow_null=True, required=False)
    ends_at = serializers.DateTimeField(allow_null=True, required=False)
    yearly = serializers.BooleanField(required=False)
    channel = serializers.CharField(allow_blank=True, required=False, help_text="Empty for all channels.")
    in_force = serializers.SerializerMethodField(help_text="Whether its dates include this moment.")
    decided_by = serializers.CharField(read_only=True, allow_blank=True)
    decided_at = serializers.DateTimeField(read_only=True)

    def get_in_force(self, decision: Decision) -> bool:
        return decision.is_current(timezone.now())

    def to_representation(self, decision: Decision) -> dict[str, Any]:
        known = self.context.get("ids") or ids.ids_of(product_keys([decision]))

        def name(side: Side, key: str) -> str | None:
            value = known[key] if side is Side.PRODUCT else key or None
            return None if value is None else str(value)

        return super().to_representation(decision) | {
            "antecedent": [name(decision.given_side, key) for key in decision.antecedent],
            "consequent": name(decision.target_side, decision.consequent),
        }

    def validate_channel(self, channel: str) -> str:
        if channel and channel not in channels.names():
            raise serializers.ValidationError(_("The shop has no such channel."))
        return channel

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        """Gives the decision as it would be stored."""
        decision = copy(self.instance) or Decision(kind=data["kind"])
        kind = Kind(decision.kind)
        if data.get("kind", kind) != kind:
            raise ValidationError(
                {"kind": _("The kind cannot be changed. Delete this decision, and make another.")}
            )
        if not self.instance:
            data = {"antecedent": [], "consequent": None, **data}
            if kind.effect is Effect.BOOST and "factor" not in data:
                raise ValidationError({"factor": _("This field is required.")})
        for name, effect in (("position", Effect.PIN), ("factor", Effect.BOOST)):
            if kind.effect is not effect and data.get(name, 1) != 1:
                raise ValidationError({name: _("This kind of decision does not take it.")})
        if kind is Kind.MARGIN and config().margin_field is None:
            raise ValidationError({"kind": _("The shop has no MARGIN_FIELD.")})

        if "antecedent" in data:
            several = kind.given is Side.PRODUCT
            data["antecedent"] = _keys("antecedent", kind.given, data["antecedent"], several)
        if "consequent" in data:
            named = [] if data["consequent"] is None else [data["consequent"]]
            data["consequent"] = "".join(_keys("consequent", kind.target, named))
        for name, value in data.items():
            setattr(decision, name, value)
        decision.clean()
        validate(decision, "consequent")
        return {"decision": decision}

    def save(self, **fields: Any) -> Any:
        decision = self.validated_data["decision"]
        decision.decided_by, decision.decided_at = fields["decided_by"], timezone.now()
        try:
            decision.save()
        except IntegrityError:  # the same decision was stored since this one was checked
            raise serializers.ValidationError(
                {"non_field_errors": [_("That decision has been made already.")]}
            ) from None
        self.instance = decision
        return decision


def _keys(field: str, side: Side, given: list[str | None], several: bool = False) -> list[str]:
    """The keys that a decision stores for what the caller named on one of its sides."""
    if side in (Side.ALL, Side.NEW):
        if given:
            raise ValidationError({field: _("This kind of decision does not take it.")})
        return []
    if not given or None in given:
        raise ValidationError({field: _("This field is required.")})
    if len(given) > 1 and not several:
        raise ValidationError({field: _("Give only one.")})
    try:
        return list(dict.fromkeys(_key(side, str(each)) for each in given))
    except (BadProduct, LookupError) as error:
        raise ValidationError({field: str(error)}) from None


def _key(side: Side, name: str) -> str:
    if side is Side.PRODUCT:
        return variants.whole(key_of_id(name))
    kind, value = term(name) if side is Side.TERM else ("category", name)
    if kind == "word" and len(found := words(value)) == 1 and len(found[0]) < KEY_LENGTH - len("word:"):
        return f"word:{found[0]}"
    if kind != "category":
        raise LookupError(_('Give one word as "word:ssd", or a category as "category:" and its key.'))
    if not categories.names([value]):
        raise LookupError(_("The shop has no category %(name)r.") % {"name": value[:40]})
    return name


class DecisionParameters(filters.FilterSet):
    kind = filters.MultipleChoiceFilter(
        choices=[(kind, kind) for kind in KINDS], distinct=False, label="Repeat it for several."
    )
    product = ProductIdFilter(method="naming", label="A product's id, on either side.")
    channel = filters.CharFilter(method="holding_in", label="Those that hold in this channel.")
    in_force = filters.BooleanFilter(method="by_dates", label="Whether its dates include this moment.")

    def naming(self, decisions: Any, name: str, key: str) -> Any:
        candidates = decisions.filter(Q(consequent=key) | ~Q(lead=""))
        return decisions.filter(
            KeyIn("pk", [str(each.pk) for each in candidates if key in product_keys([each])])
        )

    def holding_in(self, decisions: Any, name: str, channel: str) -> Any:
        return decisions.filter(channel__in=["", channel])

    def by_dates(self, decisions: Any, name: str, in_force: bool) -> Any:
        return decisions.current() if in_force else decisions.exclude(pk__in=decisions.current().values("pk"))


class DecisionView(StaffView):
    """As in the admin, each kind of decision takes the permissions of its proxy model."""

    serializer_class = DecisionSerializer

    def kinds(self, *actions: str) -> list[str]:
        """The kinds on which the user may do any of these actions."""
        allowed = {
            proxy: any(self.may(f"{action}_{proxy._meta.model_name}") for action in actions)
            for proxy in set(PROXY_OF.values())
        }
        return [kind for kind in KINDS if allowed[PROXY_OF[kind]]]

    def is_allowed(self) -> bool:
        return bool(self.kinds("view", "add", "change", "delete"))

    def get_queryset(self) -> QuerySet[Decision]:
        return Decision.objects.filter(kind__in=self.kinds("view", "change")).order_by("-decided_at", "-pk")

    def require(self, action: str, kind: str) -> None:
        if kind not in self.kinds(action):
            self.permission_denied(self.request)


class DecisionList(DecisionView, ListCreateAPIView[Decision]):
    filterset_class = DecisionParameters

    @extend_schema(operation_id="decisions_list", responses={200: DecisionSerializer(many=True), **REFUSED})
    def get(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        """The decisions that the user may view, newest first."""
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        context = {"ids": ids.ids_of(product_keys(page))}
        return self.get_paginated_response(DecisionSerializer(page, many=True, context=context).data)

    @extend_schema(operation_id="decisions_create", responses={201: DecisionSerializer, **REFUSED})
    def post(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        """Make a decision. It takes effect at once."""
        return self.create(request)

    def perform_create(self, serializer: Any) -> None:
        self.require("add", serializer.validated_data["decision"].kind)
        serializer.save(decided_by=self.username())


class DecisionDetail(DecisionView, RetrieveUpdateDestroyAPIView[Decision]):
    """One decision. Changing or deleting it takes effect at once."""

    http_method_names = ["get", "head", "options", "patch", "delete"]
    filter_backends = ()

    def perform_update(self, serializer: Any) -> None:
        self.require("change", serializer.instance.kind)
        serializer.save(decided_by=self.username())

    def perform_destroy(self, decision: Decision) -> None:
        self.require("delete", decision.kind)
        decision.delete()
