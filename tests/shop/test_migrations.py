"""A demo database of each release opens in today's shop."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from shop.models import Order
from tests.shop.pages import shelves
from tests.shop.test_checkout import add, buy


@pytest.mark.slow
@pytest.mark.parametrize("migration", ["0002_case_sensitive_codes", "0003_order_customer"])
def test_an_old_shop_keeps_its_orders_and_sells(client, transactional_db, migration):
    then = MigrationLoader(connection).project_state(("shop", migration)).apps
    products, orders = (then.get_model("shop", name).objects for name in ("Product", "Order"))
    try:
        call_command("migrate", "shop", migration, verbosity=0)
        gin, tonic, bread = (products.create(sku=name, name=name) for name in ("Gin", "Tonic", "Bread"))
        for number, basket in enumerate([[gin, tonic], [bread]] * 10):
            order = orders.create(reference=number)
            for product in basket:
                order.lines.create(product=product)
    finally:
        call_command("migrate", verbosity=0)

    call_command("mine_rules", verbosity=0)
    assert shelves(client.get(f"/products/{gin.pk}/"))["bundle"] == ["Gin", "Tonic"]
    assert [product.name for product in client.get("/products/?q=tonic").context["page"]] == ["Tonic"]
    add(client, gin)
    assert "Thank you" in buy(client).text
    assert Order.objects.filter(country=None).count() == 21
