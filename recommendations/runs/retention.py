"""What is kept about a visitor expires. Each mining run sees to it."""

import time

from recommendations.experiments.lifecycle import forget_visitors
from recommendations.models import Click
from recommendations.tracking.sales import CLICKS_KEPT


def expire() -> None:
    Click.objects.filter(clicked_at__lt=time.time() - CLICKS_KEPT.total_seconds()).delete()
    forget_visitors()
