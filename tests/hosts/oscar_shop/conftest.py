from decimal import Decimal
from itertools import count

import pytest
from oscar.test import factories


class Store:
    """Products and orders, made by Oscar's own factories."""

    def __init__(self):
        self.products = {}
        self._numbers = count(1)

    def add(self, name, **fields):
        stock = {} if fields.get("structure") == "parent" else {"price": Decimal("4.50"), "num_in_stock": 999}
        self.products[name] = factories.create_product(title=name, **stock | fields)
        return self.products[name]

    def place(self, baskets, cancelled=False, user=None):
        for names in baskets:
            basket = factories.create_basket(empty=True)
            for name in names:
                basket.add_product(self.products.get(name) or self.add(name))
            order = factories.create_order(number=next(self._numbers), basket=basket, user=user)
            order.set_status("Cancelled" if cancelled else "Paid")
        return self.products

    def withdraw(self, product):
        product.stockrecords.update(num_in_stock=0)


@pytest.fixture
def store():
    return Store()
