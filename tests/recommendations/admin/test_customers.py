"""What the admin shows where the shop knows its customers."""

import pytest
from django.contrib import admin
from django.contrib.auth.models import User

from recommendations.models import MiningRun
from recommendations.runs.pipeline import mine
from shop.models import Order
from tests.recommendations.admin.pages import subject, text

SENTENCE = "100% of customers who bought printer went on to buy ink, 4.0× the usual rate; 10 customers"


@pytest.fixture
def shop(place_orders, configure):
    """Orders of one product each. Those who bought a printer came back for ink."""
    configure(CUSTOMER_FIELD="order__customer")
    habits = [("printer", "ink"), ("kettle", "tea"), ("lamp", "bulb"), ("pen", "paper")] * 10
    for step in (0, 1):
        place_orders([[habit[step]] for habit in habits], customers=[f"c{n}" for n in range(len(habits))])
    products = place_orders([["printer"]], customer="ann")
    Order.objects.filter(customer__username="ann").update(status="cancelled")
    mine()
    Order.objects.update(status="placed")
    User.objects.filter(username="ann").update(email="ann@example.com")
    return products


def test_went_on_to_buy_is_listed_exported_approved_and_blocked(merchant, shop, configure):
    assert SENTENCE in merchant.text("rule/", later="true")
    assert merchant.rules(later="false") == []
    header, line = merchant.export("rule/", q="ink")
    row = dict(zip(header, line, strict=True))
    assert (row["Kind"], row["Customers"], row["Orders"]) == ("Went on to buy", "10", "")

    def shown():
        groups = merchant.get("rule/preview/", products=shop["printer"].pk).context["shown"]
        return [entry.why for _, entries in groups for entry in entries]

    configure(APPROVE_FIRST=True)
    assert SENTENCE in merchant.text("rule/queue/")
    assert shown() == []
    merchant.post("rule/", approve=subject(shop["printer"], shop["ink"]))
    assert shown() == [SENTENCE]
    merchant.post("rule/", block=subject(shop["printer"], shop["ink"]))
    assert shown() == []


def test_the_overview_gives_the_gain(merchant, shop):
    MiningRun.objects.update(report={"hit_rate": {"cases": 900, "personal": 0.3, "anonymous": 0.1}})
    page = merchant.text("miningrun/")
    assert "3.0× the hits for returning customers Known 30.0% Anonymous 10.0%" in page
    assert "In a cart" not in page


def test_a_customers_page(merchant, shop):
    for name in ("ann", "ANN@example.com", User.objects.get(username="ann").pk):
        page = merchant.text("rule/preview/", customer=name)
        assert f"For ann Picked for you ink From this customer's earlier orders: {SENTENCE}" in page
    for name in ("nobody", 2**70):
        assert "No such customer" in merchant.text("rule/preview/", customer=name)


def test_reorders_are_on_the_home_page_and_not_on_a_products(merchant, shop, place_orders):
    place_orders([["tea"]] * 40, customers=[f"c{n}" for n in range(1, 40, 4)] * 4)
    mine()
    query = {"customer": "c1", "products": shop["printer"].pk}
    assert "Buy it again" not in merchant.text("rule/preview/", **query)
    assert "tea This customer has bought it before" in merchant.text("rule/preview/", **query)
    assert "Buy it again tea" in merchant.text("rule/preview/", customer="c1")


def test_it_is_only_for_staff_who_may_view_that_customers_orders(staff, shop, monkeypatch):
    reviewer, clerk = staff("view_rule"), staff("view_rule", "view_order")
    assert "As this customer" not in reviewer.text("rule/preview/")
    assert reviewer.get("rule/preview/", customer="ann").status_code == 403
    assert "For ann" in clerk.text("rule/preview/", customer="ann")

    limits = {
        "get_queryset": lambda request: Order.objects.exclude(customer__username="ann"),
        "has_view_permission": lambda request, order=None: not order or order.customer.username != "ann",
    }
    for method, limited in limits.items():
        with monkeypatch.context() as patch:
            patch.setattr(admin.site.get_model_admin(Order), method, limited)
            page = text(clerk.get("rule/preview/", customer="ann"))
            assert "No such customer" in page
            assert "printer" not in page
            assert "For c1" in clerk.text("rule/preview/", customer="c1")
