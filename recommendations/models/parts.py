"""Arrays that belong to a run, as bytes, in parts small enough for any database."""

from django.db import models


class Part(models.Model):
    run = models.BigIntegerField()
    name = models.CharField(max_length=64)
    part = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.name} of run {self.run}"


class SummaryPart(Part):
    """What a run knows of the shop as a whole. It is kept for as long as the run's rules are."""

    class Meta:
        default_permissions = ()
        constraints = (
            models.UniqueConstraint(fields=("run", "name", "part"), name="recommendations_summary_part"),
        )


class ShardPart(Part):
    """What a running run's shards pass to each other. On PostgreSQL this table is unlogged."""

    class Meta:
        default_permissions = ()
        constraints = (
            models.UniqueConstraint(fields=("run", "name", "part"), name="recommendations_shard_part"),
        )
