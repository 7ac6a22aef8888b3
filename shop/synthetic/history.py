"""Store the synthetic catalogue, its customers and half a year of their orders."""

from datetime import timedelta
from decimal import Decimal
from itertools import islice
from random import Random

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from shop.models import Country, Order, Product
from shop.synthetic.baskets import Article, articles
from shop.synthetic.customers import DAYS, DURABLES, SHOPPER, Visit, visits
from shop.synthetic.demand import MARKETS, with_local_demand

PREFIX = "SYNTHETIC-"
BATCH = 5000
QUANTITIES = [1] * 16 + [2] * 3 + [3]
SOLD_OUT = ["Granny Smith apples"]
# Added last, and never ordered, so that only their names and categories say what goes with them.
NEW_ARRIVALS = [
    Article("Drinks", "Alcohol-free beer", "🍺", Decimal("4.25"), 0, []),
    Article("Dairy and eggs", "Smoked cheddar", "🧀", Decimal("3.80"), 0, []),
    Article("Frozen", "Chocolate ice cream", "🍨", Decimal("3.10"), 0, []),
    Article("Pets", "Senior cat food", "🐈", Decimal("5.40"), 0, []),
    Article("Drinks", "Pink gin", "🍸", Decimal("19.00"), 0, []),
    Article("Cupboard", "Wholewheat spaghetti", "🍝", Decimal("1.15"), 0, []),
]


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
            cost=round(article.price * Random(article.name).randint(45, 90) / 100, 2),
        )
        for number, article in enumerate([*articles(), *NEW_ARRIVALS], 1)
    )
    products = {product.name: product for product in Product.objects.filter(sku__startswith=PREFIX)}
    Product.objects.filter(name__in=SOLD_OUT).update(stock=0)
    for position, (code, market) in enumerate(MARKETS.items()):
        country, _ = Country.objects.get_or_create(
            code=code, defaults={"name": market.name, "position": position}
        )
        country.withheld_products.set(products[name] for name in market.not_sold)

    start = timezone.now() - timedelta(days=DAYS)
    numbered = enumerate(with_local_demand(visits(order_count, random), Random(f"demand {seed}")), 1)
    while batch := dict(islice(numbered, BATCH)):
        accounts = _accounts(list(batch.values()))
        Order.objects.bulk_create(
            Order(
                reference=_reference(number),
                placed_at=start + timedelta(days=visit.day),
                status=_status(visit, random),
                customer_id=accounts.get(visit.customer or ""),
                country_id=visit.country,
            )
            for number, visit in batch.items()
        )
        # MySQL does not tell `bulk_create` the keys of the new rows, so they are read back.
        orders = Order.objects.only("reference").in_bulk(list(map(_reference, batch)), field_name="reference")
        _store_lines(
            [
                (
                    orders[_reference(number)].pk,
                    products[name].pk,
                    _quantity(name, random),
                    products[name].price,
                )
                for number, visit in batch.items()
                for name in visit.basket
            ]
        )


def _reference(number: int) -> str:
    return f"{PREFIX}{number:06}"


def _accounts(batch: list[Visit]) -> dict[str, int]:
    """The key of each customer's account. New ones have no password, so nobody can sign in to them."""
    known = User.objects.values_list("username", flat=True)
    new = sorted({visit.customer for visit in batch if visit.customer}.difference(known))
    User.objects.bulk_create(User(username=name, password=make_password(None)) for name in new)
    return dict(User.objects.values_list("username", "pk"))


def _status(visit: Visit, random: Random) -> str:
    if visit.customer == SHOPPER:
        return Order.Status.PLACED
    return random.choices(Order.Status.values, [97, 2, 1])[0]


def _quantity(name: str, random: Random) -> int:
    return 1 if name in DURABLES else random.choice(QUANTITIES)


def _store_lines(rows: list[tuple[int, int, int, Decimal]]) -> None:
    """Without model instances, which would take most of the time."""
    with connection.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO shop_orderline (order_id, product_id, quantity, unit_price) VALUES (%s, %s, %s, %s)",
            rows,
        )
