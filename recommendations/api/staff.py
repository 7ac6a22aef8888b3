"""Rules and runs, for staff who may view them in the admin."""

from typing import Any

from django import forms
from django.apps import apps
from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.generics import ListAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.permissions import BasePermission
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations import store
from recommendations.api.schema import BAD_REQUEST, extend_schema
from recommendations.decisions.index import DecisionIndex
from recommendations.models import MiningRun, Review
from recommendations.rule_filter import ORDER_CHOICES, RuleFilter

REFUSED = {400: BAD_REQUEST, 403: OpenApiResponse(description="Not staff with the view permission.")}


class StaffMayView(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        user: Any = request.user
        allowed = (f"recommendations.{action}_{view.model_name}" for action in ("view", "change"))
        return bool(user and user.is_staff and any(map(user.has_perm, allowed)))


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class StaffList(ListAPIView[Any]):
    permission_classes = (StaffMayView,)
    renderer_classes = (JSONRenderer,)
    pagination_class = Pages
    filter_backends = ()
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


class RuleSerializer(serializers.Serializer[store.RuleRecord]):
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


class RuleParameters(RuleFilter):
    ordering = forms.ChoiceField(label="Order", choices=ORDER_CHOICES, required=False)
    run = forms.IntegerField(label="Default: the live run.", min_value=1, max_value=2**62, required=False)


def _parameter(name: str, field: Any) -> OpenApiParameter:
    schema: dict[str, Any] = {"type": "string"}
    if isinstance(field, forms.IntegerField):
        kind = "number" if isinstance(field, forms.DecimalField) else "integer"
        schema = {"type": kind, "minimum": field.min_value, "maximum": field.max_value}
    choices = [str(value) for value, _ in getattr(field, "choices", ()) if value]
    return OpenApiParameter(name, schema, description=field.label, enum=choices or None)


@extend_schema(
    parameters=[_parameter(*named) for named in RuleParameters.base_fields.items()],
    responses={200: RuleSerializer, **REFUSED},
)
class RuleList(StaffList):
    """The rules of the live run, or of another that still has them."""

    model_name = "rule"
    serializer_class = RuleSerializer

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        wanted = RuleParameters(request.query_params)
        if not wanted.is_valid():
            raise serializers.ValidationError(dict(wanted.errors))
        run_id = wanted.cleaned_data["run"]
        try:
            stored = store.load(run_id) if run_id else store.live()
            matches: Any = (
                store.search(stored, wanted.query(order=wanted.cleaned_data["ordering"])) if stored else []
            )
            rules = self.paginate_queryset(matches) or []
        except store.RulesGone:
            if not run_id:  # the live run has rules, and an empty list would say otherwise
                raise
            rules = self.paginate_queryset([]) or []
        review = DecisionIndex.for_rules(rules).review
        rows = [rule._asdict() | {"decision": getattr(review(rule), "kind", None)} for rule in rules]
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)


class RunSerializer(serializers.ModelSerializer[MiningRun]):
    class Meta:
        model = MiningRun
        exclude = ("fingerprint",)


class RunQuery(serializers.Serializer[Any]):
    state = serializers.ChoiceField(MiningRun.State.values, required=False)
    since = serializers.DateTimeField(
        source="created_at__gte", required=False, help_text="Runs created at or after this time."
    )


@extend_schema(parameters=[RunQuery], responses={200: RunSerializer, **REFUSED})
class RunList(StaffList):
    """Mining runs, newest first."""

    model_name = "miningrun"
    serializer_class = RunSerializer

    def get_queryset(self) -> QuerySet[MiningRun]:
        query = RunQuery(data=self.request.query_params)
        query.is_valid(raise_exception=True)
        return MiningRun.objects.filter(**query.validated_data)
