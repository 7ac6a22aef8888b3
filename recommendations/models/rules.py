"""The tables of `recommendations.store`, which alone reads and writes them."""

from typing import TYPE_CHECKING, Any

from django.db import models
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    FloatField = models.FloatField[float, float]
else:
    FloatField = models.FloatField


class Float32Field(FloatField):
    def db_type(self, connection: Any) -> str | None:
        # MySQL would give a four-byte float back rounded to six digits.
        return "real" if connection.vendor == "postgresql" else super().db_type(connection)


class Rule(models.Model):
    """Those who buy `lead` and `others` tend to buy `consequent` too. Products are the store's codes.

    A row never changes, and serves every run in which the rules of its lead are the same.
    """

    lead = models.IntegerField()
    consequent = models.IntegerField()
    count = models.IntegerField()
    antecedent_count = models.IntegerField()
    score = Float32Field()
    cart_score = Float32Field()
    # Whether the consequent came in a later order. The counts are then of customers, not of orders.
    later = models.BooleanField()
    # The rest of the antecedent, with spaces between.
    others = models.TextField(blank=True)

    class Meta:
        verbose_name = _("rule")
        verbose_name_plural = _("rules")

    def __str__(self) -> str:
        return f"Rule {self.pk}"


class RuleBlock(models.Model):
    """A range of primary keys of `Rule`, reserved for the rules of some leads that are written together."""

    written_by = models.BigIntegerField()  # a run, which the block may outlive

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Block {self.pk}"


class Blob(models.Model):
    """Named bytes that belong to a run, a block or the shop, in parts that any database accepts."""

    owner = models.CharField(max_length=32)
    name = models.CharField(max_length=64)
    part = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = (
            models.UniqueConstraint(fields=("owner", "name", "part"), name="recommendations_blob_part"),
        )

    def __str__(self) -> str:
        return f"{self.name} of {self.owner}"


class ShardPart(models.Model):
    """Part of the arrays that a running run's shards pass to each other."""

    run = models.BigIntegerField()
    name = models.CharField(max_length=64)
    part = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = (
            models.UniqueConstraint(fields=("run", "name", "part"), name="recommendations_shard_part"),
        )

    def __str__(self) -> str:
        return f"{self.name} of run {self.run}"
