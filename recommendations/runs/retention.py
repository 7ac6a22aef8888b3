"""What is kept about a visitor expires. Each mining run sees to it."""

import time

from recommendations.experiments.forecast import RECENT
from recommendations.experiments.lifecycle import forget_visitors
from recommendations.models import Click, OrderTotal, Sale
from recommendations.models.totals import shop_day
from recommendations.tracking.sales import CLICKS_KEPT, settle


def expire() -> None:
    Click.objects.filter(clicked_at__lt=time.time() - CLICKS_KEPT.total_seconds()).delete()
    settle(Sale.objects.filter(day__gte=shop_day() - 2 * CLICKS_KEPT))
    OrderTotal.objects.filter(day__lt=shop_day() - RECENT).delete()
    forget_visitors()
