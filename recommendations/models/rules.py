"""The rules, and the products of each run. docs/store.md shows how to query and join them."""

import math
from typing import TYPE_CHECKING, Any, Self

from django.apps import apps
from django.db import models
from django.db.models import F, FilteredRelation, Func, Q, Subquery, Value
from django.db.models.functions import Coalesce, NullIf, StrIndex
from django.utils.translation import gettext_lazy as _

from recommendations.models.fields import KEY_LENGTH, KeyField, KeysField, join_keys

if TYPE_CHECKING:
    FloatField = models.FloatField[float, float]
else:
    FloatField = models.FloatField

INFINITE = 1e300  # stands for infinity in queries, since MariaDB has none


class Float32Field(FloatField):
    def db_type(self, connection: Any) -> str | None:
        # MySQL would give a four-byte float back rounded to six digits.
        return "real" if connection.vendor == "postgresql" else super().db_type(connection)


class _UnboundedField(FloatField):
    def from_db_value(self, value: float | None, *context: Any) -> float | None:
        return math.inf if value == INFINITE else value


class _Double(Func):
    """An integer as an eight-byte float. `Cast` would make it a decimal of a few places on MariaDB."""

    template = "(%(expressions)s * 1e0)"
    output_field = models.FloatField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s)::float8")


class _RunProductJoin(models.ForeignObject):
    """Lets a query join a rule to rows of `RunProduct`. It has no column, so migrations leave it out."""

    requires_unique_target = False  # each run has its own row for a product

    def __init__(self, columns: dict[str, str], null: bool) -> None:
        fields = list(columns), list(columns.values())
        super().__init__(RunProduct, models.DO_NOTHING, *fields, related_name="+", null=null, editable=False)

    def contribute_to_class(self, cls: Any, name: str, *args: Any, **kwargs: Any) -> None:
        super().contribute_to_class(cls, name, private_only=True)


class RunProduct(models.Model):
    """A product that had sold when a run read the orders: its counts, and where its rules are."""

    run = models.ForeignKey(
        "MiningRun", models.DO_NOTHING, related_name="products", db_constraint=False, db_index=False
    )
    product = KeyField(max_length=KEY_LENGTH)
    order_count = models.IntegerField()
    customer_count = models.IntegerField()
    # The rules filed under the product are the `rule_count` rows with this `lead` and this `first_run`.
    first_run = models.BigIntegerField()
    rule_count = models.IntegerField()

    class Meta:
        default_permissions = ()
        constraints = (
            models.UniqueConstraint(fields=("run", "product"), name="recommendations_run_product"),
        )

    def __str__(self) -> str:
        return f"Product {self.product} in run {self.run_id}"


class RuleQuerySet(models.QuerySet["Rule"]):
    """Products are given as instances or as primary keys."""

    def for_product(self, product: Any) -> Self:
        """The rules whose antecedent is this product alone."""
        return self.filter(lead=_key(product), length=2)

    def involving(self, product: Any) -> Self:
        """The rules that have this product on either side."""
        # Not `contains`, which ignores case on SQLite.
        place = StrIndex("antecedent", Value(join_keys([_key(product)])))
        return self.alias(place=place).filter(Q(place__gt=0) | Q(consequent=_key(product)))

    def of_run(self, **lookups: Any) -> Self:
        """The rules of the run that these lookups find, with its number as `run` and with their measures.

        The run is looked up inside the query, so one query never sees parts of two runs.
        """
        runs = apps.get_model("recommendations", "MiningRun").objects.filter(**lookups)
        run, orders, customers = (
            Subquery(runs.values(name)[:1]) for name in ("pk", "order_count", "customer_count")
        )
        rules = self.filter(lead_in_run__run=run).annotate(
            suggested=FilteredRelation("consequent_in_run", condition=Q(consequent_in_run__run=run))
        )
        # As in mining.metrics, each measure is one division of whole numbers, and so is exact.
        count, antecedent = _Double("count"), _Double("antecedent_count")
        consequent = _counted(F("suggested__order_count"), F("suggested__customer_count"))
        total = _counted(orders, customers)
        conviction = (total - consequent) * antecedent / NullIf((antecedent - count) * total, 0.0)
        return rules.annotate(
            run=F("lead_in_run__run"),
            support=count / total,
            confidence=count / antecedent,
            lift=count * total / (antecedent * consequent),
            conviction=Coalesce(conviction, INFINITE, output_field=_UnboundedField()),
        )


def _counted(in_orders: Any, in_customers: Any) -> _Double:
    return _Double(models.Case(models.When(later=True, then=in_customers), default=in_orders))


def _key(product: Any) -> str:
    return str(getattr(product, "pk", product))


_Manager = models.Manager.from_queryset(RuleQuerySet)


class LiveRules(_Manager["Rule"]):
    def get_queryset(self) -> RuleQuerySet:
        return RuleQuerySet(self.model, using=self._db).of_run(state="live")


class Rule(models.Model):
    """Those who buy the `antecedent` tend to buy the `consequent` too. Products are the host's keys, as text.

    A row never changes. Later runs share it for as long as the rules of its lead stay the same, so the
    measures that depend on a run's totals are not columns: `Rule.objects` and `run.rules` annotate them.
    """

    first_run = models.BigIntegerField(_("written by run"))
    # The product that the rule is filed under: the one of its antecedent that sells least.
    lead = KeyField(max_length=KEY_LENGTH)
    antecedent = KeysField(_("for"))
    consequent = KeyField(_("suggested product"), max_length=KEY_LENGTH)
    length = models.SmallIntegerField(_("products in the rule"))
    # Whether the consequent came in a later order. The counts are then of customers, not of orders.
    later = models.BooleanField(_("went on to buy"))
    count = models.IntegerField()
    antecedent_count = models.IntegerField()
    score = Float32Field()
    cart_score = Float32Field()

    lead_in_run = _RunProductJoin({"lead": "product", "first_run": "first_run"}, null=False)
    consequent_in_run = _RunProductJoin({"consequent": "product"}, null=True)

    # The rows of every kept run, without measures. It is the default, so that `dumpdata` leaves none out.
    stored = _Manager()
    objects = LiveRules()

    run: int
    support: float
    confidence: float
    lift: float
    conviction: float

    class Meta:
        verbose_name = _("rule")
        verbose_name_plural = _("rules")
        indexes = (models.Index(fields=("lead", "first_run"), name="recommendations_rule_lead"),)

    def __str__(self) -> str:
        return f"{' + '.join(self.antecedent)} → {self.consequent}"
