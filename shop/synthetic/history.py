"""Store the synthetic catalogue and half a year of its orders."""

from datetime import timedelta
from itertools import islice
from random import Random

from django.db import transaction
from django.utils import timezone

from shop.models import Order, OrderLine, Product
from shop.synthetic.baskets import articles, baskets

PREFIX = "SYNTHETIC-"
SPAN = timedelta(days=182)
BATCH = 5000


def is_loaded() -> bool:
    return Product.objects.filter(sku__startswith=PREFIX).exists()


@transaction.atomic
def load(order_count: int, seed: int) -> None:
    random = Random(seed)
    Product.objects.bulk_create(
        Product(
            sku=f"{PREFIX}{number:03}",
            name=article.name,
            category=article.category,
            emoji=article.emoji,
            price=article.price,
        )
        for number, article in enumerate(articles(), 1)
    )
    products = {product.name: product for product in Product.objects.filter(sku__startswith=PREFIX)}
    start = timezone.now() - SPAN
    numbered = enumerate(baskets(order_count, random))
    while batch := list(islice(numbered, BATCH)):
        orders = Order.objects.bulk_create(
            Order(
                reference=f"{PREFIX}{number + 1:06}",
                placed_at=start + SPAN * (number + random.random()) / order_count,
                status=random.choices(Order.Status.values, [97, 2, 1])[0],
            )
            for number, _ in batch
        )
        OrderLine.objects.bulk_create(
            OrderLine(
                order_id=order.pk,
                product_id=products[name].pk,
                quantity=random.choices([1, 2, 3], [80, 15, 5])[0],
                unit_price=products[name].price,
            )
            for order, (_, basket) in zip(orders, batch, strict=True)
            for name in basket
        )
