"""A few decisions of the synthetic shop's merchant, so that the admin has examples to show."""

from datetime import datetime

from django.utils import timezone

from recommendations import decisions
from shop.models import Product

BY = "synthetic example"


def decide() -> None:
    def product(name: str) -> Product:
        return Product.objects.get(name=name)

    def first_of(month: int, years_ago: int = 0) -> datetime:
        return timezone.make_aware(datetime(timezone.now().year - years_ago, month, 1))

    decisions.boost(product("Sourdough loaf"), 1.5, by=BY)
    decisions.boost(product("Single malt whisky"), 0.5, by=BY)
    decisions.boost_new(1.5, by=BY)
    decisions.pin(product("Beer"), product("Pretzels"), channel="DE", by=BY)
    winter = decisions.Limits(starts_at=first_of(11, years_ago=1), ends_at=first_of(3), yearly=True)
    summer = decisions.Limits(starts_at=first_of(5), ends_at=first_of(9), yearly=True)
    decisions.pin_category("Snacks", product("Hot chocolate"), by=BY, **winter)
    decisions.pin_category("Snacks", product("Vanilla ice cream"), by=BY, **summer)
