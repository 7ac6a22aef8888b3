from datetime import date, datetime

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.models.fields import KeyField, KeysField
from recommendations.models.primary import PrimaryManager


def shop_day(moment: datetime | None = None) -> date:
    """In the shop's own time zone, whichever the request has switched to. By default, today."""
    return (moment or timezone.now()).astimezone(timezone.get_default_timezone()).date()


class DailyTotal(models.Model):
    """How suggestions did on one day. Totals only: nothing here tells one shopper from another."""

    day = models.DateField(_("day"))
    placement = models.CharField(_("placement"), max_length=50)
    source = models.CharField(_("source"), max_length=20)
    channel = KeyField(_("channel"), max_length=255, blank=True, default="")
    impressions = models.PositiveBigIntegerField(_("impressions"), default=0)
    clicks = models.PositiveBigIntegerField(_("clicks"), default=0)
    # The part of `clicks` that came from e-mail, where no impression can be counted.
    email_clicks = models.PositiveBigIntegerField(_("clicks in e-mail"), default=0)
    # Counted by version 0.1.0. Later purchases are `Sale` rows, which follow their orders.
    purchases = models.PositiveBigIntegerField(_("purchases after a click"), default=0)
    revenue = models.DecimalField(_("attributed revenue"), max_digits=18, decimal_places=2, default=0)

    class Meta:
        verbose_name = _("daily total")
        verbose_name_plural = _("sales report")
        default_permissions = ("view",)
        constraints = (
            models.UniqueConstraint(
                fields=("day", "placement", "source", "channel"), name="recommendations_one_total"
            ),
        )

    def __str__(self) -> str:
        return f"{self.day} {self.placement} {self.source}"


class Suggested(models.Model):
    """A product, where it was suggested, and why."""

    product = KeyField(max_length=255)
    placement = models.CharField(max_length=50)
    source = models.CharField(max_length=20)
    channel = KeyField(max_length=255, blank=True, default="")
    because = KeysField()  # the antecedent of the rule behind it

    class Meta:
        abstract = True


class Click(Suggested):
    """Kept for a few days, so that it counts once and a purchase can be credited to it."""

    id = models.CharField(primary_key=True, max_length=32)  # a digest of who clicked, the token and the day
    browser = models.CharField(max_length=32, db_index=True)  # the pseudonym in its cookie
    # In seconds since 1970.
    shown_at = models.FloatField()
    clicked_at = models.FloatField(db_index=True)

    objects = PrimaryManager["Click"]()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.id


class Sale(Suggested):
    """A product bought after a click. Each has its own row, so checkouts never wait for each other."""

    day = models.DateField(db_index=True)
    click = models.CharField(max_length=32)
    order = KeyField(max_length=255, blank=True)  # blank if the host did not name it
    revenue = models.DecimalField(max_digits=14, decimal_places=2)

    objects = PrimaryManager["Sale"]()

    class Meta:
        default_permissions = ()
        constraints = (models.UniqueConstraint(fields=("click", "order"), name="recommendations_one_sale"),)

    def __str__(self) -> str:
        return f"{self.day} {self.product}"
