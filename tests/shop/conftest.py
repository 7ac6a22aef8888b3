from decimal import Decimal

import pytest
from django.core.management import call_command

from tests.recommendations.conftest import forget_products  # noqa: F401
from tests.snapshots import built_or_restored


@pytest.fixture
def grocer(place_orders):
    """A small mined shop in which nappies go with beer, and gin with tonic. Products by name."""

    def build():
        products = place_orders([["Nappies", "Beer"], ["Gin", "Tonic"], ["Bread"], ["Bread", "Milk"]] * 10)
        for name, price in [("Nappies", "6.50"), ("Beer", "5.25")]:
            products[name].price = Decimal(price)
            products[name].save()
        call_command("mine_rules", verbosity=0)
        return products

    return built_or_restored(build)
