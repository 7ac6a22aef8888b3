"""Rules and runs, for staff."""

import math
from typing import Any

from django.db import router, transaction
from django.db.models import QuerySet
from django_filters import rest_framework as filters
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.api.schema import extend_schema
from recommendations.api.staff_access import REFUSED, ProductIdField, StaffView
from recommendations.decisions.index import DecisionBook
from recommendations.host import ids
from recommendations.models import MiningRun, Review, Rule
from recommendations.models.rules import RuleQuerySet
from recommendations.runs import rule_filter
from recommendations.runs.queueing import queue_run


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


class RuleProductFilter(rule_filter.ProductFilter):
    field_class = ProductIdField


class RuleParameters(rule_filter.RuleFilter):
    product = RuleProductFilter(label="A product's id, on either side.")
    run = rule_filter.IntegerFilter(
        label="Default: the live run.", min_value=1, max_value=2**62, method="chooses_run"
    )
    ordering = rule_filter.OrderFilter(label="Default: -score.", choices=rule_filter.ORDERS)

    def of_chosen_run(self, live: RuleQuerySet) -> RuleQuerySet:
        run = self.form.cleaned_data["run"]
        return Rule.stored.of_run(pk=run, state__in=MiningRun.KEPT) if run else live


@extend_schema(responses={200: RuleSerializer, **REFUSED})
class RuleList(StaffView, ListAPIView[Any]):
    """The rules of the live run, or of another that still has them."""

    model_name = "rule"
    serializer_class = RuleSerializer
    filterset_class = RuleParameters

    def get_queryset(self) -> QuerySet[Rule]:
        return Rule.objects.all()

    def paginate_queryset(self, queryset: Any) -> list[Any]:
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


class RunList(StaffView, ListAPIView[Any]):
    model_name = "miningrun"
    serializer_class = RunSerializer
    filterset_class = RunParameters

    def get_queryset(self) -> QuerySet[MiningRun]:
        return MiningRun.objects.all()

    @classmethod
    def as_view(cls, **options: Any) -> Any:
        """Outside any transaction, or the worker could look for a new run before it is committed."""
        return transaction.non_atomic_requests(router.db_for_write(MiningRun))(super().as_view(**options))

    @extend_schema(responses={200: RunSerializer(many=True), **REFUSED})
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Mining runs, newest first."""
        return self.list(request)

    @extend_schema(request=None, responses={202: RunSerializer, 503: RunSerializer, **REFUSED})
    def post(self, request: Request) -> Response:
        """Mine now. If the task queue cannot be reached, the answer is a 503 with the failed run."""
        if not self.may("change_miningrun"):
            self.permission_denied(request)
        run = queue_run(self.username())
        return Response(RunSerializer(run).data, status=503 if run.state == MiningRun.State.FAILED else 202)
