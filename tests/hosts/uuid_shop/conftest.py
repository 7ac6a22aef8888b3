from datetime import date
from itertools import count

import pytest

from tests.hosts.uuid_shop.models import Line, Order, Product, Variant
from tests.recommendations.conftest import forget_products  # noqa: F401


class Store:
    def __init__(self):
        self.products = {}
        self._turn = count()

    def place(self, baskets, cancelled=False, day=None):
        """Every product has two variants, which sell in turn."""
        for basket in baskets:
            order = Order.objects.create(day=day or date.today(), cancelled=cancelled)
            for name in basket:
                Line.objects.create(order=order, variant=self._variants(name)[next(self._turn) % 2])
        return self.products

    def withdraw(self, product):
        product.variants.update(stock=0)

    def _variants(self, name):
        if name not in self.products:
            product = self.products[name] = Product.objects.create(title=name)
            Variant.objects.bulk_create(Variant(product=product) for _ in range(2))
        return self.products[name].variants.order_by("pk")


@pytest.fixture
def store():
    return Store()
