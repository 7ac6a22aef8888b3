"""Lists against a plain reference, in random shops with random stock, names, decisions and options."""

import random
from collections import Counter

import pytest
from django.contrib.auth.models import User
from django.db.models import Q

from recommendations import decisions
from recommendations.models import Decision
from recommendations.runs.pipeline import mine
from recommendations.serving import cache
from recommendations.suggestions import suggest, suggest_many
from shop.models import OrderLine, Product
from tests.recommendations.test_suggestions import names, random_orders

WORDS = ["red", "blue", "lunch", "bag", "tin", "mug", "owl"]
CATEGORIES = "ABCDE"


@pytest.fixture
def shop(place_orders, configure):
    configure(CUSTOMER_FIELD="order__customer")
    orders = random_orders(900, products=160)
    place_orders(orders, customers=[f"c{n % 60}" for n in range(len(orders))])
    Product.objects.bulk_create(Product(sku=f"new{n}", name=f"new{n}") for n in range(60))
    products = list(Product.objects.order_by("pk"))
    for place, product in enumerate(products):
        product.category, product.price = CATEGORIES[place * place % 11 % 5], place % 10
    Product.objects.bulk_update(products, ["category", "price"])
    mine()
    return products


def shake(draw, products):
    """New stock, names and decisions. Gives what is barred: for everyone, and by the product given."""
    share = draw.choice([0.03, 0.3, 0.95])
    for product in products:
        product.stock, product.name = int(draw.random() < share), " ".join(draw.sample(WORDS, 3))
    Product.objects.bulk_update(products, ["stock", "name"])
    Decision.objects.all().delete()
    hidden, blocked = set(draw.sample(products, 5)), {}
    for product in hidden:
        decisions.hide(product)
    if draw.random() < 0.4:
        decisions.hide_category(category := draw.choice(CATEGORIES))
        hidden |= {each for each in products if each.category == category}
    for product in products[:8]:
        decisions.block(product, other := draw.choice(products[8:30]))
        blocked[product] = other
    return hidden, blocked


def random_options(draw, products):
    options = {
        "where": Q(price__lte=draw.choice([0, 7])),
        "exclude": draw.sample(products, draw.choice([3, 150])),
        "per_category": draw.choice([1, 3]),
        "other_categories": True,
    }
    return {name: value for name, value in options.items() if draw.random() < 0.3}


def may_show(product, cart, options):
    return (
        product.stock > 0
        and product not in cart
        and product not in options.get("exclude", ())
        and ("where" not in options or product.price <= options["where"].children[0][1])
        and not (options.get("other_categories") and product.category in {each.category for each in cart})
    )


def reference(ranked, cart, limit, options, barred):
    taken, filled, chosen = {each.name for each in cart if each.stock}, Counter(), []
    for product in ranked:
        has_room = filled[product.category] < options.get("per_category", limit)
        if (
            may_show(product, cart, options)
            and product not in barred
            and product.name not in taken
            and has_room
        ):
            chosen.append(product)
            taken.add(product.name)
            filled[product.category] += 1
    return chosen[:limit]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_a_list_is_the_best_of_what_may_be_shown(shop, seed, django_assert_max_num_queries):
    draw, by_key = random.Random(seed), {each.pk: each for each in shop}
    customers = [None, None, *User.objects.order_by("pk")[:2]]
    asked = [(draw.sample(shop[:12], draw.randint(0, 2)), draw.choice(customers)) for _ in range(8)]
    # While all is on sale and has its own name, a long list shows the whole ranking.
    rankings = [suggest(cart, 500, customer=customer, variety=False) for cart, customer in asked]
    for (cart, customer), ranked in zip(asked, rankings, strict=True):
        assert customer or len(ranked) == len(shop) - len(cart)

    for _ in range(6):
        hidden, blocked = shake(draw, shop)
        for (cart, customer), ranked in zip(asked, rankings, strict=True):
            options, limit = random_options(draw, shop), draw.choice([1, 4, 10, 50])
            with django_assert_max_num_queries(16):
                found = suggest(cart, limit, customer=customer, variety=False, **options)
            barred = hidden | {blocked.get(each) for each in cart}
            barred |= {
                each.product
                for each in ranked
                if each.entry.candidate.from_history
                and each.entry.antecedent
                and blocked.get(each.entry.antecedent[0]) == each.product
            }
            in_order = [by_key[each.product.pk] for each in ranked]
            assert [each.product for each in found] == reference(in_order, cart, limit, options, barred)

            varied = suggest(cart, limit, customer=customer, **options)
            assert len(set(names(varied))) == len(varied)
            assert all(may_show(by_key[each.product.pk], cart, options) for each in varied)
            assert barred.isdisjoint(each.product for each in varied)
            assert "per_category" in options or len(varied) == len(found)
            cache.forget()
            again = suggest(cart, limit, customer=customer, **options)
            assert [each.product for each in again] == [each.product for each in varied]


def test_reasons_are_true(shop):
    lines = list(OrderLine.objects.values_list("order", "order__customer", "product"))
    orders_of = {each.pk: {order for order, _, key in lines if key == each.pk} for each in shop}
    seen = set()
    for customer in (None, *User.objects.order_by("pk")[:4]):
        own = {key for _, buyer, key in lines if customer and buyer == customer.pk}
        for product, found in zip(shop, suggest_many(shop[:15], 200, customer=customer), strict=False):
            for each in found:
                key, reason = each.product.pk, each.reason
                assert (key in own) == (reason == "You have ordered this before")
                assert len(orders_of[key]) >= 3 or reason != "Popular in the shop"
                if reason.startswith("Often bought with"):
                    assert reason == f"Often bought with {product}"
                    together = len(orders_of[key] & orders_of[product.pk])
                    assert together >= 3
                    assert each.confidence == together / len(orders_of[product.pk])
                if reason.startswith("Because you bought"):
                    assert reason in {f"Because you bought {other}" for other in shop if other.pk in own}
                seen.add(reason.split()[0])
    assert {"Often", "Because", "You", "Popular"} <= seen


@pytest.mark.slow
@pytest.mark.parametrize("obstacle", ["stock", "name", "category", "price"])
def test_the_last_few_of_20_000_products_are_found(tea_shop, obstacle, django_assert_max_num_queries):
    bad = {"stock": 0, "name": "T-shirt", "category": "Tops", "price": 99}[obstacle]
    Product.objects.bulk_create(Product(sku=f"p{n}", name=f"p{n}") for n in range(20_000))
    Product.objects.update(**{obstacle: bad})
    last = Product.objects.bulk_create(Product(sku=name, name=name, category=name, price=1) for name in "xyz")
    options = {"category": {"per_category": 1}, "price": {"where": Q(price__lt=5)}}.get(obstacle, {})
    with django_assert_max_num_queries(16):
        lists = suggest_many(list(tea_shop.values()), 6, **options)
    for found in lists:
        assert [each.product for each in found][-3:] == last
        assert len(found) == 3 + (obstacle == "category")
