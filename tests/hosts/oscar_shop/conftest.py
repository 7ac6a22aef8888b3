from copy import copy
from decimal import Decimal
from itertools import count

import pytest
from django.apps import apps
from django.conf import settings
from django.utils import timezone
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
        """Oscar takes a long time to place an order, so an order that repeats an earlier one is copied."""
        placed = {}
        for names in map(tuple, baskets):
            if names in placed:
                self._copy(placed[names])
                continue
            basket = factories.create_basket(empty=True)
            for name in names:
                basket.add_product(self.products.get(name) or self.add(name))
            placed[names] = factories.create_order(number=next(self._numbers), basket=basket, user=user)
            placed[names].set_status("Cancelled" if cancelled else "Paid")
        return self.products

    def _copy(self, order):
        lines, repeat = list(order.lines.all()), copy(order)
        repeat.pk, repeat.number, repeat.date_placed = None, next(self._numbers), timezone.now()
        repeat.save()
        for line in lines:
            line.pk, line.order = None, repeat
        repeat.lines.bulk_create(lines)

    def withdraw(self, product):
        product.stockrecords.update(num_in_stock=0)


@pytest.fixture
def store():
    return Store()


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings):
    """Oscar's migrations take a quarter of a minute, so all tables but ours are made without any."""
    others = {app.label for app in apps.get_app_configs()} - {"recommendations"}
    settings.MIGRATION_MODULES = dict.fromkeys(others)
