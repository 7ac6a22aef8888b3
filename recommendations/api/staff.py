"""Rules and runs, for staff who may view them in the admin."""

import math
from typing import Any

from django.apps import apps
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.generics import ListAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.permissions import BasePermission
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.api.schema import BAD_REQUEST, extend_schema
from recommendations.decisions.index import DecisionBook
from recommendations.host import ids, staff
from recommendations.host.keys import BadProduct
from recommendations.models import MiningRun, Review, Rule
from recommendations.models.rules import RuleQuerySet
from recommendations.runs import rule_filter

REFUSED = {400: BAD_REQUEST, 403: OpenApiResponse(description="Not staff with the view permission.")}


class StaffMayView(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        permissions = (f"recommendations.{action}_{view.model_name}" for action in ("view", "change"))
        return any(staff.may(request.user, permission) for permission in permissions)


class StrictFilters(filters.DjangoFilterBackend):
    """A mistyped filter is refused, since ignoring it would answer with everything."""

    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        known = [*view.filterset_class.base_filters, "page", "page_size", "format"]
        if unknown := [name for name in request.query_params if name not in known]:
            refusal = _("There is no such parameter. These exist: %(names)s.") % {"names": ", ".join(known)}
            raise serializers.ValidationError({name: [refusal] for name in unknown})
        return super().filter_queryset(request, queryset, view)


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class StaffList(ListAPIView[Any]):
    permission_classes = (StaffMayView,)
    renderer_classes = (JSONRenderer,)
    pagination_class = Pages
    filter_backends = (StrictFilters,)
    throttle_classes = ()
    versioning_class = None
    model_name: str

    def perform_authentication(self, request: Request) -> None:
        if not apps.is_installed("django.contrib.auth"):  # nobody is staff, and `request.user` would raise
            raise PermissionDenied
        super().perform_authentication(request)

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        response["Cache-Control"] = "private, no-store"
        return super().finalize_response(request, response, *args, **kwargs)


class RuleSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(help_text="Runs that share a rule's row share its id.")
    run = serializers.IntegerField()
    antecedent = serializers.ListField(child=serializers.CharField())
    consequent = serializers.CharField()
    later = serializers.BooleanField(help_text="Bought in a later order. The figures then count customers.")
    count = serializers.IntegerField()
    antecedent_count = serializers.IntegerField()
    support = serializers.FloatField()
    confidence = serializers.FloatField()
    lift = serializers.FloatField()
    conviction = serializers.FloatField(allow_null=True, help_text="Null where it is infinite.")
    score = serializers.FloatField()
    cart_score = serializers.FloatField()
    decision = serializers.ChoiceField([*Review.CHOICES], allow_null=True)


class ProductIdField(rule_filter.ProductField):
    def key_of(self, value: str) -> str:
        if not (keys := ids.keys_of([value])):
            raise BadProduct(_("No product has this id."))
        return keys[value]


class ProductIdFilter(rule_filter.ProductFilter):
    field_class = ProductIdField


class RuleParameters(rule_filter.RuleFilter):
    product = ProductIdFilter(label="A product's id, on either side.")
    run = rule_filter.IntegerFilter(
        label="Default: the live run.", min_value=1, max_value=2**62, method="chooses_run"
    )
    ordering = rule_filter.OrderFilter(label="Default: -score.", choices=rule_filter.ORDERS)

    def of_chosen_run(self, live: RuleQuerySet) -> RuleQuerySet:
        run = self.form.cleaned_data["run"]
        return Rule.stored.of_run(pk=run, state__in=MiningRun.KEPT) if run else live


@extend_schema(responses={200: RuleSerializer, **REFUSED})
class RuleList(StaffList):
    """The rules of the live run, or of another that still has them."""

    model_name = "rule"
    serializer_class = RuleSerializer
    filterset_class = RuleParameters

    def get_queryset(self) -> QuerySet[Rule]:
        return Rule.objects.all()

    def paginate_queryset(self, queryset: Any) -> list[dict[str, Any]]:
        """The page's rules, with their decisions and with products named by their ids."""
        rules, book = super().paginate_queryset(queryset) or [], DecisionBook()
        book.read(key for rule in rules for key in rule.antecedent)
        id_of = ids.ids_of(key for rule in rules for key in (*rule.antecedent, rule.consequent))
        return [
            vars(rule)
            | {
                "antecedent": [id_of[key] for key in rule.antecedent],
                "consequent": id_of[rule.consequent],
                "conviction": None if math.isinf(rule.conviction) else rule.conviction,
                "decision": getattr(book.active().review(rule), "kind", None),
            }
            for rule in rules
        ]


class RunSerializer(serializers.ModelSerializer[MiningRun]):
    class Meta:
        model = MiningRun
        exclude = ("fingerprint",)


class RunParameters(filters.FilterSet):
    state = filters.ChoiceFilter(choices=MiningRun.State.choices)
    since = filters.IsoDateTimeFilter("created_at", "gte", label="Runs created at or after this time.")


@extend_schema(responses={200: RunSerializer, **REFUSED})
class RunList(StaffList):
    """Mining runs, newest first."""

    model_name = "miningrun"
    serializer_class = RunSerializer
    filterset_class = RunParameters

    def get_queryset(self) -> QuerySet[MiningRun]:
        return MiningRun.objects.all()
