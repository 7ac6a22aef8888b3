from django.db import models
from django.utils.translation import gettext_lazy as _


class DailyTotal(models.Model):
    """How suggestions did on one day. Totals only: nothing here tells one shopper from another."""

    day = models.DateField(_("day"))
    placement = models.CharField(_("placement"), max_length=50)
    source = models.CharField(_("source"), max_length=10)
    impressions = models.PositiveBigIntegerField(_("impressions"), default=0)
    clicks = models.PositiveBigIntegerField(_("clicks"), default=0)
    purchases = models.PositiveBigIntegerField(_("purchases after a click"), default=0)
    revenue = models.DecimalField(_("attributed revenue"), max_digits=18, decimal_places=2, default=0)

    class Meta:
        verbose_name = _("daily total")
        verbose_name_plural = _("sales report")
        default_permissions = ("view",)
        constraints = (
            models.UniqueConstraint(fields=("day", "placement", "source"), name="recommendations_one_total"),
        )

    def __str__(self) -> str:
        return f"{self.day} {self.placement} {self.source}"
