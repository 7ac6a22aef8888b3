"""Turn a cart into an order. Only the database is involved, so no other service can hold up a sale."""

from django.db import transaction
from django.db.models import F

from shop.cart import CartError, Line
from shop.catalogue import available
from shop.models import Country, Order, OrderLine


@transaction.atomic
def place_order(
    reference: str, lines: list[Line], customer_id: int | None = None, country: Country | None = None
) -> tuple[Order, bool]:
    """The order, and whether it is new: a double click sends one reference twice and buys once."""
    order, is_new = Order.objects.get_or_create(
        reference=reference, defaults={"customer_id": customer_id, "country": country}
    )
    if is_new:
        # Locking products in one agreed order keeps two checkouts from deadlocking.
        for product, quantity, _ in sorted(lines, key=lambda line: line.product.pk):
            if not available().filter(pk=product.pk, stock__gte=quantity).update(stock=F("stock") - quantity):
                raise CartError(f"Someone has just bought the last of {product.name}. Nothing was ordered.")
        OrderLine.objects.bulk_create(
            OrderLine(order=order, product=product, quantity=quantity, unit_price=product.price)
            for product, quantity, _ in lines
        )
    return order, is_new
