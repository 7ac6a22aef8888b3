from typing import Any
from uuid import uuid4

from django.db import models, router


class Publication(models.Model):
    """The one row through which all processes agree on what is served and on who may mine."""

    # Changes with the live run and with every decision; whatever a process has cached is filed under it.
    version = models.CharField(max_length=32, blank=True)
    # When the live rules were last known to match the orders.
    refreshed_at = models.DateTimeField(null=True)
    # When a merchant rolled back to an older run, for as long as that rollback stands.
    rolled_back_at = models.DateTimeField(null=True)
    lease_holder = models.BigIntegerField(null=True)
    lease_until = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.version

    @classmethod
    def stored(cls) -> models.QuerySet["Publication"]:
        """The row as it is now, where a host's router would read it from a replica that lags."""
        return cls.objects.using(router.db_for_write(cls))

    @classmethod
    def row(cls) -> models.QuerySet["Publication"]:
        """The row, to update; made on first use."""
        Publication.objects.bulk_create([Publication(pk=1)], ignore_conflicts=True)
        return cls.objects.filter(pk=1)

    @classmethod
    def renew(cls, **changes: Any) -> None:
        """Outdate every process's cache. The row stays locked to the end of the caller's transaction."""
        changes["version"] = uuid4().hex
        # Update first: on MariaDB, two transactions that each try the insert and then update would deadlock.
        if not cls.objects.filter(pk=1).update(**changes):
            cls.row().update(**changes)
