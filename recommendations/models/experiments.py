from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.models.fields import KeyField
from recommendations.models.primary import PrimaryManager

LONGEST = timedelta(days=180)


class Group(models.TextChoices):
    """What a visitor is shown."""

    SUGGESTIONS = "suggestions", _("Suggestions")
    NOTHING = "nothing", _("No suggestions")
    BESTSELLERS = "bestsellers", _("Bestsellers only")


def latest_end() -> datetime:
    return timezone.now() + LONGEST


class Experiment(models.Model):
    """A share of the visitors is held out from suggestions, and what both groups spend is compared."""

    name = models.CharField(_("name"), max_length=100)
    holdout = models.CharField(
        _("the holdout group sees"), max_length=12, choices=Group.choices[1:], default=Group.NOTHING.value
    )
    percent = models.PositiveSmallIntegerField(_("share held out, in percent"), default=50)
    started_at = models.DateTimeField(_("started"), default=timezone.now)
    ends_at = models.DateTimeField(_("ends"), default=latest_end)
    # The figures of each day, stored when the rows about visitors are deleted.
    days = models.JSONField(null=True, editable=False)

    objects = PrimaryManager["Experiment"]()

    class Meta:
        verbose_name = _("experiment")
        verbose_name_plural = _("experiments")
        default_permissions = ("view", "change")

    def __str__(self) -> str:
        return self.name

    @classmethod
    def running(cls) -> models.QuerySet["Experiment"]:
        return cls.objects.filter(ends_at__gt=timezone.now())

    @property
    def is_running(self) -> bool:
        return timezone.now() < self.ends_at


class Visitor(models.Model):
    """A browser that was given a group and sent its cookie back. The cookie holds the random id."""

    id = models.BigIntegerField(primary_key=True)
    # No constraint, here or below: checking one would lock the row that it points at.
    experiment = models.ForeignKey(Experiment, models.CASCADE, db_constraint=False, db_index=False)
    day = models.DateField()
    held_out = models.BooleanField()

    objects = PrimaryManager["Visitor"]()

    class Meta:
        default_permissions = ()
        indexes = (models.Index(fields=("experiment", "day", "held_out"), name="recommendations_arrivals"),)

    def __str__(self) -> str:
        return str(self.id)


class VisitorOrder(models.Model):
    visitor = models.ForeignKey(Visitor, models.DO_NOTHING, db_constraint=False)
    day = models.DateField()
    order = KeyField(max_length=255, null=True)  # type: ignore[misc]  # null if the host did not name it
    amounts = models.JSONField()  # by product key; under "" for lines without a product

    objects = PrimaryManager["VisitorOrder"]()

    class Meta:
        default_permissions = ()
        constraints = (models.UniqueConstraint(fields=("order",), name="recommendations_order_once"),)

    def __str__(self) -> str:
        return f"{self.day} {self.order}"


class OrderTotal(models.Model):
    """What one recent order was worth. The more these totals vary, the longer an experiment has to run."""

    day = models.DateField(db_index=True)
    order = KeyField(max_length=255, null=True)  # type: ignore[misc]  # null if the host did not name it
    amount = models.FloatField()

    class Meta:
        default_permissions = ()
        constraints = (models.UniqueConstraint(fields=("order",), name="recommendations_total_once"),)

    def __str__(self) -> str:
        return f"{self.day} {self.amount}"
